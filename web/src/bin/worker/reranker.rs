//! The reranker, which the page does without if it is nowhere to be found.

use std::rc::Rc;

use hopscotch_engine::Device;
use hopscotch_formats::Site;
use hopscotch_model::Preset;
use hopscotch_runtime::LocalReranker;

use crate::{
    Result,
    js::pause,
    locate::{Package, find_pack},
    queue::Sender,
};

/// Its files, if the prompts of `model` use it. An exported site has it only if they do.
pub async fn find(site: &Site, model: &str) -> Option<Package> {
    if let Some(own) = &site.published {
        return Package::find_encoder(site, own.reranker.as_ref()?).await.ok();
    }
    find_pack(site, model).await.ok().filter(LocalReranker::is_used_by)?;
    Package::find(site, Preset::RERANKER).await.ok()
}

/// The reranker, and whether the browser kept its files.
pub async fn load(
    package: &Package,
    device: &Device,
    sender: Sender,
) -> Result<(Rc<LocalReranker>, bool)> {
    let (checkpoint, meter) = package.open(sender).await?;
    let mut reranker = LocalReranker::load(device, &checkpoint, |_, _| {}).await?;
    if !device.info().hardware_gpu {
        // Stop is heard only in a pause.
        reranker.pause = Some(|| Box::pin(pause()));
    }
    Ok((reranker.into(), !meter.unstored.get()))
}

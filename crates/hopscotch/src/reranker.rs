//! From `--reranker` to a running cross-encoder, or to none.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::Reranker;
use hopscotch_model::{Checkpoint, Config, Preset};
use hopscotch_runtime::LocalReranker;

use crate::models::{self, ModelSpec};
use crate::options::DeviceArgs;
use crate::report::{Unit, note, progress};
use crate::{hub, installed};

/// What `--reranker` says.
pub enum RerankerChoice {
    Auto,
    None,
    Named(ModelSpec),
}

impl RerankerChoice {
    pub fn parse(name: Option<&str>) -> Result<Self> {
        Ok(match name {
            None | Some("auto") => Self::Auto,
            Some("none") => Self::None,
            Some(name) => Self::Named(
                ModelSpec::parse(name)
                    .context("--reranker takes auto, none or what --model takes")?,
            ),
        })
    }

    /// The one to run. `auto` goes to the hub only beside a preset, which comes from there too.
    pub fn settle(self, pack_reranks: bool, model_is_preset: bool) -> Result<Option<ModelSpec>> {
        Ok(match self {
            Self::Auto if pack_reranks && model_is_preset => available_preset(),
            Self::Auto | Self::None => None,
            Self::Named(spec) => {
                ensure!(
                    pack_reranks,
                    "nothing is reranked with these prompts and this method; leave --reranker out"
                );
                Some(spec)
            }
        })
    }
}

fn available_preset() -> Option<ModelSpec> {
    let preset = Preset::find(Preset::RERANKER)?;
    let is_here = installed::model(preset, preset.quant).is_some() || hub::is_cached(preset);
    if is_here || hub::is_reachable(preset) {
        return Some(ModelSpec::Preset(preset));
    }
    note(format_args!(
        "Going on without the reranker: {} is not cached, and the hub is out of reach.",
        preset.name
    ));
    None
}

/// Opens a cross-encoder's weights, downloading them if need be.
pub async fn open(spec: &ModelSpec) -> Result<Checkpoint> {
    let check = |config: &Config| {
        let scores = config.cross_encoder().is_some();
        ensure!(scores, "{spec} is not a cross-encoder; use one such as {}", Preset::RERANKER);
        Ok(())
    };
    spec.preset().map_or(Ok(()), |preset| check(&preset.config()))?;
    let checkpoint = models::open(spec, None).await?;
    check(checkpoint.config())?;
    Ok(checkpoint)
}

pub async fn load(spec: &ModelSpec, device: &DeviceArgs) -> Result<Rc<dyn Reranker>> {
    let (checkpoint, device) = (open(spec).await?, device.open().await?);
    note(format_args!("Running {spec} on {}", device.info()));
    Ok(Rc::new(LocalReranker::load(&device, &checkpoint, progress("Loading", Unit::Bytes)).await?))
}

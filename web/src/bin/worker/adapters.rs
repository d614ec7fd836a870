//! The checkpoints that have been loaded beside a model. Each is fetched when first needed.

use std::collections::HashMap;
use std::rc::Rc;

use hopscotch_agent::Reranker;
use hopscotch_checkpoints::Shipped;
use hopscotch_model::{Adapter, ByteSource};
use hopscotch_web::{choice::short_name, studio::Loaded};

use crate::{Result, local::LocalFile, published, remote::RemoteFile};

const MOST_BYTES: u64 = 500_000_000;

pub struct Adapters {
    /// The model as it was loaded.
    pub own: Loaded,
    loaded: HashMap<String, Loaded>,
    pub chosen: Loaded,
}

impl Adapters {
    pub fn new(own: Loaded) -> Self {
        Self { chosen: own.clone(), own, loaded: HashMap::new() }
    }

    pub fn rerank_with(&mut self, reranker: Rc<dyn Reranker>) {
        for loaded in [&mut self.own, &mut self.chosen].into_iter().chain(self.loaded.values_mut())
        {
            loaded.reranker = Some(reranker.clone());
        }
    }

    /// `name` is of a shipped checkpoint, or is the address of a local file.
    pub async fn get(&mut self, name: Option<&str>) -> Result<Loaded> {
        let Some(name) = name else { return Ok(self.own.clone()) };
        if !self.loaded.contains_key(name) {
            let checkpoint = self.own.with_adapter(short_name(name), &read(name).await?).await?;
            self.loaded.insert(name.into(), checkpoint);
        }
        Ok(self.loaded[name].clone())
    }
}

async fn read(name: &str) -> Result<Adapter> {
    if let Some(file) = LocalFile::find(name).await? {
        return Ok(Adapter::from_compact(file.name(), &file.read_whole(MOST_BYTES).await?)?);
    }
    published::read_adapter(&find_shipped(name).await?).await
}

pub async fn find_shipped(name: &str) -> Result<RemoteFile> {
    let shipped = Shipped::find(name).ok_or(format!("no checkpoint is called \"{name}\""))?;
    // It is stored as part of its base, so that removing the model removes it too.
    published::find(shipped.base, &shipped.address()).await
}

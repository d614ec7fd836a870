//! The adapters that a run starts from. A run that goes on has its own weights, so it does without
//! a retired checkpoint's file.

use std::path::Path;

use anyhow::Result;
use hopscotch_checkpoints::Retired;
use hopscotch_grad::fresh_adapter;
use hopscotch_model::{Adapter, Config, Provenance};

use crate::models::{Choice, RunFolder, absent};

/// The solver's or the proposer's starting adapter.
pub struct Start {
    pub choice: Choice,
    /// The checkpoint that is not here, and the run that began from it.
    replaced: Option<(Retired, RunFolder)>,
}

impl Start {
    /// `resumed` is the run's folder, if saved weights there will take the adapter's place.
    pub fn new(model: &str, adapter: Option<&str>, resumed: Option<&Path>) -> Result<Self> {
        let run = resumed.map(RunFolder::find).transpose()?.flatten();
        let replaced = adapter.and_then(absent).zip(run);
        let choice = Choice::new(Some(model), adapter.filter(|_| replaced.is_none()), None)?;
        Ok(Self { choice, replaced })
    }

    /// The choice, with a stand-in for what is not here. Of that, only the shape, the scale and the
    /// list of labelled data outlast the loading of the run's state.
    pub fn settle(mut self, config: &Config) -> Result<Choice> {
        if let (Some((retired, run)), Config::Decoder(config)) = (self.replaced, config) {
            let shaped = match run.any_checkpoint() {
                Some(file) => Adapter::open_path(&file)?,
                None => fresh_adapter(config, retired.rank, Retired::ALPHA, 0)?,
            };
            let provenance = Provenance { labelled: run.manifest.labelled, ..Default::default() };
            self.choice.adapter = Some((retired.name.into(), shaped.with_provenance(provenance)));
        }
        Ok(self.choice)
    }
}

//! `--vectors`: vectors that were made elsewhere, held to the embedder that will meet them.

use std::path::Path;

use anyhow::{Result, ensure};
use hopscotch_model::Config;
use hopscotch_runtime::Embedder;
use hopscotch_search::{Passage, Vectors};

use super::embed::{least_agreement, row};
use crate::input::read_bytes;
use crate::models::ModelSpec;

/// The model's own vector of a passage is closer than this, however its title was set out or its
/// weights rounded. Its vector of another passage is at about 0.75.
const SAME_PASSAGE_COSINE: f32 = 0.94;

/// How many are made again.
const PROBES: usize = 5;

/// Vectors of the right shape.
pub struct Unchecked {
    name: String,
    vectors: Vectors,
}

/// Reads one vector for each of `count` passages. It needs no model.
pub fn read(path: &Path, count: usize, embedder: &ModelSpec) -> Result<Unchecked> {
    let name = path.display().to_string();
    let vectors = Vectors::from_npy(&name, &read_bytes(path)?)?;
    let rows = vectors.rows();
    ensure!(
        rows == count,
        "{name} has {rows} vectors for {count} passages; give one for each, in order"
    );
    let given = Unchecked { name, vectors };
    // A preset's shape is known without a download.
    if let Some(Config::Encoder(config)) = embedder.preset().map(|preset| preset.config()) {
        given.check_width(&embedder.to_string(), config.width)?;
    }
    Ok(given)
}

impl Unchecked {
    /// Refuses them unless `embedder` makes much the same of a few of the `passages`.
    pub async fn check(self, passages: &[Passage], embedder: &Embedder) -> Result<Vectors> {
        let (name, model) = (&self.name, embedder.name());
        self.check_width(model, embedder.width())?;
        let probe = |place| (&passages[place], row(&self.vectors, place));
        if let Some((passage, cosine)) =
            least_agreement(embedder, PROBES, passages.len(), probe).await?
        {
            ensure!(
                cosine >= SAME_PASSAGE_COSINE,
                "{name} does not hold {model}'s vectors of these passages: that of {:?} has a cosine of \
                 {cosine:.2} with the model's own. Give them in the passages' order and name the model \
                 that made them with --embedder, or leave out --vectors",
                passage.id
            );
        }
        Ok(self.vectors)
    }

    fn check_width(&self, model: &str, wanted: usize) -> Result<()> {
        let (name, width) = (&self.name, self.vectors.width());
        ensure!(
            width == wanted,
            "{name}'s vectors are {width} wide and {model}'s are {wanted}; name the model that made them with --embedder"
        );
        Ok(())
    }
}

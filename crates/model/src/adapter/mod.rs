//! Low-rank adapters (LoRA), which the engine applies beside the weights without merging them.

mod compact;
pub(crate) mod peft;
mod peft_config;
mod to_peft;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::DecoderConfig;
use crate::error::{Error, Result, require};
use crate::layout::Projection;
use crate::synthetic::RandomTensor;
use crate::tensor::{Dtype, Tensor};

const MAX_RANK: usize = 1024;

/// The update to one projection: `y += scale * b * (a * x)`. Both matrices are F32.
#[derive(Clone, Debug)]
pub struct LowRank {
    /// Rank by inputs.
    pub a: Tensor,
    /// Outputs by rank.
    pub b: Tensor,
    /// The multiplier, usually alpha over the rank.
    pub scale: f32,
}

impl LowRank {
    /// Checks that `a` and `b` share a rank and hold only finite numbers, and widens them to F32.
    pub fn new(a: Tensor, b: Tensor, scale: f32) -> Result<Self> {
        let (rows, cols) = (a.rows(), b.cols());
        require(rows == cols && (1..=MAX_RANK).contains(&rows), || {
            format!(
                "A has {rows} rows and B has {cols} columns; both must be the rank, from 1 to {MAX_RANK}"
            )
        })?;
        require(a.cols() > 0 && b.rows() > 0, || {
            "a low-rank update needs inputs and outputs".into()
        })?;
        let (a, b) = (a.convert(Dtype::F32)?, b.convert(Dtype::F32)?);
        let is_finite = |tensor: &Tensor| tensor.to_f32().iter().all(|weight| weight.is_finite());
        require(scale.is_finite() && is_finite(&a) && is_finite(&b), || {
            "a low-rank update holds NaN or infinity".into()
        })?;
        Ok(Self { a, b, scale })
    }
}

/// What an adapter or a whole model was trained on, and for. It is made public with the weights.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// A preset's name, a hub repository or a bare file name, and never a path. Empty if unknown.
    pub base: String,
    /// The base's [fingerprint](crate::Checkpoint::fingerprint).
    pub fingerprint: Option<String>,
    /// The base's quantisation during training.
    pub quant: Option<Dtype>,
    /// The method that it was trained to play.
    pub method: Option<String>,
    /// The name of its prompt pack.
    pub prompts: Option<String>,
    /// The pack's TOML, when it is not built in.
    pub pack_text: Option<String>,
    /// The labelled sets that it was trained on, if it says. Empty for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelled: Option<Vec<String>>,
}

/// By layer and projection.
type Updates = BTreeMap<(usize, Projection), LowRank>;

/// Low-rank updates to some of a decoder's projections.
#[derive(Clone, Debug)]
pub struct Adapter {
    name: String,
    /// Apart from the provenance, because PEFT may give a path here.
    base: Option<String>,
    provenance: Provenance,
    updates: Updates,
}

impl Adapter {
    /// An adapter of these updates, each keyed by layer and projection. `name` appears in messages.
    pub fn new(
        name: &str,
        updates: impl IntoIterator<Item = ((usize, Projection), LowRank)>,
        provenance: Provenance,
    ) -> Self {
        let base = Some(provenance.base.clone()).filter(|base| !base.is_empty());
        Self { name: name.to_owned(), base, provenance, updates: updates.into_iter().collect() }
    }

    /// Reads PEFT's `adapter_config.json` and `adapter_model.safetensors`.
    pub fn from_peft(config_json: &[u8], safetensors: &[u8]) -> Result<Self> {
        peft::parse((peft::CONFIG_FILE, config_json), (peft::WEIGHTS_FILE, safetensors))
    }

    /// Opens a compact file, a PEFT folder, or a safetensors file with `adapter_config.json` beside it.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open_path(path: &std::path::Path) -> Result<Self> {
        use crate::disk::read_small_file;
        let path = if path.is_dir() { path.join(peft::WEIGHTS_FILE) } else { path.to_owned() };
        let (name, bytes) = (path.display().to_string(), read_small_file(&path, 2 << 30)?);
        if compact::is_compact(&bytes) || path.extension().is_none_or(|end| end != "safetensors") {
            return Self::from_compact(&name, &bytes);
        }
        let config_path = path.with_file_name(peft::CONFIG_FILE);
        let config = read_small_file(&config_path, 16 << 20)?;
        peft::parse((&config_path.display().to_string(), &config), (&name, &bytes))
    }

    /// A random adapter on every projection, strong enough to change what the model writes.
    pub fn synthetic(config: &DecoderConfig, rank: usize, seed: u64) -> Result<Self> {
        config.validate()?;
        require((1..=MAX_RANK).contains(&rank), || {
            format!("a rank must be from 1 to {MAX_RANK}, not {rank}")
        })?;
        let mut seeds = fastrand::Rng::with_seed(seed);
        let mut matrix = |rows: usize, cols: usize| {
            let random = RandomTensor::centred(seeds.u64(..), 1.0 / (cols as f32).sqrt());
            Tensor::new(Dtype::F32, rows, cols, random.rows(Dtype::F32, cols, 0, rows))
        };
        let mut updates = BTreeMap::new();
        for layer in 0..config.layers {
            for projection in Projection::ALL {
                let (outputs, inputs) = projection.shape(config);
                let (a, b) = (matrix(rank, inputs)?, matrix(outputs, rank)?);
                updates.insert((layer, projection), LowRank { a, b, scale: 0.5 });
            }
        }
        Ok(Self::new("synthetic adapter", updates, Provenance::default()))
    }

    /// The file that it came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it was trained on and for, as far as its file says.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The same updates with another account of where they came from.
    pub fn with_provenance(self, provenance: Provenance) -> Self {
        Self::new(&self.name, self.updates, provenance)
    }

    /// The repository or folder of the model that it was trained on, if it says.
    pub fn base(&self) -> Option<&str> {
        self.base.as_deref()
    }

    /// The update to one projection, if there is one.
    pub fn get(&self, layer: usize, projection: Projection) -> Option<&LowRank> {
        self.updates.get(&(layer, projection))
    }

    /// Checks that every update fits a model of this shape.
    pub fn check(&self, config: &DecoderConfig) -> Result<()> {
        for (&(layer, projection), update) in &self.updates {
            let (outputs, inputs) = projection.shape(config);
            let (name, rows, cols) = (projection.hub_name(), update.b.rows(), update.a.cols());
            let problem = if layer >= config.layers {
                format!("it adapts layer {layer}, and the model has {} layers", config.layers)
            } else if (rows, cols) != (outputs, inputs) {
                format!("its {name} is {rows} x {cols}, and the model's is {outputs} x {inputs}")
            } else {
                continue;
            };
            return Err(Error::Invalid(format!(
                "{}: the adapter is for another model: {problem}; use the base it was trained on",
                self.name
            )));
        }
        Ok(())
    }
}

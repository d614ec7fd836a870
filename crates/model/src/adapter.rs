//! Low-rank adapters (LoRA), which the engine applies beside the weights without merging them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::config::DecoderConfig;
use crate::error::{Error, Fault, InFile, Parsed, Result, damaged, unsupported};
use crate::foreign::parse_json;
use crate::hub::safetensors;
use crate::layout::Projection;
use crate::synthetic::RandomTensor;
use crate::tensor::{Dtype, Tensor};

const CONFIG_FILE: &str = "adapter_config.json";
const WEIGHTS_FILE: &str = "adapter_model.safetensors";
const MAX_RANK: usize = 1024;

/// PEFT settings that change the arithmetic without adding tensors that would be noticed.
const VARIANTS: [&str; 7] = [
    "use_dora",
    "use_qalora",
    "alpha_pattern",
    "layer_replication",
    "alora_invocation_tokens",
    "arrow_config",
    "fan_in_fan_out",
];

/// The update to one projection: `y += scale * b * (a * x)`. Both matrices are F32.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LowRank {
    /// Rank by inputs.
    pub a: Tensor,
    /// Outputs by rank.
    pub b: Tensor,
    /// The multiplier, usually alpha over the rank.
    pub scale: f32,
}

/// Low-rank updates to some of a decoder's projections.
#[derive(Clone, Debug)]
pub struct Adapter {
    name: String,
    base: Option<String>,
    updates: BTreeMap<(usize, Projection), LowRank>,
}

impl Adapter {
    /// Reads PEFT's `adapter_config.json` and `adapter_model.safetensors`.
    pub fn from_peft(config_json: &[u8], safetensors: &[u8]) -> Result<Self> {
        Self::parse((CONFIG_FILE, config_json), (WEIGHTS_FILE, safetensors))
    }

    /// Opens a PEFT folder, or a safetensors file with `adapter_config.json` beside it.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open_path(path: &std::path::Path) -> Result<Self> {
        use crate::source::read_small_file;
        let weights_path = if path.is_dir() { path.join(WEIGHTS_FILE) } else { path.to_owned() };
        let config_path = weights_path.with_file_name(CONFIG_FILE);
        let weights = read_small_file(&weights_path, 2 << 30)?;
        let config = read_small_file(&config_path, 16 << 20)?;
        Self::parse(
            (&config_path.display().to_string(), &config),
            (&weights_path.display().to_string(), &weights),
        )
    }

    /// A random adapter on every projection, strong enough to change what the model writes.
    pub fn synthetic(config: &DecoderConfig, rank: usize, seed: u64) -> Result<Self> {
        config.validate()?;
        if !(1..=MAX_RANK).contains(&rank) {
            return Err(Error::Invalid(format!("a rank must be from 1 to {MAX_RANK}, not {rank}")));
        }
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
        Ok(Self { name: "synthetic adapter".into(), base: None, updates })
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
            let found = (update.b.rows(), update.a.cols());
            let problem = if layer >= config.layers {
                format!("it adapts layer {layer}, and the model has {} layers", config.layers)
            } else if found != (outputs, inputs) {
                let name = projection.hub_name();
                format!(
                    "its {name} is {} x {}, and the model's is {outputs} x {inputs}",
                    found.0, found.1
                )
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

    /// Each argument is a file's name and its bytes.
    fn parse(config: (&str, &[u8]), weights: (&str, &[u8])) -> Result<Self> {
        let json = parse_json(config.1).in_file(config.0)?;
        let scaling = Scaling::new(&json).in_file(config.0)?;
        let base = json["base_model_name_or_path"].as_str().map(str::to_owned);
        let updates = read_updates(weights.1, scaling).in_file(weights.0)?;
        Ok(Self { name: weights.0.to_owned(), base, updates })
    }
}

#[derive(Clone, Copy)]
struct Scaling {
    alpha: f32,
    /// Rank-stabilised LoRA divides by the square root of the rank.
    stabilised: bool,
}

impl Scaling {
    fn new(config: &Value) -> Parsed<Self> {
        let kind = config["peft_type"].as_str().ok_or_else(|| damaged("`peft_type` is missing"))?;
        if kind != "LORA" {
            return Err(not_plain_lora(format!("an adapter of type {kind}")));
        }
        let is_set = |value: &Value| match value {
            Value::Null | Value::Bool(false) => false,
            Value::Array(list) => !list.is_empty(),
            Value::Object(map) => !map.is_empty(),
            _ => true,
        };
        if let Some(key) = VARIANTS.into_iter().find(|&key| is_set(&config[key])) {
            return Err(not_plain_lora(format!("`{key}`")));
        }
        let alpha = config["lora_alpha"].as_f64().map(|alpha| alpha as f32);
        let alpha = alpha.filter(|alpha| alpha.is_finite());
        let alpha = alpha.ok_or_else(|| damaged("`lora_alpha` should be a number"))?;
        Ok(Self { alpha, stabilised: config["use_rslora"] == true })
    }

    fn at_rank(self, rank: usize) -> f32 {
        self.alpha / if self.stabilised { (rank as f32).sqrt() } else { rank as f32 }
    }
}

fn read_updates(file: &[u8], scaling: Scaling) -> Parsed<BTreeMap<(usize, Projection), LowRank>> {
    let mut pairs = BTreeMap::<_, [Option<Tensor>; 2]>::new();
    for (name, listed) in safetensors::parse_header(file, file.len() as u64)? {
        let (target, side) =
            parse_name(&name).ok_or_else(|| not_plain_lora(format!("the tensor `{name}`")))?;
        let stored = listed.stored(&name)?;
        if stored.rows == 0 || stored.cols == 0 {
            return Err(damaged(format!("the tensor `{name}` is empty")));
        }
        let bytes = file[stored.offset as usize..stored.end(&name)? as usize].to_vec();
        let tensor = Tensor::new(stored.dtype, stored.rows as usize, stored.cols as usize, bytes);
        let tensor = tensor.and_then(|tensor| tensor.convert(Dtype::F32)).map_err(damaged)?;
        if !tensor.to_f32().iter().all(|weight| weight.is_finite()) {
            return Err(damaged(format!("the tensor `{name}` holds NaN or infinity")));
        }
        pairs.entry(target).or_default()[side] = Some(tensor);
    }
    if pairs.is_empty() {
        return Err(damaged("there are no tensors"));
    }
    let update =
        |((layer, projection), pair): ((usize, Projection), [Option<Tensor>; 2])| match pair {
            [Some(a), Some(b)] if a.rows() == b.cols() && a.rows() <= MAX_RANK => {
                Ok(((layer, projection), LowRank { scale: scaling.at_rank(a.rows()), a, b }))
            }
            _ => Err(damaged(format!(
                "layer {layer}'s {} needs a lora_A and a lora_B of one rank, at most {MAX_RANK}",
                projection.hub_name()
            ))),
        };
    pairs.into_iter().map(update).collect()
}

/// The layer, projection and side (A is 0) in `...layers.3.self_attn.q_proj.lora_A.weight`.
fn parse_name(name: &str) -> Option<((usize, Projection), usize)> {
    let (layer, rest) = name.split_once("layers.")?.1.split_once('.')?;
    let (module, side) = rest.split_once(".lora_")?;
    let projection = Projection::ALL.into_iter().find(|known| known.hub_name() == module)?;
    let side = ["A.weight", "B.weight"].iter().position(|&known| known == side)?;
    Some(((layer.parse().ok()?, projection), side))
}

fn not_plain_lora(what: String) -> Fault {
    unsupported(what, "use a plain LoRA of the attention and MLP projections")
}

//! What `adapter_config.json` asks for. Each setting is applied, has no effect, or is refused.

use serde_json::Value;
use tokenizers::utils::SysRegex;

use crate::error::{Fault, Parsed, damaged, unsupported};

/// The switches, lists and tables that may be set. Any other is taken for a variant of LoRA, so
/// that one which PEFT adds later is refused too. Numbers and words only tune what those turn on.
const UNDERSTOOD: [&str; 19] = [
    // Read here, or from the tensors' shapes.
    "init_lora_weights",
    "use_rslora",
    "rank_pattern",
    "target_modules",
    "exclude_modules",
    "layers_to_transform",
    "layers_pattern",
    // These add tensors, which are refused by their own names.
    "modules_to_save",
    "ensure_weight_tying",
    // These act only through `init_lora_weights`.
    "corda_config",
    "eva_config",
    "loftq_config",
    "lora_ga_config",
    // These leave the arithmetic of inference alone.
    "auto_mapping",
    "inference_mode",
    "megatron_config",
    "merge_weights",
    "runtime_config",
    "velora_config",
];

/// The values of `init_lora_weights`, beside true and false, that leave the base's weights alone.
const PLAIN_STARTS: [&str; 4] = ["gaussian", "eva", "orthogonal", "mica"];

pub(super) struct PeftConfig {
    alpha: f32,
    is_rank_stabilised: bool,
    targets: Option<Modules>,
    excluded: Option<Modules>,
    layers: Option<Vec<u64>>,
}

enum Modules {
    Pattern(SysRegex),
    /// Whole names, or their ends.
    Names(Vec<String>),
}

impl PeftConfig {
    pub fn read(config: &Value) -> Parsed<Self> {
        refuse_variants(config)?;
        refuse_changed_base(config)?;
        let alpha = config["lora_alpha"].as_f64().map(|alpha| alpha as f32);
        let alpha = alpha.filter(|alpha| alpha.is_finite());
        let layers = match &config["layers_to_transform"] {
            Value::Array(list) if !list.is_empty() => {
                Some(list.iter().filter_map(Value::as_u64).collect())
            }
            layer => layer.as_u64().map(|layer| vec![layer]),
        };
        Ok(Self {
            alpha: alpha.ok_or_else(|| damaged("`lora_alpha` should be a number"))?,
            is_rank_stabilised: config["use_rslora"] == true,
            targets: Modules::read(config, "target_modules")?,
            excluded: Modules::read(config, "exclude_modules")?,
            layers,
        })
    }

    /// The multiplier of an update of this rank.
    pub fn scale(&self, rank: usize) -> f32 {
        self.alpha / if self.is_rank_stabilised { (rank as f32).sqrt() } else { rank as f32 }
    }

    /// PEFT passes over a tensor whose module the config does not pick.
    pub fn check_targeted(&self, tensor: &str, layer: usize) -> Parsed<()> {
        let module = tensor.split_once(".lora_").map_or(tensor, |(module, _)| module);
        let module = module.strip_prefix("base_model.model.").unwrap_or(module);
        let is_named_whole = matches!(&self.targets, Some(Modules::Names(names)) if names.iter().any(|n| n == module));
        let is_other_layer = self.layers.as_ref().is_some_and(|all| !all.contains(&(layer as u64)));
        let key = if self.excluded.as_ref().is_some_and(|modules| modules.contains(module)) {
            "exclude_modules"
        } else if self.targets.as_ref().is_some_and(|modules| !modules.contains(module)) {
            "target_modules"
        } else if is_other_layer && !is_named_whole {
            "layers_to_transform"
        } else {
            return Ok(());
        };
        Err(unsupported(
            format!("the tensor `{tensor}`, which the config's `{key}` leaves out,"),
            "load the adapter in PEFT and save it again",
        ))
    }
}

impl Modules {
    fn read(config: &Value, key: &str) -> Parsed<Option<Self>> {
        Ok(match &config[key] {
            Value::String(all) if all.eq_ignore_ascii_case("all-linear") => None,
            Value::String(pattern) => {
                let whole = SysRegex::new(&format!("^(?:{pattern})$"));
                Some(Self::Pattern(whole.map_err(|error| damaged(format!("`{key}`: {error}")))?))
            }
            Value::Array(names) => {
                Some(Self::Names(names.iter().filter_map(Value::as_str).map(Into::into).collect()))
            }
            _ => None,
        })
    }

    fn contains(&self, module: &str) -> bool {
        match self {
            Self::Pattern(pattern) => pattern.find_iter(module).next().is_some(),
            Self::Names(names) => {
                names.iter().any(|name| module == name || module.ends_with(&format!(".{name}")))
            }
        }
    }
}

fn refuse_variants(config: &Value) -> Parsed<()> {
    let kind = config["peft_type"].as_str().ok_or_else(|| damaged("`peft_type` is missing"))?;
    if kind != "LORA" {
        return Err(not_plain_lora(format!("an adapter of type {kind}")));
    }
    let is_on = |value: &Value| match value {
        Value::Bool(is_on) => *is_on,
        Value::Array(list) => !list.is_empty(),
        Value::Object(map) => !map.is_empty(),
        Value::Null | Value::Number(_) | Value::String(_) => false,
    };
    let mut settings = config.as_object().into_iter().flatten();
    match settings.find(|(key, value)| is_on(value) && !UNDERSTOOD.contains(&key.as_str())) {
        Some((key, _)) => Err(not_plain_lora(format!("`{key}`"))),
        None => Ok(()),
    }
}

/// Some ways of starting an adapter rewrite the base's weights, and it fits only those.
fn refuse_changed_base(config: &Value) -> Parsed<()> {
    let Some(start) = config["init_lora_weights"].as_str() else { return Ok(()) };
    const CONVERT: &str = "it fits only a base that PEFT has changed, so save it as a plain LoRA \
        with PEFT's `path_initial_model_for_weight_conversion`, or merge it there";
    const MERGE: &str = "it may fit only a base that PEFT has changed, so merge it in PEFT";
    let (method, cure) = match start.to_lowercase().as_str() {
        plain if PLAIN_STARTS.contains(&plain) => return Ok(()),
        pissa if pissa.starts_with("pissa") => ("PiSSA", CONVERT),
        "olora" => ("OLoRA", CONVERT),
        "corda" => ("CorDA", CONVERT),
        "lora_ga" => ("LoRA-GA", CONVERT),
        "loftq" => ("LoftQ", MERGE),
        _ => ("an unknown method", MERGE),
    };
    let what = format!("an adapter initialised by {method} (`init_lora_weights` is \"{start}\")");
    Err(unsupported(what, cure))
}

pub(super) fn not_plain_lora(what: String) -> Fault {
    unsupported(what, "use a plain LoRA of the attention and MLP projections")
}

//! From `--model` to a running decoder, in stages, so that each mistake is caught before the slow
//! work that follows it: plan (arguments), open (download, headers), load (weights).

mod checkpoint;
mod choice;
mod default;
mod named;
mod run;
mod shipped;
mod spec;

use anyhow::{Context, Result, bail, ensure};
use hopscotch_agent::{Method, Pack};
use hopscotch_engine::{DecoderOptions, Device};
use hopscotch_model::{Adapter, Checkpoint, Config, DecoderConfig, Preset};
use hopscotch_runtime::{LoadOptions, LocalModel};
use indicatif::DecimalBytes;
use serde::Serialize;

pub use checkpoint::{open, open_synthetic, write};
use choice::warn_if_untaught;
pub use choice::{Choice, adapter_named};
use default::default_model;
pub use named::{check_judge, check_named, load_named};
pub use run::{RunFolder, Which};
#[cfg(feature = "train")]
pub use shipped::absent;
pub use shipped::is_checkpoint;
pub use spec::ModelSpec;

use crate::options::ModelArgs;
use crate::report::{Unit, note, progress};

/// Arguments that have passed every check that needs no model.
pub struct DecoderPlan<'a> {
    args: &'a ModelArgs,
    choice: Choice,
    /// `Some` for a benchmark, with whether its weights are random.
    synthetic: Option<bool>,
    /// Something that the context must hold, and its length.
    needs: Option<(&'static str, usize)>,
}

/// A model whose headers have been read.
pub struct Opened {
    pub checkpoint: Checkpoint,
    pub context: ContextSize,
    pub device: Device,
    pub adapter: Option<(String, Adapter)>,
    options: LoadOptions,
    config: DecoderConfig,
    name: String,
}

/// The context in use, and the model's own.
#[derive(Clone, Copy)]
pub struct ContextSize {
    tokens: usize,
    most: usize,
}

/// A model that is ready to run.
pub struct Loaded {
    pub model: LocalModel,
    pub device: Device,
    pub info: ModelInfo,
}

/// The weights and the device that made a result.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModelInfo {
    pub model: String,
    /// `None` for a server.
    pub quant: Option<String>,
    pub adapter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reranker: Option<String>,
    pub device: String,
}

/// A result and what made it, which are one object in JSON.
#[derive(Debug, Serialize)]
pub struct Recorded<T> {
    #[serde(flatten)]
    pub result: T,
    #[serde(flatten)]
    pub info: ModelInfo,
}

impl<'a> DecoderPlan<'a> {
    pub fn new(args: &'a ModelArgs) -> Result<Self> {
        Self::with_adapter(args, args.adapter.as_deref())
    }

    /// As [`Self::new`], with `--adapter best` as the best for `method` on the device's default model.
    pub async fn for_method(args: &'a ModelArgs, method: Method) -> Result<Self> {
        let model = match (args.model.as_deref(), args.adapter.as_deref()) {
            (None, Some("best")) => Some(default_model(args).await?),
            (model, _) => model,
        };
        let adapter = args.adapter.as_deref().and_then(|name| adapter_named(name, model, method));
        if let Some(name) = adapter {
            warn_if_untaught(name, method);
        }
        Self::with_adapter(args, adapter)
    }

    fn with_adapter(args: &'a ModelArgs, adapter: Option<&str>) -> Result<Self> {
        let choice = Choice::new(args.model.as_deref(), adapter, None)?;
        Ok(Self { args, choice: choice.with_base()?, synthetic: None, needs: None })
    }

    /// The pack that `prompts` names, or else the one that the checkpoint or the model expects.
    pub fn pack(&self, prompts: Option<&str>) -> Result<Pack> {
        self.choice.pack(prompts)
    }

    /// Whether the model is a preset, as every default is.
    pub fn is_preset(&self) -> bool {
        self.choice.spec.as_ref().is_none_or(|spec| spec.preset().is_some())
    }

    /// Takes a preset in its own quantisation, in which peers are timed, and never its published
    /// file. With `synthetic`, takes random weights in its shape.
    pub fn for_benchmark(self, synthetic: bool) -> Self {
        Self { synthetic: Some(synthetic), ..self }
    }

    /// Makes the context hold `what`, widening it unless the user has set it.
    pub fn needing(self, what: &'static str, tokens: usize) -> Self {
        Self { needs: Some((what, tokens)), ..self }
    }

    pub async fn open(self) -> Result<Opened> {
        let device = self.args.device.open().await?;
        let (args, synthetic) = (self.args, self.synthetic == Some(true));
        let spec = match self.choice.spec.clone() {
            Some(spec) => spec,
            None => ModelSpec::parse(default_model(args).await?)?,
        };
        let name = if synthetic { format!("{spec} (synthetic)") } else { spec.to_string() };
        // A preset's shape is known without a download.
        if let ModelSpec::Preset(preset) = spec {
            self.choice.check_preset(preset)?;
            self.check(&name, preset.config())?;
        }
        let with = self.choice.adapter.as_ref().map(|(adapter, _)| format!(" with {adapter}"));
        note(format_args!("Running {name}{} on {}", with.unwrap_or_default(), device.info()));
        if self.choice.spec.is_none() && name == Preset::SMALL {
            note(format_args!("--model {} answers much better, but more slowly.", Preset::LARGE));
        }
        let quant = args.quant.or(self.choice.quant);
        let is_usual =
            args.quant.is_none() && self.synthetic.is_none() && self.choice.suits_published();
        let checkpoint = match spec {
            _ if synthetic => open_synthetic(&spec, quant, args.seed)?,
            ModelSpec::Preset(preset) if is_usual => checkpoint::open_published(preset).await?,
            _ => open(&spec, quant).await?,
        };
        let (config, context) = self.check(&name, checkpoint.config().clone())?;
        let mut adapter = self.choice.adapter.clone();
        match &mut adapter {
            // Random weights stand in for any base of their shape.
            Some((_, adapter)) if synthetic => {
                *adapter = adapter.clone().with_provenance(Default::default());
            }
            _ => self.choice.check_weights(&name, &checkpoint).await?,
        }
        let mut options = LoadOptions::default();
        options.decoder.context = Some(context.tokens);
        Ok(Opened { checkpoint, options, context, device, adapter, config, name })
    }

    /// Checks the arguments against the model's shape, and settles the context.
    fn check(&self, name: &str, config: Config) -> Result<(DecoderConfig, ContextSize)> {
        let Config::Decoder(config) = config else {
            bail!("{name} encodes text and cannot write it; give --model a language model")
        };
        if let Some((adapter_name, adapter)) = &self.choice.adapter {
            adapter
                .check(&config)
                .with_context(|| format!("{adapter_name} does not fit {name}"))?;
        }
        let most = config.context;
        let (what, needed) = self.needs.unwrap_or_default();
        let tokens =
            self.args.context.unwrap_or(needed.max(DecoderOptions::DEFAULT_CONTEXT).min(most));
        ensure!(
            (2..=most).contains(&tokens),
            "--context is {tokens}; {name} takes from 2 to {most}"
        );
        let context = ContextSize { tokens, most };
        context.check_fits(what, needed)?;
        Ok((config, context))
    }
}

impl ContextSize {
    /// Refuses `what` unless the context holds that many tokens.
    pub fn check_fits(self, what: &str, needed: usize) -> Result<()> {
        let Self { tokens, most } = self;
        let or_raise = if needed <= most {
            format!(", or raise --context (up to {most})")
        } else {
            String::new()
        };
        ensure!(
            needed <= tokens,
            "{what} needs {needed} tokens, but the context holds {tokens}; shorten it{or_raise}"
        );
        Ok(())
    }
}

impl Opened {
    /// Makes the KV cache large enough for that many sequences at once.
    pub fn need_cache(&mut self, sequences: usize, tokens: usize) {
        // Pages may be part-filled.
        let held = sequences * tokens.next_multiple_of(64);
        let bytes = DecoderOptions::cache_bytes_for(&self.config, held);
        self.options.decoder.cache_bytes = self.options.decoder.cache_bytes.max(bytes);
    }

    pub async fn load(self) -> Result<Loaded> {
        let Self { checkpoint, options, device, adapter, name, .. } = self;
        let quant = checkpoint.quant().to_string();
        let size = DecimalBytes(checkpoint.weight_bytes());
        note(format_args!("Loading {size} of {quant} weights"));
        let loading = progress("Loading", Unit::Bytes);
        let mut model = LocalModel::load(&name, &device, &checkpoint, &options, loading).await?;
        if let Some((name, adapter)) = &adapter {
            model = model.with_adapter(name, adapter).await?;
        }
        let (quant, adapter) = (Some(quant), adapter.map(|(name, _)| name));
        let info = ModelInfo {
            model: name,
            quant,
            adapter,
            reranker: None,
            device: device.info().to_string(),
        };
        Ok(Loaded { model, device, info })
    }
}

impl ModelInfo {
    pub(crate) fn of_server(name: &str) -> Self {
        Self {
            model: name.to_owned(),
            quant: None,
            adapter: None,
            reranker: None,
            device: "server".into(),
        }
    }

    /// `result`, as made by this model.
    pub fn with<T>(&self, result: T) -> Recorded<T> {
        Recorded { result, info: self.clone() }
    }
}

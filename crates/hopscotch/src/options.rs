//! Flags that several commands share.

use anyhow::{Result, ensure};
use hopscotch_agent::{Input, Method};
use hopscotch_engine::{Device, DeviceChoice, DeviceOptions, KernelShape, Sampling};
use hopscotch_model::Dtype;
use hopscotch_runtime::PolicyOptions;

use crate::models::Choice;
use crate::server::Address;

/// The types that Hopscotch can convert weights to.
pub const WRITABLE: [Dtype; 5] = [Dtype::Q4_0, Dtype::Q8_0, Dtype::F16, Dtype::Bf16, Dtype::F32];

/// Where a model runs.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// auto takes a hardware GPU, else the CPU; gpu accepts a software adapter too
    #[arg(long, value_name = "auto|gpu|cpu", default_value = "auto")]
    pub device: DeviceChoice,
    /// The shape of the GPU kernels [default: the one that suits the adapter]
    #[arg(long, value_name = "hardware|software")]
    pub kernels: Option<KernelShape>,
    /// Threads on the CPU [default: one a core, up to 8]
    #[arg(long, value_name = "N", value_parser = up_to(256))]
    pub threads: Option<usize>,
}

impl DeviceArgs {
    pub(crate) fn options(&self) -> DeviceOptions {
        DeviceOptions { choice: self.device, kernels: self.kernels, threads: self.threads }
    }

    pub(crate) async fn open(&self) -> Result<Device> {
        crate::device::open(self.options()).await
    }
}

/// Which language model runs, and where.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// A preset, a hub repository (owner/name[:file-or-quant]), a folder, a .gguf file, a fully
    /// fine-tuned run or servers (http://host:port[/v1][,http://...][#name])
    /// [default: the adapter's base; else smollm3-3b or smollm2-1.7b on a hardware GPU, or smollm2-135m]
    #[arg(long)]
    pub model: Option<String>,
    /// Convert the weights to q4_0, q8_0, f16, bf16 or f32 [default: as published or stored; else the preset's]
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    pub quant: Option<Dtype>,
    /// A shipped checkpoint, an adapter file, a PEFT folder, a run's folder, best or none
    /// [default: best for ask and eval without --prompts, else none]
    #[arg(long)]
    pub adapter: Option<String>,
    /// The most tokens in a prompt and its reply [default: the model's, up to 4096]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub context: Option<usize>,
    /// Seeds every random draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub device: DeviceArgs,
}

impl ModelArgs {
    /// The server that `--model` names, if it names one.
    pub(crate) fn server(&self) -> Result<Option<Address>> {
        let address = self.model.as_deref().map(Address::parse).transpose()?.flatten();
        let adapter = self.adapter.as_deref().filter(|&name| name != "none" && name != "best");
        ensure!(
            address.is_none() || (adapter, self.quant, self.context) == (None, None, None),
            "a server has its own weights and context; leave out --adapter, --quant and --context"
        );
        Ok(address)
    }

    /// The method to answer by when none is named: the one that a named checkpoint was trained for,
    /// or else `decompose`. A name that is wrong is explained when the model is opened.
    pub fn usual_method(&self) -> Method {
        let adapter = self.adapter.as_deref().filter(|&name| name != "best");
        let trained =
            Choice::new(self.model.as_deref(), adapter, None).ok().and_then(|it| it.method());
        trained.filter(|method| method.info().input != Input::Passage).unwrap_or_default()
    }
}

/// How tokens are drawn.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Sampling")]
pub struct SamplingArgs {
    /// 0 always takes the likeliest token
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = temperature)]
    #[arg(allow_negative_numbers = true)]
    pub temperature: f32,
    /// Draw only from the likeliest tokens that add up to this probability
    #[arg(long, value_name = "P", default_value_t = 1.0, value_parser = probability)]
    pub top_p: f32,
}

impl Default for SamplingArgs {
    fn default() -> Self {
        Self { temperature: 0.0, top_p: 1.0 }
    }
}

impl SamplingArgs {
    pub(crate) fn with_seed(&self, seed: u64) -> Sampling {
        Sampling { temperature: self.temperature, top_p: self.top_p, seed, ..Default::default() }
    }

    pub(crate) fn for_policy(&self, seed: u64) -> PolicyOptions {
        let mut options = PolicyOptions::default();
        options.temperature = self.temperature;
        options.top_p = self.top_p;
        options.seed = seed;
        options
    }
}

/// Any command's `Args`, from the words that would follow it on the command line.
pub fn parse<Args: clap::Args>(words: &[&str]) -> Result<Args> {
    let command = Args::augment_args(clap::Command::new("hopscotch").no_binary_name(true));
    Ok(Args::from_arg_matches(&command.try_get_matches_from(words)?)?)
}

pub fn quant(text: &str) -> Result<Dtype, String> {
    text.to_lowercase().parse().ok().filter(|dtype| WRITABLE.contains(dtype)).ok_or_else(|| {
        let known = WRITABLE.map(|dtype| dtype.to_string()).join(", ");
        format!("use one of {known}; for another type, give --model a GGUF that has it")
    })
}

pub fn positive(text: &str) -> Result<usize, String> {
    text.parse().ok().filter(|&n| n > 0).ok_or_else(|| "use a whole number above 0".to_owned())
}

/// Parses a whole number from 1 to `most`.
pub fn up_to(most: usize) -> impl Fn(&str) -> Result<usize, String> + Clone {
    move |text| {
        let number = positive(text).ok().filter(|&number| number <= most);
        number.ok_or_else(|| format!("use a whole number from 1 to {most}"))
    }
}

fn temperature(text: &str) -> Result<f32, String> {
    let number = text.parse().ok().filter(|t: &f32| t.is_finite() && *t >= 0.0);
    number.ok_or_else(|| "use a number from 0 up, such as 0.7".to_owned())
}

fn probability(text: &str) -> Result<f32, String> {
    let number = text.parse().ok().filter(|p: &f32| *p > 0.0 && *p <= 1.0);
    number.ok_or_else(|| "use a number above 0 and at most 1, such as 0.9".to_owned())
}

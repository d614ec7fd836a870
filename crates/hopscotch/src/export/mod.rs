//! `export`: a model or a training run, in the form that another program or a web host takes.

mod adapter;
mod checksums;
mod file;
mod folder;
mod history;
mod site;
mod weights;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use hopscotch_agent::Method;
use hopscotch_formats::Tuning;
use hopscotch_model::{Checkpoint, Config, Dtype};

pub use crate::models::Which;
use crate::models::{self, Choice, ModelSpec, RunFolder, is_checkpoint};
use crate::options::quant;
use crate::report::note;
pub use checksums::write_checksums;
pub use site::SiteArgs;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true).multiple(true))]
pub struct Args {
    /// A folder that `hopscotch train` wrote
    #[arg(group = "subject", conflicts_with = "adapter")]
    pub run: Option<String>,
    /// A preset, a hub repository (owner/name[:file-or-quant]), a folder or a .gguf file
    /// [default: the adapter's base]
    #[arg(long, group = "subject")]
    pub model: Option<String>,
    /// A shipped checkpoint, an adapter file, a PEFT folder or a run's folder
    #[arg(long, group = "subject")]
    pub adapter: Option<String>,
    /// The file to write; for peft, safetensors and site, the folder
    #[arg(long, value_name = "PATH")]
    pub out: PathBuf,
    /// What to write
    #[arg(long, default_value = "gguf")]
    pub format: Format,
    /// Which of a run's checkpoints [default: best]
    #[arg(long)]
    pub checkpoint: Option<Which>,
    /// Convert the weights to q4_0, q8_0, f16, bf16 or f32
    /// [default: f16 when merging; else the run's, the preset's, or as stored]
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    pub quant: Option<Dtype>,
    /// The method that the export is asked by [default: the checkpoint's]
    #[arg(long)]
    pub method: Option<Method>,
    /// The prompt pack that goes with it [default: the checkpoint's]
    #[arg(long, value_name = "FILE")]
    pub prompts: Option<String>,
    /// Write random weights in the preset's shape, with no download
    #[arg(long, requires = "model", conflicts_with_all = ["run", "adapter"])]
    pub synthetic: bool,
    /// Seeds the random weights
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub site: SiteArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// One file for Hopscotch and llama.cpp, with any adapter merged in
    Gguf,
    /// Hopscotch's compact adapter file
    Adapter,
    /// A folder that PEFT loads
    Peft,
    /// A folder that transformers loads, with any adapter merged in
    Safetensors,
    /// A static folder with the page, the base, the checkpoint, an index and the run's history
    Site,
    /// A run's curves and scores as JSON, with none of its questions
    History,
}

/// Gives the paths written.
pub async fn run(args: &Args) -> Result<Vec<PathBuf>> {
    args.check_flags()?;
    let choice = args.choose()?;
    match args.format {
        Format::Gguf => weights::gguf(args, choice.with_base()?).await,
        Format::Safetensors => weights::safetensors(args, choice.with_base()?).await,
        Format::Adapter => adapter::compact(args, choice).await,
        Format::Peft => adapter::peft(args, choice).await,
        Format::History => history::export(args, &choice),
        Format::Site => site::export(args, choice.with_base()?).await,
    }
}

impl Args {
    /// A flag that this format would ignore is more likely a forgotten `--format`.
    fn check_flags(&self) -> Result<()> {
        let named = self.out.extension().and_then(|end| Format::from_str(end.to_str()?, true).ok());
        if let Some(named) =
            named.filter(|&named| named != self.format).and_then(|it| it.to_possible_value())
        {
            let (out, named) = (self.out.display(), named.get_name());
            bail!("{out} is named for another format; give --format {named}, or another name");
        }
        if let Some(flag) = self.site.first_given() {
            ensure!(self.format == Format::Site, "{flag} is for a site; add --format site");
        }
        ensure!(
            self.format != Format::History
                || (self.quant.is_none() && self.method.is_none() && self.prompts.is_none()),
            "a history is only numbers; leave out --quant, --method and --prompts"
        );
        ensure!(
            self.quant.is_none() || !matches!(self.format, Format::Adapter | Format::Peft),
            "an adapter's precision is fixed by its format; leave --quant out"
        );
        Ok(())
    }

    fn choose(&self) -> Result<Choice> {
        let (mut model, mut adapter) = (self.model.as_deref(), self.adapter.as_deref());
        // A run's folder may have a checkpoint's name.
        let as_path = |run: &String| format!("{}{run}", if is_checkpoint(run) { "./" } else { "" });
        let folder = self.run.as_ref().map(as_path);
        if let Some(folder) = folder.as_deref() {
            let run = RunFolder::find(Path::new(folder))?.with_context(|| {
                format!(
                    "{folder} is not a training run, for it has no run.json; give a folder from \
                     `hopscotch train`, or use --model or --adapter"
                )
            })?;
            if run.manifest.tuning == Tuning::Lora {
                adapter = Some(folder);
            } else {
                ensure!(
                    model.is_none(),
                    "{folder} was fully fine-tuned, and is its own model; leave --model out"
                );
                model = Some(folder);
            }
        }
        let choice = Choice::new(model, adapter, self.checkpoint)?;
        ensure!(
            self.checkpoint.is_none() || [model, adapter].iter().flatten().any(|name| is_run(name)),
            "--checkpoint chooses within a run; give a run's folder, or leave it out"
        );
        if let Some((_, file)) = &choice.run {
            note(format_args!("Exporting {}", file.display()));
        }
        Ok(choice)
    }

    /// The model without its adapter, checked against it. `quant` overrides its usual type.
    async fn open_base(&self, choice: &Choice, quant: Option<Dtype>) -> Result<Checkpoint> {
        let spec = spec_of(choice)?;
        if self.synthetic {
            return models::open_synthetic(spec, quant, self.seed);
        }
        if let ModelSpec::Preset(preset) = spec {
            choice.check_preset(preset)?;
        }
        let base = match quant {
            Some(_) => models::open(spec, quant).await?,
            None => choice.open_as_trained(spec).await?,
        };
        if let Some((name, adapter)) = &choice.adapter {
            let Config::Decoder(config) = base.config() else {
                bail!("{spec} encodes text and takes no adapter; give --model a language model")
            };
            adapter.check(config).with_context(|| format!("{name} does not fit {spec}"))?;
            choice.check_weights(&spec.to_string(), &base).await?;
        }
        Ok(base)
    }
}

fn is_run(name: &str) -> bool {
    matches!(RunFolder::find(Path::new(name)), Ok(Some(_)))
}

fn spec_of(choice: &Choice) -> Result<&ModelSpec> {
    choice.spec.as_ref().context("nothing says which model this is for; name it with --model")
}

/// The files and folders that an export reads, and so must not replace.
fn inputs(choice: &Choice) -> impl Iterator<Item = &Path> {
    let model = choice.spec.iter().filter_map(|spec| match spec {
        ModelSpec::Local(path) => Some(path.as_path()),
        _ => None,
    });
    let adapter = choice.adapter.iter().map(|(name, _)| Path::new(name));
    model.chain(adapter).chain(choice.run.iter().map(|(_, file)| file.as_path()))
}

//! `train`: from a recipe to a scored checkpoint. Each mistake is caught before the slow work that
//! follows it.

mod index;
mod recipe;
mod start;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hopscotch_agent::Pack;
use hopscotch_data::Directory;
use hopscotch_formats::Tuning;
use hopscotch_grad::{Estimate, Hardware, Passes, ProcessGroup};
use hopscotch_model::{Config, Dtype};
use hopscotch_runtime::LocalReranker;
use hopscotch_search::Mode;
use hopscotch_train::{Data, PROMPTS, Recipe, Setup, fit_memory, has_stored, workload};
use serde::Serialize;

use crate::load_pack;
use crate::models::{self, Choice, ModelSpec, check_named, load_named};
use crate::options::{DeviceArgs, quant};
use crate::report::note;
use crate::reranker::{self, RerankerChoice};
use start::Start;

#[derive(clap::Args)]
pub struct Args {
    /// A TOML file, a run's folder, or one built in: quickstart, self-play, acesearcher, grpo, dr-zero,
    /// a2search or cafe. Add -24gb for a card, or to a paper's name -paper
    pub recipe: String,
    /// The run's folder. If it holds a run, that run goes on
    #[arg(long, value_name = "RUN")]
    pub out: Option<PathBuf>,
    /// Change a key of the recipe, as in corpus=FOLDER, dev=FILE, lora.rank=8 or sft.batch=16
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Check the recipe and its data, estimate the memory, and stop
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub keys: Keys,
    #[command(flatten)]
    pub device: DeviceArgs,
}

/// The flags that other commands have too. Each sets the recipe's key of the same name.
#[derive(clap::Args)]
#[command(next_help_heading = "In place of the recipe's")]
pub struct Keys {
    /// The base: a preset, a hub repository, a folder, a .gguf file or a fully fine-tuned run
    #[arg(long)]
    pub model: Option<String>,
    /// The type that the result will run at: q4_0, q8_0, f16, bf16 or f32
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    pub quant: Option<Dtype>,
    /// An adapter to start from: a shipped checkpoint's name, a file, a PEFT folder or a run's folder
    #[arg(long)]
    pub adapter: Option<String>,
    /// A prompt pack: a TOML file, or a built-in one's name
    #[arg(long, value_name = "FILE")]
    pub prompts: Option<String>,
    /// A file from `hopscotch index`, sample, or a /retrieve server's URL
    #[arg(long)]
    pub index: Option<String>,
    /// How to rank passages
    #[arg(long, value_name = "hybrid|dense|bm25")]
    pub retriever: Option<Mode>,
    /// Seeds every random draw
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

/// What a recipe needs of its device.
#[derive(Serialize)]
pub struct Memory {
    pub bytes: u64,
    pub parts: Estimate,
    /// Whether each layer is computed again in the backward pass, so as to fit.
    pub recompute: bool,
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = if self.recompute { ", recomputing each layer" } else { "" };
        write!(f, "Training needs {}{how}", self.parts)
    }
}

/// What [`prepare`] comes to.
pub enum Prepared {
    DryRun(Memory),
    /// For `hopscotch_train::train`.
    Ready(Box<Setup>),
}

impl Args {
    /// The recipe's short name, and the recipe as the flags leave it.
    pub fn recipe(&self) -> Result<(String, Recipe)> {
        recipe::read(&self.recipe, &self.set, &self.keys, self.out.as_deref())
    }
}

/// Opens everything that the recipe names, on each of the ranks.
pub async fn prepare(args: &Args, ranks: &ProcessGroup) -> Result<Prepared> {
    let (name, recipe) = args.recipe()?;
    let resumed = resumed_folder(args, &recipe, ranks)?;
    let lock = &mut None;
    let solver = Start::new(&recipe.model, recipe.adapter.as_deref(), resumed)?;
    let spec = ModelSpec::parse(&recipe.model)?;
    let pack = choose_pack(&recipe, &solver.choice, args.out.as_deref(), resumed)?;
    let data = Data::read(&Directory::default(), &recipe, &pack)?;
    data.describe().for_each(note);
    let proposer = Start::new(&recipe.model, recipe.proposer_adapter.as_deref(), resumed)?;
    crate::server::check_keys(&recipe.other_models())?;
    let named = recipe.other_models().iter().try_for_each(|name| check_named(name));
    named.context("a stage's judges, models and teacher are `self`, or what --model takes")?;
    let retrieval = match data.searches() {
        true => index::plan(&recipe, args, ranks, lock).await?,
        false => None,
    };

    let device = args.device.open().await?;
    let hardware = Hardware::beside(device.info())?;
    let quant = if recipe.tuning == Tuning::Full { Some(Dtype::F32) } else { recipe.quant };
    // A preset's shape is known without a download.
    let (config, opened) = match &spec {
        ModelSpec::Preset(preset) => {
            solver.choice.check_preset(preset)?;
            (preset.config(), None)
        }
        _ => {
            let checkpoint = models::open(&spec, quant).await?;
            (checkpoint.config().clone(), Some(checkpoint))
        }
    };
    let (choice, proposer) = (solver.settle(&config)?, proposer.settle(&config)?);
    let (passes, memory) = fit(&recipe, &choice, config, &hardware)?;
    if args.dry_run {
        return Ok(Prepared::DryRun(memory));
    }
    note(memory);

    let checkpoint = match opened {
        Some(checkpoint) => checkpoint,
        None => models::open(&spec, quant).await?,
    };
    choice.check_weights(&recipe.model, &checkpoint).await?;
    proposer.check_weights(&recipe.model, &checkpoint).await?;
    note(format_args!("Training {spec} with {hardware}; rollouts run on {}", device.info()));
    let mut setup = Setup::new(recipe, data, pack, checkpoint, device, hardware);
    (setup.passes, setup.adapter) = (passes, choice.adapter.map(|(_, adapter)| adapter));
    setup.proposer = proposer.adapter.map(|(_, adapter)| adapter);
    for name in setup.recipe.other_models() {
        let session = load_named(&name, &args.device).await?;
        setup.other_models.insert(name, session);
    }
    if let Some((retrieval, passages)) = retrieval {
        setup.search(retrieval.load(&args.device, None).await?, passages);
        let reranks = LocalReranker::is_used_by(&setup.pack);
        if let Some(spec) = RerankerChoice::Auto.settle(reranks, spec.preset().is_some())? {
            setup.reranker = Some(reranker::load(&spec, &args.device).await?);
        }
    }
    (setup.name, setup.ranks) = (name, ranks.clone());
    Ok(Prepared::Ready(Box::new(setup)))
}

/// `--out`, if the run goes on from weights that are saved there. Only the main rank's folder counts,
/// so only there is a wrong one refused.
fn resumed_folder<'a>(
    args: &'a Args,
    recipe: &Recipe,
    ranks: &ProcessGroup,
) -> Result<Option<&'a Path>> {
    let Some(out) = args.out.as_deref() else { return Ok(None) };
    let goes_on = hopscotch_train::check_folder(&Directory::new(out), recipe);
    let goes_on = if ranks.is_main() { goes_on? } else { goes_on.unwrap_or(false) };
    Ok(goes_on.then_some(out))
}

/// A resumed run keeps its own copy of a built-in pack, which may since have been reworded.
fn choose_pack(
    recipe: &Recipe,
    choice: &Choice,
    out: Option<&Path>,
    resumed: Option<&Path>,
) -> Result<Pack> {
    let is_file = recipe.prompts.as_deref().is_some_and(|name| Pack::built_in(name).is_none());
    let stored = resumed.map(|run| run.join(PROMPTS)).or_else(|| stored(out?, PROMPTS));
    match stored
        .filter(|path| !is_file && path.is_file())
        .map(|path| path.display().to_string())
        .or(recipe.prompts.clone())
    {
        Some(name) => load_pack(Some(&name), None),
        None => choice.own_pack()?.map_or_else(|| load_pack(Some("brief"), None), Ok),
    }
}

/// The file of that name, if the run in `out` has been trained with it.
fn stored(out: &Path, name: &str) -> Option<PathBuf> {
    has_stored(&Directory::new(out), name).then(|| out.join(name))
}

/// Refuses a recipe that needs more memory than can be had.
fn fit(
    recipe: &Recipe,
    choice: &Choice,
    config: Config,
    hardware: &Hardware,
) -> Result<(Passes, Memory)> {
    let Config::Decoder(config) = config else {
        bail!("{} encodes text and cannot write it; give --model a language model", recipe.model)
    };
    let adapter = choice.adapter.as_ref().map(|(_, adapter)| adapter);
    adapter.map(|adapter| adapter.check(&config)).transpose()?;
    let mut workload = workload(recipe, &config, adapter);
    match recipe.memory_gb.map(|gigabytes| (gigabytes * 1e9) as u64).or_else(|| hardware.memory()) {
        Some(budget) => workload = fit_memory(workload, &config, hardware.is_cpu(), budget)?,
        None => {
            note("This device does not say how much memory it has; --set memory_gb=N tells it.");
            workload.passes.recompute = true;
        }
    }
    let (parts, passes) = (workload.estimate(&config, hardware.is_cpu()), workload.passes);
    Ok((passes, Memory { bytes: parts.total(), parts, recompute: passes.recompute }))
}

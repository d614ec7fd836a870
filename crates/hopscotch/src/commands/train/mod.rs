//! `train`: from a recipe to a scored checkpoint. Each mistake is caught before the slow work that
//! follows it.

mod ending;
mod index;
mod ranks;
mod recipe;
pub mod step;
mod view;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hopscotch_agent::Pack;
use hopscotch_formats::Tuning;
use hopscotch_model::{Config, Dtype};
use hopscotch_search::Mode;
use hopscotch_train::{Data, Hardware, Passes, Recipe, Setup, Team, Workload};
use pollster::block_on;
use serde_json::json;

use crate::agent::{check_advisor, load_advisor, load_pack};
use crate::models::{self, Choice, ModelSpec};
use crate::options::{DeviceArgs, quant};
use crate::terminal::{note, print, print_json, print_line};

#[derive(clap::Args)]
pub struct Args {
    /// A TOML file, a run's folder, or one built in: quickstart, self-play, acesearcher, grpo, dr-zero,
    /// a2search or cafe. Add -24gb for a card, or to a paper's name -paper
    recipe: String,
    /// The run's folder. If it holds a run, that run goes on
    #[arg(long, value_name = "RUN", required_unless_present_any = ["print", "dry_run"])]
    out: Option<PathBuf>,
    /// Change a key of the recipe, as in corpus=FOLDER, dev=FILE, lora.rank=8 or sft.batch=16
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print the recipe with every key spelt out, and stop
    #[arg(long, conflicts_with_all = ["json", "dry_run"])]
    print: bool,
    /// Check the recipe and its data, estimate the memory, and stop
    #[arg(long)]
    dry_run: bool,
    /// Print the last evaluation as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    keys: Keys,
    #[command(flatten)]
    device: DeviceArgs,
}

/// The flags that other commands have too. Each sets the recipe's key of the same name.
#[derive(clap::Args)]
#[command(next_help_heading = "In place of the recipe's")]
struct Keys {
    /// The base: a preset, a hub repository, a folder, a .gguf file or a fully fine-tuned run
    #[arg(long)]
    model: Option<String>,
    /// The type that the result will run at: q4_0, q8_0, f16, bf16 or f32
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    quant: Option<Dtype>,
    /// An adapter to start from: a shipped checkpoint's name, a file, a PEFT folder or a run's folder
    #[arg(long)]
    adapter: Option<String>,
    /// A prompt pack: a TOML file, or a built-in one's name
    #[arg(long, value_name = "FILE")]
    prompts: Option<String>,
    /// A file from `hopscotch index`, sample, or a /retrieve server's URL
    #[arg(long)]
    index: Option<String>,
    /// How to rank passages
    #[arg(long, value_name = "hybrid|dense|bm25")]
    retriever: Option<Mode>,
    /// Seeds every random draw
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub fn run(args: Args) -> Result<()> {
    ranks::together(|team| run_in(team, &args))
}

fn run_in(team: &Team, args: &Args) -> Result<()> {
    let (name, recipe) = recipe::read(&args.recipe, &args.set, &args.keys)?;
    if args.print {
        return print(recipe.to_toml()?);
    }
    if let Some(out) = args.out.as_ref().filter(|_| team.leads()) {
        hopscotch_train::check_folder(out, &recipe)?;
    }
    let mut lock = None;
    let (Some(mut setup), Some(out)) = (block_on(open(recipe, args, team, &mut lock))?, &args.out)
    else {
        return Ok(());
    };
    (setup.name, setup.team) = (name, team.clone());
    if team.size() > 1 {
        note(format_args!("{} ranks share the rollouts and each batch.", team.size()));
    }
    note(setup.describe_labels());
    note("It can be stopped at any time. The same command goes on from the last save.");
    let mut view = view::View::new();
    drop(lock);
    let scores = hopscotch_train::train(&setup, out, move |report| view.show(report))?;
    if args.json {
        ending::as_json(&scores, &setup, out)
    } else {
        ending::in_words(&scores, &setup, out)
    }
}

/// `None` for a dry run.
async fn open(
    recipe: Recipe,
    args: &Args,
    team: &Team,
    lock: &mut Option<File>,
) -> Result<Option<Setup>> {
    let choice = Choice::new(Some(&recipe.model), recipe.adapter.as_deref(), None)?;
    let spec = ModelSpec::parse(&recipe.model)?;
    let pack = choose_pack(&recipe, &choice, args.out.as_deref())?;
    let data = Data::read(&recipe, &pack)?;
    data.describe().for_each(note);
    let proposer = Choice::new(Some(&recipe.model), recipe.proposer_adapter.as_deref(), None)?;
    let advisors = recipe.advisors().iter().try_for_each(|name| check_advisor(name));
    advisors.context("a stage's judges, models and teacher are `self`, or what --model takes")?;
    let retrieval = match data.searches() {
        true => index::plan(&recipe, args, team, lock).await?,
        false => None,
    };

    let device = args.device.open().await?;
    let hardware = Hardware::beside(device.info())?;
    let quant = if recipe.tuning == Tuning::Full { Some(Dtype::F32) } else { recipe.quant };
    // A preset's shape is known without a download.
    let (config, opened) = match &spec {
        ModelSpec::Preset(preset) => {
            choice.check_preset(preset)?;
            (preset.config(), None)
        }
        _ => {
            let checkpoint = models::open(&spec, quant).await?;
            (checkpoint.config().clone(), Some(checkpoint))
        }
    };
    let passes = fit(&recipe, &choice, config, &hardware, args)?;
    if args.dry_run {
        return Ok(None);
    }

    let checkpoint = match opened {
        Some(checkpoint) => checkpoint,
        None => models::open(&spec, quant).await?,
    };
    choice.check_weights(&recipe.model, &checkpoint).await?;
    proposer.check_weights(&recipe.model, &checkpoint).await?;
    note(format_args!("Training {spec} with {hardware}; rollouts run on {}", device.info()));
    let mut setup = Setup::new(recipe, data, pack, checkpoint, device.clone(), hardware);
    (setup.passes, setup.adapter) = (passes, choice.adapter.map(|(_, adapter)| adapter));
    setup.proposer = proposer.adapter.map(|(_, adapter)| adapter);
    for name in setup.recipe.advisors() {
        let advisor = load_advisor(&name, &args.device).await?;
        setup.advisors.insert(name, advisor);
    }
    if let Some((retrieval, passages)) = retrieval {
        setup.search(retrieval.load(async || Ok(device), None).await?, passages);
    }
    Ok(Some(setup))
}

/// A resumed run keeps its own copy of a built-in pack, which may since have been reworded.
fn choose_pack(recipe: &Recipe, choice: &Choice, out: Option<&Path>) -> Result<Pack> {
    let is_file = recipe.prompts.as_deref().is_some_and(|name| Pack::built_in(name).is_none());
    let stored = out.and_then(hopscotch_train::stored_pack).filter(|_| !is_file);
    match stored.map(|path| path.display().to_string()).or(recipe.prompts.clone()) {
        Some(name) => load_pack(Some(&name), None),
        None => choice.own_pack()?.map_or_else(|| load_pack(Some("brief"), None), Ok),
    }
}

/// Says what memory training needs, and refuses it if that cannot be had.
fn fit(
    recipe: &Recipe,
    choice: &Choice,
    config: Config,
    hardware: &Hardware,
    args: &Args,
) -> Result<Passes> {
    let Config::Decoder(config) = config else {
        bail!("{} embeds text and cannot write it; give --model a language model", recipe.model)
    };
    let adapter = choice.adapter.as_ref().map(|(_, adapter)| adapter);
    adapter.map(|adapter| adapter.check(&config)).transpose()?;
    let mut workload = Workload::of(recipe, &config, adapter);
    match recipe.memory_gb.map(|gigabytes| (gigabytes * 1e9) as u64).or_else(|| hardware.memory()) {
        Some(budget) => workload = workload.fit(&config, hardware.is_cpu(), budget)?,
        None => {
            note("This device does not say how much memory it has; --set memory_gb=N tells it.");
            workload.passes.recompute = true;
        }
    }
    let estimate = workload.estimate(&config, hardware.is_cpu());
    let how = if workload.passes.recompute { ", recomputing each layer" } else { "" };
    let sentence = format!("Training needs {estimate}{how}");
    match (args.dry_run, args.json) {
        (true, true) => print_json(&json!({
            "bytes": estimate.total(), "parts": estimate, "recompute": workload.passes.recompute,
        }))?,
        (true, false) => print_line(sentence)?,
        (false, _) => note(sentence),
    }
    Ok(workload.passes)
}

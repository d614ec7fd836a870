//! The `hopscotch` binary: arguments, downloads, progress and the local server.

mod agent;
#[cfg(feature = "train")]
mod allocator;
mod cache;
mod commands;
mod device;
mod hub;
mod input;
mod installed;
mod lines;
mod models;
mod options;
mod output;
mod progress;
mod retrieval;
mod server;
mod terminal;
mod tls;
mod wikipedia;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{ask, bench, doctor, export, generate, index, perplexity, search, serve};
use pollster::block_on;

/// Multi-hop question answering with a small local language model.
#[derive(Parser)]
#[command(name = "hopscotch", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Answer a question, showing each hop as it happens
    Ask(ask::Args),
    /// Answer files of questions, and score the answers
    Eval(commands::eval::Args),
    /// Train a model by a recipe, or go on with a stopped run
    #[cfg(feature = "train")]
    Train(commands::train::Args),
    /// Train a model (not in this build)
    #[cfg(not(feature = "train"))]
    #[command(disable_help_flag = true)]
    Train {
        #[arg(allow_hyphen_values = true)]
        _arguments: Vec<String>,
    },
    /// Compare two runs of eval, question by question
    Compare(commands::compare::Args),
    /// Have the model write questions about passages
    Propose(commands::propose::Args),
    /// Find other right answers to questions, by sampling models and polling judges
    Mine(commands::mine::Args),
    /// Print a prompt pack
    Prompts(commands::prompts::Args),
    /// Reply to a prompt, or continue raw text
    Generate(generate::Args),
    /// Build a search index from passages
    Index(index::Args),
    /// List the passages that best match a query
    Search(search::Args),
    /// Download the papers' data sets, and pool their paragraphs into a corpus
    Data(commands::data::Args),
    /// Write a model or a run as GGUF, an adapter, safetensors or a web site
    Export(export::Args),
    /// Time prefill and decode
    Bench(bench::Args),
    /// Measure a model's perplexity on a text file
    Perplexity(perplexity::Args),
    /// Serve the built page, or an index to other programs
    Serve(serve::Args),
    /// Show the devices, and test every kernel on them
    Doctor(doctor::Args),
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

/// With no desktop session, Mesa's layer for choosing among GPUs prints an error of its own.
fn quieten_mesa() {
    let unset = |name| std::env::var_os(name).is_none();
    if ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().all(unset) {
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Ask(args) => block_on(ask::run(args)),
        Command::Eval(args) => block_on(commands::eval::run(args)),
        #[cfg(feature = "train")]
        Command::Train(args) => {
            allocator::keep_freed_memory();
            commands::train::run(args)
        }
        #[cfg(not(feature = "train"))]
        Command::Train { .. } => Err(commands::without_trainer()),
        Command::Compare(args) => commands::compare::run(args),
        Command::Propose(args) => block_on(commands::propose::run(args)),
        Command::Mine(args) => block_on(commands::mine::run(args)),
        Command::Prompts(args) => commands::prompts::run(args),
        Command::Generate(args) => block_on(generate::run(args)),
        Command::Index(args) => block_on(index::run(args)),
        Command::Search(args) => block_on(search::run(args)),
        Command::Data(args) => commands::data::run(args),
        Command::Export(args) => block_on(export::run(args)),
        Command::Bench(args) => block_on(bench::run(args)),
        Command::Perplexity(args) => block_on(perplexity::run(args)),
        Command::Serve(args) => block_on(serve::run(args)),
        Command::Doctor(args) => block_on(doctor::run(args)),
        Command::Completions(args) => commands::completions::run(args, Cli::command()),
    }
}

fn main() -> ExitCode {
    quieten_mesa();
    let result = match Cli::parse().command {
        // On the CPU a benchmark would measure something else, and training would take weeks.
        own @ (Command::Bench(_) | Command::Train { .. } | Command::Serve(_)) => run(own),
        _ => device::or_on_cpu(|| run(Cli::parse().command)),
    };
    match result {
        Err(error) if !error.is::<terminal::PipeClosed>() => {
            terminal::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

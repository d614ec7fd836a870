//! The `hopscotch` binary: arguments, progress and printing. The library does the work.

#[cfg(feature = "train")]
mod allocator;
mod ask;
mod bench;
mod compare;
mod completions;
mod data;
mod doctor;
mod outcome;
mod progress;
mod results;
mod search;
mod signals;
mod terminal;
#[cfg(feature = "train")]
mod train;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use hopscotch::{block_on, eval, export, generate, index, mine, perplexity, propose, serve};

/// Multi-hop question answering with a small local language model.
#[derive(Parser)]
#[command(name = "hopscotch", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// A command's own arguments, and how its result is printed.
#[derive(clap::Args)]
struct Flags<T: clap::Args> {
    /// Print one JSON object
    #[arg(long, display_order = 900)]
    json: bool,
    #[command(flatten)]
    args: T,
}

#[derive(Subcommand)]
enum Command {
    /// Answer a question, showing each hop as it happens
    Ask(ask::Args),
    /// Answer files of questions, and score the answers
    Eval(Flags<eval::Args>),
    /// Train a model by a recipe, or go on with a stopped run
    #[cfg(feature = "train")]
    Train(train::Flags),
    /// Train a model (not in this build)
    #[cfg(not(feature = "train"))]
    #[command(disable_help_flag = true)]
    Train {
        #[arg(allow_hyphen_values = true)]
        _arguments: Vec<String>,
    },
    /// Compare two runs of eval, question by question
    Compare(compare::Args),
    /// Have the model write questions about passages
    #[command(mut_arg("json", |arg| arg.help("Print a JSON line for each question, in the form that eval reads, and show the turns on stderr")))]
    Propose(Flags<propose::Args>),
    /// Find other right answers to questions, by sampling models and polling judges
    Mine(Flags<mine::Args>),
    /// Print a prompt pack
    Prompts {
        /// default, grounded, brief, tool-calls, paper, dr-zero, a TOML file to check, or an AceSearcher model card
        #[arg(default_value = "default")]
        pack: String,
    },
    /// Reply to a prompt, or continue raw text
    #[command(mut_arg("json", |arg| arg.help("Print one JSON object, with token ids and log-probabilities")))]
    Generate(Flags<generate::Args>),
    /// Build a search index from passages
    Index(Flags<index::Args>),
    /// List the passages that best match a query
    Search(search::Args),
    /// Download the papers' data sets, and pool their paragraphs into a corpus
    Data(data::Args),
    /// Write a model or a run as GGUF, an adapter, safetensors or a web site
    #[command(mut_arg("json", |arg| arg.help("Print a JSON list of the paths written")))]
    Export(Flags<export::Args>),
    /// List a site's weights by content again, after adding or replacing one by hand
    Checksums {
        /// The site's folder
        #[arg(value_name = "DIR")]
        site: std::path::PathBuf,
    },
    /// Time prefill and decode
    Bench(Flags<hopscotch::bench::Args>),
    /// Measure a model's perplexity on a text file
    Perplexity(Flags<perplexity::Args>),
    /// Serve the built page, or an index to other programs
    Serve(serve::Args),
    /// Show the devices, and test every kernel on them
    Doctor(Flags<hopscotch::doctor::Args>),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// With no desktop session, Mesa's layer for choosing among GPUs prints an error of its own.
fn quieten_mesa() {
    let unset = |name| std::env::var_os(name).is_none();
    if ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().all(unset) {
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Ask(args) => ask::run(args).await,
        Command::Eval(Flags { args, json }) => results::eval(&args, json).await,
        #[cfg(feature = "train")]
        Command::Train(flags) => train::run(&flags),
        #[cfg(not(feature = "train"))]
        Command::Train { .. } => anyhow::bail!(hopscotch::NO_TRAINER),
        Command::Compare(args) => compare::run(args),
        Command::Propose(Flags { args, json }) => results::propose(args, json).await,
        Command::Mine(Flags { args, json }) => results::mine(&args, json).await,
        Command::Prompts { pack } => {
            terminal::print(hopscotch::load_pack(Some(&pack), None)?.toml())
        }
        Command::Generate(Flags { args, json }) => results::generate(args, json).await,
        Command::Index(Flags { args, json }) => results::index(&args, json).await,
        Command::Search(args) => search::run(args).await,
        Command::Data(args) => data::run(args),
        Command::Export(Flags { args, json }) => results::export(&args, json).await,
        Command::Checksums { site } => {
            terminal::print_line(export::write_checksums(&site)?.display())
        }
        Command::Bench(Flags { args, json }) => match args.train {
            Some(tuning) => bench::training(&args, tuning, json),
            None => bench::inference(&args, json).await,
        },
        Command::Perplexity(Flags { args, json }) => results::perplexity(&args, json).await,
        Command::Serve(args) => serve::run(&args, terminal::print_line).await,
        Command::Doctor(Flags { args, json }) => {
            doctor::print(&hopscotch::doctor::run(&args).await?, json)
        }
        Command::Completions(args) => completions::run(args, Cli::command()),
    }
}

fn main() -> ExitCode {
    quieten_mesa();
    hopscotch::report::set_reporter(progress::Terminal);
    // Without it, a signal still ends the process.
    #[cfg(unix)]
    let _ = signals::listen();
    let result = match Cli::parse().command {
        // On the CPU a benchmark would measure something else, and training would take weeks.
        own @ (Command::Bench(_) | Command::Train { .. } | Command::Serve(_)) => block_on(run(own)),
        _ => hopscotch::device::or_on_cpu(
            || block_on(run(Cli::parse().command)),
            || !terminal::has_piped_output(),
        ),
    };
    let failure = result.err().filter(|error| !error.is::<terminal::PipeClosed>());
    failure.iter().for_each(|error| terminal::note(format_args!("error: {error:#}")));
    signals::end_if_signalled();
    if failure.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

//! `propose`: the model writes questions about passages, as Dr. Zero's proposer does.

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{Event, Method, Passage, Trace};
use serde_json::{Value, json};

use crate::agent::{AgentArgs, Session, watch};
use crate::input::argument_or_stdin;
use crate::options::up_to;
use crate::retrieval::RetrievalPlan;
use crate::terminal::{note, print_json};

/// Dr. Zero's mix of hop counts, 4:3:2:1.
const HOP_MIX: [u32; 10] = [1, 1, 1, 1, 2, 2, 2, 3, 3, 4];

#[derive(clap::Args)]
pub struct Args {
    /// The passage's text, or - to read it from standard input [default: drawn from the index by --seed]
    passage: Option<String>,
    /// The id of a passage in the index, in place of its text
    #[arg(long, conflicts_with = "passage")]
    id: Option<String>,
    /// The hops that a question should take [default: drawn from 1 to 4, in the ratio 4:3:2:1]
    #[arg(long, value_name = "N", value_parser = up_to(16))]
    hops: Option<usize>,
    /// How many questions to write
    #[arg(long, short = 'n', value_name = "N", default_value_t = 1, value_parser = up_to(1_000_000))]
    count: usize,
    /// Print a JSON line for each question, in the form that eval reads, and show the turns on stderr
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentArgs,
}

pub async fn run(args: Args) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(args.agent.model.seed);
    let sources = sources(&args, &mut random)?;
    let agent = Session::load(&args.agent, Method::Propose, 1).await?;
    for (source, episode) in sources.iter().cycle().take(args.count).zip(0..) {
        let drawn = HOP_MIX[random.usize(..HOP_MIX.len())];
        let hops = args.hops.map_or(drawn, |hops| hops as u32);
        let trace = watch(args.json, async |show| agent.propose(source, hops, episode, show).await);
        let trace = trace.await?;
        // `eval` refuses a file that has an empty question in it.
        if args.count > 1 && (trace.question.is_empty() || trace.answer().is_empty()) {
            note("  (Left out, for lack of a question or an answer.)");
        } else if args.json {
            print_json(&agent.record.with(question_line(&trace, source, hops, episode)))?;
        }
    }
    Ok(())
}

/// The passage given, or up to `--count` different ones from the index.
fn sources(args: &Args, random: &mut fastrand::Rng) -> Result<Vec<Passage>> {
    if let Some(text) = &args.passage {
        let text = argument_or_stdin(text)?;
        ensure!(!text.trim().is_empty(), "the passage is empty; give its text, or leave it out");
        return Ok(vec![Passage::new("given", "", text.trim(), 0.0)]);
    }
    let mut passages = RetrievalPlan::new(&args.agent.retrieval)?.passages()?;
    if let Some(id) = &args.id {
        let found = passages.into_iter().find(|passage| passage.id == *id).with_context(|| {
            format!("the index has no passage {id:?}; `hopscotch search --json` shows ids")
        })?;
        passages = vec![found];
    }
    random.shuffle(&mut passages);
    passages.truncate(args.count);
    let convert = |found: hopscotch_search::Passage| {
        let mut passage = Passage::new(found.id, found.title, found.text, 0.0);
        passage.source = found.source;
        passage
    };
    Ok(passages.into_iter().map(convert).collect())
}

fn question_line(trace: &Trace, source: &Passage, hops: u32, episode: u64) -> Value {
    let searches = trace.events.iter().filter(|event| matches!(event, Event::Query { .. }));
    json!({
        "id": format!("proposed-{episode}"),
        "question": trace.question,
        "golden_answers": trace.answers(),
        "answer": trace.answer(),
        "findings": trace.findings(),
        "metadata": {
            "written_by": "model", "source_id": source.id, "hops": hops, "searches": searches.count(),
        },
        "steps": trace.steps(),
        "trace": trace,
    })
}

//! `propose`: the model writes questions about passages, as Dr. Zero's proposer does.

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{Event, Method, Passage, Trace};
use hopscotch_runtime::Session;
use serde_json::{Value, json};

use crate::options::up_to;
use crate::retrieval::RetrievalPlan;
use crate::{ModelInfo, Options};

/// Dr. Zero's mix of hop counts, 4:3:2:1.
const HOP_MIX: [u32; 10] = [1, 1, 1, 1, 2, 2, 2, 3, 3, 4];

#[derive(clap::Args)]
pub struct Args {
    /// The passage's text, or - to read it from standard input [default: drawn from the index by --seed]
    pub passage: Option<String>,
    /// The id of a passage in the index, in place of its text
    #[arg(long, conflicts_with = "passage")]
    pub id: Option<String>,
    /// The hops that a question should take [default: drawn from 1 to 4, in the ratio 4:3:2:1]
    #[arg(long, value_name = "N", value_parser = up_to(16))]
    pub hops: Option<usize>,
    /// How many questions to write
    #[arg(long, short = 'n', value_name = "N", default_value_t = 1, value_parser = up_to(1_000_000))]
    pub count: usize,
    #[command(flatten)]
    pub session: Options,
}

/// A passage to write a question about.
pub struct Seed {
    pub source: Passage,
    pub hops: u32,
}

/// The proposer, and a seed for each of `--count` questions.
pub async fn open(args: &Args) -> Result<(Session, ModelInfo, impl Iterator<Item = Seed>)> {
    let mut random = fastrand::Rng::with_seed(args.session.model.seed);
    let sources = sources(args, &mut random).await?;
    let (session, info) = args.session.load(Method::Propose, 1).await?;
    let seeds = sources.into_iter().cycle().take(args.count).map(move |source| {
        let drawn = HOP_MIX[random.usize(..HOP_MIX.len())];
        Seed { source, hops: args.hops.map_or(drawn, |hops| hops as u32) }
    });
    Ok((session, info, seeds))
}

/// The passage given, or up to `--count` different ones from the index.
async fn sources(args: &Args, random: &mut fastrand::Rng) -> Result<Vec<Passage>> {
    if let Some(text) = &args.passage {
        ensure!(!text.trim().is_empty(), "the passage is empty; give its text, or leave it out");
        return Ok(vec![Passage::new("given", "", text.trim())]);
    }
    let plan = RetrievalPlan::open(&args.session.retrieval, &args.session.model.device);
    let mut passages = plan.await?.passages()?;
    if let Some(id) = &args.id {
        let found = passages.into_iter().find(|passage| passage.id == *id).with_context(|| {
            format!("the index has no passage {id:?}; `hopscotch search --json` shows ids")
        })?;
        passages = vec![found];
    }
    random.shuffle(&mut passages);
    passages.truncate(args.count);
    Ok(passages)
}

/// A proposed question, in the form that `eval` reads.
pub fn question_line(trace: &Trace, Seed { source, hops }: &Seed, episode: u64) -> Value {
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

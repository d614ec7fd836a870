//! The values that a recipe's keys may take.

use std::fmt::Display;
use std::ops::RangeInclusive;

use hopscotch_agent::Method;
use hopscotch_selfplay::mining;

use super::{Advantage, Learning, Online, Recipe, Sources, Stage, WarmUp, Work};

pub(super) type Checked = Result<(), String>;

const MOST_DRILLS: usize = 1_000_000;
const COUNT: RangeInclusive<usize> = 1..=1 << 40;

impl Recipe {
    pub(crate) fn check(&self) -> Checked {
        within("lora.rank", self.lora.rank, 1..=256)?;
        positive("lora.alpha", self.lora.alpha, 1e4)?;
        within("max_tokens", self.max_tokens, 8..=16_384)?;
        within("pack_tokens", self.pack_tokens, 1..=16_384)?;
        positive("memory_gb", self.memory_gb.unwrap_or(1.0), 1e6)?;
        within("dev.questions", self.dev.questions.unwrap_or(1), COUNT)?;
        within("dev.held_out", self.dev.held_out, 0.0..=0.9)?;
        self.dev.method.map_or(Ok(()), |method| answers("dev.method", method))?;
        within("iterations", self.iterations, 0..=100)?;
        within("first_iteration", self.first_iteration, 1..=1000)?;
        if self.quant.is_some_and(|quant| !quant.is_writable()) {
            return Err("`quant` must be q4_0, q8_0, f16, bf16 or f32".into());
        }
        for stage in &self.stages {
            stage.check().map_err(|problem| format!("stage {}: {problem}", stage.name))?;
        }
        self.check_wiring()
    }
}

impl Stage {
    fn check(&self) -> Checked {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if !(1..=64).contains(&self.name.len()) || !self.name.chars().all(is_plain) {
            return Err("a `name` is up to 64 letters, digits, hyphens and underscores".into());
        }
        self.learning.check()?;
        if !self.work.trains_solver() && self.learning.eval_every.is_some() {
            return Err("dev scores the solver, which it leaves as it is; drop `eval_every`".into());
        }
        for (name, &weight) in &self.draw.sets.0 {
            within(&format!("sets.{name}"), weight, 0.0..=1e9)?;
        }
        for (name, &share) in &self.draw.types {
            within(&format!("types.{name}"), share, 0.0..=1.0)?;
        }
        within("questions", self.draw.questions.unwrap_or(1), COUNT)?;
        match &self.work {
            _ if !self.draw.sets.is_empty() || !self.work.draws() || self.timing.skip => {}
            Work::Sft(sft) if sft.chats.is_empty() && !sft.drills.any() => {
                return Err(
                    "it has nothing to learn from; give it `sets`, `chats` or `drills`".into()
                );
            }
            Work::Sft(_) | Work::WarmUp(_) => {}
            _ => return Err("it has no questions; give it `sets`".into()),
        }
        self.work.online().map_or(Ok(()), |online| online.check(&self.work))?;
        self.work.check()
    }
}

impl Learning {
    fn check(&self) -> Checked {
        positive("learning_rate", self.learning_rate, 1.0)?;
        within("warmup", self.warmup, 0.0..=1.0)?;
        within("batch", self.batch, 1..=65_536)?;
        within("epochs", self.epochs, 1..=1000)?;
        within("weight_decay", self.weight_decay, 0.0..=1.0)?;
        positive("clip", self.clip, 1e9)?;
        within("eval_every", self.eval_every.unwrap_or(1), COUNT)
    }
}

impl Online {
    fn check(&self, work: &Work) -> Checked {
        let needs_no_group = matches!(work, Work::Proposer(it) if it.advantage == Advantage::Hrpo);
        within("batches", self.batches, 1..=1_000_000)?;
        within("rollouts", self.rollouts, if needs_no_group { 1 } else { 2 }..=64)?;
        positive("temperature", self.temperature, 10.0)?;
        positive("top_p", self.top_p, 1.0)?;
        within("minibatches", self.minibatches, 1..=1024)?;
        positive("clip_ratio", self.clip_ratio, 1e9)?;
        within("kl", self.kl, 0.0..=100.0)?;
        within("entropy", self.entropy, 0.0..=1.0)?;
        within("importance_cap", self.importance_cap, 1.0..=1e9)?;
        within("keep_every", self.keep_every, COUNT)
    }
}

impl Work {
    fn check(&self) -> Checked {
        match self {
            Self::Sft(sft) => {
                within("tokens", sft.tokens.unwrap_or(1), COUNT)?;
                within("typed", sft.typed, 0.0..=1.0)?;
                within("drills.plans", sft.drills.plans, 0..=MOST_DRILLS)?;
                within("drills.comparisons", sft.drills.comparisons, 0..=MOST_DRILLS)?;
                within("drills.reading", sft.drills.reading, 0..=MOST_DRILLS)?;
                within("drills.claims", sft.drills.claims, 0..=MOST_DRILLS)?;
                within("drills.tables", sft.drills.tables, 0..=MOST_DRILLS)?;
                sft.mix.iter().try_for_each(|(part, &weight)| mix(part.name(), weight))
            }
            Self::AceSearcher(play) if play.plans == 1 && play.solutions == 1 => {
                Err("one plan with one solution gives no pair; raise `plans` or `solutions`".into())
            }
            Self::AceSearcher(play) => {
                within("rounds", play.rounds, 0..=100)?;
                within("first_round", play.first_round, 1..=1000)?;
                within("plans", play.plans, 1..=32)?;
                within("solutions", play.solutions, 1..=32)?;
                within("draws", play.draws, play.plans..=128)?;
                positive("temperature", play.temperature, 10.0)?;
                positive("top_p", play.top_p, 1.0)?;
                play.floor.map_or(Ok(()), |floor| within("floor", floor, -1000.0..=-1.0))?;
                play.mix.iter().try_for_each(|(kind, &weight)| mix(kind.name(), weight))?;
                preference(play.beta, play.nll)
            }
            Self::WarmUp(warm_up) => warm_up.check(),
            Self::Grpo(grpo) if grpo.method == Method::Ambiguous => Err("any one hit would earn \
                the whole reward, which teaches guessing; use an a2search stage"
                .into()),
            Self::Grpo(grpo) => answers("method", grpo.method),
            Self::A2Search(a2search) => {
                within("alpha", a2search.alpha, 0.0..=0.9)?;
                within("entropy_target", a2search.entropy_target, 0.0..=20.0)?;
                within("entropy_step", a2search.entropy_step, 0.0..=1.0)?;
                within("entropy_most", a2search.entropy_most, 0.0..=1.0)
            }
            Self::Cafe(it) => {
                [("beta", it.beta), ("gamma", it.gamma), ("lambda", it.lambda), ("cap", it.cap)]
                    .into_iter()
                    .try_for_each(|(key, value)| within(key, value, 0.0..=10.0))
            }
            Self::Proposer(proposer) => {
                answers("method", proposer.method)?;
                within("attempts", proposer.attempts, 2..=64)?;
                proposer.sources.check()
            }
            Self::Write(write) => {
                within("passages", write.passages, 1..=10_000_000)?;
                sampling("proposals", write.proposals, write.temperature)?;
                write.sources.check()
            }
            Self::Mine(mine) if mine.models.is_empty() || mine.judges.is_empty() => {
                Err("it needs `models` and `judges`: self, or models as --model names them".into())
            }
            Self::Mine(mine) => {
                mining::check(mine.method, &mine.judges).map_err(|error| error.to_string())?;
                within("votes", mine.votes.unwrap_or(1), 1..=mine.judges.len())?;
                sampling("samples", mine.samples, mine.temperature)
            }
            Self::Filter(filter) => {
                within("rollouts", filter.rollouts, 2..=64)?;
                positive("temperature", filter.temperature, 10.0)
            }
            Self::Bootstrap(it) => sampling("rollouts", it.rollouts, it.temperature),
            Self::Rdpo(rdpo) => {
                within("similarity", rdpo.similarity, 0.0..=1.0)?;
                within("length_ratio", rdpo.length_ratio, 1.0..=1e9)?;
                preference(rdpo.beta, rdpo.nll)
            }
        }
    }
}

impl WarmUp {
    fn check(&self) -> Checked {
        let known = Self::METHODS.map(Method::name);
        if self.methods.is_empty() || self.methods.0.keys().any(|it| !known.contains(&it.as_str()))
        {
            return Err(format!("`methods` must name some of {}", known.join(", ")));
        }
        for (name, &weight) in &self.methods.0 {
            within(&format!("methods.{name}"), weight, 0.0..=1e9)?;
        }
        within("tokens", self.tokens, COUNT)?;
        within("several", self.several, 0.0..=1.0)?;
        hops(&self.hops)
    }
}

impl Sources {
    fn check(&self) -> Checked {
        hops(&self.hops)
    }
}

fn hops(shares: &[f64]) -> Checked {
    shares.iter().try_for_each(|&share| within("hops", share, 0.0..=1e9))?;
    if shares.len() > 8 || shares.iter().all(|&share| share == 0.0) {
        return Err("`hops` is the shares of 1 to at most 8 hops, such as [4, 3, 2, 1]".into());
    }
    Ok(())
}

fn answers(key: &str, method: Method) -> Checked {
    if Method::ALL.contains(&method) {
        return Ok(());
    }
    Err(format!("`{key}` is {method}, which answers nothing; use one such as search"))
}

fn sampling(key: &str, count: usize, temperature: f64) -> Checked {
    within(key, count, 1..=64)?;
    positive("temperature", temperature, 10.0)
}

fn mix(name: &str, weight: f64) -> Checked {
    within(&format!("mix.{name}"), weight, 0.0..=100.0)
}

fn preference(beta: f64, nll: f64) -> Checked {
    positive("beta", beta, 100.0)?;
    within("nll", nll, 0.0..=100.0)
}

fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Checked {
    if range.contains(&value) {
        return Ok(());
    }
    let (side, end) =
        if value > *range.end() { ("most", range.end()) } else { ("least", range.start()) };
    Err(format!("`{key}` is {value}, and must be at {side} {end}"))
}

fn positive(key: &str, value: f64, most: f64) -> Checked {
    if value > 0.0 && value <= most {
        return Ok(());
    }
    Err(format!("`{key}` is {value}, and must be above 0 and at most {most}"))
}

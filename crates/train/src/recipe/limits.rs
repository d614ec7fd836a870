//! The values that a recipe's keys may take.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Learning, Recipe, START, Stage, Tuning, Work};

type Checked = Result<(), String>;

const COUNT: RangeInclusive<usize> = 1..=1 << 40;

impl Recipe {
    pub(crate) fn check(&self) -> Checked {
        within("lora.rank", self.lora.rank, 1..=256)?;
        positive("lora.alpha", self.lora.alpha, 1e4)?;
        within("max_tokens", self.max_tokens, 8..=16_384)?;
        within("pack_tokens", self.pack_tokens, 1..=16_384)?;
        positive("memory_gb", self.memory_gb.unwrap_or(1.0), 1e6)?;
        within("dev.questions", self.dev.questions.unwrap_or(1), COUNT)?;
        if self.quant.is_some_and(|quant| !quant.is_writable()) {
            return Err("`quant` must be q4_0, q8_0, f16, bf16 or f32".into());
        }
        if self.tuning == Tuning::Full && self.adapter.is_some() {
            return Err("full tuning cannot start from an adapter; merge it with \
                 `hopscotch export`, and give that as the model"
                .into());
        }
        let mut names = HashSet::from([START.to_owned()]);
        for stage in &self.stages {
            stage.check().map_err(|problem| format!("stage {}: {problem}", stage.name))?;
            let rounds = (0..stage.rounds()).map(|round| stage.round_name(round));
            let own: HashSet<_> = rounds.chain([stage.name.clone()]).collect();
            if let Some(name) = own.into_iter().find(|name| !names.insert(name.to_lowercase())) {
                return Err(format!("the name {name} is taken; give that stage another `name`"));
            }
        }
        if self.rounds().next().is_none() {
            return Err("it has no stage to run".into());
        }
        Ok(())
    }
}

impl Stage {
    fn check(&self) -> Checked {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if !(1..=64).contains(&self.name.len()) || !self.name.chars().all(is_plain) {
            return Err("a `name` is up to 64 letters, digits, hyphens and underscores".into());
        }
        let Learning { learning_rate, warmup, batch, epochs, weight_decay, clip, eval_every } =
            self.learning;
        positive("learning_rate", learning_rate, 1.0)?;
        within("warmup", warmup, 0.0..=1.0)?;
        within("batch", batch, 1..=65_536)?;
        within("epochs", epochs, 1..=1000)?;
        within("weight_decay", weight_decay, 0.0..=1.0)?;
        positive("clip", clip, 1e9)?;
        within("eval_every", eval_every.unwrap_or(1), COUNT)?;
        for (name, &weight) in &self.draw.sets.0 {
            within(&format!("sets.{name}"), weight, 0.0..=1e9)?;
        }
        for (name, &share) in &self.draw.types {
            within(&format!("types.{name}"), share, 0.0..=1.0)?;
        }
        within("questions", self.draw.questions.unwrap_or(1), COUNT)?;
        let has_sets = self.draw.sets.used().next().is_some();
        match &self.work {
            Work::Sft(sft) if !has_sets && sft.chats.is_empty() => {
                Err("it has nothing to learn from; give it `sets` or `chats`".into())
            }
            Work::Sft(sft) => {
                within("tokens", sft.tokens.unwrap_or(1), COUNT)?;
                sft.mix.iter().try_for_each(|(part, &weight)| {
                    within(&format!("mix.{}", part.name()), weight, 0.0..=100.0)
                })
            }
            Work::AceSearcher(_) if !has_sets => Err("it has no questions; give it `sets`".into()),
            Work::AceSearcher(play) if play.plans == 1 && play.solutions == 1 => {
                Err("one plan with one solution gives no pair; raise `plans` or `solutions`".into())
            }
            Work::AceSearcher(play) => {
                within("rounds", play.rounds, 0..=100)?;
                within("first_round", play.first_round, 1..=1000)?;
                within("plans", play.plans, 1..=32)?;
                within("solutions", play.solutions, 1..=32)?;
                within("draws", play.draws, play.plans..=128)?;
                positive("temperature", play.temperature, 10.0)?;
                positive("top_p", play.top_p, 1.0)?;
                positive("beta", play.beta, 100.0)?;
                within("nll", play.nll, 0.0..=100.0)
            }
        }
    }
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

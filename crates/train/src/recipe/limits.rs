//! The values that a recipe's keys may take. A stage checks its own with these.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use hopscotch_agent::Method;
use serde::Serialize;

use super::{Learning, Recipe, StageConfig};
use crate::stages::Input;

pub(crate) type Checked = Result<(), String>;

pub(crate) const COUNT: RangeInclusive<usize> = 1..=1 << 40;
/// The shares of one hop, two and so on, by default.
pub(crate) const USUAL_HOPS: [f64; 4] = [4.0, 3.0, 2.0, 1.0];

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

impl StageConfig {
    fn check(&self) -> Checked {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if !(1..=64).contains(&self.name.len()) || !self.name.chars().all(is_plain) {
            return Err("a `name` is up to 64 letters, digits, hyphens and underscores".into());
        }
        self.learning.check()?;
        if !self.kind.trains_solver() && self.learning.eval_every.is_some() {
            return Err("dev scores the solver, which it leaves as it is; drop `eval_every`".into());
        }
        for (name, &weight) in &self.draw.sets.0 {
            within(&format!("sets.{name}"), weight, 0.0..=1e9)?;
        }
        for (name, &share) in &self.draw.types {
            within(&format!("types.{name}"), share, 0.0..=1.0)?;
        }
        within("questions", self.draw.questions.unwrap_or(1), COUNT)?;
        if self.kind.info().input == Input::Sets && self.draw.sets.is_empty() && !self.timing.skip {
            return Err("it has no questions; give it `sets`".into());
        }
        self.kind.check(self)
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

pub(crate) fn hops(shares: &[f64]) -> Checked {
    shares.iter().try_for_each(|&share| within("hops", share, 0.0..=1e9))?;
    if shares.len() > 8 || shares.iter().all(|&share| share == 0.0) {
        return Err("`hops` is the shares of 1 to at most 8 hops, such as [4, 3, 2, 1]".into());
    }
    Ok(())
}

pub(crate) fn answers(key: &str, method: Method) -> Checked {
    if Method::ALL.contains(&method) {
        return Ok(());
    }
    Err(format!("`{key}` is {method}, which answers nothing; use one such as search"))
}

pub(crate) fn sampling(key: &str, count: usize, temperature: f64) -> Checked {
    within(key, count, 1..=64)?;
    positive("temperature", temperature, 10.0)
}

pub(crate) fn mix<K: Serialize>(weights: &BTreeMap<K, f64>) -> Checked {
    weights.iter().try_for_each(|(kind, &weight)| {
        within(&format!("mix.{}", key_of(kind)), weight, 0.0..=100.0)
    })
}

/// What a recipe calls one of an enum's values.
pub(crate) fn key_of(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

pub(crate) fn preference(beta: f64, nll: f64) -> Checked {
    positive("beta", beta, 100.0)?;
    within("nll", nll, 0.0..=100.0)
}

pub(crate) fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Checked {
    if range.contains(&value) {
        return Ok(());
    }
    let (side, end) =
        if value > *range.end() { ("most", range.end()) } else { ("least", range.start()) };
    Err(format!("`{key}` is {value}, and must be at {side} {end}"))
}

pub(crate) fn positive(key: &str, value: f64, most: f64) -> Checked {
    if value > 0.0 && value <= most {
        return Ok(());
    }
    Err(format!("`{key}` is {value}, and must be above 0 and at most {most}"))
}

//! Whether a run can go on under another recipe.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Recipe, public_name, without_folders};

impl Recipe {
    /// The keys in which it differs from the recipe that a run began with. Rounds that have not
    /// begun may change, and so may what decides only speed and memory. Files may move, since the
    /// run knows them by their contents.
    pub(crate) fn departures_from(
        &self,
        begun: &Self,
        has_begun: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let Self { pack_tokens, recompute, memory_gb, save_seconds, iterations, .. } = *begun;
        let mut now =
            Self { pack_tokens, recompute, memory_gb, save_seconds, iterations, ..self.clone() };
        let mut then = begun.clone();
        let rounds = begun.rounds();
        let rounds =
            &rounds[..rounds.iter().rposition(|it| has_begun(&it.name)).map_or(0, |n| n + 1)];
        let reached =
            |stage: &super::StageConfig| rounds.iter().any(|it| it.stage.name == stage.name);
        let stages = begun.stages.iter().rposition(reached).map_or(0, |last| last + 1);
        for recipe in [&mut now, &mut then] {
            // Later stages can decide it, and all of a run's scores must be by one method.
            recipe.dev.method = recipe.method();
            recipe.forget_folders();
            recipe.stages.truncate(stages);
        }

        let mut found = Vec::new();
        compare("", &with_stages_by_name(&then), &with_stages_by_name(&now), &mut found);
        for (was, is) in then.stages.iter().zip(&now.stages).filter(|(a, b)| a.name == b.name) {
            let mut keys = [json!(was), json!(is)];
            // The order of rounds, below, tells whether their number may change.
            keys.iter_mut().for_each(|keys| keys["rounds"] = Value::Null);
            compare(&was.name, &keys[0], &keys[1], &mut found);
        }
        let names = |rounds: &[super::Round]| rounds.iter().map(|it| it.name.clone()).collect();
        let (done, planned): (Vec<_>, Vec<_>) = (names(rounds), names(&self.rounds()));
        if found.is_empty() && !planned.starts_with(&done) {
            found.push(format!("its first rounds were {}", done.join(", ")));
        }
        found
    }

    fn forget_folders(&mut self) {
        (self.data, self.corpus) = (None, None);
        let adapters = self.adapter.iter_mut().chain(&mut self.proposer_adapter);
        let files = self.prompts.iter_mut().chain(&mut self.index).chain(&mut self.dev.sets);
        for name in adapters.chain(files).chain([&mut self.model]) {
            *name = public_name(name);
        }
        for stage in &mut self.stages {
            let sets =
                stage.draw.sets.0.iter().map(|(name, &weight)| (without_folders(name), weight));
            stage.draw.sets.0 = sets.collect();
            // A server may have moved, and there is no telling what it serves.
            stage.other_models().into_iter().for_each(|name| *name = public_name(name));
            stage.files().for_each(|path| *path = without_folders(path));
        }
    }
}

fn with_stages_by_name(recipe: &Recipe) -> Value {
    let mut keys = json!(recipe);
    keys["stage"] = recipe.stages.iter().map(|stage| stage.name.as_str()).collect();
    keys
}

fn compare(key: &str, was: &Value, is: &Value, found: &mut Vec<String>) {
    let shown = |value: &Value| if value.is_null() { "unset".into() } else { value.to_string() };
    match was.as_object().zip(is.as_object()) {
        Some((before, after)) => {
            for inner in before.keys().chain(after.keys()).unique() {
                let path = if key.is_empty() { inner.clone() } else { format!("{key}.{inner}") };
                compare(&path, &was[inner], &is[inner], found);
            }
        }
        None if was != is => found.push(format!("{key} was {} and is {}", shown(was), shown(is))),
        None => {}
    }
}

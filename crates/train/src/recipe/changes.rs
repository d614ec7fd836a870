//! Whether a run can go on under another recipe.

use serde_json::{Value, json};

use super::{Recipe, Work, without_folders};

impl Recipe {
    /// The keys in which it differs from the recipe that a run began with. Rounds that have not
    /// begun may change, and so may what decides only speed and memory. Files may move, since the
    /// run knows them by their contents.
    pub(crate) fn departures_from(
        &self,
        begun: &Self,
        has_begun: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let Self { pack_tokens, recompute, memory_gb, save_seconds, .. } = *begun;
        let mut now = Self { pack_tokens, recompute, memory_gb, save_seconds, ..self.clone() };
        let mut then = begun.clone();
        let latest =
            begun.rounds().filter(|(_, stage, round)| has_begun(&stage.round_name(*round)));
        let (stages, rounds) = latest.last().map_or((0, 0), |(at, _, round)| (at + 1, round + 1));
        for recipe in [&mut now, &mut then] {
            recipe.forget_folders();
            recipe.stages.truncate(stages);
            if let Some(Work::AceSearcher(play)) = recipe.stages.last_mut().map(|it| &mut it.work) {
                play.rounds = play.rounds.min(rounds);
            }
        }

        let mut found = Vec::new();
        compare("", &with_stages_by_name(&then), &with_stages_by_name(&now), &mut found);
        for (was, is) in then.stages.iter().zip(&now.stages).filter(|(a, b)| a.name == b.name) {
            compare(&was.name, &json!(was), &json!(is), &mut found);
        }
        found
    }

    fn forget_folders(&mut self) {
        self.data = None;
        let optional =
            [&mut self.adapter, &mut self.prompts, &mut self.index].into_iter().flatten();
        for name in optional.chain([&mut self.model]).chain(&mut self.dev.sets) {
            *name = without_folders(name);
        }
        for stage in &mut self.stages {
            let sets =
                stage.draw.sets.0.iter().map(|(name, &weight)| (without_folders(name), weight));
            stage.draw.sets.0 = sets.collect();
            if let Work::Sft(sft) = &mut stage.work {
                sft.chats
                    .iter_mut()
                    .for_each(|path| *path = without_folders(&path.to_string_lossy()).into());
            }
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
            for inner in before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)))
            {
                let path = if key.is_empty() { inner.clone() } else { format!("{key}.{inner}") };
                compare(&path, &was[inner], &is[inner], found);
            }
        }
        None if was != is => found.push(format!("{key} was {} and is {}", shown(was), shown(is))),
        None => {}
    }
}

//! Whether a run can go on under another recipe.

use serde_json::Value;

use super::{Recipe, Work};

impl Recipe {
    /// The keys in which it differs from the recipe that a run began with. It may add stages, add
    /// rounds to the last, and change what decides only speed and memory.
    pub(crate) fn departures_from(&self, begun: &Self) -> Vec<String> {
        let Self { pack_tokens, recompute, memory_gb, save_seconds, .. } = *begun;
        let mut now = Self { pack_tokens, recompute, memory_gb, save_seconds, ..self.clone() };
        now.stages.truncate(begun.stages.len());
        if let (Some(stage), Some(before)) = (now.stages.last_mut(), begun.stages.last())
            && let Work::AceSearcher(play) = &mut stage.work
        {
            play.rounds = play.rounds.min(before.rounds());
        }
        let mut found = Vec::new();
        compare("", &by_key(begun), &by_key(&now), &mut found);
        found
    }
}

/// With each stage under its name, as `--set` has it.
fn by_key(recipe: &Recipe) -> Value {
    let mut keys = serde_json::json!(recipe);
    keys["stage"] = recipe.stages.iter().map(|stage| stage.name.as_str()).collect();
    recipe.stages.iter().for_each(|stage| keys[&stage.name] = serde_json::json!(stage));
    keys
}

fn compare(key: &str, was: &Value, is: &Value, found: &mut Vec<String>) {
    let shown = |value: &Value| if value.is_null() { "unset".into() } else { value.to_string() };
    match (was.as_object(), is.as_object()) {
        (Some(before), Some(after)) => {
            for inner in before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)))
            {
                let path = if key.is_empty() { inner.clone() } else { format!("{key}.{inner}") };
                compare(&path, &was[inner], &is[inner], found);
            }
        }
        // A stage that only one has shows in the list of names.
        (Some(_), None) | (None, Some(_)) => {}
        _ if was != is => found.push(format!("{key} was {} and is {}", shown(was), shown(is))),
        _ => {}
    }
}

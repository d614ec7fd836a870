//! What `hopscotch export --format site` adds to `site.json`, and the history that it ships.

use hopscotch_agent::Method;
use serde::Deserialize;

/// The choice of model that stands for a site's own checkpoint.
pub const CHECKPOINT: &str = "checkpoint";
/// The choice that stands for its base, with no adapter.
pub const BASE: &str = "base";

/// A checkpoint, and what it searches. Files are named from the site's folder.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    /// The page's heading.
    pub title: Option<String>,
    /// What to call the model.
    pub name: String,
    /// The preset that it started from, whose licence applies.
    pub preset: Option<String>,
    /// Its GGUF file, within `models/`.
    pub model: String,
    /// Its compact adapter, which is applied unmerged.
    pub adapter: Option<String>,
    /// Its prompt pack.
    pub prompts: String,
    /// The method that the page starts with.
    pub method: Method,
    /// The methods that its prompt pack has words for.
    pub methods: Vec<Method>,
    /// The index.
    pub index: String,
    /// Whether that is of the sample corpus.
    #[serde(default)]
    pub is_sample: bool,
    /// The embedder's GGUF file, within `models/`. An index searched by words has none.
    pub embedder: Option<String>,
    /// Questions to try.
    #[serde(default)]
    pub examples: Vec<Example>,
    /// The run's [`History`].
    pub history: Option<String>,
}

/// A question to try.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The question.
    pub question: String,
    /// The trace of the checkpoint's answer.
    pub recording: Option<String>,
}

impl Published {
    /// The choices of model, each with its label.
    pub fn models(&self) -> Vec<(&'static str, String)> {
        let name = &self.name;
        match self.adapter {
            Some(_) => {
                vec![(CHECKPOINT, format!("{name}, trained")), (BASE, format!("{name}, untrained"))]
            }
            None => vec![(CHECKPOINT, name.clone())],
        }
    }
}

/// The part of `history.json` that the page shows.
#[derive(Clone, Debug, Deserialize)]
pub struct History {
    /// The format's version, which must be [`History::VERSION`].
    pub version: u32,
    /// `best` or `last`: the checkpoint that the site runs.
    pub checkpoint: Option<String>,
    /// Scores on the dev questions, in order.
    #[serde(default)]
    pub evaluations: Vec<Evaluation>,
}

/// One scoring of the dev questions.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Evaluation {
    stage: String,
    step: Option<f64>,
    n: Option<f64>,
    em: Option<f64>,
    f1: Option<f64>,
}

impl History {
    /// The version that this page reads.
    pub const VERSION: u32 = 1;
    /// The headings over [`Evaluation::cells`].
    pub const COLUMNS: [&str; 5] = ["Stage", "Step", "Questions", "Exact match", "F1"];
}

impl Evaluation {
    /// Its row of the table.
    pub fn cells(&self) -> [String; 5] {
        let whole = |number: Option<f64>, unit| {
            number.map_or("–".into(), |n| format!("{}{unit}", n.round() as i64))
        };
        let percent = |score: Option<f64>| whole(score.map(|score| 100.0 * score), "%");
        [
            self.stage.clone(),
            whole(self.step, ""),
            whole(self.n, ""),
            percent(self.em),
            percent(self.f1),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_percentages_and_a_missing_one_is_a_dash() {
        let row =
            r#"{"kind": "eval", "stage": "sft", "step": 40, "n": 25, "em": 0.316, "f1": null}"#;
        let row: Evaluation = serde_json::from_str(row).unwrap();
        assert_eq!(row.cells(), ["sft", "40", "25", "32%", "–"]);
    }
}

//! A run's curves, from the `history.json` that `export` writes or from its own `metrics.jsonl`.

use serde::Deserialize;

/// The part of a history that the page shows.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct History {
    /// The format's version, which must be [`History::VERSION`].
    pub version: u32,
    /// `best` or `last`: the checkpoint that was exported.
    pub checkpoint: Option<String>,
    /// Scores on the dev questions, in order.
    #[serde(default)]
    pub evaluations: Vec<Row>,
    /// The rest of the log.
    #[serde(default)]
    pub training: Vec<Row>,
}

/// A line of the log.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Row {
    kind: String,
    stage: String,
    step: Option<f64>,
    n: Option<f64>,
    em: Option<f64>,
    f1: Option<f64>,
    accuracy: Option<f64>,
    loss: Option<f64>,
    reward: Option<f64>,
    /// Only a proposer's batch has one.
    difficulty: Option<f64>,
    difference: Option<Difference>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Difference {
    mean: f64,
    low: f64,
    high: f64,
}

/// One measure, by step.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// What it measures.
    pub name: &'static str,
    /// Steps and values.
    pub points: Vec<[f64; 2]>,
    /// The steps at which another stage began.
    pub breaks: Vec<f64>,
}

impl Curve {
    /// Its name, and where it began and ended. One step is noisy, so each end of a loss or a
    /// reward is the mean of a fifth of it.
    pub fn summary(&self) -> String {
        let Self { name, points, breaks } = self;
        let is_score = [EXACT_MATCH, ACCURACY].contains(name);
        let span = if is_score { 1 } else { points.len().div_ceil(5) };
        let [first, last] = [&points[..span], &points[points.len() - span..]].map(|some| {
            let [_, value] = mean(some);
            if is_score { percent(value) } else { format!("{value:.2}") }
        });
        match points.len() {
            1 => format!("{name}: {last}"),
            // Each kind of stage has a loss of its own.
            _ if *name == "Loss" && !breaks.is_empty() => format!("{name}, stage by stage"),
            _ => format!("{name}: from {first} to {last}"),
        }
    }
}

/// The last step of some points, and their mean value.
fn mean(points: &[[f64; 2]]) -> [f64; 2] {
    let sum: f64 = points.iter().map(|point| point[1]).sum();
    [points[points.len() - 1][0], sum / points.len() as f64]
}

/// A share in hundredths, to one place. Adding zero turns -0 into 0.
fn tenths(share: f64) -> f64 {
    (1000.0 * share).round() / 10.0 + 0.0
}

fn percent(share: f64) -> String {
    format!("{:.1}%", tenths(share))
}

const EXACT_MATCH: &str = "Exact match";
const ACCURACY: &str = "Accuracy";
/// A longer curve is averaged down to at most this many points.
const MOST_POINTS: usize = 100;

impl History {
    /// The version that this page reads.
    pub const VERSION: u32 = 1;

    /// The history that the lines of a `metrics.jsonl` make.
    pub fn of(rows: Vec<Row>) -> Self {
        let (evaluations, training) = rows.into_iter().partition(|row| row.kind == "eval");
        Self { version: Self::VERSION, checkpoint: None, evaluations, training }
    }

    /// Whether it was scored by more than exact match, as lists and programs are.
    pub fn has_partial_credit(&self) -> bool {
        self.evaluations.iter().any(|row| row.score() != row.em)
    }

    fn score_name(&self) -> &'static str {
        if self.has_partial_credit() { ACCURACY } else { EXACT_MATCH }
    }

    /// The headings over [`Row::cells`].
    pub fn columns(&self) -> [&'static str; 6] {
        ["Stage", "Step", "Questions", self.score_name(), "F1", "Change"]
    }

    /// Those of loss, each role's reward and the score that it has.
    pub fn curves(&self) -> Vec<Curve> {
        let curve = |name, rows: &[Row], value: fn(&Row) -> Option<f64>| {
            let all = Vec::from_iter(rows.iter().filter_map(|it| Some([it.step?, value(it)?])));
            let points = all.chunks(all.len().div_ceil(MOST_POINTS).max(1)).map(mean).collect();
            let measured = Vec::from_iter(rows.iter().filter(|it| value(it).is_some()));
            let changes = measured.windows(2).filter(|pair| pair[0].stage != pair[1].stage);
            Curve { name, points, breaks: changes.filter_map(|pair| pair[1].step).collect() }
        };
        let curves = [
            curve("Loss", &self.training, |row| row.loss),
            curve("Reward", &self.training, |row| row.reward.filter(|_| row.difficulty.is_none())),
            curve("Proposer's reward", &self.training, |row| row.difficulty.and(row.reward)),
            // A score comes at its stage's end, and so marks no beginning.
            Curve { breaks: Vec::new(), ..curve(self.score_name(), &self.evaluations, Row::score) },
        ];
        curves.into_iter().filter(|curve| !curve.points.is_empty()).collect()
    }
}

/// A change in a share, in points, with its interval.
pub fn change_in_words(mean: f64, [low, high]: [f64; 2]) -> String {
    let [mean, low, high] = [mean, low, high].map(tenths);
    format!("{mean:+.1} points ({low:+.1} to {high:+.1})")
}

impl Row {
    /// What the run went by, and what its `difference` is of.
    fn score(&self) -> Option<f64> {
        self.accuracy.or(self.em)
    }

    /// An evaluation's row of the table.
    pub fn cells(&self) -> [String; 6] {
        let whole = |number: Option<f64>| number.map_or("–".into(), |it| format!("{it:.0}"));
        let share = |it: Option<f64>| it.map_or("–".into(), percent);
        let change = self.difference.as_ref().map(|it| change_in_words(it.mean, [it.low, it.high]));
        [
            self.stage.clone(),
            whole(self.step),
            whole(self.n),
            share(self.score()),
            share(self.f1),
            change.unwrap_or("–".into()),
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
        let row: Row = serde_json::from_str(row).unwrap();
        assert_eq!(row.cells(), ["sft", "40", "25", "31.6%", "–", "–"]);
    }

    #[test]
    fn a_proposers_reward_has_its_own_curve_and_partial_credit_is_not_called_exact() {
        let rows = r#"[{"kind": "batch", "step": 1, "reward": 0.9, "difficulty": 0.4},
            {"kind": "batch", "step": 2, "reward": 0.2},
            {"kind": "eval", "step": 2, "em": 0.5, "accuracy": 0.3}]"#;
        let curves = History::of(serde_json::from_str(rows).unwrap()).curves();
        let expected =
            [("Reward", 2.0, 0.2), ("Proposer's reward", 1.0, 0.9), ("Accuracy", 2.0, 0.3)];
        let curve = |(name, x, y)| Curve { name, points: vec![[x, y]], breaks: Vec::new() };
        assert_eq!(curves, expected.map(curve));
    }

    #[test]
    fn a_lucky_last_step_is_averaged_and_two_stages_losses_are_not_compared() {
        let row = |step| Row {
            stage: if step < 6 { "sft" } else { "grpo" }.into(),
            step: Some(f64::from(step)),
            loss: Some(1.0),
            reward: Some(if step == 10 { 1.0 } else { 0.2 }),
            ..Row::default()
        };
        let curves = History::of((1..=10).map(row).collect()).curves();
        let summaries: Vec<_> = curves.iter().map(Curve::summary).collect();
        assert_eq!(summaries, ["Loss, stage by stage", "Reward: from 0.20 to 0.60"]);
        assert_eq!(curves[0].breaks, [6.0]);
    }

    #[test]
    fn a_real_runs_log_gives_three_curves_and_its_loss_falls() {
        let lines = include_str!("../../tests/fixtures/run.v1/metrics.jsonl").lines();
        let rows = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
        let [loss, _, _] = &History::of(rows).curves()[..] else { panic!("not three") };
        assert!(loss.points.len() <= MOST_POINTS && loss.points[0][1] > 2.0 * loss.points[50][1]);
    }
}

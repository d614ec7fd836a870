//! A run's curves, from the `history.json` that `export` writes or from its own `metrics.jsonl`.

use hopscotch_formats::{Evaluation, History, MetricsLine, Scores};

/// What the page shows of a history.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// `best` or `last`: the checkpoint that was exported.
    pub checkpoint: Option<String>,
    /// Scores on the dev questions, in order.
    pub scores: Vec<Evaluation>,
    /// Those of loss, each role's reward and the score that it has.
    pub curves: Vec<Curve>,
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

impl Report {
    /// The report of a history, or else what follows its file's name in a complaint.
    pub fn new(history: History) -> Result<Self, String> {
        let (version, known) = (history.version, History::VERSION);
        if version != known {
            return Err(format!("has version {version}, and this page reads {known}"));
        }
        let scores = history.scores().map_err(|error| format!("has a damaged score: {error}"))?;
        let mut report = Self { checkpoint: history.checkpoint, scores, curves: Vec::new() };
        // Only a proposer's batch has a difficulty.
        let reward = |line: &MetricsLine, of_proposer: bool| {
            line.number("reward").filter(|_| line.number("difficulty").is_some() == of_proposer)
        };
        let (log, dev) = (&history.training, &history.evaluations);
        let curves = [
            curve("Loss", log, &|line| line.number("loss")),
            curve("Reward", log, &|line| reward(line, false)),
            curve("Proposer's reward", log, &|line| reward(line, true)),
            // A score comes at its stage's end, and so marks no beginning.
            Curve {
                breaks: Vec::new(),
                ..curve(report.score_name(), dev, &|line| line.number("accuracy"))
            },
        ];
        report.curves.extend(curves.into_iter().filter(|curve| !curve.points.is_empty()));
        Ok(report)
    }

    /// Whether it was scored by more than exact match, as lists and programs are.
    pub fn has_partial_credit(&self) -> bool {
        self.scores.iter().any(|it| it.scores.accuracy != it.scores.em)
    }

    fn score_name(&self) -> &'static str {
        if self.has_partial_credit() { ACCURACY } else { EXACT_MATCH }
    }

    /// The headings over [`cells`].
    pub fn columns(&self) -> [&'static str; 6] {
        ["Stage", "Step", "Questions", self.score_name(), "F1", "Change"]
    }
}

fn curve(
    name: &'static str,
    lines: &[MetricsLine],
    value: &dyn Fn(&MetricsLine) -> Option<f64>,
) -> Curve {
    let (measured, all): (Vec<_>, Vec<_>) =
        lines.iter().filter_map(|line| Some((line, [line.step as f64, value(line)?]))).unzip();
    let points = all.chunks(all.len().div_ceil(MOST_POINTS).max(1)).map(mean).collect();
    let changes = measured.windows(2).filter(|pair| pair[0].stage != pair[1].stage);
    Curve { name, points, breaks: changes.map(|pair| pair[1].step as f64).collect() }
}

/// A change in a share, in points, with its interval.
pub fn change_in_words(mean: f64, [low, high]: [f64; 2]) -> String {
    let [mean, low, high] = [mean, low, high].map(tenths);
    format!("{mean:+.1} points ({low:+.1} to {high:+.1})")
}

/// An evaluation's row of the table.
pub fn cells(Evaluation { stage, step, scores, difference, .. }: &Evaluation) -> [String; 6] {
    let Scores { n, f1, accuracy, .. } = *scores;
    let change =
        difference.as_ref().map_or("–".into(), |it| change_in_words(it.mean, [it.low, it.high]));
    [stage.clone(), step.to_string(), n.to_string(), percent(accuracy), percent(f1), change]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn report(lines: &str) -> Result<Report, String> {
        Report::new(History::new(lines.lines().map(|line| serde_json::from_str(line).unwrap())))
    }

    #[test]
    fn scores_are_percentages_and_a_missing_change_is_a_dash() {
        let line = r#"{"kind":"eval","stage":"sft","step":40,"n":25,"em":0.316,"accuracy":0.316,"f1":0.5}"#;
        let row = cells(&report(line).unwrap().scores[0]);
        assert_eq!(row, ["sft", "40", "25", "31.6%", "50.0%", "–"]);
        assert!(report(&line.replace("0.5", "null")).unwrap_err().contains("damaged score"));
    }

    #[test]
    fn a_proposers_reward_has_its_own_curve_and_partial_credit_is_not_called_exact() {
        let lines = r#"{"kind": "batch", "step": 1, "reward": 0.9, "difficulty": 0.4}
            {"kind": "batch", "step": 2, "reward": 0.2}
            {"kind": "eval", "step": 2, "n": 2, "em": 0.5, "f1": 0.5, "accuracy": 0.3}"#;
        let expected =
            [("Reward", 2.0, 0.2), ("Proposer's reward", 1.0, 0.9), ("Accuracy", 2.0, 0.3)];
        let curve = |(name, x, y)| Curve { name, points: vec![[x, y]], breaks: Vec::new() };
        assert_eq!(report(lines).unwrap().curves, expected.map(curve));
    }

    #[test]
    fn a_lucky_last_step_is_averaged_and_two_stages_losses_are_not_compared() {
        let line = |step| {
            let values = json!({ "loss": 1.0, "reward": if step == 10 { 1.0 } else { 0.2 } });
            MetricsLine::new("step", if step < 6 { "sft" } else { "grpo" }, step, values)
        };
        let curves = Report::new(History::new((1..=10).map(line))).unwrap().curves;
        let summaries: Vec<_> = curves.iter().map(Curve::summary).collect();
        assert_eq!(summaries, ["Loss, stage by stage", "Reward: from 0.20 to 0.60"]);
        assert_eq!(curves[0].breaks, [6.0]);
    }

    #[test]
    fn a_real_runs_log_gives_three_curves_and_its_loss_falls() {
        let report = report(include_str!("../../tests/fixtures/run.v1/metrics.jsonl")).unwrap();
        let [loss, _, _] = &report.curves[..] else { panic!("not three") };
        assert!(loss.points.len() <= MOST_POINTS && loss.points[0][1] > 2.0 * loss.points[50][1]);
    }
}

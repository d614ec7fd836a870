//! The Training view: a run's curves and scores, and the same question at each checkpoint.

use hopscotch_checkpoints::{Retired, Shipped};
use hopscotch_web::{
    answers::{AnswerHistory, Attempt},
    history::{Curve, Report, cells, change_in_words},
};
use leptos::prelude::*;

use super::{status, widgets::*};
use crate::{
    address::number,
    app::{App, Phase, Training},
};

const RECORDED: &str = "Recorded from real runs on some of the sample's two-hop questions. None was \
    trained on, but our drills were written with the sample in view, so these counts flatter the \
    trained checkpoint.";

pub fn training(app: App) -> AnyView {
    let own = picker(
        "own-run",
        "Choose or drop a run of yours: metrics.jsonl, and any of dev/step-N.jsonl",
        ".json,.jsonl",
        Box::new(move |files| app.open_run(files)),
    );
    let is_busy = Memo::new(move |_| {
        app.waiting.read().is_some() || matches!(*app.phase.read(), Phase::Working(_))
    });
    let form = div("form", [changing(move || run_choice(app)), own]);
    all([
        prose(
            "Training nudges the weights, step by step. Loss is how surprised the model is by what it should have written; where it learns from rewards alone, watch the reward instead. Exact match is how often it then answers unseen questions right.",
        ),
        div("panel", [form, changing(move || maybe(is_busy.get().then(|| status::status(app))))]),
        status::problem(app),
        changing(move || maybe(retirement(app))),
        changing(move || maybe(app.training.read().history.as_ref().map(history))),
        changing(move || maybe(progress(app, &app.training.read()))),
    ])
}

/// An old link may name a run that is gone.
fn retirement(app: App) -> Option<AnyView> {
    let name = Retired::find(&app.settings.run.read())?.name;
    let shown = app.shipped_run().filter(|_| !app.training.read().is_own)?.name;
    Some(flag(format!(
        "{name} is no longer shipped, so this is the run of {shown}. Its history.json is in release {}, and opens here.",
        Retired::RELEASE
    )))
}

fn run_choice(app: App) -> AnyView {
    let Some(shipped) = app.shipped_run() else { return nothing() };
    let option = |it: &Shipped| (it.name.into(), format!("{}: {}", it.name, it.summary));
    let mut options: Vec<_> = Shipped::all().iter().map(option).collect();
    let is_own = app.training.read().is_own;
    options.extend(is_own.then(|| (String::new(), "Your run".into())));
    let choose = move |name| app.choose_run(name);
    choice("run", "Run", options, if is_own { "" } else { shipped.name }, Box::new(choose))
}

fn history(history: &Report) -> AnyView {
    let rows: Vec<_> = history.scores.iter().map(|row| cells(row).map(text).into()).collect();
    let which = history.checkpoint.as_ref().map(|it| format!(" The {it} checkpoint was exported."));
    let scores = (!rows.is_empty()).then(|| {
        let about =
            "Scores on the run's dev questions, which training never sees. F1 gives part marks for shared words. With few questions, a small change may be chance.";
        all([
            table("scores", &history.columns(), rows),
            note(about.to_owned() + &which.unwrap_or_default()),
            maybe(history.has_partial_credit().then(|| {
                note("Accuracy is AnsF1 for a list of answers, and lets a program's number be rounded.")
            })),
        ])
    });
    let key = note(
        "Dashed lines part the run's stages. A loss or a reward is given as the means of its first and last fifths.",
    );
    div("#history", [div("curves", history.curves.iter().map(chart)), key, maybe(scores)])
}

fn chart(curve: &Curve) -> AnyView {
    let (Curve { name, points, breaks }, summary) = (curve, curve.summary());
    let title = h2("label", [text(&summary)]);
    if points.len() == 1 {
        return div("curve", [title, note("The run measured this once, so it has no curve.")]);
    }
    let most =
        |axis: usize| points.iter().map(|it| it[axis] as f32).fold(f32::MIN_POSITIVE, f32::max);
    let is_loss = *name == "Loss";
    let (last_step, top) = (most(0), if is_loss { most(1) } else { most(1).max(1.0) });
    let bottom = points.iter().map(|it| it[1] as f32).fold(0.0, f32::min);
    let first_step = points[0][0] as f32;
    let across = |step: f64| (step as f32 - first_step) / (last_step - first_step).max(1.0);
    let placed = || points.iter().map(|it| [across(it[0]), (top - it[1] as f32) / (top - bottom)]);
    let upright = |&step: &f64| line([0.0, 1.0].map(|y| [across(step).max(0.0), y]));
    let paths = vec![
        ("break", breaks.iter().map(upright).collect()),
        ("trace", line(placed())),
        ("dot", if points.len() < 20 { dots(placed()) } else { String::new() }),
    ];
    let pins = vec![
        measured("tick left", [0.0, 0.0], decimal(top, 1)),
        measured("tick left", [0.0, 1.0], decimal(bottom, 1)),
        measured("tick below", [1.0, 1.0], format!("steps {first_step} to {last_step}")),
    ];
    let class = match *name {
        "Loss" => "chart",
        "Reward" | "Proposer's reward" => "chart reward",
        _ => "chart right",
    };
    div("curve", [title, plot(class, Some(summary), paths, pins)])
}

fn progress(app: App, training: &Training) -> Option<AnyView> {
    let (progress, settings) = (&training.progress, app.settings);
    let (first, last) = (progress.checkpoints.first()?, progress.checkpoints.len() - 1);
    let changes = progress.changes();
    let about = number(settings.about).filter(|&it| it < changes.len());
    let about = about.or(changes.iter().position(|&change| change > 0.0)).unwrap_or(0);
    let at = number(settings.at).unwrap_or(last).min(last);
    let (count, checkpoint) = (changes.len(), &progress.checkpoints[at]);
    let attempt = checkpoint.attempts.get(about)?;

    let questions = first.attempts.iter().enumerate();
    let questions = questions.map(|(place, it)| (place.to_string(), it.question.clone()));
    let marks =
        checkpoint.attempts.iter().map(|it| span(if it.right { "cell right" } else { "cell" }, []));
    let source = if training.is_own { "Your run's dev questions." } else { RECORDED };
    let (name, right) = (&checkpoint.name, checkpoint.right());
    let tally =
        [label(format!("{name}: {right} of {count} right")), div("cells", marks), gain(progress)];
    let range = format!("Checkpoint, from {} to {}", first.name, progress.checkpoints[last].name);
    let choose = Box::new(move |it| settings.about.set(it));
    let slide = Box::new(move |it: usize| settings.at.set(it.to_string()));
    let parts = [
        heading("The same question, at each checkpoint"),
        note(source),
        choice("about", "Question", questions.collect(), &about.to_string(), choose),
        slider("at", &range, [at, last], name.clone(), slide),
        div("pair", [answered(name, attempt), div("stack", tally)]),
        maybe((last > 0).then(|| worse(progress))),
    ];
    Some(div("#progress", parts))
}

fn answered(by: &str, attempt: &Attempt) -> AnyView {
    let Attempt { gold, hops, answer, declined, right, .. } = attempt;
    let hop = |(question, answer): &(String, String)| {
        let answer = (!answer.is_empty()).then(|| span("sub-answer", [text(answer)]));
        li("", [text(format!("{question} ")), maybe(answer)])
    };
    let verdict = if *declined {
        note(format!(
            "Its guess, which is what is scored, was {}.",
            if *right { "right" } else { "wrong" }
        ))
    } else if *right {
        p("passed", [text("Right.")])
    } else if attempt.is_close() {
        flag(format!("Close, but only an exact match for “{gold}” counts."))
    } else {
        flag(format!("Wrong: it is {gold}."))
    };
    let outcome = match (declined, right) {
        (true, _) => p("outcome declined", [text("It declined")]),
        (_, true) => p("outcome", [text(or_nothing(answer))]),
        (_, false) => p("outcome wrong", [text(or_nothing(answer))]),
    };
    div("card attempt", [label(by), ol("steps", hops.iter().map(hop)), outcome, verdict])
}

fn gain(progress: &AnswerHistory) -> AnyView {
    maybe(progress.gain().map(|(mean, interval)| {
        let [first, last] =
            [0, progress.checkpoints.len() - 1].map(|at| &progress.checkpoints[at].name);
        let meaning = if progress.changes().iter().all(|&change| change == 0.0) {
            "No question's score changed."
        } else if interval[0] > 0.0 || interval[1] < 0.0 {
            "It excludes zero, so chance is an unlikely cause."
        } else {
            "It includes zero, so this may be chance."
        };
        let change = format!("From {first} to {last}: {}.", change_in_words(mean, interval));
        all([
            p("#gain", [text(change)]),
            note(format!("The range is a paired 95% interval. {meaning}")),
        ])
    }))
}

fn worse(progress: &AnswerHistory) -> AnyView {
    let body = match progress.relapse().zip(progress.checkpoints.last()) {
        None => note("None of these questions went from right to wrong."),
        Some(((earlier, place), last)) => all([
            p("query", [text(&last.attempts[place].question)]),
            div("pair", [earlier, last].map(|it| answered(&it.name, &it.attempts[place]))),
        ]),
    };
    div("#worse", [heading("A question that got worse"), body])
}

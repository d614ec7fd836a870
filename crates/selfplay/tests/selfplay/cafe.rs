//! The comparative feedback estimate, shaping, the filter and RDPO's pairs.

use hopscotch_agent::{Method, Trace};
use hopscotch_selfplay::cafe::*;
use hopscotch_selfplay::grpo::{Group, own_replies};

use crate::scripted::*;

const ASK: &str = "<think>a</think><request_feedback></request_feedback>";

fn advised(right: u8, plan: &str, feedback: &[&str]) -> Trace {
    let (plan, end) =
        (format!("<think>a</think><plan>{plan}</plan>"), answer(["Moray", "Renn"][right as usize]));
    let middle = feedback.iter().flat_map(|&feedback| [ASK, feedback]);
    let turns: Vec<_> = [&*plan].into_iter().chain(middle).chain([&*end]).collect();
    episode(Method::Feedback, &turns)
}

/// Each rollout's outcome and requests.
fn outcomes(each: &[(u8, usize)]) -> Group {
    group(each.iter().map(|&(right, asks)| advised(right, "look", &vec!["Go</feedback>"; asks])))
}

fn unshaped() -> Settings {
    Settings { lambda: 0.0, ..Settings::default() }
}

fn assert_scores(group: &Group, rewards: &[f32], advantages: &[f32]) {
    assert_near(group.rollouts.iter().map(|it| it.reward), rewards);
    assert_near(group.rollouts.iter().map(|it| it.advantages[0]), advantages);
}

#[test]
fn the_estimate_follows_the_worked_examples() {
    let mut batch =
        [outcomes(&[(1, 1), (1, 2), (1, 0), (0, 0)]), outcomes(&[(1, 1), (0, 1), (1, 0), (1, 0)])];
    score(&mut batch, &unshaped());
    assert_scores(&batch[0], &[1.25, 1.2, 1.0, 0.0], &[0.7648, 0.6661, 0.2714, -1.7023]);
    assert_scores(&batch[1], &[0.75, -0.25, 1.0, 1.0], &[0.2425, -1.6977, 0.7276, 0.7276]);
}

#[test]
fn a_group_in_which_all_ask_takes_the_batchs_gap() {
    let alone: Vec<_> = (0..10).map(|n| (u8::from(n < 3), 0)).collect();
    let mut batch = [outcomes(&[(1, 1), (0, 3)]), outcomes(&alone)];
    score(&mut batch, &unshaped());
    assert_scores(&batch[0], &[1.1, 0.0], &[1.0, -1.0]);
    score(&mut batch[..1], &unshaped());
    assert_scores(&batch[0], &[1.0, -0.1], &[1.0, -1.0]);
}

#[test]
fn shaping_follows_the_worked_examples() {
    let settings = Settings::default();
    assert_near(settings.shape(0.7648, 0.5), &[0.5148, 0.7648, 1.0148]);
    assert_near(settings.shape(0.1, 0.8), &[0.0, 0.1, 0.35]);
    assert_near(settings.shape(-1.0, 0.5), &[-1.0; 3]);
    assert_near(settings.shape(1.0, -0.5), &[1.0; 3]);
}

#[test]
fn shaping_splits_at_the_first_request_and_leaves_the_critic_out() {
    let mut batch = [outcomes(&[(1, 1), (1, 2), (1, 0), (0, 0)])];
    score(&mut batch, &Settings::default());
    let [_, twice, never, _] = &batch[0].rollouts[..] else { panic!("a rollout was lost") };
    assert_near(twice.advantages.clone(), &[0.4161, 0.6661, 0.9161, 0.9161]);
    assert_near(never.advantages.clone(), &[0.2714; 2]);
    assert_eq!((own_replies(&twice.trace).count(), twice.trace.generations().count()), (4, 6));
}

#[test]
fn request_entropy_follows_the_worked_examples() {
    let of =
        |asking: usize| outcomes(&(0..4).map(|n| (0, usize::from(n < asking))).collect::<Vec<_>>());
    assert_near(
        [2, 1, 0, 4].map(|asking| request_entropy(&[of(asking)])),
        &[1.0, 0.8113, 0.0, 0.0],
    );
    assert_near([request_entropy(&[of(2), of(0)])], &[0.5]);
}

#[test]
fn the_filter_wants_a_helped_success_and_an_unhelped_failure() {
    assert!(shows_feedback_helping(&outcomes(&[(1, 1), (0, 0), (0, 1)])));
    assert!(!shows_feedback_helping(&outcomes(&[(1, 1), (1, 0), (0, 1)])));
    assert!(!shows_feedback_helping(&outcomes(&[(0, 1), (1, 0), (0, 0)])));
}

#[test]
fn similarity_follows_the_worked_examples() {
    let found = [
        similarity("<think>Find the director of Jaws</think>", "find the director of JAWS film"),
        similarity("who directed Jaws", "who wrote Jaws"),
        similarity("<a>", ""),
        similarity("1 < 2 > 0", "0 1 2"),
    ];
    assert_near(found, &[5.0 / 6.0, 0.5, 0.0, 1.0]);
}

#[test]
fn a_success_is_paired_with_the_most_similar_failure_whose_feedback_is_comparable() {
    let plan = "find who made that old film";
    let rejected = |failures: &[(&str, &str)]| {
        let failures = failures.iter().map(|(plan, feedback)| advised(0, plan, &[feedback]));
        let successes = [(); 2].map(|()| advised(1, plan, &["Search on"]));
        let group = group(failures.chain(successes).chain([advised(0, plan, &[])]));
        let found = pairs(&group, &Matching::default());
        assert!(found.iter().all(|pair| pair.chosen.text == "Search on"));
        found.iter().map(|pair| pair.rejected.text.clone()).collect::<Vec<_>>()
    };
    assert_eq!(
        rejected(&[("find who made that film", "Guess now"), (plan, "Stop here")]),
        ["Stop here"]
    );
    assert!(rejected(&[("wait and see", "Guess now")]).is_empty());
    assert!(
        rejected(&[(plan, "Search on"), (plan, "No"), (plan, "Give up and write anything")])
            .is_empty()
    );
}

#[test]
fn only_a_yes_from_the_judge_keeps_a_pair() {
    let group = group([advised(1, "look", &["Search on"]), advised(0, "look", &["Stop here"])]);
    let pair = pairs(&group, &Matching::default())[0];
    let kept = [" Yes.", "No", "Perhaps"]
        .map(|reply| pollster::block_on(pair.is_sound(&script(&[reply]))).ok());
    assert_eq!(kept, [Some(true), Some(false), None]);
}

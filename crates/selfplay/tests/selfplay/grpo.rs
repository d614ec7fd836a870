//! Advantages, and the rewards of Search-R1 and A2Search.

use hopscotch_agent::Method;
use hopscotch_agent::metrics::Hits;
use hopscotch_selfplay::a2search::{self, EntropyControl};
use hopscotch_selfplay::grpo::{self, Group, Spread, advantages};

use crate::scripted::*;

#[test]
fn advantages_follow_the_worked_examples() {
    let of = |rewards: &[f32]| advantages(rewards, Spread::Sample);
    assert_near(of(&[1.0, 0.0, 0.0, 0.0, 0.0]), &[1.7889, -0.4472, -0.4472, -0.4472, -0.4472]);
    assert_near(of(&[1.0, 1.0, 0.0, 0.0]), &[0.8660, 0.8660, -0.8660, -0.8660]);
    assert_eq!(of(&[1.0; 3]), [0.0; 3]);
    assert_eq!(of(&[0.8]), [0.8]);
}

#[test]
fn advantages_sum_to_zero_keep_the_order_and_vanish_for_ties() {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..500 {
        let rewards: Vec<f32> =
            (0..random.usize(2..17)).map(|_| random.u8(..16) as f32 / 10.0).collect();
        let spread = if random.bool() { Spread::Sample } else { Spread::Population };
        let found = advantages(&rewards, spread);
        assert!(found.iter().sum::<f32>().abs() < 1e-3);
        assert_eq!(rewards[0].total_cmp(&rewards[1]), found[0].total_cmp(&found[1]));
        assert!(advantages(&vec![rewards[0]; rewards.len()], spread).iter().all(|&it| it == 0.0));
    }
}

#[test]
fn the_format_reward_has_its_five_levels() {
    let rambling = |text| format!("<think>a</think> So: <answer>{text}</answer>");
    let endings = [
        answer("Renn"),
        rambling("Renn"),
        answer("Moray"),
        "<answer>Moray</answer>".into(),
        "Renn".into(),
    ];
    let group = group(endings.map(|ending| episode(Method::Search, &[SEARCH, &ending])));
    assert_near(group.rollouts.iter().map(|it| it.reward), &[1.0, 1.0, 0.0, 0.0, 0.0]);
    assert_near(group.rollouts.iter().map(grpo::reward_with_format), &[1.0, 0.8, 0.2, 0.1, 0.0]);
}

#[test]
fn a_stored_group_reads_back_and_another_version_is_refused() {
    let mut group =
        group(["Renn", "Moray"].map(|it| episode(Method::Search, &[SEARCH, &answer(it)])));
    group.compare(Spread::Population);
    assert_near(
        group.rollouts.iter().flat_map(|it| it.advantages.clone()),
        &[1.0, 1.0, -1.0, -1.0],
    );
    assert_near(
        [grpo::entropy(group.rollouts.iter().map(|it| &it.trace))],
        &[std::f32::consts::LN_2],
    );
    let mut stored = serde_json::json!(group);
    assert_eq!(serde_json::from_value::<Group>(stored.clone()).unwrap(), group);
    stored["version"] = 2.into();
    assert!(serde_json::from_value::<Group>(stored).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn the_answer_set_reward_follows_the_worked_examples() {
    let reward = |hits: usize, predictions: usize, references: usize| {
        let given =
            (0..predictions).map(|n| if n < hits { format!("r{n}") } else { format!("x{n}") });
        let references: Vec<_> = (0..references).map(|n| vec![format!("r{n}")]).collect();
        a2search::reward_for(&Hits::new(&given.collect::<Vec<_>>(), &references), 0.4)
    };
    let found =
        [reward(1, 1, 2), reward(2, 3, 2), reward(1, 13, 1), reward(0, 2, 2), reward(2, 2, 2)];
    assert_near(found, &[0.8667, 0.92, 0.6571, 0.1, 1.0]);
}

#[test]
fn a_list_earns_nothing_without_a_search_a_thought_and_its_form() {
    let list = answer(r#"{"answers": ["Renn"]}"#);
    let reward = |turns: &[&str]| {
        a2search::reward(&episode(Method::Ambiguous, turns), &[vec!["Renn".into()]], 0.4)
    };
    assert_eq!(reward(&[SEARCH, &list]), 1.0);
    assert_eq!(reward(&[&list]), 0.0);
    assert_eq!(reward(&["<search>Salt Harbour</search>", &list]), 0.0);
    assert_eq!(reward(&[SEARCH, &answer("Renn")]), 0.0);
    assert_eq!(reward(&[SEARCH, &answer(r#"{"answers": []}"#)]), 0.0);
}

#[test]
fn the_entropy_bonus_follows_the_worked_examples() {
    let control = EntropyControl::default();
    let bonuses = |entropies: &[f32]| {
        let mut bonus = 0.0;
        let next = |&entropy: &f32| {
            bonus = control.next(bonus, entropy);
            100.0 * bonus
        };
        entropies.iter().map(next).collect::<Vec<_>>()
    };
    assert_near(bonuses(&[0.2, 0.2, 0.3, 0.3, 0.3]), &[0.2, 0.4, 0.2, 0.0, 0.0]);
    assert_near(bonuses(&[0.1; 6]), &[0.2, 0.4, 0.6, 0.8, 1.0, 1.0]);
}

//! Sampling, rewards and the paper's pairs.

use hopscotch_agent::*;
use hopscotch_selfplay::acesearcher::{Group, PairKind, Plan, forks, pairs};

use crate::player::*;

fn shown(group: &Group, kind: PairKind) -> Vec<String> {
    let own = pairs(group).into_iter().filter(|pair| pair.kind == kind);
    own.map(|pair| format!("{} > {}", text(&pair.chosen), text(&pair.rejected))).collect()
}

#[test]
fn a_plan_scores_the_mean_of_its_solutions_and_the_best_is_paired_with_the_worst() {
    let rewards = [1, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0];
    let solutions = rewards.map(|reward| if reward == 1 { "Ostrel" } else { "Kessling" });
    let group = group(&["### A?", "### B?", "### C?"], &solutions, 4);
    assert!(group.rewards().eq(rewards.map(|reward| reward as f32)));
    assert!(group.plans.iter().map(|plan| plan.reward).eq([0.75, 0.0, 0.25]));
    assert_eq!(shown(&group, PairKind::Plan), ["### A? > ### B?"]);
}

#[test]
fn the_first_three_distinct_plans_are_kept_and_fewer_will_do() {
    let kept = |plans: &[&str]| -> Vec<String> {
        let first = |plan: &Plan| plan.solutions[0].trace.steps().remove(0).question;
        group(plans, &[""; 3], 1).plans.iter().map(first).collect()
    };
    assert_eq!(kept(&["### A", "### A\n", "### B", "### A", "### C", "### D"]), ["A", "B", "C"]);
    assert_eq!(kept(&["### A"; 8]), ["A"]);
    assert!(kept(&[]).is_empty());
}

#[test]
fn a_stray_plan_is_not_solved_but_a_stray_solution_counts_in_the_reward() {
    let task = Task::new(Method::Decompose, "When was he born?");
    let plans = ["~~~~### Lost?", "~~~### Who?\n### When #1?"];
    let group = sample(task, "1902", &plans, &["x|1902", "x|~~~~1871"], 2, |_| 0);
    assert!(group.rewards().eq([1.0, 0.0]) && group.plans[0].reward == 0.5);
    assert!(sample(task, "1902", &plans[..1], &[], 1, |_| 0).plans.is_empty());
}

#[test]
fn a_right_answer_earns_nothing_if_a_reply_lacks_what_was_asked() {
    let reward = |plan, solution: &str| group(&[plan], &[solution], 1).plans[0].reward;
    let plan = "### Q1: A?\n### Q2: B?";
    assert_eq!(reward(plan, &format!("x|y|{RIGHT}")), 1.0);
    assert_eq!(reward("no steps", "Ostrel"), 0.0);
    assert_eq!(reward(plan, &format!("x||{RIGHT}")), 0.0);
    assert_eq!(reward(plan, "x|Ostrel|Ostrel"), 0.0);
}

#[test]
fn ties_give_no_pair() {
    let solutions = [format!("x|z|{RIGHT}"), format!("y|z|So {RIGHT}")];
    let solutions = [0, 1, 0, 1].map(|at| &*solutions[at]);
    let group = group(&["### A?\n### C?", "### B?\n### C?"], &solutions, 2);
    assert!(group.rewards().eq([1.0; 4]) && pairs(&group).is_empty());
}

#[test]
fn sub_answers_are_paired_at_the_first_real_difference_if_the_prompts_agree() {
    let solutions = [&*format!("Tomas Renn|1871|x|{RIGHT}"), &format!("Renn|1902|y|{WRONG}")];
    let paired = |plan| shown(&group(&[plan], &solutions, 2), PairKind::SubAnswer);
    assert_eq!(paired("### A?\n### B?\n### C?"), ["1871 > 1902"]);
    assert!(paired("### A?\n### B #1?\n### C?").is_empty());
}

#[test]
fn a_last_hop_that_stands_as_the_answer_is_paired_on_any_difference() {
    let task = Task::new(Method::Decompose, "When was he born?");
    let group = sample(task, "4 May 1902", &[CHAIN], &["x|4 May 1902", "x|1902"], 2, |_| 0);
    assert_eq!(shown(&group, PairKind::SubAnswer), ["4 May 1902 > 1902"]);
}

#[test]
fn final_answers_are_paired_when_two_of_three_sub_answers_are_shared_but_not_one_of_two() {
    let solutions =
        [&*format!("x|y|z|{RIGHT}"), &format!("p|q|z|Hm {WRONG}"), &format!("X|y|w|{WRONG}")];
    let three = group(&["### A?\n### B?\n### C?"], &solutions, 3);
    assert_eq!(shown(&three, PairKind::FinalAnswer), [format!("{RIGHT} > {WRONG}")]);
    assert!(text(&pairs(&three).last().unwrap().prompt_ids).contains("C? z"));
    let two = group(&["### A?\n### B?"], &[&format!("x|y|{RIGHT}"), &format!("x|w|{WRONG}")], 2);
    assert!(shown(&two, PairKind::FinalAnswer).is_empty());
}

#[test]
fn claims_and_programs_are_played_and_paired_too() {
    let claim = Task::new(Method::Verify, "Ostrel is a lake.");
    let (yes, no) = ("<answer>yes</answer>", "<answer>no</answer>");
    let solutions = [&*format!("yes|{yes}"), &format!("no|{no}"), &format!("yes|{no}")];
    let group = sample(claim, "SUPPORTED", &[ONE_STEP], &solutions, 3, |_| 0);
    assert_eq!(shown(&group, PairKind::SubAnswer), ["yes > no"]);
    assert_eq!(shown(&group, PairKind::FinalAnswer), [format!("{yes} > {no}")]);

    let programs = ["ans = 2*3", "ans = 2+3", "ans = 1/0", "ans = ("];
    let task = Task::new(Method::Program, "Two threes?");
    let group = sample(task, "6", &["### A?", "### B?"], &programs, 2, |_| 0);
    assert_eq!(shown(&group, PairKind::Plan), ["### A? > ### B?"]);
    assert_eq!(shown(&group, PairKind::FinalAnswer), ["ans = 2*3 > ans = 2+3"]);
}

#[test]
fn a_group_passes_through_json_and_another_version_is_refused() {
    let group = group(&[ONE_STEP], &[&format!("x|{RIGHT}")], 1);
    let json = serde_json::to_string(&group).unwrap();
    assert_eq!(serde_json::from_str::<Group>(&json).unwrap(), group);
    let newer = serde_json::from_str::<Group>(&json.replacen("\"version\":1", "\"version\":2", 1));
    assert!(newer.unwrap_err().to_string().contains("has version 2"));
}

#[test]
fn random_groups_give_sound_pairs_whatever_finishes_first() {
    let plans =
        ["### A?\n### B #1?", "### A?\n### C?", "### D?\n### E?…", "### F?\n### G?", "junk"];
    let hops = ["x", "x", "x", "y", "x z", "w…", ""];
    let finals = [RIGHT, RIGHT, WRONG, "<answer>Ostrel</answer> and…", "Ostrel"];
    let mut kinds = [Vec::new(), Vec::new()];
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut any = |of: &[&'static str]| of[random.usize(..of.len())];
        let plans = [(); 8].map(|_| any(&plans));
        let solutions = [(); 12].map(|_| [any(&hops), any(&hops), any(&finals)].join("|"));
        let solutions = solutions.each_ref().map(String::as_str);
        let played = |delay| {
            sample(Task::new(Method::Decompose, CHOICE), "Ostrel", &plans, &solutions, 4, delay)
        };
        let group = played(|draw| draw as u32);
        assert_eq!(group, played(|draw| 20 - draw as u32), "seed {seed}");

        let solutions = || group.plans.iter().flat_map(|plan| &plan.solutions);
        let replies =
            || solutions().flat_map(|own| own.trace.generations().map(|reply| (own.reward, reply)));
        for (all, kinds) in [pairs(&group), forks(&group, FLOOR)].iter().zip(&mut kinds) {
            for (at, pair) in all.iter().enumerate() {
                assert!(pair.chosen != pair.rejected && !all[..at].contains(pair), "seed {seed}");
                assert!(replies().any(|(reward, reply)| {
                    (reward, reply.finish) == (1.0, Finish::End)
                        && (&reply.prompt_ids, &reply.ids) == (&pair.prompt_ids, &pair.chosen)
                }));
                assert!(replies().any(|(reward, reply)| {
                    let same_prompt =
                        pair.kind == PairKind::FinalAnswer || reply.prompt_ids == pair.prompt_ids;
                    reward == 0.0 && same_prompt && reply.ids == pair.rejected
                }));
                kinds.push(pair.kind);
            }
        }
    }
    let all = [PairKind::Plan, PairKind::SubAnswer, PairKind::FinalAnswer];
    assert!(all.iter().all(|kind| kinds[0].contains(kind)) && !kinds[1].is_empty());
}

//! Pairs taken where solutions part.

use hopscotch_selfplay::acesearcher::{Group, forks};

use crate::player::*;

fn shown(group: &Group) -> Vec<String> {
    let pairs = forks(group, FLOOR).into_iter();
    pairs.map(|pair| format!("{} > {}", text(&pair.chosen), text(&pair.rejected))).collect()
}

#[test]
fn the_likeliest_right_reply_is_paired_with_the_likeliest_wrong_one_once() {
    let solutions = ["x|~~~1902.", "x|~~1871", "x|~~1902", "x|~May", "x|~~1871"];
    assert_eq!(shown(&chain(&[CHAIN], &solutions)), ["1902 > May"]);
}

#[test]
fn an_earlier_hop_needs_more_than_one_win_against_one_loss_and_more_than_a_respelling() {
    assert!(shown(&chain(&[CHAIN], &["Renn|1902", "Lia|1871"])).is_empty());
    assert_eq!(shown(&chain(&[CHAIN], &["Renn|1902", "Lia|1871", "Lia|1871"])), ["Renn > Lia"]);
    assert!(shown(&chain(&[CHAIN], &["Renn|1902", "T Renn|1871", "T Renn|1871"])).is_empty());
}

#[test]
fn a_stray_counts_for_nothing_unless_it_is_a_right_answer_and_then_only_for_itself() {
    let pairs = |solutions: &[&str]| shown(&chain(&[CHAIN], solutions));
    assert!(pairs(&["x|1902", "x|~~~~1871"]).is_empty());
    assert!(pairs(&["~~~~x|1902", "~~~~x|1871"]).is_empty());
    assert_eq!(pairs(&["x|~~~~1902", "x|1871"]), ["1902 > 1871"]);
    assert!(pairs(&["Renn|~~~~1902", "Lia|1871", "Lia|1871"]).is_empty());
}

#[test]
fn plans_are_paired_only_across_a_clear_lead() {
    let paired = |first: [&str; 4]| {
        let all = shown(&chain(&["### A?", "### B?"], &[first, ["1871"; 4]].concat()));
        all.contains(&"### A? > ### B?".to_owned())
    };
    assert!(paired(["1902", "1902", "1902", "1871"]));
    assert!(!paired(["1902", "1902", "1871", "1871"]));
}

#[test]
fn solutions_of_different_plans_meet_at_a_prompt_that_they_share() {
    let group = chain(&[CHAIN, "### Which man?\n### When #1?"], &["x|1902", "x|1871"]);
    assert_eq!(shown(&group), ["1902 > 1871"]);
}

#[test]
fn final_replies_are_paired_only_after_the_same_steps_and_a_cut_one_is_never_chosen() {
    let paired = |solutions: [String; 2]| {
        shown(&group(&["### A?\n### B?"], &solutions.each_ref().map(String::as_str), 2))
    };
    let wrong = || format!("x|y|{WRONG}");
    assert_eq!(paired([format!("x|y|{RIGHT}"), wrong()]), [format!("{RIGHT} > {WRONG}")]);
    assert!(paired([format!("x|z|{RIGHT}"), wrong()]).is_empty());
    assert!(paired([format!("x|y|{RIGHT} and…"), wrong()]).is_empty());
}

//! The solution that is imitated.

use hopscotch_selfplay::acesearcher::{PairKind, winner};

use crate::player::*;

/// The replies imitated, parted by "|".
fn imitated(plans: &[&str], solutions: &[&str]) -> String {
    let group = chain(plans, solutions);
    winner(&group, FLOOR).iter().map(|it| text(&it.1.ids)).collect::<Vec<_>>().join("|")
}

#[test]
fn it_is_the_right_one_whose_replies_are_likeliest_together() {
    let solutions = ["Lia|1871", "Tom|~~~1902", "~Renn|~1902", "~~~Tomas|1902"];
    assert_eq!(imitated(&[CHAIN], &solutions), format!("{CHAIN}|Renn|1902"));
    assert_eq!(imitated(&["~~### A?", "### B?"], &["1902", "~1902"]), "### B?|1902");
}

#[test]
fn a_group_that_is_all_right_has_one_and_a_group_that_is_all_wrong_has_none() {
    assert_eq!(imitated(&["### A?"], &["1902", "1902"]), "### A?|1902");
    assert_eq!(imitated(&["### A?"], &["1871", "1871"]), "");
}

#[test]
fn one_stray_or_cut_reply_rules_a_solution_out() {
    assert_eq!(imitated(&[CHAIN], &["~~~~Renn|1902", "Renn…|1902"]), "");
}

#[test]
fn each_reply_comes_with_its_kind() {
    let group = group(&["### A?\n### B?"], &[&format!("x|y|{RIGHT}")], 1);
    let kinds: Vec<_> = winner(&group, FLOOR).into_iter().map(|it| it.0).collect();
    let hop = PairKind::SubAnswer;
    assert_eq!(kinds, [PairKind::Plan, hop, hop, PairKind::FinalAnswer]);
}

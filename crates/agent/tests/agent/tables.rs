//! What programs make of totals, and of names that repeat.

use hopscotch_agent::with_table;

const SUM: &str = r#"sum(table["Cost"].values())"#;
const MEAN: &str = r#"sum(table["Cost"].values()) / len(table["Cost"])"#;
const DEAREST: &str = r#"max(table["Cost"], key=table["Cost"].get)"#;
const LEDGER: &str =
    "Name | Item | Cost\nAnn | Tea | 10\nBo | Tea | 25\nAnn | Jam | 20\nAnn | Tea | 5";

/// Empty if it fails.
fn answer(expression: &str, document: &str, question: &str) -> String {
    let source = with_table(&format!("ans = {expression}"), document, question);
    hopscotch_python::run(&source, &Default::default())
        .ok()
        .and_then(|it| it.ans)
        .unwrap_or_default()
}

#[test]
fn totals_are_left_out_of_sums_means_and_maxima() {
    for rows in [
        "Tea | 10\nJam | 20\nRum | 30",
        "Tea | 10\nJam | 20\nRum | 30\nTotal | 60",
        "Tea | 10\nJam | 20\nRum | 30\n\n**GRAND TOTAL:** | **60**",
        "Tea | 10\nJam | 20\nRum | 30\nTotal | 75\nAverage | 20",
        "Tea | 10\nJam | 20\nSubtotal | 30\nRum | 30\nSubtotal | 30\nTotal due | 60",
        "All goods | 60\nTea | 10\nJam | 20\nRum | 30",
        "Tea | 10\nJam | 20\nRum | 30\n | 60",
        "Tea | 10\nJam | 20\nRum | 30\nGesamt | 61",
        "Tea | 10\nJam | 20\nRum | 30\nBalance | 60",
        "Tea | 10\nJam | 20\nSubtotal | 30\nRum | 30\nTotal to pay | 55",
        "Tea | 10\nJam | 20\nRum | 30\nAmount due | 60",
        "Tea | 10\nJam | 20\nRum | 30\nAverage cost | 20\nTotal 2024 (rounded) | 63",
        "Tea | 10\nAverage | 20\nRum | 30",
        "Tea | 10\nTotal | 20\nRum | 30",
        "Tea | 10\nRum | 30\nTotal Recall | 20",
    ] {
        let found = [SUM, MEAN, DEAREST].map(|it| answer(it, &format!("Item | Cost\n{rows}"), ""));
        assert_eq!(found, ["60", "20.0", "Rum"], "{rows}");
    }
    assert_eq!(answer(SUM, "Item,Kind,Cost\nTea,Food,10\nJam,Food,20\nRent,All,500", ""), "530");
    assert_eq!(answer(SUM, "Firm,Cost\nShell,100\nTotal Gym,101\nBP,20", ""), "221");
    assert_eq!(answer(SUM, "Cost,Item,\n10,Tea,\n50,Jam,\n60,Total,", ""), "60");
    assert_eq!(
        answer(r#"sum(table["Total"].values())"#, "Item,Cost\nTea,5\nTotal,5\nTotal,10", ""),
        ""
    );
    assert_eq!(answer(SUM, "Item,Q1,Q2,Q3,Total\nCost,10,20,30,60", ""), "60");
    assert_eq!(answer(SUM, "Day,Item,Cost\nMon,Tea,10\n,Jam,20\n,Rum,30\n,Total,60", ""), "60");
}

#[test]
fn a_total_can_still_be_read_by_its_name() {
    let table = "Item | Cost\nTea | 15\nJam | 45\nTotal | 60";
    assert_eq!(answer(r#"table["Cost"]["Tea"] / table["Cost"]["Total"]"#, table, ""), "0.25");
    assert_eq!(answer(r#"table["Total"]["Cost"]"#, table, ""), "60");
    let table = "Day,Item,Count,Cost\nMon,Tea,1,15\nMon,Jam,2,45\n,Total,3,60";
    assert_eq!(answer(r#"sum(table["Total"].values())"#, table, "What is the total cost?"), "60");
}

#[test]
fn a_ledger_is_summed_by_name_and_counted_by_row() {
    for (expression, question, wanted) in [
        (SUM, "", "60"),
        (MEAN, "", "15.0"),
        (DEAREST, "", "Ann"),
        (r#"sum(table["Total Cost"].values())"#, "", "60"),
        (DEAREST, "Who made the dearest single purchase?", "Bo"),
        (r#"table["Cost"]["Ann"]"#, "What did Ann spend, not counting tea?", ""),
        (r#"table["Cost"]["Ann"]"#, "What was Ann's latest cost?", ""),
        (r#"table["Cost"]["Ann"]"#, "What is the cost for Ann?", ""),
        (r#"max(table["Cost"].values())"#, "", "25"),
        (r#"table["Cost"]["Ann"]"#, "What did Ann spend?", "35"),
        (r#"table["Cost"]["Ann"]"#, "What did Ann spend on tea?", "15"),
        (r#"table["Cost"]["Tea"]"#, "How much did the tea cost?", "40"),
        (r#"table["Ann"]["Cost"]"#, "What did Ann spend?", "35"),
        (r#"table["Ann"]["Cost"]"#, "What did Ann spend on jam?", "20"),
        (r#"table["Cost"]["Ann"] / sum(table["Cost"].values()) * 60"#, "", "35.0"),
        (r#"table["Cost"]["Ann"] / len(table["Cost"])"#, "", ""),
    ] {
        assert_eq!(answer(expression, LEDGER, question), wanted, "{expression} for {question}");
    }
    let orders =
        "Name | Year | Count | Cost | Rate\nAnn | 2020 | 1 | 10 | 3%\nAnn | 2021 | 2 | 20 | 4%";
    for (expression, question, wanted) in [
        (r#"table["Cost"]["Ann"]"#, "How much did Ann spend in her 2 orders?", "30"),
        (r#"table["Cost"]["Ann"]"#, "What was Ann's cost in 2021?", "20"),
        (r#"table["Cost"]["Ann"] * table["Count"]["Ann"]"#, "How much did Ann spend?", ""),
        (r#"table["Rate"]["Ann"]"#, "How much is Ann's rate?", ""),
    ] {
        assert_eq!(answer(expression, orders, question), wanted, "{expression} for {question}");
    }
}

#[test]
fn any_ledger_sums_to_its_rows_whatever_its_totals_and_gaps() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let (mut text, mut total) = (String::from("Name,Note,Cost\n"), 0);
        for _ in 0..random.usize(1..4) {
            let before = total;
            for _ in 0..random.usize(1..5) {
                let [name, note] = [["Ann", "Bo", "Cy"], ["tea", "a|b; c", "\"x, y\""]]
                    .map(|it| it[random.usize(..3)]);
                let cost = random.u32(1..40);
                text += &format!("{name},{note},{cost}\n{}", ["", "", "\n"][random.usize(..3)]);
                total += cost;
            }
            text += &format!("Subtotal,,{}\n", total - before);
        }
        text.extend(random.bool().then(|| format!("Total,,{total}")));
        assert_eq!(answer(SUM, &text, ""), total.to_string(), "{text}");
    }
}

//! Whether two answers are one: by rule where a rule can say, and else by `eval`'s judge.

use hopscotch_agent::metrics::{is_correct, parse_number};
use hopscotch_agent::{Policy, Result};
use hopscotch_data::has_words;
use hopscotch_eval::{Case, Item, Ruling};

/// Whether `answer` matches an alias, or is a longer or a shorter form of one, as a surname is.
pub(super) fn by_rule(answer: &str, aliases: &[String]) -> bool {
    let overlaps = |alias: &String| {
        // The words of 5 are in those of -5.
        let are_numbers = parse_number(answer).and(parse_number(alias)).is_some();
        !are_numbers && (has_words(answer, alias) || has_words(alias, answer))
    };
    is_correct(answer, aliases) || aliases.iter().any(overlaps)
}

pub(super) async fn by_judge(
    judge: &dyn Policy,
    question: &str,
    answer: &str,
    aliases: &[String],
) -> Result<bool> {
    let mut item = Item::default();
    (item.question, item.golden_answers) = (question.to_owned(), aliases.to_vec());
    match Case::new(&item, answer) {
        Some(case) => {
            Ruling { reply: case.decide(&judge.info().model, judge).await?.reply }.required()
        }
        None => Ok(is_correct(answer, aliases)),
    }
}

/// Puts each answer with the first group that it means the same as, or else in a new one.
pub(super) async fn group(
    judge: &dyn Policy,
    question: &str,
    answers: &[&str],
) -> Result<Vec<Vec<String>>> {
    let mut groups: Vec<Vec<String>> = Vec::new();
    for &answer in answers {
        let mut home = groups.iter().position(|aliases| by_rule(answer, aliases));
        for (place, aliases) in groups.iter().enumerate() {
            if home.is_none() && by_judge(judge, question, answer, aliases).await? {
                home = Some(place);
            }
        }
        match home {
            Some(place) => groups[place].push(answer.to_owned()),
            None => groups.push(vec![answer.to_owned()]),
        }
    }
    Ok(groups)
}

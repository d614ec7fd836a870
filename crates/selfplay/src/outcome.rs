//! Which method a question calls for, and whether an answer to it is right.

use hopscotch_agent::metrics::{exact_match, normalize, numbers_match, parse_number, verdict};
use hopscotch_agent::{Method, Scoring};
use hopscotch_data::Question;

/// `Program` for a question with a table or with sums to do, `Verify` for a claim, else `Decompose`.
pub fn method_for(question: &Question) -> Method {
    let answer = question.golden_answers.first().map_or("", String::as_str);
    // A yes or a no may answer a question too; only a claim is supported or refuted.
    let is_plain = matches!(normalize(answer).as_str(), "yes" | "no" | "true" | "false");
    let is_statement = question.question.ends_with('.') && !question.question.contains('?');
    let gold = question.gold();
    let has_table = question.document.is_some() && question.metadata.contains_key("table");
    // GSM8K's steps end in a sentence of working, where a search's steps end in the answer.
    let last = gold.steps.last().and_then(|step| step.answer.as_deref());
    let is_worked = gold.solution.is_some()
        || last.is_some_and(|last| last.contains([' ', '=']) && !exact_match(last, &[answer]))
            && question.supporting_ids.is_empty()
            && question.paragraphs.is_empty();
    if verdict(answer).is_some() && (!is_plain || is_statement) {
        Method::Verify
    } else if has_table
        || gold.program.is_some()
        || parse_number(answer).is_some() && (is_worked || question.document.is_some())
    {
        Method::Program
    } else {
        Method::Decompose
    }
}

/// Exact match; for a claim the same verdict, and for a program's number the paper's tolerance.
pub fn is_right(method: Method, answer: &str, golds: &[String]) -> bool {
    let is_same_verdict =
        |gold: &str| verdict(answer).is_some() && verdict(answer) == verdict(gold);
    let matches = |gold: &String| match method.info().scoring {
        Scoring::Verdict => is_same_verdict(gold),
        Scoring::Number => match (parse_number(answer), parse_number(gold)) {
            (Some(ours), Some(theirs)) => numbers_match(ours, theirs),
            _ => is_same_verdict(gold) || exact_match(answer, &[gold]),
        },
        Scoring::ExactMatch | Scoring::AnswerSet => exact_match(answer, &[gold]),
    };
    !answer.trim().is_empty() && golds.iter().any(matches)
}

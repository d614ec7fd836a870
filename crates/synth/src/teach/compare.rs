//! The line of reasoning that settles a comparison.

use hopscotch_agent::metrics::{f1, normalize};

use super::script::Hop;

const EARLIER: &[&str] = &["first", "earlier", "earliest", "older", "oldest", "before"];
const LATER: &[&str] =
    &["later", "latest", "last", "younger", "youngest", "newer", "recently", "recent", "after"];
const LESS: &[&str] = &["fewer", "less", "shorter", "lower", "smaller"];
const MORE: &[&str] = &["more", "taller", "higher", "longer", "larger", "bigger"];

/// For a plan that asks the same of two things. `None` if it does not, or the gold disagrees.
/// `found` has an answer for each hop.
pub(super) fn reason(
    question: &str,
    hops: &[Hop],
    found: &[String],
    answer: &str,
) -> Option<String> {
    let ([first, second] | [first, second, _, _]) = hops else { return None };
    let [.., left, right] = found else { return None };
    if second.question.contains('#') || hops.get(2).is_some_and(|hop| !hop.question.contains("#1"))
    {
        return None;
    }
    let question = normalize(question);
    let says = |any: &[&str]| question.split(' ').any(|word| any.contains(&word));
    match normalize(answer).as_str() {
        "yes" if says(&["same"]) => return Some(format!("{left} and {right}: same.")),
        "no" if says(&["same"]) => return Some(format!("{left} and {right}: different.")),
        "yes" | "no" => return None,
        _ => {}
    }

    let (numbers, ways) = match first.question.starts_with("How") {
        true => ([amount(left)?, amount(right)?], [("Less", LESS), ("More", MORE)]),
        false => ([year(left)?, year(right)?], [("Earlier", EARLIER), ("Later", LATER)]),
    };
    let mut names = subjects(&first.question, &second.question);
    let [one, other] = names.each_ref().map(|name| f1(name, &[answer]));
    let winner = usize::from(other > one);
    let (way, asking) = ways[usize::from(numbers[winner] > numbers[1 - winner])];
    if one == other || numbers[0] == numbers[1] || !says(asking) {
        return None;
    }
    names[winner] = answer.to_owned();
    // A number comes before its name, so that the answer can be copied from after the chosen one.
    let ([a, b], [of_a, of_b]) = (numbers, names);
    Some(format!("{a} for {of_a}, {b} for {of_b}. {way}: {} for", numbers[winner]))
}

fn amount(text: &str) -> Option<u32> {
    text.split(' ').next()?.replace(',', "").parse().ok()
}

fn year(date: &str) -> Option<u32> {
    let mut numbers = date.split(|c: char| !c.is_ascii_digit());
    numbers.find(|digits| (3..=4).contains(&digits.len()))?.parse().ok()
}

/// What differs between two questions of one form. Shared capitalised words are part of the names.
fn subjects(first: &str, second: &str) -> [String; 2] {
    let [first, second] = [first, second]
        .map(|step| step.trim_end_matches('?').split(' ').skip(1).collect::<Vec<_>>());
    let is_form = |(a, b): &(&&str, &&str)| a == b && a.starts_with(char::is_lowercase);
    let start = first.iter().zip(&second).take_while(is_form).count();
    let (first, second) = (&first[start..], &second[start..]);
    let end = first.iter().rev().zip(second.iter().rev()).take_while(is_form).count();
    [first, second].map(|words| words[..words.len() - end].join(" "))
}

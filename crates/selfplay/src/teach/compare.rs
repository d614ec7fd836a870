//! The line of reasoning that settles a comparison.

use hopscotch_agent::metrics::{f1, normalize};

use super::script::Hop;

const EARLIER: &[&str] = &["first", "earlier", "earliest", "older", "oldest", "before"];
const LATER: &[&str] =
    &["later", "latest", "last", "younger", "youngest", "newer", "recently", "recent", "after"];

/// For a plan that asks the same of two things. `None` if it does not, or the gold disagrees.
pub(super) fn reason(question: &str, hops: &[Hop], answer: &str) -> Option<String> {
    let ([first, second] | [first, second, _, _]) = hops else { return None };
    let [.., left, right] = hops else { return None };
    if second.question.contains('#') || (hops.len() == 4 && !left.question.contains("#1")) {
        return None;
    }
    let (left, right) = (left.answers.first()?, right.answers.first()?);
    let question = normalize(question);
    let says = |any: &[&str]| question.split(' ').any(|word| any.contains(&word));
    match normalize(answer).as_str() {
        "yes" if says(&["same"]) => return Some(format!("{left} and {right}: same.")),
        "no" if says(&["same"]) => return Some(format!("{left} and {right}: different.")),
        "yes" | "no" => return None,
        _ => {}
    }

    let years = [year(left)?, year(right)?];
    let mut names = subjects(&first.question, &second.question);
    let [one, other] = names.each_ref().map(|name| f1(name, &[answer]));
    let winner = usize::from(other > one);
    let is_earlier = years[winner] < years[1 - winner];
    if one == other || years[0] == years[1] || !says(if is_earlier { EARLIER } else { LATER }) {
        return None;
    }
    names[winner] = answer.to_owned();
    // The year comes before its name, so that the answer can be copied from after the chosen year.
    let order = if is_earlier { "Earlier" } else { "Later" };
    let ([a, b], [of_a, of_b]) = (years, names);
    Some(format!("{a} for {of_a}, {b} for {of_b}. {order}: {} for", years[winner]))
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

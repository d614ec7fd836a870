//! Reading a plan, and the `#k` by which one step uses another's answer.

/// What a step's line starts with.
pub(crate) const MARK: &str = "###";

/// The sub-questions of the lines that start with `###`, labelled (`### Q2: ...`) or not.
///
/// References come out counting by position, however the model numbered its steps.
pub(crate) fn parse(reply: &str) -> Vec<String> {
    let mut labels = Vec::new();
    let mut steps = Vec::new();
    for line in reply.lines().filter_map(|line| line.trim().strip_prefix(MARK)) {
        let (label, text) = split_label(line.trim_start());
        if text.chars().any(char::is_alphanumeric) {
            let position = |k| {
                labels.iter().rposition(|&label| label == k).map(|place| format!("#{}", place + 1))
            };
            steps.push(rewrite(text.trim(), position));
            labels.push(label.unwrap_or(steps.len()));
        }
    }
    steps
}

fn split_label(line: &str) -> (Option<usize>, &str) {
    let Some(rest) = line.strip_prefix("Question").or_else(|| line.strip_prefix('Q')) else {
        return (None, line);
    };
    let (digits, rest) = split_digits(rest.trim_start());
    match rest.trim_start().strip_prefix([':', '.', ')']) {
        Some(text) => (digits.parse().ok(), text),
        None if !digits.is_empty() && rest.chars().next().is_none_or(char::is_whitespace) => {
            (digits.parse().ok(), rest)
        }
        None => (None, line),
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// A step in pieces, each with the hop that it refers to, if it is a `#k`. Numbers are read whole.
pub fn pieces(step: &str) -> Vec<(&str, Option<usize>)> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (at, _) in step.match_indices('#') {
        let (digits, _) = split_digits(&step[at + 1..]);
        if let Ok(hop) = digits.parse() {
            let end = at + 1 + digits.len();
            pieces.extend([(&step[done..at], None), (&step[at..end], Some(hop))]);
            done = end;
        }
    }
    pieces.push((&step[done..], None));
    pieces.retain(|(text, _)| !text.is_empty());
    pieces
}

/// Replaces each `#k` for which `replacement` has something. Nothing is scanned twice.
pub(crate) fn rewrite(step: &str, mut replacement: impl FnMut(usize) -> Option<String>) -> String {
    let piece =
        |(text, hop): (&str, Option<_>)| hop.and_then(&mut replacement).unwrap_or(text.into());
    pieces(step).into_iter().map(piece).collect()
}

/// The k of each `#k`.
pub fn references(step: &str) -> impl Iterator<Item = usize> {
    pieces(step).into_iter().filter_map(|(_, hop)| hop)
}

/// Fills in the answers so far. A reference to a later step, or to an empty answer, stays.
pub(crate) fn substitute(step: &str, answers: &[&str]) -> String {
    rewrite(step, |k| {
        answers.get(k.checked_sub(1)?).filter(|answer| !answer.is_empty()).map(ToString::to_string)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitution_follows_the_worked_examples() {
        assert_eq!(substitute("Who directed #1?", &["Jaws"]), "Who directed Jaws?");
        assert_eq!(substitute("#1 or #3", &["Jaws"]), "Jaws or #3");
        assert_eq!(substitute("#1 #10", &["Jaws"]), "Jaws #10");
    }

    #[test]
    fn inserted_answers_are_not_scanned_again() {
        assert_eq!(substitute("#1 and #2", &["Symphony #2", "Bach"]), "Symphony #2 and Bach");
    }

    #[test]
    fn only_a_hash_with_a_number_is_a_reference() {
        assert_eq!(pieces("C# by #12?"), [("C# by ", None), ("#12", Some(12)), ("?", None)]);
    }

    #[test]
    fn odd_references_stay() {
        let step = "C# ## #0 #2 #99999999999999999999999 #";
        assert_eq!(substitute(step, &["Jaws", ""]), step);
    }

    #[test]
    fn labelled_and_unlabelled_lines_are_steps_and_others_are_not() {
        let reply = "Sure:\r\n  ### Q1: When: now?\r\nQ9: no\n### Queen's singer?\n###\n### Q3 Why #2?\n### Q4:";
        assert_eq!(parse(reply), ["When: now?", "Queen's singer?", "Why #2?"]);
    }

    #[test]
    fn references_follow_labels_that_skip_a_number() {
        assert_eq!(parse("### Q1: A?\n### Q3: B #1?\n### Q4: C #3?"), ["A?", "B #1?", "C #2?"]);
    }
}

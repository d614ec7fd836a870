//! The lists in a passage. An item says little without its lead-in, such as "Never bring:".

use std::ops::Range;

/// The list that the byte `at` lies in or leads into, from its lead-in if it has one.
pub(crate) fn list_at(text: &str, at: usize) -> Option<Range<usize>> {
    let (mut list, mut end): (Option<Range<usize>>, _) = (None, 0);
    let mut lead_in = None;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if is_item(line) {
            let first = list.map_or(lead_in.unwrap_or(start), |it| it.start);
            list = Some(first..start + line.trim_end().len());
        } else if list.as_ref().is_some_and(|it| it.contains(&at)) {
            break;
        } else {
            let last = hopscotch_data::sentences(line).last().map_or(0, |it| it.len());
            (list, lead_in) = (None, line.trim_end().ends_with(':').then_some(end - last));
        }
    }
    list.filter(|it| it.contains(&at))
}

/// Where the lead-in of that list starts, if it has one.
pub(crate) fn lead_in_at(text: &str, at: usize) -> Option<usize> {
    let list = list_at(text, at)?;
    text[list.clone()].lines().next()?.trim_end().ends_with(':').then_some(list.start)
}

/// Documents' items open with `-`, or with a label such as `2.` or `b)`.
fn is_item(line: &str) -> bool {
    let (mark, _) = line.trim_start().split_once(' ').unwrap_or_default();
    let is_label = |label: &str| match label.as_bytes() {
        [only] => only.is_ascii_alphanumeric(),
        [first, second] => first.is_ascii_digit() && second.is_ascii_digit(),
        _ => false,
    };
    mark == "-" || mark.strip_suffix(['.', ')']).is_some_and(is_label)
}

#[cfg(test)]
mod tests {
    use super::list_at;
    use crate::Citation;

    #[test]
    fn steps_are_quoted_whole_and_alternatives_are_not() {
        for (context, whole) in [("1. Row.\n2. Moor.", true), ("- Row.\n- Moor.", false)] {
            let (quote, context) = ("Row.".to_owned(), context.to_owned());
            let mut citation = Citation { quote, context, ..Citation::default() };
            citation.complete_list();
            assert_eq!(citation.quote, if whole { &citation.context } else { "Row." });
        }
    }

    #[test]
    fn a_list_runs_from_its_lead_in_to_its_last_item() {
        let text = "Row hard. Bring:\n1. a rope\n  - a long one\n2. oars\nNoted.\n- tea\n- cake";
        let list = |word| list_at(text, text.find(word).unwrap()).map(|it| &text[it]);
        let first = Some("Bring:\n1. a rope\n  - a long one\n2. oars");
        assert_eq!(["Bring", "long", "oars"].map(list), [first; 3]);
        assert_eq!(["Row", "Noted", "cake"].map(list), [None, None, Some("- tea\n- cake")]);
    }
}

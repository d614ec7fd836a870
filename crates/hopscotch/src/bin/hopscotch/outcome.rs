//! How an episode ended, on the terminal: the answer and its quotes, or that there is none.

use hopscotch::report::excerpt;
use hopscotch_agent::{Citation, Input, Passage, Trace};

use crate::view::one_line;

/// Characters shown of each passage that stands in place of an answer.
const NEAREST_WIDTH: usize = 240;

pub fn describe(trace: &Trace, shows_guess: bool) -> Vec<String> {
    let info = trace.method.info();
    let is_claim = info.input == Input::Claim;
    let said = |answer: &String| match answer.as_str() {
        "Yes" if is_claim => "Yes (supported)".to_owned(),
        "No" if is_claim => "No (refuted)".to_owned(),
        answer => one_line(answer),
    };
    let labelled = |label: &str| -> Vec<String> {
        trace.answers().iter().map(|it| format!("{label}: {}", said(it))).collect()
    };
    if !trace.is_declined() {
        let mut lines = labelled("Answer");
        let mut quotes = Vec::from_iter(trace.citations().iter().map(quote));
        quotes.dedup();
        lines.extend(quotes.into_flattened());
        if trace.citations().is_empty() && !matches!(info.input, Input::Document | Input::Passage) {
            lines.push("  No passage that was read bears it out.".into());
        }
        return lines;
    }
    let mut lines = vec![match (info.searches, is_claim) {
        (false, _) => "Answer: (none)".to_owned(),
        (true, false) => "Answer: (not in these documents)".to_owned(),
        (true, true) => "Answer: (not covered by these documents)".to_owned(),
    }];
    if is_claim && trace.question.ends_with('?') {
        lines.push("  `verify` gives only a yes or a no. For more, leave out --method.".into());
    }
    let nearest = trace.nearest();
    lines.extend((!nearest.is_empty()).then(|| "Nearest passages".to_owned()));
    for Passage { title, text, source, id, .. } in nearest {
        lines.extend([format!("  {}", excerpt(text, NEAREST_WIDTH)), place(title, source, id)]);
    }
    if shows_guess {
        lines.extend(labelled("Unsupported guess"));
    }
    lines
}

fn quote(Citation { quote, title, source, id, .. }: &Citation) -> [String; 2] {
    [format!("  “{}”", one_line(quote)), place(title, source, id)]
}

fn place(title: &str, source: &str, id: &str) -> String {
    let place = match (title, source) {
        ("", "") => id.to_owned(),
        (only, "") | ("", only) => only.to_owned(),
        _ => format!("{source} ({title})"),
    };
    format!("    from {}", one_line(&place))
}

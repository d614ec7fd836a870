//! The spellings that data sets and models give to a claim's label.

use super::normalize;

/// Whether a label says that a claim holds; `None` if the text is not a label.
///
/// Too little evidence counts as a no, as it does in AceSearcher and HoVer.
pub fn verdict(label: &str) -> Option<bool> {
    match normalize(label).replace(' ', "").as_str() {
        "yes" | "true" | "support" | "supports" | "supported" => Some(true),
        "no"
        | "false"
        | "refute"
        | "refutes"
        | "refuted"
        | "notsupport"
        | "notsupported"
        | "unsupported"
        | "notenoughinfo"
        | "notenoughinformation" => Some(false),
        _ => None,
    }
}

/// How a verdict is given as an answer.
pub(crate) fn yes_or_no(holds: bool) -> &'static str {
    if holds { "Yes" } else { "No" }
}

/// Whether an answer is just a yes or a no.
pub fn is_yes_or_no(answer: &str) -> bool {
    matches!(normalize(answer).as_str(), "yes" | "no")
}

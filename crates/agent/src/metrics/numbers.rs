//! Numbers as reports and programs write them, and AceSearcher's tolerance.

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const UNITS: [&str; 4] = ["%", "percent", "per cent", "dollars"];
const SCALES: [(&str, f64); 3] = [("thousand", 1e3), ("million", 1e6), ("billion", 1e9)];

/// The value of a text that is one number and nothing more: `1,200`, `-$5`, `34.7%`, `1e-05`, or
/// an accountant's negative, `(20.2)`.
///
/// A unit or a scale is dropped, not applied: `$2.5 million` is 2.5, as TAT-QA's answers have it.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase().replace('−', "-").replace(CURRENCIES, "");
    let text = without_unit(text.strip_suffix('.').unwrap_or(&text));
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let value = plain(bracketed.map_or(text, without_unit))?;
    Some(if bracketed.is_some() { -value.abs() } else { value })
}

/// Whether the two are within 0.01, or within 0.001 once the prediction is multiplied or divided
/// by 100, since a ratio and a percentage are often given for each other.
pub fn numbers_match(prediction: f64, gold: f64) -> bool {
    close(prediction, gold, 0.01)
        || close(prediction * 100.0, gold, 0.001)
        || close(prediction / 100.0, gold, 0.001)
}

/// [`numbers_match`] for two texts; `None` unless both are numbers. A scale that only one of them
/// states may be meant by the other, or be in its digits.
pub(super) fn texts_match(prediction: &str, gold: &str) -> Option<bool> {
    let scale = |text: &str| {
        let text = text.to_lowercase();
        SCALES.iter().find(|(word, _)| text.contains(word)).map(|(_, scale)| *scale)
    };
    let (ours, theirs) = (parse_number(prediction)?, parse_number(gold)?);
    // Two whole numbers are no ratio and its percentage, unless one says so.
    let is_percent = |text: &str| text.contains('%') || text.contains("cent");
    let may_be_ratio =
        ours.fract() != 0.0 || theirs.fract() != 0.0 || is_percent(prediction) || is_percent(gold);
    let same = if may_be_ratio { numbers_match(ours, theirs) } else { ours == theirs };
    Some(match (scale(prediction), scale(gold)) {
        (None, None) => same,
        (Some(our_scale), Some(scale)) => close(ours * our_scale / scale, theirs, 0.01),
        (our_scale, scale) => {
            let applied = ours * our_scale.unwrap_or(1.0) / scale.unwrap_or(1.0);
            same || close(applied, theirs, 0.01)
        }
    })
}

fn close(a: f64, b: f64, tolerance: f64) -> bool {
    // 1.01 - 1 is a little over 0.01 in binary.
    (a - b).abs() <= tolerance + 1e-9
}

fn without_unit(text: &str) -> &str {
    let endings = UNITS.into_iter().chain(SCALES.map(|(word, _)| word));
    endings.fold(text.trim(), |text, ending| text.strip_suffix(ending).unwrap_or(text).trim())
}

fn plain(text: &str) -> Option<f64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    // Commas must part thousands: "1,2" is a list, or a decimal comma.
    let mut groups = whole.trim_start_matches(['-', '+']).split(',');
    let first = groups.next()?;
    let grouped = (1..=3).contains(&first.len()) && groups.all(|group| group.len() == 3);
    if fraction.contains(',') || (whole.contains(',') && !grouped) {
        return None;
    }
    text.replace(',', "").parse().ok().filter(|value: &f64| value.is_finite())
}

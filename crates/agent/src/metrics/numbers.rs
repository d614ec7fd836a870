//! Numbers as reports and programs write them, and when two are the same.

pub(super) const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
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

/// AceSearcher's reward: whether the two are within 0.01, or within 0.001 once the prediction is multiplied or divided
/// by 100, since a ratio and a percentage are often given for each other.
pub fn numbers_match(prediction: f64, gold: f64) -> bool {
    close(prediction, gold, 0.01)
        || close(prediction * 100.0, gold, 0.001)
        || close(prediction / 100.0, gold, 0.001)
}

/// The first currency that a text names, as its sign.
pub fn currency(text: &str) -> Option<char> {
    let in_words = || text.to_lowercase().contains("dollar").then_some('$');
    text.chars().find(|c| CURRENCIES.contains(c)).or_else(in_words)
}

/// A number as it was written.
#[derive(Clone, Copy)]
struct Amount {
    value: f64,
    /// One in its last decimal place, which is at least the second, or for a percentage the first.
    step: f64,
    /// A currency, or `%`.
    unit: Option<char>,
    scale: Option<f64>,
}

/// What a bare number may stand for, besides itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leeway {
    /// A percentage: 34.7 for 0.347.
    pub percent: bool,
    /// So many thousands or millions, as in a report's tables: 2.5 for 2.5 million.
    pub scale: bool,
}

/// Whether two texts are one number, but for rounding; `None` unless both are numbers. A unit that
/// only one of them states may be meant by the other.
pub(super) fn are_equal(answer: &str, gold: &str, leeway: Leeway) -> Option<bool> {
    let (a, b) = (Amount::parse(answer)?, Amount::parse(gold)?);
    let is_percent_of_ratio = |percent: Amount, ratio: Amount| {
        (percent.unit == Some('%') || (leeway.percent && percent.unit.is_none()))
            && ratio.unit.is_none()
            && percent.times(0.01).rounds_alike(ratio)
            && close(percent.value / 100.0, ratio.value, 0.001)
    };
    let in_full = |it: Amount| it.times(it.scale.unwrap_or(1.0));
    let units_agree = a.unit.zip(b.unit).is_none_or(|(a, b)| a == b);
    Some(
        units_agree
            && (in_full(a).rounds_alike(in_full(b))
                || (leeway.scale && a.scale.and(b.scale).is_none() && a.rounds_alike(b))
                || is_percent_of_ratio(a, b)
                || is_percent_of_ratio(b, a)),
    )
}

impl Amount {
    /// `None` too for a serial number so long that a float would lose its last digits.
    fn parse(text: &str) -> Option<Self> {
        let (value, text) = (parse_number(text)?, text.to_lowercase());
        let digits = |text: &str| text.chars().take_while(char::is_ascii_digit).count();
        let decimals = value.to_string().split_once('.').map_or(0, |(_, rest)| digits(rest));
        let is_percent = text.contains('%') || text.contains("cent");
        (value.abs() < 9e15 || text.contains('e')).then(|| Self {
            value,
            step: 0.1_f64.powi(decimals.max(if is_percent { 1 } else { 2 }) as i32),
            unit: if is_percent { Some('%') } else { currency(&text) },
            scale: SCALES.iter().find(|(word, _)| text.contains(word)).map(|(_, scale)| *scale),
        })
    }

    fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, step: self.step * factor, ..self }
    }

    /// Whether the shorter is the longer, rounded or cut.
    fn rounds_alike(self, other: Self) -> bool {
        let (gap, step) = ((self.value - other.value).abs(), self.step.max(other.step));
        match self.value.abs().min(other.value.abs()) {
            // Nothing rounds to zero but a float's own error.
            0.0 => gap < 1e-12,
            // A number of few digits is too far out for that, and further still if it is cut.
            least if gap <= 0.500_001 * step => gap < 0.05 * least,
            least => gap < 0.999_999 * step && gap < 0.01 * least,
        }
    }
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

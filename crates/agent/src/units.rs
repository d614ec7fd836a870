//! Giving a bare number the unit that its quote has.

use crate::words::{Word, words};

const CURRENCIES: &[char] = &['$', '€', '£', '¥', '₹'];
#[rustfmt::skip]
const UNITS: &[&str] = &[
    "millisecond", "ms", "second", "minute", "min", "hour", "day", "week", "month", "year",
    "business", "working", "calendar", "mm", "cm", "m", "km", "metre", "meter", "kilometre",
    "kilometer", "inch", "inches", "foot", "feet", "ft", "mile", "mph", "km/h", "mg", "g", "kg",
    "gram", "tonne", "ton", "lb", "pound", "ml", "litre", "liter", "byte", "kb", "mb", "gb", "tb",
    "hz", "mhz", "ghz", "v", "w", "kw", "kwh", "degree", "percent", "dollar", "euro", "usd", "eur",
    "gbp", "thousand", "million", "billion",
];

/// `answer` as `quote` has it, with its currency and unit, if it is a bare number there. A unit that
/// the question names is not said again.
pub(crate) fn with_unit(answer: &str, quote: &str, question: &str) -> String {
    let is_amount = answer.ends_with(|c: char| c.is_ascii_digit())
        && !answer.contains(|c: char| c.is_alphabetic() || c.is_whitespace());
    let said = words(quote);
    let number = answer.trim_start_matches(CURRENCIES);
    let mut places = said.iter().enumerate().filter(|(_, word)| word.lower == number);
    // A number that stands twice may have two units.
    let (true, Some((at, word)), None) = (is_amount, places.next(), places.next()) else {
        return answer.to_owned();
    };
    let start = quote[..word.span.start].trim_end_matches(CURRENCIES).len();
    let mut end = word.span.end;
    if let Some(sign) =
        ["%", "°C", "°F", " °C", " °F", " €"].iter().find(|it| quote[end..].starts_with(**it))
    {
        return quote[start..end + sign.len()].to_owned();
    }
    let asked = words(question);
    let is_wanted = |unit: &Word| {
        let is_plural = unit.lower.strip_suffix('s').is_some_and(|it| UNITS.contains(&it));
        (unit.is(UNITS) || is_plural) && !unit.is_in(&asked)
    };
    for unit in &said[at + 1..] {
        if !is_wanted(unit) || !quote[end..unit.span.start].trim().is_empty() {
            break;
        }
        end = unit.span.end;
    }
    let amount = &quote[start..end];
    // A table's cell has its unit in its column's name: "Length (m): 9.5".
    let named = quote[..start].strip_suffix("): ").and_then(|it| Some(it.rsplit_once('(')?.1));
    match named.filter(|_| amount == number) {
        Some("%") => format!("{amount}%"),
        Some(sign) if sign.strip_prefix(CURRENCIES) == Some("") => format!("{sign}{amount}"),
        Some(unit) if matches!(&*words(unit), [only] if is_wanted(only)) => {
            format!("{amount} {unit}")
        }
        _ => amount.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_gains_the_unit_beside_it() {
        let quote =
            "Pay $1,200 or 15% within 30 business days; the 7 members got $2 million in 1999.";
        for (answer, question, whole) in [
            ("1,200", "How much?", "$1,200"),
            ("15", "How much?", "15%"),
            ("30", "How soon?", "30 business days"),
            ("30", "How many business days?", "30"),
            ("$2", "How much?", "$2 million"),
            ("7", "How many?", "7"),
            ("1999", "When?", "1999"),
            ("8", "How many?", "8"),
        ] {
            assert_eq!(with_unit(answer, quote, question), whole);
        }
    }

    #[test]
    fn a_cell_gains_the_unit_in_its_columns_name() {
        let row = "Length (m): 9.5; Price (£): 12500; Deposit (%): 15; Crew (most): 4";
        let shown = ["9.5", "12500", "15", "4"].map(|it| with_unit(it, row, "What is it?"));
        assert_eq!(shown, ["9.5 m", "£12500", "15%", "4"]);
    }
}

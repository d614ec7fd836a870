//! A cell's value as its number format shows it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use calamine::DataRef;
use ssfmt::ast::FormatPart;
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use crate::collapsed;

/// Excel allows no longer format.
const LONGEST_CODE: usize = 255;
/// What Excel keeps of a number.
const DIGITS: usize = 15;
/// Formats are for the numbers that people write. Beyond this, they pad with zeros or overflow.
const LARGEST_FORMATTED: f64 = 1e15;
/// The last day of the year 9999.
const LAST_DAY: f64 = 2_958_465.0;

/// A workbook's number formats.
pub(super) struct Formats {
    /// For each cell style. `None` is "General".
    styles: Vec<Option<NumberFormat>>,
    /// The styles whose format is `;;;`, which shows nothing.
    hidden: BTreeSet<usize>,
    options: FormatOptions,
}

impl Formats {
    /// From each style's format: its number, and its code if the file has one.
    pub fn new<'a>(styles: impl Iterator<Item = (u32, Option<&'a str>)>, is_1904: bool) -> Self {
        let mut hidden = BTreeSet::new();
        let parse = |(style, (id, code)): (usize, (u32, Option<&str>))| {
            hidden.extend((code == Some(";;;")).then_some(style));
            let code = match id {
                // These follow the reader's country, so only this order is sure to be read rightly.
                14 => "yyyy-mm-dd",
                22 => "yyyy-mm-dd hh:mm",
                _ => code.or(ssfmt::format_code_from_id(id))?,
            };
            let is_plain = ["", "general", "@"].iter().any(|it| code.eq_ignore_ascii_case(it));
            (!is_plain && code.len() <= LONGEST_CODE).then(|| NumberFormat::parse(code).ok())?
        };
        let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let options = FormatOptions { date_system, ..FormatOptions::default() };
        Self { styles: styles.enumerate().map(parse).collect(), hidden, options }
    }

    pub fn show<'a>(&self, value: &'a DataRef, style: usize) -> Cow<'a, str> {
        let format = self.styles.get(style).and_then(Option::as_ref);
        if self.hidden.contains(&style) {
            return "".into();
        }
        match value {
            DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.into(),
            DataRef::String(text) => worded(text, format),
            DataRef::SharedString(text) => worded(text, format),
            DataRef::Int(number) => self.number(*number as f64, format).into(),
            DataRef::Float(number) => self.number(*number, format).into(),
            DataRef::DateTime(time) if format.is_some() => {
                self.number(time.as_f64(), format).into()
            }
            DataRef::DateTime(time) => {
                let code = match time.as_f64() {
                    days if time.is_duration() || days < 1.0 => "[h]:mm:ss",
                    days if days.fract() == 0.0 => "yyyy-mm-dd",
                    _ => "yyyy-mm-dd hh:mm:ss",
                };
                self.number(time.as_f64(), NumberFormat::parse(code).ok().as_ref()).into()
            }
            DataRef::Bool(true) => "TRUE".into(),
            DataRef::Bool(false) => "FALSE".into(),
            DataRef::Error(error) => error.to_string().into(),
            DataRef::Empty => "".into(),
        }
    }

    fn number(&self, number: f64, format: Option<&NumberFormat>) -> String {
        let fits = |format: &&NumberFormat| match format.is_date_format() {
            true => (0.0..=LAST_DAY).contains(&number),
            false => number.abs() < LARGEST_FORMATTED,
        };
        // 1.005 is stored as a little less, and Excel still rounds it up.
        let nudged =
            if number.fract() == 0.0 { number } else { number * (1.0 + f64::EPSILON * 2.0) };
        let shown = format.filter(fits).and_then(|it| it.try_format(nudged, &self.options).ok());
        // ssfmt makes nothing of "General" with a colour or a language before it.
        let shown = shown.filter(|text| !text.trim().is_empty());
        // Formats pad with spaces, to line figures up.
        shown.map_or_else(|| general(number), |text| collapsed(&text))
    }
}

/// A text with the words that a format such as `"No. "@` puts around it. ssfmt looks for that only
/// in a format's fourth section.
fn worded<'a>(text: &'a str, format: Option<&NumberFormat>) -> Cow<'a, str> {
    let parts = format.and_then(|it| it.sections().last()).map_or(&[][..], |it| &it.parts);
    let mut sides = parts.split(|part| matches!(part, FormatPart::TextPlaceholder)).map(|parts| {
        String::from_iter(parts.iter().filter_map(|part| match part {
            FormatPart::Literal(words) | FormatPart::EscapedLiteral(words) => Some(words.as_str()),
            _ => None,
        }))
    });
    match (sides.next(), sides.next()) {
        (Some(before), Some(after)) if !text.is_empty() => [&before, text, &after].concat().into(),
        _ => text.into(),
    }
}

/// What shows numbers as an Excel format, such as `0.0%`, does.
pub fn number_format(code: &str) -> impl Fn(f64) -> String + use<> {
    let formats = Formats::new([(0, Some(code))].into_iter(), false);
    move |number| formats.number(number, formats.styles[0].as_ref())
}

/// Without the noise of binary fractions, so that 0.1 + 0.2 is 0.3.
fn general(number: f64) -> String {
    let rounded: f64 = format!("{number:.*e}", DIGITS - 1).parse().unwrap_or(number);
    match rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) {
        true => rounded.to_string(),
        false => format!("{rounded:E}"),
    }
}

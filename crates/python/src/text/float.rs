//! Writes the size of a float. The sign is the caller's.

/// The significant digits, and the power of ten of the first, from Rust's scientific notation.
fn split(scientific: &str) -> (String, i32) {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (digits.replace('.', ""), exponent.parse().unwrap_or(0))
}

fn significant(size: f64, count: usize) -> (String, i32) {
    split(&format!("{size:.*e}", count - 1))
}

/// The fewest digits that read back as the same float.
fn shortest(size: f64) -> (String, i32) {
    let found = split(&format!("{size:e}"));
    // Between two that are as short and as near, Rust takes the greater and Python the even.
    let even = format!("{size:.*e}", found.0.len() - 1);
    if even.parse() == Ok(size) { split(&even) } else { found }
}

fn scientific(digits: &str, exponent: i32, point: bool) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{exponent:+03}", if point || !rest.is_empty() { "." } else { "" })
}

/// `whole_ending` follows a number that has no fraction.
fn positional(digits: &str, exponent: i32, whole_ending: &str) -> String {
    match usize::try_from(exponent) {
        Err(_) => format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1)),
        Ok(last) if digits.len() > last + 1 => {
            format!("{}.{}", &digits[..=last], &digits[last + 1..])
        }
        Ok(last) => format!("{digits:0<width$}{whole_ending}", width = last + 1),
    }
}

/// `kind` is `e`, `f`, `g`, or none for what `repr` and a bare precision give.
pub(super) fn write(
    size: f64,
    kind: Option<char>,
    precision: Option<usize>,
    alternate: bool,
) -> String {
    if !size.is_finite() {
        return if size.is_nan() { "nan" } else { "inf" }.to_owned();
    }
    let places = precision.unwrap_or(6);
    let ((digits, exponent), scientific_from) = match (kind, precision) {
        (Some('f'), _) => {
            return format!("{size:.places$}{}", if alternate && places == 0 { "." } else { "" });
        }
        (Some('e'), _) => {
            let (digits, exponent) = significant(size, places + 1);
            return scientific(&digits, exponent, alternate);
        }
        (None, None) => (shortest(size), 16),
        _ => (significant(size, places.max(1)), places.max(1) as i32 - i32::from(kind.is_none())),
    };
    let kept = if alternate { digits.len() } else { digits.trim_end_matches('0').len().max(1) };
    let whole_ending = match kind {
        None => ".0",
        Some(_) if alternate => ".",
        Some(_) => "",
    };
    if (-4..scientific_from).contains(&exponent) {
        positional(&digits[..kept], exponent, whole_ending)
    } else {
        scientific(&digits[..kept], exponent, alternate)
    }
}

/// The sign of a NaN depends on the platform, and Python never shows it.
pub(super) fn is_negative(value: f64) -> bool {
    value.is_sign_negative() && !value.is_nan()
}

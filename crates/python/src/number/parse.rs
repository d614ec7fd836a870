//! Reads numbers as Python's literals, `int()` and `float()` spell them.

use num_bigint::BigInt;

/// Drops underscores, each of which must lie between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let digit = |c: char| c.is_digit(radix);
    let well_placed =
        |(at, _): (usize, &str)| text[..at].ends_with(digit) && text[at + 1..].starts_with(digit);
    text.match_indices('_').all(well_placed).then(|| text.replace('_', ""))
}

pub(crate) fn parse_float(text: &str) -> Option<f64> {
    without_underscores(text.trim(), 10)?.parse().ok()
}

/// The base is 2 to 36, or 0 for a literal, whose prefix tells it.
pub(crate) fn parse_int(text: &str, base: u32) -> Option<BigInt> {
    let text = text.trim().to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        let digits = unsigned.strip_prefix(prefix).filter(|_| base == 0 || base == radix)?;
        Some((digits.strip_prefix('_').unwrap_or(digits), radix))
    });
    let (digits, radix) = prefixed.unwrap_or((unsigned, if base == 0 { 10 } else { base }));
    let digits = without_underscores(digits, radix)?;
    let leading_zero =
        base == 0 && prefixed.is_none() && digits.starts_with('0') && digits.contains(|c| c != '0');
    if leading_zero || !digits.chars().all(|c| c.is_digit(radix)) {
        return None;
    }
    let size = BigInt::parse_bytes(digits.as_bytes(), radix)?;
    Some(if text.starts_with('-') { -size } else { size })
}

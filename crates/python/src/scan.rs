//! Reading literals and formats from the front.

/// Takes the next character.
pub(crate) fn take(rest: &mut &str) -> Option<char> {
    let next = rest.chars().next()?;
    *rest = &rest[next.len_utf8()..];
    Some(next)
}

/// Takes the next character if it is one of these.
pub(crate) fn take_any(rest: &mut &str, wanted: &str) -> Option<char> {
    rest.starts_with(|next| wanted.contains(next)).then(|| take(rest))?
}

pub(crate) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub(crate) fn take_count(rest: &mut &str) -> Option<u64> {
    let digits;
    (digits, *rest) = split_digits(rest);
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(u64::MAX))
}

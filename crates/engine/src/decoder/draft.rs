//! Draft tokens by prompt lookup: answers are mostly copied from the prompt.

/// Matches longer than this are all trusted alike.
const LONGEST_MATCH: usize = 8;

/// What followed the longest earlier occurrence of the end of `tokens`, the latest among equals.
pub(super) fn prompt_lookup(tokens: &[u32], most: usize) -> &[u32] {
    let matched = |end: usize| {
        let pairs = tokens[..end].iter().rev().zip(tokens.iter().rev());
        pairs.take(LONGEST_MATCH).take_while(|(a, b)| a == b).count()
    };
    match (1..tokens.len()).map(|end| (matched(end), end)).max() {
        Some((1.., end)) => &tokens[end..tokens.len().min(end + most)],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::prompt_lookup;

    #[test]
    fn the_longest_match_wins_and_then_the_latest() {
        assert_eq!(prompt_lookup(&[1, 2, 3, 4, 9, 2, 5, 1, 2], 2), [3, 4]);
        assert_eq!(prompt_lookup(&[7, 2, 3, 8, 2, 5, 1, 2], 2), [5, 1]);
        assert_eq!(prompt_lookup(&[2, 2], 3), [2]);
    }

    #[test]
    fn a_new_token_gives_no_draft() {
        assert!(prompt_lookup(&[1, 2, 3], 3).is_empty() && prompt_lookup(&[1], 3).is_empty());
    }
}

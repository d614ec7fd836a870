//! The numbers of lists and headings, which files leave to the program that shows them.

pub(super) use crate::read::numerals::Numerals;

/// Word has 9 levels, and OpenDocument 10.
pub(super) const LEVELS: usize = 10;
/// A label is made for each item, so its pattern is kept short.
const LONGEST_PATTERN: usize = 64;

/// One level of a kind of list.
#[derive(Clone, Default)]
pub(super) struct Level {
    pub numerals: Numerals,
    pub start: u32,
    /// Whether its label has the levels above in digits, as "2.1" under "Article II".
    pub is_all_digits: bool,
    /// In points, where OpenDocument gives it.
    pub margin: i16,
    /// As Word has it: in `%1.%2`, the first level's count and then the second's.
    pattern: String,
}

impl Level {
    pub fn new(numerals: Numerals, start: u32, pattern: &str) -> Self {
        let pattern = pattern.chars().take(LONGEST_PATTERN).collect();
        Self { numerals, start, is_all_digits: false, margin: 0, pattern }
    }
}

/// How far a list has counted at each level.
#[derive(Clone, Default)]
pub(super) struct Counter([Option<u32>; LEVELS]);

impl Counter {
    /// Makes the next item at a depth have this number.
    pub fn restart(&mut self, depth: usize, number: u32) {
        self.0[depth.min(LEVELS - 1)] = number.checked_sub(1);
    }

    /// Counts an item, and gives its label. That of a bullet is empty.
    pub fn next(&mut self, levels: &[Level; LEVELS], depth: usize) -> String {
        let depth = depth.min(LEVELS - 1);
        let own = &levels[depth];
        self.0[depth] = Some(self.0[depth].map_or(own.start, |count| count.saturating_add(1)));
        self.0[depth + 1..].fill(None);
        if own.numerals == Numerals::None {
            return String::new();
        }
        let mut pieces = own.pattern.split('%');
        let mut label = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let Some(at @ 1..) = piece.chars().next().and_then(|c| c.to_digit(10)) else {
                continue;
            };
            let level = &levels[at as usize - 1];
            let count = *self.0[at as usize - 1].get_or_insert(level.start);
            let numerals = if own.is_all_digits { Numerals::Digits } else { level.numerals };
            label.extend([&numerals.write(count), &piece[1..]]);
        }
        label
    }
}

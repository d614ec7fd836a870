//! The numbers of lists and headings, which files leave to the program that shows them.

/// Word has 9 levels, and OpenDocument 10.
pub(super) const LEVELS: usize = 10;
/// A label is made for each item, so its pattern is kept short.
const LONGEST_PATTERN: usize = 64;

/// How a level counts.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Numerals {
    /// It has a bullet, or no mark.
    #[default]
    None,
    Digits,
    /// From `a` or `A`.
    Letters(char),
    /// From `i` or `I`.
    Roman(char),
}

/// One level of a kind of list.
#[derive(Clone, Default)]
pub(super) struct Level {
    pub numerals: Numerals,
    pub start: u32,
    /// Whether its label has the levels above in digits, as "2.1" under "Article II".
    pub is_all_digits: bool,
    /// As Word has it: in `%1.%2`, the first level's count and then the second's.
    pattern: String,
}

impl Level {
    pub fn new(numerals: Numerals, start: u32, pattern: &str) -> Self {
        let pattern = pattern.chars().take(LONGEST_PATTERN).collect();
        Self { numerals, start, is_all_digits: false, pattern }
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

impl Numerals {
    fn write(self, count: u32) -> String {
        match (self, count) {
            (Self::None, _) => String::new(),
            // After z come aa and bb.
            (Self::Letters(first), 1..=260) => {
                let letter = char::from(first as u8 + ((count - 1) % 26) as u8);
                letter.to_string().repeat(count.div_ceil(26) as usize)
            }
            (Self::Roman('i'), 1..4000) => roman(count),
            (Self::Roman(_), 1..4000) => roman(count).to_uppercase(),
            _ => count.to_string(),
        }
    }
}

fn roman(mut count: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, sign) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text += &sign.repeat((count / value) as usize);
        count %= value;
    }
    text
}

//! How the items of a list are counted.

/// A way to count.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Numerals {
    /// It has a bullet, or no mark.
    #[default]
    None,
    Digits,
    /// From `a` or `A`.
    Letters(char),
    /// From `i` or `I`.
    Roman(char),
}

impl Numerals {
    /// By the sign of the first item, as HTML and OpenDocument name them.
    pub fn starting(first: Option<char>) -> Self {
        match first {
            None => Self::None,
            Some(first @ ('a' | 'A')) => Self::Letters(first),
            Some(first @ ('i' | 'I')) => Self::Roman(first),
            Some(_) => Self::Digits,
        }
    }

    pub fn write(self, count: u32) -> String {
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

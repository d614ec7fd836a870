//! The stretches of a sentence that make short answers: dates, numbers, names and code.

use super::lexicon::{HEDGES, MONTHS, NATIONALITIES, NUMBERS, PARTICLES, PLURALS, POINTERS};
use super::sentences::{Word, join};

const MOST_NAME_WORDS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Date,
    Year,
    Number,
    Name,
    Code,
}

pub(super) struct Span {
    pub sort: Sort,
    pub text: String,
    pub length: usize,
}

/// The span that `words` begins with.
pub(super) fn span(words: &[Word]) -> Option<Span> {
    let is_day = |word: &Word| word.text.parse().is_ok_and(|day: u8| (1..=31).contains(&day));
    let (sort, length) = match words {
        [code, ..] if code.is_code => (Sort::Code, 1),
        [day, month, year, ..] | [month, day, year, ..]
            if is_day(day) && month.is(MONTHS) && is_year(year) =>
        {
            (Sort::Date, 3)
        }
        [month, year, ..] if month.is(MONTHS) && is_year(year) => (Sort::Date, 2),
        [month, ..] | [_, month, ..] if month.is(MONTHS) => return None,
        // A colon after a year makes it part of a title.
        [year, ..] if is_year(year) && year.pause == Some(':') => return None,
        [year, ..] if is_year(year) => (Sort::Year, 1),
        [number, ..] if is_number(number) => {
            let is_scaled = words.get(1).is_some_and(|next| next.is("thousand million billion"));
            (Sort::Number, 1 + usize::from(is_scaled))
        }
        _ => (Sort::Name, name_length(words)?),
    };
    Some(Span { sort, text: join(&words[..length]), length })
}

impl Span {
    pub fn is_time(&self) -> bool {
        matches!(self.sort, Sort::Date | Sort::Year)
    }

    /// The words that ask for a date or a year.
    pub fn when(&self) -> &'static str {
        if self.sort == Sort::Year { "In what year" } else { "When" }
    }

    /// Whether its phrase ends with it in `words`, which it begins: not so in "1975 thriller".
    pub fn stands_alone(&self, words: &[Word]) -> bool {
        words[self.length - 1].pause.is_some()
            || words.get(self.length).is_none_or(Word::ends_phrase)
    }

    /// Whether more of its sort follow, any of which would be as right an answer.
    pub fn opens_list(&self, words: &[Word]) -> bool {
        let is_like = |rest| span(rest).is_some_and(|next: Span| next.sort == self.sort);
        match &words[self.length..] {
            [joint, rest @ ..] if joint.is("and or") => is_like(rest),
            rest => words[self.length - 1].pause == Some(',') && is_like(rest),
        }
    }
}

/// What `number` counts, such as "studio albums". `words` begins with the number.
pub(super) fn unit<'a>(number: &Span, words: &'a [Word]) -> Option<&'a [Word]> {
    let is_past = |&at: &usize| words[at - 1].pause.is_some() || words[at].ends_phrase();
    let end = (number.length..words.len()).find(is_past).unwrap_or(words.len());
    let phrase = &words[number.length..end];
    let is_plural =
        |word: &Word| (word.text.ends_with('s') && !word.is("has does its")) || word.is(PLURALS);
    Some(&phrase[..=phrase.iter().take(3).position(is_plural)?])
}

/// The words before a number, without an "about" or an "up to". The first word always stays.
pub(super) fn without_hedge(before: &[Word]) -> &[Word] {
    let hedge = match before {
        [_, .., first, second] if first.is("up") && second.is("to") => 2,
        [_, .., first, second] if first.is("at") && second.is("most least") => 2,
        [_, .., last] => usize::from(last.is(HEDGES)),
        _ => 0,
    };
    &before[..before.len() - hedge]
}

fn is_year(word: &Word) -> bool {
    word.text.len() == 4 && word.text.parse().is_ok_and(|year: u16| (1000..2100).contains(&year))
}

fn is_number(word: &Word) -> bool {
    let is_figure = word.text.starts_with(|c: char| c.is_ascii_digit())
        && word.text.chars().all(|c| c.is_ascii_digit() || matches!(c, ',' | '.'));
    is_figure || word.is(NUMBERS)
}

fn name_length(words: &[Word]) -> Option<usize> {
    let mut length = 0;
    for (at, word) in words.iter().enumerate() {
        if word.is_capital() {
            length = at + 1;
        } else if at == 0 || !(word.is(PARTICLES) || word.is("the") && words[at - 1].is("of")) {
            break;
        }
        if word.pause.is_some() {
            break;
        }
    }
    let name = &words[..length];
    let is_odd = |word: &Word| {
        word.text.ends_with(['-', '\'']) || word.text.contains("'s") || word.text.contains("’s")
    };
    let is_lone_word = |list| matches!(name, [only] if only.is(list) || only.is_any_case(list));
    let is_name = (1..=MOST_NAME_WORDS).contains(&length)
        && !name.iter().any(is_odd)
        && ![NATIONALITIES, POINTERS, "the a an"].into_iter().any(is_lone_word);
    is_name.then_some(length)
}

//! Finding an answer within a passage, for the page to mark.

use std::ops::Range;

/// Each word, with its place in `text`.
fn words(text: &str) -> Vec<(Range<usize>, &str)> {
    let (mut words, mut start) = (Vec::new(), 0);
    for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        words.extend((!word.is_empty()).then_some((start..start + word.len(), word)));
        start += piece.len();
    }
    words
}

/// A text in pieces, each true if it is the whole words of one of `answers`, whatever their case,
/// punctuation and articles.
pub fn highlight<'a>(text: &'a str, answers: &[&str]) -> Vec<(&'a str, bool)> {
    let plain = |text| -> Vec<_> {
        let lower = words(text).into_iter().map(|(span, word)| (span, word.to_lowercase()));
        lower.filter(|(_, word)| !matches!(word.as_str(), "a" | "an" | "the")).collect()
    };
    let (own, answers) = (plain(text), Vec::from_iter(answers.iter().map(|&answer| plain(answer))));
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (at, (first, _)) in own.iter().enumerate() {
        let starts_here = |answer: &&Vec<(_, String)>| {
            let here = own[at..].iter().take(answer.len()).map(|it| &it.1);
            !answer.is_empty() && here.eq(answer.iter().map(|it| &it.1))
        };
        if let Some(answer) = answers.iter().find(starts_here).filter(|_| first.start >= done) {
            let end = own[at + answer.len() - 1].0.end;
            pieces.extend([(&text[done..first.start], false), (&text[first.start..end], true)]);
            done = end;
        }
    }
    pieces.push((&text[done..], false));
    pieces
}

#[cfg(test)]
mod tests {
    use hopscotch_agent::plan::pieces;

    use super::*;

    #[test]
    fn an_answer_is_marked_in_whole_words_of_any_case() {
        let pieces = highlight("Born in HÄMEENLINNA, not Hämeenlinnas.", &["the Hämeenlinna", ""]);
        assert_eq!(pieces.iter().filter(|it| it.1).collect::<Vec<_>>(), [&("HÄMEENLINNA", true)]);
    }

    #[test]
    fn the_pieces_of_any_text_are_that_text() {
        let mut random = fastrand::Rng::with_seed(0);
        let letters = ['#', '1', ' ', 'a', 'İ', 'ß', '東', '<', 'b'];
        for _ in 0..2000 {
            let mut draw = |most| -> String {
                (0..random.usize(..most)).filter_map(|_| random.choice(letters)).collect()
            };
            let (text, answer) = (draw(30), draw(4));
            assert_eq!(String::from_iter(highlight(&text, &[&answer]).iter().map(|it| it.0)), text);
            assert_eq!(String::from_iter(pieces(&text).iter().map(|it| it.0)), text);
        }
    }
}

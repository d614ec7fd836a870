//! Questions as visitors type them.

use fastrand::Rng;
use hopscotch_agent::Segment;

use super::slots::pick;
use crate::SftExample;

/// A shorter word with a slip in it is another word.
const FEWEST_LETTERS: usize = 5;

/// The example that plans `question`, for that question in lower case, with no question mark or with
/// a typo. The plan spells names as they were typed, since it can only copy them.
pub fn as_typed(example: &SftExample, question: &str, seed: u64) -> SftExample {
    let mut rng = Rng::with_seed(seed);
    let (mut typed, mut example) = (question.to_owned(), example.clone());
    if rng.u32(..10) < 4
        && let Some((word, slip)) = typo(question, &mut rng)
    {
        typed = typed.replacen(word, &slip, 1);
        if word.starts_with(char::is_uppercase) && !question.starts_with(word) {
            example.reply = example.reply.replace(word, &slip);
        }
    }
    if rng.u32(..10) < 7 {
        typed = typed.to_lowercase();
        example.reply = example.reply.lines().map(lower_case_step).collect::<Vec<_>>().join("\n");
    }
    if rng.u32(..10) < 7 {
        typed.truncate(typed.trim_end_matches(['?', ' ']).len());
    }
    for segment in example.prompt.turns.iter_mut().flat_map(|turn| &mut turn.segments) {
        if matches!(segment, Segment::Text(text) if text == question) {
            *segment = Segment::Text(typed.clone());
        }
    }
    example
}

/// A word of `question`, and the same with a letter dropped, doubled or swapped with the next.
fn typo<'a>(question: &'a str, rng: &mut Rng) -> Option<(&'a str, String)> {
    let words = question.split(|c: char| !c.is_alphabetic());
    let words: Vec<_> = words.filter(|word| word.chars().count() >= FEWEST_LETTERS).collect();
    let word = *words.first().map(|_| pick(&words, rng))?;
    let mut letters: Vec<char> = word.chars().collect();
    let at = rng.u64(1..letters.len() as u64 - 1) as usize;
    match rng.u32(..3) {
        0 => _ = letters.remove(at),
        1 => letters.insert(at, letters[at]),
        _ => letters.swap(at, at + 1),
    }
    Some((word, letters.into_iter().collect()))
}

/// Keeps the step's label, and the capital that it opens with.
fn lower_case_step(line: &str) -> String {
    let (label, step) = line.split_at(line.find(": ").map_or(0, |at| at + 2));
    let opening = step.chars().next().map_or(0, char::len_utf8);
    format!("{label}{}{}", &step[..opening], step[opening..].to_lowercase())
}

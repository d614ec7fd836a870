//! Picking the answer out of a reply.

use serde::Deserialize;

use crate::metrics::normalize;
use crate::words::{Word, words};

pub(crate) const ANSWER: &str = "Answer:";
pub(crate) const GUESS: &str = "Guess:";
const QUOTE: &str = "Quote:";
/// The most words of an answer that stands where a quote was asked for.
const LONGEST_BARE: usize = 4;
const COPULAS: &[&str] = &["is", "was", "are", "were"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Extract {
    /// The reply, trimmed.
    #[default]
    Whole,
    /// From the last `<answer>` to the next `</answer>`; empty without both.
    Tags,
    /// The first line, less its quotes, its full stop and any restating of the question.
    Short,
    /// As `Short`, of what follows `Answer:`, or `Guess:` if the passages do not say. A `Quote:` may come first.
    Labelled,
}

/// What a reply says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reply {
    /// Empty if it holds none.
    pub answer: String,
    /// Whether the model says that the passages do not bear it out.
    pub is_guess: bool,
    /// What the model says that it rests on.
    pub quote: Option<String>,
}

impl From<String> for Reply {
    fn from(answer: String) -> Self {
        Self { answer, ..Self::default() }
    }
}

impl Extract {
    /// `begun` is the start that the pack wrote for the reply: it may open the tag, but is not an answer.
    pub fn reply(self, begun: &str, reply: &str, question: &str) -> Reply {
        match self {
            Self::Whole => reply.trim().to_owned().into(),
            Self::Tags => last_block(&format!("{begun}{reply}"), "answer")
                .unwrap_or_default()
                .to_owned()
                .into(),
            Self::Short => short(reply, question).into(),
            // A model that ignores the form is still held to the passages. A long line is a quote.
            Self::Labelled
                if ![ANSWER, GUESS, QUOTE, "\n"].iter().any(|it| reply.trim().contains(it))
                    && (begun != QUOTE || words(reply).len() <= LONGEST_BARE) =>
            {
                labelled(&format!("{ANSWER} {}", reply.trim()), question)
            }
            // So is one that skips the quote.
            Self::Labelled if reply.trim().starts_with(ANSWER) && !reply.trim().contains('\n') => {
                labelled(reply, question)
            }
            Self::Labelled => labelled(&format!("{begun}{reply}"), question),
        }
    }
}

fn short(reply: &str, question: &str) -> String {
    let line = bare(reply.trim().lines().next().unwrap_or_default());
    bare(without_echo(line, &words(question)).unwrap_or(line)).to_owned()
}

/// Labels count only at the start of a line, so that a quote cannot hold one.
fn labelled(reply: &str, question: &str) -> Reply {
    let after = |label: &str| reply.lines().find_map(|line| line.trim_start().strip_prefix(label));
    let is_nothing =
        |text: &str| matches!(normalize(text).as_str(), "" | "none" | "not stated" | "unknown");
    let (stated, quote) = (after(ANSWER), after(QUOTE));
    let answer = stated.or(after(GUESS)).map(|text| short(text, question));
    let answer = answer.filter(|text| !is_nothing(text)).unwrap_or_default();
    let is_guess = stated.is_none() || answer.is_empty() || quote.is_some_and(is_nothing);
    Reply { answer, is_guess, quote: quote.filter(|it| !is_nothing(it)).map(str::to_owned) }
}

/// From the last `<tag>` to the next `</tag>`, trimmed.
pub(crate) fn last_block<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.rsplit_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// Strips a full stop, unless it ends an abbreviation such as "D.C.", and quotes round the whole.
fn bare(text: &str) -> &str {
    fn unstopped(text: &str) -> &str {
        let is_dotted = |rest: &&str| {
            rest.chars().nth_back(1) == Some('.') && rest.ends_with(char::is_alphabetic)
        };
        text.strip_suffix('.').filter(|rest| !is_dotted(rest)).unwrap_or(text)
    }
    let text = unstopped(text.trim());
    let quoted = |&(open, close): &(&str, &str)| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|inner| !inner.contains(close))
    };
    [("\"", "\""), ("“", "”"), ("**", "**")]
        .iter()
        .find_map(quoted)
        .map_or(text, |inner| unstopped(inner.trim()))
}

/// The answer within a sentence that restates the question, if `line` is one.
fn without_echo<'a>(line: &'a str, asked: &[Word]) -> Option<&'a str> {
    let said = words(line);
    let first = said.first()?;
    if first.is(&["yes", "no"]) && line[first.span.end..].starts_with(',') {
        return Some(&line[first.span.clone()]);
    }
    let is_echo = |word: &Word| {
        !word.is_content() || word.lower == "answer" || asked.iter().any(|w| w.is_like(word))
    };
    let echoes = |part: &[Word]| part.iter().all(is_echo) && part.iter().any(Word::is_content);
    let verb = said
        .iter()
        .position(|word| !word.capitalised && word.is(COPULAS))
        .filter(|&place| place > 0)?;
    let (subject, rest) = (&said[..verb], &said[verb + 1..]);

    // "Paris is the capital of France"; when both sides echo, the name chosen is the capitalised one.
    let is_name = |part: &[Word]| part.iter().all(|word| word.capitalised || !word.is_content());
    if echoes(rest) && (!echoes(subject) || is_name(subject)) {
        return Some(&line[..said[verb].span.start]);
    }
    // "Jaws was directed by Steven Spielberg"
    let start = rest.iter().position(|word| word.capitalised || !is_echo(word))?;
    echoes(subject).then(|| &line[said[verb + start].span.end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_tagged_block_is_the_answer_and_needs_both_tags() {
        let answer = |reply| Extract::Tags.reply("", reply, "").answer;
        assert_eq!(answer("<answer>A</answer> no, <answer> B </answer></answer>"), "B");
        for reply in ["B", "<answer>B", "B</answer>", "<answer>A</answer><answer>B"] {
            assert_eq!(answer(reply), "", "{reply}");
        }
        assert_eq!(Extract::Tags.reply("<answer>", "B</answer>", "").answer, "B");
    }

    #[test]
    fn a_labelled_reply_is_a_guess_unless_it_says_answer() {
        for (reply, answer, is_guess, quote) in [
            (" It is Answer: B.\nAnswer: two days.", "two days", false, Some(" It is Answer: B.")),
            (" none\nGuess: $5", "$5", true, None),
            (" none\nAnswer: $5", "$5", true, None),
            (" Cars park free.\nAnswer: not stated", "", true, Some(" Cars park free.")),
            (" Paris.\n", "Paris", false, None),
            ("\nAnswer: Paris", "Paris", false, None),
            ("Answer: Paris", "Paris", false, None),
            (" Cars park free on Sundays.", "", true, Some(" Cars park free on Sundays.")),
            (" none", "", true, None),
            ("", "", true, None),
        ] {
            let meant = Reply { answer: answer.into(), is_guess, quote: quote.map(Into::into) };
            assert_eq!(Extract::Labelled.reply("Quote:", reply, ""), meant);
        }
    }

    #[test]
    fn sentences_shrink_to_their_answer() {
        for (question, reply, answer) in [
            ("Who directed Jaws?", " Steven Spielberg.\nHe also", "Steven Spielberg"),
            ("Who directed Jaws?", "Jaws was directed by Steven Spielberg.", "Steven Spielberg"),
            ("Who directed Jaws?", "The director of Jaws is Steven Spielberg.", "Steven Spielberg"),
            ("Who directed Jaws?", "The answer is \"Steven Spielberg\".", "Steven Spielberg"),
            ("What is the capital of France?", "Paris is the capital of France.", "Paris"),
            (
                "What is the capital of Mexico?",
                "The capital of Mexico is Mexico City.",
                "Mexico City",
            ),
            ("When was Bach born?", "Bach was born in 1685.", "1685"),
            ("Which was released first, Jaws or Alien?", "Jaws was released first.", "Jaws"),
            (
                "Which film was released first, Jaws or Alien?",
                "The film released first was Jaws.",
                "Jaws",
            ),
            ("Is Jaws a film?", "Yes, it is.", "Yes"),
        ] {
            assert_eq!(Extract::Short.reply("", reply, question).answer, answer);
        }
    }

    #[test]
    fn short_answers_are_left_alone() {
        for (question, reply) in [
            ("Which came first, Jaws or The Godfather?", "The Godfather"),
            ("Which university did he attend?", "University of Cambridge"),
            ("Which novel did he write?", "Tender is the Night"),
            ("Which film won?", "No Country for Old Men"),
            ("What is the capital?", "Washington, D.C."),
            ("How cold is it?", "-40.5"),
        ] {
            assert_eq!(Extract::Short.reply("", reply, question).answer, reply);
        }
    }
}

//! What kind of answer a question asks for. The rules read English.

use hopscotch_data::sentences;

use crate::words::{Word, words};

#[rustfmt::skip]
const AUXILIARIES: &[&str] = &[
    "am", "is", "was", "are", "were", "do", "does", "did", "has", "have", "had", "can", "could",
    "will", "would", "shall", "should", "may", "might", "must", "isn't", "wasn't", "aren't",
    "weren't", "don't", "doesn't", "didn't", "can't", "won't", "shouldn't",
];
#[rustfmt::skip]
const REQUESTS: &[&str] = &[
    "tell", "know", "recall", "remember", "say", "name", "list", "give", "explain", "show",
    "find", "please", "calculate", "compute", "count", "sum", "total",
];
const PRONOUNS: &[&str] = &["i", "we", "you", "he", "she", "it", "they", "there"];
const INTERROGATIVES: &[&str] =
    &["what", "which", "who", "whom", "whose", "where", "when", "why", "how"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    YesOrNo,
    /// One of the alternatives that it names, or a yes or a no to them all.
    Choice,
    /// A name, an amount or the like, and not a yes or a no.
    Fact,
    /// A reason or a way, which takes a sentence to say.
    Explanation,
    /// Its wording does not tell, so the model must.
    Anything,
}

/// The sentence that asks, of any that set the scene.
fn asking_sentence(question: &str) -> &str {
    let all = sentences(question);
    all.iter().rfind(|it| it.contains('?')).or(all.last()).copied().unwrap_or_default()
}

/// Whether `question` asks a table for the name of a row or a column, rather than for a figure.
pub(crate) fn wants_name(question: &str) -> bool {
    let said = words(asking_sentence(question));
    let opening = said.iter().take(2).find(|word| word.is(INTERROGATIVES));
    opening.is_some_and(|word| word.is(&["which", "who", "whose", "where"]))
}

pub(crate) fn wanted(question: &str) -> Wanted {
    let asked = asking_sentence(question).replace('’', "'");
    let said = words(&asked);
    let has = |any: &[&str]| said.iter().any(|word| word.is(any));
    let clauses: Vec<Vec<Word>> = asked.split([',', ';', ':']).map(words).collect();
    let mut kinds = clauses.iter().rev().filter_map(|clause| of_clause(clause));
    let offers_choice =
        said.array_windows().any(|[a, b]| a.is(&["or"]) && !b.is(&["not", "no", "false"]));
    // "Can you tell me who ..." asks who.
    let is_request = said.array_windows().any(|[a, b]| a.is(&["you"]) && b.is(REQUESTS));
    match kinds.next() {
        Some(Wanted::YesOrNo) if offers_choice && !is_request => Wanted::Choice,
        _ if offers_choice => Wanted::Anything,
        None | Some(Wanted::YesOrNo) if has(&["whether"]) => Wanted::YesOrNo,
        Some(Wanted::YesOrNo) if is_request => Wanted::Anything,
        // "Was the founder, who died in 1902, Danish?" and "Who, may I ask, won?"
        Some(kind) if kinds.any(|other| other != kind) => Wanted::Anything,
        kind => kind.unwrap_or(Wanted::Anything),
    }
}

fn of_clause(clause: &[Word]) -> Option<Wanted> {
    match clause {
        [tag] if tag.is(&["right", "correct"]) => Some(Wanted::YesOrNo),
        [first, ..] if first.is(&["why"]) => Some(Wanted::Explanation),
        [first, next, ..] if first.is(&["how"]) && (next.is(AUXILIARIES) || next.is(&["to"])) => {
            Some(Wanted::Explanation)
        }
        // "When I travel can I ..." opens with a condition.
        [first, next, ..] if first.is(&["when", "where"]) && !next.is(AUXILIARIES) => None,
        [first, ..] if first.is(INTERROGATIVES) => Some(Wanted::Fact),
        [first, next, ..] if first.is(AUXILIARIES) && next.is(PRONOUNS) => Some(Wanted::YesOrNo),
        // "Will Smith starred in which film?"
        [first, rest @ ..] if first.is(AUXILIARIES) => {
            let asks_more = rest.iter().any(|word| word.is(&["what", "which", "how"]));
            Some(if asks_more { Wanted::Anything } else { Wanted::YesOrNo })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Wanted::*;
    use super::*;

    #[test]
    fn the_wording_tells_what_is_wanted() {
        for (question, kind) in [
            ("Is Spielberg older than Sibelius?", YesOrNo),
            ("can i bring my dog", YesOrNo),
            ("I joined in May. Don’t I get a laptop? Thanks.", YesOrNo),
            ("If I resign, do I keep my leave?", YesOrNo),
            ("Payday is the 12th, right?", YesOrNo),
            ("Tell me whether it works offline or not", YesOrNo),
            ("When I travel, must I keep receipts?", YesOrNo),
            ("Can I choose which laptop I get?", YesOrNo),
            ("Do you know which laptop I get?", Anything),
            ("Who directed Jaws?", Fact),
            ("How long is the notice period?", Fact),
            ("Why is the lot closed?", Explanation),
            ("I forgot it; how do I reset my password", Explanation),
            ("Was Renn or Varrow born first?", Choice),
            ("Can you tell me who won?", Anything),
            ("Could you calculate my total?", Anything),
            ("Will Smith starred in which film?", Anything),
            ("max upload size", Anything),
            ("", Anything),
        ] {
            assert_eq!(wanted(question), kind, "{question}");
        }
    }
}

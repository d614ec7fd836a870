//! Asking a judge whether an answer's evidence supports it.

use hopscotch_agent::{Policy, Result};
use hopscotch_eval::{Ruling, ask_judge};

use super::Candidate;

const INSTRUCTION: &str = "You check a quiz. A question may have several right answers. Say Yes only \
    if the text states that the answer given is one of them. Say No if the text mentions it for another reason.";
/// Text, question, answer and vote. The noes are near misses, which a small model lets through.
const EXAMPLES: [[&str; 4]; 6] = [
    [
        "Salt Harbour (1962 film): Salt Harbour is a drama directed by Tomas Renn and starring Lia Corvane.",
        "Who directed Salt Harbour?",
        "Lia Corvane",
        "No",
    ],
    [
        "Salt Harbour (1997 film): Salt Harbour is a remake, directed by Odo Brandt.",
        "Who directed Salt Harbour?",
        "Odo Brandt",
        "Yes",
    ],
    [
        "Tarnwick Bridge: Tarnwick Bridge, near the Ostrel Tower, opened in 1931.",
        "When did the Ostrel Tower open?",
        "1931",
        "No",
    ],
    [
        "Dunmarsh: Dunmarsh lies on the Senna. The town was founded in 1204.",
        "Which river runs through Dunmarsh?",
        "1204",
        "No",
    ],
    [
        "Ostrel Tower: Begun in 1889, the tower opened to guests in 1894 and to the public in 1896.",
        "When did the Ostrel Tower open?",
        "1896",
        "Yes",
    ],
    [
        "Night Ferry: Mira Kessling plays the captain, and Ilse Varrow plays her sister.",
        "Who plays the captain in Night Ferry?",
        "Ilse Varrow",
        "No",
    ],
];

pub(super) async fn vote(
    judge: &dyn Policy,
    question: &str,
    candidate: &Candidate,
) -> Result<Ruling> {
    let examples = EXAMPLES.map(|[text, asked, answer, vote]| (request(text, asked, answer), vote));
    let passages =
        candidate.evidence.iter().map(|found| format!("{}: {}", found.title, found.text));
    let text = passages.collect::<Vec<_>>().join("\n");
    let case = request(&text, question, &candidate.answer);
    ask_judge(judge, INSTRUCTION, &examples, &case).await
}

/// Each judge's vote. One that says neither yes nor no abstains, unless the result hangs on it.
pub(super) fn count(rulings: &[Ruling], needed: usize) -> Result<Vec<Option<bool>>> {
    let votes: Vec<_> = rulings.iter().map(Ruling::is_yes).collect();
    let [yes, no] = [true, false].map(|side| votes.iter().filter(|&&it| it == Some(side)).count());
    if yes < needed && votes.len() - no >= needed {
        rulings.iter().try_for_each(|ruling| ruling.required().map(drop))?;
    }
    Ok(votes)
}

fn request(text: &str, question: &str, answer: &str) -> String {
    format!("Text: {text}\nQuestion: {question}\nAnswer given: {answer}\nDoes the text state that?")
}

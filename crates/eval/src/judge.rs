//! Asking a model whether an answer means the same as a gold one.

use hopscotch_agent::{Call, Policy, Prompt, Result, Role, Turn, metrics};
use serde::{Deserialize, Serialize};

use crate::Item;
use crate::item::hash;

const INSTRUCTION: &str = "You mark a quiz. Say Yes if the pupil's answer means the same as the \
    answer key, even in other words. Say No if it names something else.";
/// Question, key, answer and mark. A small model follows examples where it ignores instructions.
const EXAMPLES: [[&str; 4]; 6] = [
    ["Who built Tarnwick Bridge?", "Ilse Varrow", "Tomas Varrow", "No"],
    ["Where did Odo Brandt study?", "the United Kingdom", "in Britain", "Yes"],
    ["When did the Ostrel Tower open?", "4 May 1921", "May 4th, 1921", "Yes"],
    ["In what year did Dunmarsh flood?", "1874", "1847", "No"],
    ["What was Mira Kessling's work?", "physician", "She was a doctor.", "Yes"],
    ["Which river runs through Corvane?", "the Senna", "Corvane", "No"],
];
/// These keep a prompt well inside a small context.
const MOST_ALIASES: usize = 5;
const MOST_CHARACTERS: usize = 600;

/// An answer that no rule could accept, to be put to a judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    question: String,
    golds: String,
    answer: String,
}

/// A judge's decision, as a run stores it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    /// A hash of the judge's name and of its whole prompt.
    pub key: String,
    /// The judge.
    pub judge: String,
    /// What was asked.
    pub question: String,
    /// The answer judged.
    pub answer: String,
    /// What the judge wrote.
    pub reply: String,
    /// Whether that was a yes. A reply that is neither yes nor no is a no.
    pub same: bool,
}

impl Case {
    /// `None` where the rules settle it: the answer is right, or it and the gold are both labels
    /// or both numbers.
    pub fn new(item: &Item, answer: &str) -> Option<Self> {
        let golds = &item.golden_answers;
        let all = |test: fn(&str) -> bool| test(answer) && golds.iter().all(|gold| test(gold));
        let settled = golds.is_empty()
            || metrics::is_correct(answer, golds)
            || all(|text| metrics::verdict(text).is_some())
            || all(|text| metrics::parse_number(text).is_some());
        (!settled).then(|| Self {
            question: one_line(&item.question),
            golds: one_line(&golds[..golds.len().min(MOST_ALIASES)].join(" or ")),
            answer: one_line(answer),
        })
    }

    /// Puts the case to `policy`, whose verdicts are kept under the name `judge`.
    pub async fn decide(&self, judge: &str, policy: &dyn Policy) -> Result<Verdict> {
        let examples =
            EXAMPLES.map(|[asked, gold, answer, mark]| (request(asked, gold, answer), mark));
        let case = request(&self.question, &self.golds, &self.answer);
        let (same, reply) = ask_judge(policy, INSTRUCTION, &examples, &case).await?;
        let (question, answer) = (self.question.clone(), self.answer.clone());
        Ok(Verdict { key: self.key(judge), judge: judge.to_owned(), question, answer, reply, same })
    }

    pub(crate) fn key(&self, judge: &str) -> String {
        let case = [judge, INSTRUCTION, &request(&self.question, &self.golds, &self.answer)];
        format!("{:016x}", hash(case.into_iter().chain(EXAMPLES.into_iter().flatten())))
    }
}

/// Puts `case` to a judge, after `examples` of cases and their replies. Gives whether it said yes,
/// and what it wrote. A reply that does not start with a yes is a no.
pub async fn ask_judge(
    judge: &dyn Policy,
    instruction: &str,
    examples: &[(String, &str)],
    case: &str,
) -> Result<(bool, String)> {
    // All of it goes as plain text, so that an answer or a passage cannot end its turn.
    let (turn, mut prompt) = (|role, text: &str| Turn::text(role, text), Prompt::default());
    prompt.turns.push(turn(Role::System, instruction));
    for (case, reply) in examples {
        prompt.turns.extend([turn(Role::User, case), turn(Role::Assistant, reply)]);
    }
    prompt.turns.push(turn(Role::User, case));
    // Three tokens have room for a word in quotes or in bold.
    let reply = judge.reply(Call::new(prompt, 3), &mut |_| {}).await?.text;
    let first_word = reply.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    Ok((first_word.and_then(metrics::verdict) == Some(true), reply))
}

fn request(question: &str, golds: &str, answer: &str) -> String {
    format!(
        "Question: {question}\nAnswer key: {golds}\nPupil's answer: {answer}\n\
         Do they mean the same?"
    )
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MOST_CHARACTERS).collect()
}

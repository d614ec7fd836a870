//! Asking a model whether an answer means the same as a gold one.

use hopscotch_agent::{Call, Error, Policy, Prompt, Result, Role, Turn, metrics};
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
const QUOTED_CHARACTERS: usize = 80;
/// Room for a word in quotes or in bold.
const VERDICT_TOKENS: usize = 3;
/// Room for a served model whose thinking is not marked until it ends.
const UNMARKED_THINKING_TOKENS: usize = 2048;
const REMINDER: &str = "Reply with one word: Yes or No.";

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
    /// Whether that was a yes. `None` if it was neither a yes nor a no.
    pub same: Option<bool>,
}

/// What a judge wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ruling {
    /// Its words.
    pub reply: String,
}

impl Ruling {
    /// Whether it starts with a yes. `None` if it starts with neither a yes nor a no.
    pub fn is_yes(&self) -> Option<bool> {
        let after_thought = self.reply.rsplit("</think>").next()?;
        after_thought
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty())
            .and_then(metrics::verdict)
    }

    /// As [`Self::is_yes`], for work that cannot go on without a verdict.
    pub fn required(&self) -> Result<bool> {
        let said: String = self.reply.trim().chars().take(QUOTED_CHARACTERS).collect();
        let problem = || format!("the judge said neither yes nor no, but {said:?}");
        self.is_yes().ok_or_else(|| Error::Refused(problem().into()))
    }
}

impl Verdict {
    /// Release 0.1.0 stored a no where a judge had only begun to think.
    pub(crate) fn decision(&self) -> Option<bool> {
        let reply = self.reply.trim();
        self.same.filter(|&same| same || !(reply.is_empty() || reply.starts_with("<think>")))
    }
}

impl Case {
    /// `None` where the rules settle it: the answer is right, or it and the gold are both labels
    /// or both numbers.
    pub fn new(item: &Item, answer: &str) -> Option<Self> {
        let golds = &item.golden_answers;
        let all = |test: fn(&str) -> bool| test(answer) && golds.iter().all(|gold| test(gold));
        let settled = golds.is_empty()
            || item.accepts(answer)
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
        let ruling = ask_judge(policy, INSTRUCTION, &examples, &case).await?;
        let (same, reply) = (ruling.is_yes(), ruling.reply);
        let (question, answer) = (self.question.clone(), self.answer.clone());
        Ok(Verdict { key: self.key(judge), judge: judge.to_owned(), question, answer, reply, same })
    }

    pub(crate) fn key(&self, judge: &str) -> String {
        let case = [judge, INSTRUCTION, &request(&self.question, &self.golds, &self.answer)];
        format!("{:016x}", hash(case.into_iter().chain(EXAMPLES.into_iter().flatten())))
    }
}

/// Puts `case` to a judge, after `examples` of cases and their replies. One that says neither yes
/// nor no is asked once more.
pub async fn ask_judge(
    judge: &dyn Policy,
    instruction: &str,
    examples: &[(String, &str)],
    case: &str,
) -> Result<Ruling> {
    // All of it goes as plain text, so that an answer or a passage cannot end its turn.
    let (turn, mut prompt) = (|role, text: &str| Turn::text(role, text), Prompt::default());
    prompt.turns.push(turn(Role::System, instruction));
    for (case, reply) in examples {
        prompt.turns.extend([turn(Role::User, case), turn(Role::Assistant, reply)]);
    }
    let ask = async |case: &str, max_tokens| {
        let mut prompt = prompt.clone();
        prompt.turns.push(turn(Role::User, case));
        match judge.reply(Call::new(prompt, max_tokens), &mut |_| {}).await {
            Ok(generation) => Ok(Ruling { reply: generation.text }),
            // It may take the next case, as one that thought for too long would.
            Err(Error::Refused(cause)) => Ok(Ruling { reply: format!("(refused: {cause})") }),
            Err(error) => Err(error),
        }
    };
    let first = ask(case, VERDICT_TOKENS).await?;
    if first.is_yes().is_some() {
        return Ok(first);
    }
    let is_served = judge.context().is_none();
    let max_tokens = if is_served { UNMARKED_THINKING_TOKENS } else { VERDICT_TOKENS };
    ask(&format!("{case}\n{REMINDER}"), max_tokens).await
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

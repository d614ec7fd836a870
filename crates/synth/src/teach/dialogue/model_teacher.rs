//! A stronger model as the teacher. It reads and writes plain text, in prompts of its own.

use hopscotch_agent::{Call, Event, Policy, Prompt, Result, Role, Segment, Turn};
use hopscotch_data::Question;

use super::forcing::Observation;
use super::repair::{gives_away, turns};
use super::reply::{Act, Reply};

const FIND_MISTAKE: &str = "An agent searched for the answer to a question, and failed. Find the \
    first turn in which it went wrong or got nowhere. Reply with only that turn's number.";
const ADVISE: &str = "An agent is searching for the answer to a question, and has asked for help. \
    In one or two short sentences, say what it has found and what it should do next. Use only what \
    it has read, and never state the final answer.";
const GO_ON: &str = "You are searching for the answer to a question. Write the next turn only, and \
    follow the feedback. First say in a few words what you have found, as <think>...</think>. Then \
    search for one missing fact, as <search>...</search>, or if the results hold the answer, copy \
    its few words, as <answer>...</answer>.";

const MOST_TOKENS: usize = 96;
/// The student's turns are short, and a thought must leave room for the action.
const MOST_THOUGHT_WORDS: usize = 16;

pub(super) struct ModelTeacher<'a> {
    pub model: &'a dyn Policy,
    pub question: &'a Question,
}

impl ModelTeacher<'_> {
    /// The turn's place from 0, or past the last if the model names none. Only this call is told
    /// the right answer, so what the teacher writes later rests on what was read.
    pub async fn first_mistake(&self, turns: &[&[Event]]) -> Result<usize> {
        let right = self.question.golden_answers.first().map_or("", String::as_str);
        let shown = format!("{}\n\nThe right answer: {right}", self.story(turns));
        let reply = self.ask(FIND_MISTAKE, shown, &[], 0).await?;
        let number = reply.split(|c: char| !c.is_ascii_digit()).find_map(|n| n.parse().ok());
        Ok(number.and_then(|number: usize| number.checked_sub(1)).unwrap_or(turns.len()))
    }

    fn story(&self, turns: &[&[Event]]) -> String {
        let mut lines = vec![format!("Question: {}", self.question.question)];
        for event in turns.iter().copied().flatten() {
            match event {
                Event::Turn { number, text, .. } => lines.push(format!("Turn {number}: {text}")),
                Event::Feedback { text, .. } => lines.push(format!("Feedback: {text}")),
                _ => {}
            }
            let read = event.passages().iter();
            lines
                .extend(read.map(|passage| format!("Result: {}: {}", passage.title, passage.text)));
        }
        lines.join("\n")
    }

    async fn ask(&self, task: &str, shown: String, stop: &[&str], number: u32) -> Result<String> {
        let turns = vec![
            Turn { role: Role::System, segments: vec![Segment::Template(task.into())] },
            Turn::text(Role::User, shown),
        ];
        let mut call = Call::new(Prompt { turns, ..Prompt::default() }, MOST_TOKENS);
        call.stop = stop.iter().map(|&stop| stop.into()).collect();
        call.number = number;
        Ok(self.model.reply(call, &mut |_| {}).await?.text)
    }

    pub async fn turn(&self, seen: &Observation<'_>) -> Result<Option<Reply>> {
        if seen.own.is_empty() || seen.begun.contains("<request_feedback") {
            return Ok(Some(Reply::Turn("Unsure.".into(), Act::Request)));
        }
        let shown = self.story(&turns(seen.events));
        if seen.is_critic {
            let reply = self.ask(ADVISE, shown, &[], seen.number).await?;
            let advice = one_line(inside(&reply, "feedback").unwrap_or(&reply), usize::MAX);
            let is_fair = !advice.is_empty() && !gives_away(&advice, self.question);
            return Ok(is_fair.then_some(Reply::Feedback(advice)));
        }
        let reply = self.ask(GO_ON, shown, &["</search>", "</answer>"], seen.number).await?;
        let thought = one_line(inside(&reply, "think").unwrap_or("Next."), MOST_THOUGHT_WORDS);
        let content = |tag| inside(&reply, tag).map(|content| one_line(content, usize::MAX));
        let act = content("search").map(Act::Search).or_else(|| content("answer").map(Act::Answer));
        Ok(act.map(|act| Reply::Turn(thought, act)))
    }
}

/// What follows `<tag>` up to the next tag, since a stop string takes the closing one away.
fn inside<'a>(reply: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = reply.split_once(&format!("<{tag}>"))?;
    rest.split('<').next().filter(|content| !content.trim().is_empty())
}

fn one_line(text: &str, most_words: usize) -> String {
    text.split_whitespace().take(most_words).collect::<Vec<_>>().join(" ")
}

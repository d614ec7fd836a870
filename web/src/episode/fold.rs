//! Building an episode from the agent's progress.

use hopscotch_agent::{
    Action, CallKind, Event, Fault, Limit, Progress, metrics::cover_match, plan::references,
};

use super::{Answer, Episode, Hop, Program, Turn, Writing};

impl Episode {
    /// The episode after the first `shown` of `events`. The rest tell only what must be withheld.
    pub fn of(events: &[Event], shown: usize) -> Self {
        let mut episode = Self::default();
        events.iter().take(shown).for_each(|event| episode.record(event.clone()));
        match events.last() {
            Some(Event::Answer { declined: true, text, .. }) => episode.withhold(text),
            Some(Event::Answer { .. }) => {}
            _ => episode.withhold_last_steps(),
        }
        episode
    }

    /// Takes in one more piece of progress.
    pub fn apply(&mut self, progress: Progress) {
        match progress {
            Progress::Text { stage, text } => {
                if let Some((draft, _)) = self.writing(stage) {
                    draft.push_str(&text);
                }
            }
            Progress::Event(event) => self.record(event),
        }
    }

    /// A hop may have given, as its own answer, what turns out to be a guess.
    fn withhold(&mut self, guess: &str) {
        self.ends_declined = true;
        for answer in self.hops.iter_mut().filter_map(|hop| hop.answer.result.as_mut()) {
            answer.declined |= !guess.is_empty() && cover_match(&answer.text, &[guess]);
        }
    }

    /// The answer to a plan's last step may become the final one, which may yet be declined.
    fn withhold_last_steps(&mut self) {
        let last = self.steps().len().saturating_sub(1);
        for hop in self.hops.iter_mut().filter(|hop| hop.step >= Some(last)) {
            if hop.answer.result.take_if(|answer| !answer.declined).is_some() {
                hop.answer.generation = None;
            }
        }
    }

    fn record(&mut self, event: Event) {
        match (event, self.hops.last_mut()) {
            (Event::Plan { steps, generation, .. }, _) => {
                self.plan.get_or_insert_default().finish(steps, generation)
            }
            (Event::Query { text, .. }, _) => self.begin_hop(text),
            (Event::Passages { passages, .. }, Some(hop)) => hop.passages = Some(passages),
            (Event::SubAnswer { text, declined, citations, generation, .. }, Some(hop)) => {
                hop.answer.finish(Answer { text, declined, citations }, generation)
            }
            (Event::Turn { text, thought, action, generation, .. }, _) => {
                let reply = self.open_turn();
                reply.draft = text;
                reply.finish((thought, action), generation);
            }
            (Event::Feedback { text, generation }, _) => {
                if let Some(turn) = self.turns.last_mut() {
                    turn.feedback.get_or_insert_default().finish(text, generation);
                }
            }
            (Event::Program { source, value, error, generation, .. }, _) => self
                .program
                .get_or_insert_default()
                .finish(Program { source, value, error }, generation),
            (Event::Answer { text, declined, citations, findings, generation, .. }, _) => {
                self.findings = findings;
                let answer = Answer { text, declined, citations };
                self.answer.get_or_insert_default().finish(answer, generation)
            }
            // The program's own event has this error.
            (Event::Malformed { stage: CallKind::Program, kind: Fault::Failed, .. }, _) => {}
            (Event::Malformed { stage, problem, .. }, _) => {
                if let Some((_, problems)) = self.writing(stage) {
                    problems.push(problem);
                }
            }
            (Event::Notice { kind: Limit::Evidence, text }, _) => {
                self.notices.extend(self.setback.replace(text))
            }
            (Event::Notice { text, .. }, _) => self.notices.push(text),
            (Event::Passages { .. } | Event::SubAnswer { .. }, None) => {}
            // Only the proposer has these, and its lesson draws them itself.
            (Event::Source { .. } | Event::Proposal { .. }, _) => {}
        }
    }

    fn begin_hop(&mut self, question: String) {
        let setback = self.setback.take();
        let again = self.hops.last().and_then(|hop| hop.step).filter(|_| setback.is_some());
        let (step, after_turns) = (again.or(self.next_step()), self.turns.len());
        let rests_on_guess = setback.is_none() && self.refers_to_guess(self.hops.len() + 1);
        self.hops.push(Hop {
            question,
            step,
            setback,
            rests_on_guess,
            after_turns,
            ..Hop::default()
        })
    }

    fn refers_to_guess(&self, hop: usize) -> bool {
        let earlier = references(self.planned(hop).unwrap_or_default());
        earlier
            .filter_map(|k| self.referred_to(hop, k))
            .any(|it| it.rests_on_guess || it.answer.result.as_ref().is_some_and(|it| it.declined))
    }

    fn open_turn(&mut self) -> &mut Writing<(Option<String>, Option<Action>)> {
        if self.turns.last().is_none_or(|turn| turn.reply.result.is_some()) {
            self.turns.push(Turn::default());
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last].reply
    }

    fn writing(&mut self, stage: CallKind) -> Option<(&mut String, &mut Vec<String>)> {
        Some(match stage {
            CallKind::Plan => self.plan.get_or_insert_default().parts(),
            CallKind::Hop(_) => self.hops.last_mut()?.answer.parts(),
            CallKind::Answer => self.answer.get_or_insert_default().parts(),
            CallKind::Turn(number) if number as usize > self.turns.len() => {
                self.open_turn().parts()
            }
            CallKind::Turn(_) => self.turns.last_mut()?.reply.parts(),
            CallKind::Feedback => self.turns.last_mut()?.feedback.get_or_insert_default().parts(),
            CallKind::Program => self.program.get_or_insert_default().parts(),
        })
    }
}

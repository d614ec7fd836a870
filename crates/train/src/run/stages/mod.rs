//! What each kind of stage does in a round.

mod acesearcher;
mod bootstrap;
mod filter;
mod grpo;
mod mine;
mod proposer;
mod rdpo;
mod sft;
mod warm_up;

use super::Run;
use crate::Result;
use crate::recipe::{Round, Work};

impl Run<'_> {
    pub(super) fn work(&mut self, round: &Round) -> Result<()> {
        let (stage, learning, ranks) = (round.stage, &round.stage.learning, &self.setup.ranks);
        if self.has_no_questions(round)? {
            self.watch.note(format!("{} was given no questions, and is passed over.", round.name));
            return if stage.work.gives_questions() { self.hand_on(&[]) } else { Ok(()) };
        }
        match &stage.work {
            Work::Sft(sft) => {
                self.learn_from(learning, |run| ranks.on_main(|| run.make_lessons(stage, sft)))
            }
            Work::WarmUp(it) => {
                self.learn_from(learning, |run| ranks.on_main(|| run.demonstrate(stage, it)))
            }
            Work::AceSearcher(it) => self.learn_from(learning, |run| run.make_pairs(round, it)),
            Work::Bootstrap(it) => self.learn_from(learning, |run| run.repair_failures(round, it)),
            Work::Rdpo(rdpo) => self.learn_from(learning, |run| run.pair_feedback(rdpo)),
            Work::Grpo(grpo) => self.train_on_outcomes(round, grpo),
            Work::A2Search(a2search) => self.train_on_answer_sets(round, a2search),
            Work::Cafe(cafe) => self.train_agent(round, cafe),
            Work::Proposer(proposer) => self.train_proposer(round, proposer),
            Work::Write(write) => self.write_questions(write),
            Work::Mine(mine) => self.mine(round, mine),
            Work::Filter(filter) => self.filter(round, filter),
        }
    }

    fn has_no_questions(&self, round: &Round) -> Result<bool> {
        let stage = round.stage;
        match &stage.work {
            // It learns from the agent's rollouts.
            Work::Rdpo(_) => (self.latest(|it| matches!(it.work, Work::Cafe(_))))
                .map_or(Ok(true), |agent| self.has_no_questions(agent)),
            Work::Sft(sft) if !sft.chats.is_empty() || sft.drills.any() => Ok(false),
            _ if !self.setup.recipe.is_handed_questions(stage) => Ok(false),
            _ => Ok(self.draw(stage, false)?.is_empty()),
        }
    }
}

//! The sequences in flight, and which of their tokens the next step computes.

use hopscotch_model::Tokenizer;

use super::pages::PagePool;
use super::sequence::Sequence;
use super::step::{Pass, Step};
use super::{AdapterId, Request, SequenceId, Update};
use crate::backend::Pick;
use crate::batch::MAX_SEQUENCES;
use crate::sampling::{MAX_PASSES, NO_TOKEN};
use crate::{Error, Result};

/// Tokens that the CPU can meet with one reading of the weights, at little more than the cost of one.
/// In WebAssembly arithmetic is the cost, and rejected drafts would cost what accepted ones save.
const CHEAP_TOKENS: usize = if cfg!(target_arch = "wasm32") { 1 } else { 4 };

/// How a step gets more than one token for a sequence. Neither way changes which tokens.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lookahead {
    /// Draft tokens are verified beside the next token, where reading the weights is the cost.
    Drafts,
    /// Each pick feeds another pass on the device, where fetching a result is the cost.
    Passes,
}

pub(super) struct Queue {
    /// In order of arrival.
    sequences: Vec<Sequence>,
    pool: PagePool,
    lookahead: Lookahead,
    submitted: u64,
    steps: u64,
}

impl Queue {
    pub fn new(pages: usize, lookahead: Lookahead) -> Self {
        let pool = PagePool::new(pages);
        Self { sequences: Vec::new(), pool, lookahead, submitted: 0, steps: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.sequences.is_empty()
    }

    /// Queues positions `next..end` of `request`: scored where the prompt has them, else sampled.
    pub fn push(&mut self, request: Request, next: usize, end: usize) -> SequenceId {
        self.submitted += 1;
        let id = SequenceId(self.submitted);
        self.sequences.push(Sequence::new(id, request, next, end));
        id
    }

    pub fn remove(&mut self, id: SequenceId) {
        self.remove_where(|sequence| sequence.id == id);
    }

    pub fn remove_users_of(&mut self, adapter: AdapterId) {
        self.remove_where(|sequence| sequence.adapter == Some(adapter));
    }

    /// Drops everything, because a failed step leaves pages known that were never written.
    pub fn reset(&mut self) {
        self.remove_where(|_| true);
        self.forget_prefixes();
    }

    pub fn forget_prefixes(&mut self) {
        self.pool.forget();
    }

    fn remove_where(&mut self, doomed: impl Fn(&Sequence) -> bool) {
        for mut sequence in self.sequences.extract_if(.., |sequence| doomed(sequence)) {
            sequence.release(&mut self.pool);
        }
    }

    /// Admits waiting sequences in order, while each is sure of the pages to finish.
    fn admit(&mut self) {
        let mut owed = 0;
        for sequence in self.sequences.iter_mut().take(MAX_SEQUENCES) {
            if !sequence.admitted {
                sequence.adopt(&mut self.pool);
                if owed + sequence.pages_owed() > self.pool.available() {
                    return sequence.release(&mut self.pool);
                }
                sequence.admitted = true;
            }
            owed += sequence.pages_owed();
        }
    }

    /// Plans a step of at most `max_tokens`, for the adapter that has waited longest.
    pub fn next_step(&mut self, max_tokens: usize) -> Option<Step> {
        self.admit();
        self.steps += 1;
        let mut ready: Vec<_> = self.sequences.iter_mut().filter(|s| s.admitted).collect();
        let adapter = ready.iter().min_by_key(|sequence| sequence.last_step)?.adapter;
        ready.retain(|sequence| sequence.adapter == adapter);
        // Decoding goes first, so that a long prompt does not stall text that is streaming.
        ready.sort_by_key(|sequence| !sequence.is_decoding());
        // Beside a prompt or a crowd, the weights are read for others anyway, and a draft saves nothing.
        let drafting = self.lookahead == Lookahead::Drafts && ready.iter().all(|s| s.is_decoding());
        let cheap = if drafting { CHEAP_TOKENS.min(max_tokens) } else { 0 };
        let drafts = (cheap / ready.len()).saturating_sub(1);
        let (mut pass, mut targets) = (Pass::new(0), Vec::new());
        for sequence in ready {
            let room = max_tokens - pass.batch.tokens.len();
            sequence.schedule(&mut self.pool, (room, drafts), &mut pass, &mut targets);
            sequence.last_step = self.steps;
        }
        let mut step = Step { adapter, passes: vec![pass], targets };
        if self.lookahead == Lookahead::Passes {
            self.add_passes(&mut step);
        }
        Some(step)
    }

    fn add_passes(&mut self, step: &mut Step) {
        for last in 0..MAX_PASSES - 1 {
            let (draws, mut pass) = (&step.passes[last].draws, Pass::new(step.targets.len()));
            for (pick, draw) in (draws.first_pick..).zip(&draws.draws) {
                let owner = step.targets[pick].owner;
                if let Some(sequence) = self.sequences.iter_mut().find(|s| s.id == owner) {
                    sequence.follow(&mut self.pool, (pick, draw), &mut pass, &mut step.targets);
                }
            }
            if pass.batch.tokens.is_empty() {
                return;
            }
            step.passes.push(pass);
        }
    }

    /// Hands a step's picks to their sequences, and removes those that are over.
    pub fn accept(
        &mut self,
        step: &Step,
        picks: &[Pick],
        tokenizer: &Tokenizer,
    ) -> Result<Vec<Update>> {
        let mut updates = Vec::new();
        for (target, &pick) in step.targets.iter().zip(picks) {
            let Some(sequence) = self.sequences.iter_mut().find(|s| s.awaits(target)) else {
                continue;
            };
            if pick.index == NO_TOKEN {
                return Err(Error::NotFinite);
            }
            let update = sequence.accept(&mut self.pool, pick, tokenizer);
            if update.finish.is_some() {
                self.remove(target.owner);
            }
            updates.push(update);
        }
        Ok(updates)
    }
}

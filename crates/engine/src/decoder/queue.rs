//! The sequences in flight, and which of their tokens the next step computes.

use hopscotch_model::Tokenizer;

use super::pages::{PageList, PagePool};
use super::text::TextStream;
use super::{AdapterId, Finish, Request, SequenceId, Update};
use crate::Sampling;
use crate::backend::Pick;
use crate::batch::{Batch, MAX_SEQUENCES, PAGE};
use crate::sampling::{Draws, MAX_DRAWS};

pub(super) struct Sequence {
    id: SequenceId,
    /// Known from the start up to `end` when scoring; else the prompt and what has been sampled.
    tokens: Vec<u32>,
    /// The position of the next token to pick or score.
    next: usize,
    /// The length at which it is over.
    end: usize,
    /// Tokens whose keys are in `pages`.
    computed: usize,
    pages: PageList,
    admitted: bool,
    last_step: u64,
    sampling: Sampling,
    adapter: Option<AdapterId>,
    ignore_end: bool,
    text: TextStream,
}

impl Sequence {
    /// Pages that it may yet need. The last token is never computed.
    fn pages_owed(&self) -> usize {
        (self.end - 1).div_ceil(PAGE) - self.pages.pages.len()
    }

    fn adopt(&mut self, pool: &mut PagePool) {
        // The token before `next` must be run, for its logits.
        self.computed += pool.adopt(&mut self.pages, self.adapter, &self.tokens[..self.next - 1]);
    }

    fn schedule(&mut self, pool: &mut PagePool, room: usize, step: &mut Step) {
        self.adopt(pool);
        // `computed` is ahead if a step was dropped before its picks came back.
        let start = self.computed.min(self.next - 1);
        let draw_room = MAX_DRAWS - step.owners.len();
        let stop = (start + room).min(self.tokens.len().min(self.end - 1));
        let stop = stop.min(self.next - 1 + draw_room);
        if stop <= start {
            return;
        }
        pool.extend(&mut self.pages, self.adapter, &self.tokens[..stop]);
        for position in self.next..=stop {
            let row = step.batch.tokens.len() + position - 1 - start;
            let forced = self.tokens.get(position).copied();
            step.draws.push(row, &self.sampling, &self.tokens[..position], forced);
            step.owners.push(self.id);
        }
        step.batch.push(&self.tokens[start..stop], start, &self.pages.pages);
        self.computed = self.computed.max(stop);
    }

    fn accept(&mut self, pick: Pick, tokenizer: &Tokenizer) -> Update {
        let Pick { index: token, value: logprob } = pick;
        if self.next == self.tokens.len() {
            self.tokens.push(token);
        }
        self.next += 1;
        let (mut text, finish) = if tokenizer.is_end(token) && !self.ignore_end {
            (String::new(), Some(Finish::End))
        } else {
            match self.text.push(&tokenizer.token_bytes(token)) {
                (text, true) => (text, Some(Finish::Stop)),
                (text, false) => (text, (self.next == self.end).then_some(Finish::Length)),
            }
        };
        if finish.is_some() {
            text += &self.text.flush();
        }
        Update { sequence: self.id, token, logprob, text, finish }
    }
}

/// One forward pass.
pub(super) struct Step {
    pub adapter: Option<AdapterId>,
    pub batch: Batch,
    pub draws: Draws,
    /// Whose each draw is.
    pub owners: Vec<SequenceId>,
}

pub(super) struct Queue {
    /// In order of arrival.
    sequences: Vec<Sequence>,
    pool: PagePool,
    submitted: u64,
    steps: u64,
}

impl Queue {
    pub fn new(pages: usize) -> Self {
        Self { sequences: Vec::new(), pool: PagePool::new(pages), submitted: 0, steps: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.sequences.is_empty()
    }

    /// Queues positions `next..end` of `request`: scored where the prompt has them, else sampled.
    pub fn push(&mut self, request: Request, next: usize, end: usize) -> SequenceId {
        self.submitted += 1;
        let id = SequenceId(self.submitted);
        self.sequences.push(Sequence {
            id,
            tokens: request.prompt,
            next,
            end,
            computed: 0,
            pages: PageList::default(),
            admitted: false,
            last_step: 0,
            sampling: request.sampling,
            adapter: request.adapter,
            ignore_end: request.ignore_end,
            text: TextStream::new(request.stop),
        });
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
            self.pool.release(&mut sequence.pages);
        }
    }

    /// Admits waiting sequences in order, while each is sure of the pages to finish.
    fn admit(&mut self) {
        let mut owed = 0;
        for sequence in self.sequences.iter_mut().take(MAX_SEQUENCES) {
            if !sequence.admitted {
                sequence.adopt(&mut self.pool);
                if owed + sequence.pages_owed() > self.pool.available() {
                    self.pool.release(&mut sequence.pages);
                    sequence.computed = 0;
                    return;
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
        ready.sort_by_key(|sequence| sequence.computed + 1 < sequence.tokens.len());
        let batch = Batch::new(true);
        let mut step = Step { adapter, batch, draws: Draws::default(), owners: Vec::new() };
        for sequence in ready {
            sequence.schedule(&mut self.pool, max_tokens - step.batch.tokens.len(), &mut step);
            sequence.last_step = self.steps;
        }
        Some(step)
    }

    /// Hands a step's picks to their sequences, and removes those that are over.
    pub fn accept(&mut self, step: &Step, picks: &[Pick], tokenizer: &Tokenizer) -> Vec<Update> {
        let mut updates = Vec::new();
        for (&id, &pick) in step.owners.iter().zip(picks) {
            let Some(sequence) = self.sequences.iter_mut().find(|s| s.id == id) else { continue };
            let update = sequence.accept(pick, tokenizer);
            if update.finish.is_some() {
                self.remove(id);
            }
            updates.push(update);
        }
        updates
    }
}

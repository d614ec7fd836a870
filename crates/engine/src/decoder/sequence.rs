//! One sequence in flight: its share of a step, and what it makes of the picks.

use hopscotch_model::Tokenizer;

use super::pages::{PageList, PagePool};
use super::step::{DrawTarget, Pass};
use super::text::TextStream;
use super::{AdapterId, Finish, Request, SequenceId, Update, draft};
use crate::Sampling;
use crate::backend::Pick;
use crate::batch::PAGE;
use crate::sampling::{Draw, MAX_DRAWS};

pub(super) struct Sequence {
    pub id: SequenceId,
    pub adapter: Option<AdapterId>,
    pub admitted: bool,
    pub last_step: u64,
    /// Known from the start up to `end` when scoring; else the prompt and what has been sampled.
    tokens: Vec<u32>,
    /// The position of the next token to pick or score.
    next: usize,
    /// The length at which it is over.
    end: usize,
    /// Tokens whose keys are in `pages`.
    computed: usize,
    pages: PageList,
    sampling: Sampling,
    ignore_end: bool,
    drafting: bool,
    text: TextStream,
}

impl Sequence {
    /// Positions `next..end` of `request` are scored where the prompt has them, else sampled.
    pub fn new(id: SequenceId, request: Request, next: usize, end: usize) -> Self {
        Self {
            id,
            adapter: request.adapter,
            admitted: false,
            last_step: 0,
            tokens: request.prompt,
            next,
            end,
            computed: 0,
            pages: PageList::default(),
            sampling: request.sampling,
            ignore_end: request.ignore_end,
            drafting: request.drafting,
            text: TextStream::new(request.stop),
        }
    }

    pub fn is_decoding(&self) -> bool {
        self.computed + 1 >= self.tokens.len()
    }

    /// Pages that it may yet need. The last token is never computed.
    pub fn pages_owed(&self) -> usize {
        (self.end - 1).div_ceil(PAGE) - self.pages.pages.len()
    }

    pub fn adopt(&mut self, pool: &mut PagePool) {
        // The token before `next` must be run, for its logits.
        self.computed += pool.adopt(&mut self.pages, self.adapter, &self.tokens[..self.next - 1]);
    }

    pub fn release(&mut self, pool: &mut PagePool) {
        pool.release(&mut self.pages);
        self.computed = 0;
    }

    /// Adds at most `room` known tokens to `pass`, and then at most `drafts` draft tokens.
    pub fn schedule(
        &mut self,
        pool: &mut PagePool,
        (room, drafts): (usize, usize),
        pass: &mut Pass,
        targets: &mut Vec<DrawTarget>,
    ) {
        self.adopt(pool);
        // `computed` is ahead if a step was dropped before its picks came back.
        let start = self.computed.min(self.next - 1);
        let limit = (start + room).min(self.end - 1).min(self.next - 1 + MAX_DRAWS - targets.len());
        let known = self.tokens.len();
        let stop = limit.min(known);
        if stop <= start {
            return;
        }
        pool.extend(&mut self.pages, self.adapter, &self.tokens[..stop]);
        self.computed = self.computed.max(stop);

        let drafts = if self.drafting { drafts.min(limit - stop) } else { 0 };
        let drafted = if drafts > 0 { draft::prompt_lookup(&self.tokens, drafts) } else { &[] };
        let tokens = [&self.tokens[..stop], drafted].concat();
        pool.reserve(&mut self.pages, tokens.len());
        for position in self.next..=tokens.len() {
            let row = pass.batch.tokens.len() + position - 1 - start;
            let forced = self.tokens.get(position).copied();
            pass.draws.push(row, &self.sampling, &tokens[..position], forced);
            let draft = (position > known).then(|| tokens[position - 1]);
            targets.push(DrawTarget { owner: self.id, position, draft });
        }
        pass.batch.push(&tokens[start..], start, &self.pages.pages);
    }

    /// Adds to `pass` the token that pick number `pick` will have sampled, unless that is the last.
    pub fn follow(
        &mut self,
        pool: &mut PagePool,
        (pick, draw): (usize, &Draw),
        pass: &mut Pass,
        targets: &mut Vec<DrawTarget>,
    ) {
        let sampled = targets[pick].position;
        if sampled < self.tokens.len() || sampled + 1 == self.end {
            return;
        }
        pool.reserve(&mut self.pages, sampled + 1);
        pass.draws.push_after(draw, self.sampling.seed, sampled + 1);
        pass.batch.push(&[pick as u32], sampled, &self.pages.pages);
        targets.push(DrawTarget { owner: self.id, position: sampled + 1, draft: None });
    }

    /// Whether a target's pick is its next token, and did not follow a rejected draft token.
    pub fn awaits(&self, &DrawTarget { owner, position, draft }: &DrawTarget) -> bool {
        owner == self.id
            && position == self.next
            && draft.is_none_or(|draft| draft == self.tokens[position - 1])
    }

    /// Takes its next token.
    pub fn accept(&mut self, pool: &mut PagePool, pick: Pick, tokenizer: &Tokenizer) -> Update {
        let position = self.next;
        if position > self.computed {
            self.computed = position;
            pool.extend(&mut self.pages, self.adapter, &self.tokens[..position]);
        }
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

//! Lays sequences out as one tree of tokens, with no padding. A shared prefix, such as a template
//! or a preference pair's prompt, takes its rows once.

use std::collections::HashMap;

/// Finite, since WGSL need not have infinities.
const HIDDEN: f32 = -1e30;

/// A prompt and a reply. Only the reply's tokens are scored.
#[derive(Clone, Copy)]
pub struct Sequence<'a> {
    /// What the model reads.
    pub prompt: &'a [u32],
    /// What it writes.
    pub reply: &'a [u32],
}

/// Counts distinct prefixes: the rows of a pack, and each branch's last token, which needs none.
#[derive(Default)]
pub(crate) struct Prefixes(HashMap<(Option<usize>, u32), usize>);

impl Prefixes {
    /// Returns how many were new.
    pub fn add(&mut self, sequences: &[Sequence]) -> usize {
        let before = self.0.len();
        for &Sequence { prompt, reply } in sequences {
            let mut parent = None;
            for &token in prompt.iter().chain(reply) {
                let next = self.0.len();
                parent = Some(*self.0.entry((parent, token)).or_insert(next));
            }
        }
        self.0.len() - before
    }
}

/// A row for each distinct prefix. A row's ancestors come before it.
#[derive(Default)]
pub(crate) struct Packed {
    pub tokens: Vec<u32>,
    pub positions: Vec<usize>,
    parents: Vec<Option<usize>>,
    /// For each reply token of each sequence in turn, the row that predicts it.
    pub scored_rows: Vec<usize>,
    pub targets: Vec<u32>,
}

/// Some queries, and the rows that any of them sees.
pub(crate) struct Block {
    /// Its first query's place among them all.
    pub first: usize,
    pub queries: usize,
    pub keys: Vec<usize>,
    /// Queries by keys: what is added to each score.
    pub mask: Vec<f32>,
}

impl Packed {
    /// Prompts must not be empty.
    pub fn new(sequences: &[Sequence]) -> Self {
        let mut packed = Self::default();
        let mut children = HashMap::new();
        for &Sequence { prompt, reply } in sequences {
            let mut parent = None;
            let read = prompt.iter().chain(reply).take(prompt.len() + reply.len() - 1);
            for (position, &token) in read.enumerate() {
                let row = *children.entry((parent, token)).or_insert_with(|| {
                    packed.tokens.push(token);
                    packed.positions.push(position);
                    packed.parents.push(parent);
                    packed.tokens.len() - 1
                });
                if position + 1 >= prompt.len() {
                    packed.scored_rows.push(row);
                }
                parent = Some(row);
            }
            packed.targets.extend(reply);
        }
        packed
    }

    /// Splits `queries` into runs of at most `size`, so that attention skips what no query sees.
    pub fn blocks(&self, queries: &[usize], size: usize) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut start = 0;
        for end in 1..=queries.len() {
            let branches = || self.parents[queries[end]] != Some(queries[end - 1]);
            let length = end - start;
            if end == queries.len() || length == size || (length >= size / 4 && branches()) {
                blocks.push(self.block(start, &queries[start..end]));
                start = end;
            }
        }
        blocks
    }

    fn block(&self, first: usize, queries: &[usize]) -> Block {
        let mut seen = vec![false; self.tokens.len()];
        queries.iter().flat_map(|&query| self.ancestry(query)).for_each(|row| seen[row] = true);
        let keys: Vec<usize> = (0..seen.len()).filter(|&row| seen[row]).collect();
        let mut columns = vec![0; seen.len()];
        keys.iter().enumerate().for_each(|(column, &row)| columns[row] = column);
        let mut mask = vec![HIDDEN; queries.len() * keys.len()];
        for (line, &query) in mask.chunks_mut(keys.len()).zip(queries) {
            self.ancestry(query).for_each(|row| line[columns[row]] = 0.0);
        }
        Block { first, queries: queries.len(), keys, mask }
    }

    fn ancestry(&self, row: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(row), |&row| self.parents[row])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scored_row_sees_exactly_the_tokens_before_its_target() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let count = random.usize(1..6);
            let mut draw = || (0..random.usize(1..9)).map(|_| random.u32(..2)).collect::<Vec<_>>();
            let texts: Vec<_> = (0..count).map(|_| (draw(), draw())).collect();
            let sequences: Vec<_> =
                texts.iter().map(|(prompt, reply)| Sequence { prompt, reply }).collect();
            let packed = Packed::new(&sequences);
            let mut seen = Vec::new();
            for block in packed.blocks(&packed.scored_rows, random.usize(1..9)) {
                for line in block.mask.chunks(block.keys.len()) {
                    let rows = block.keys.iter().zip(line).filter(|(_, added)| **added == 0.0);
                    seen.push(rows.map(|(&row, _)| packed.tokens[row]).collect::<Vec<_>>());
                }
            }
            let before = texts.iter().flat_map(|(prompt, reply)| {
                (0..reply.len()).map(move |place| [prompt, &reply[..place]].concat())
            });
            assert_eq!(seen, before.collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_pairs_prompt_takes_its_rows_once() {
        let pair = [[4, 5], [6, 7]];
        let sequences = pair.each_ref().map(|reply| Sequence { prompt: &[1, 2, 3], reply });
        assert_eq!(Packed::new(&sequences).tokens, [1, 2, 3, 4, 6]);
    }
}

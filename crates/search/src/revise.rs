//! Making an index from an older one, at the cost of what has changed.

use foldhash::HashMap;

use crate::bm25::searchable_path;
use crate::index::{Dense, check_ids};
use crate::parallel::join;
use crate::{Index, Mode, Passage, Result, Vectors};

/// What is left of an index whose words have been carried over: enough to carry its graph over too.
pub struct Remains {
    dense: Option<Dense>,
    /// Each old row's new number, if it is still there.
    moves: Vec<Option<u32>>,
}

impl Index {
    /// For each of `passages`, a row of this index that has its title and text.
    pub fn rows_of(&self, passages: &[Passage]) -> Vec<Option<u32>> {
        let mut rows = vec![None; passages.len()];
        for (moved, was) in moves(&self.passages, passages).into_iter().zip(0..) {
            moved.inspect(|&row| rows[row as usize] = Some(was));
        }
        // The rest may be copies, or have moved to another file.
        let mut wanted: HashMap<_, Vec<usize>> = HashMap::default();
        for (row, passage) in passages.iter().enumerate().filter(|&(row, _)| rows[row].is_none()) {
            wanted.entry((&passage.title, &passage.text)).or_default().push(row);
        }
        for (old, was) in self.passages.iter().zip(0..) {
            let alike = wanted.remove(&(&old.title, &old.text)).unwrap_or_default();
            alike.into_iter().for_each(|row| rows[row] = Some(was));
        }
        rows
    }

    /// As [`Index::new`], but reads only the passages that this index lacks.
    pub fn revised(self, passages: Vec<Passage>) -> Result<(Self, Remains)> {
        let (old, new) = (self.passages, &passages);
        let (checked, moves) = join(|| check_ids(new), || moves(&old, new));
        checked?;
        let (bm25, ()) = join(|| self.bm25.revised(new, &moves), || drop(old));
        Ok((Self::of_parts(passages, bm25, Mode::Bm25, None), Remains { dense: self.dense, moves }))
    }

    /// As [`Index::with_hnsw`], but links only the vectors that the old graph lacks. With another
    /// seed, or if most of it would go, that graph is of no use.
    pub fn with_revised_hnsw(mut self, seed: u64, old: Remains) -> Result<Self> {
        let (Some(new), Some(Dense { vectors, graph: Some(graph), .. })) =
            (&mut self.dense, old.dense)
        else {
            return self.with_hnsw(seed);
        };
        let moves = of_same_vectors(old.moves, &vectors, &new.vectors);
        if graph.seed != seed || 2 * moves.iter().flatten().count() < moves.len() {
            return self.with_hnsw(seed);
        }
        new.graph = Some(graph.revised(&new.vectors, &moves));
        Ok(self)
    }
}

/// Pairs old passages with new ones that have the same words, one to one.
fn moves(old: &[Passage], new: &[Passage]) -> Vec<Option<u32>> {
    fn words(passage: &Passage) -> [&str; 3] {
        [&passage.title, &passage.text, searchable_path(passage)]
    }
    let mut rows: HashMap<_, Vec<u32>> = HashMap::default();
    // Most changes leave both ends as they were, and comparing is quicker than hashing.
    let same = |(a, b): &(&Passage, &Passage)| a == b || words(a) == words(b);
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    for row in (head..new.len() - tail).rev() {
        rows.entry(words(&new[row])).or_default().push(row as u32);
    }
    let middle = old[head..old.len() - tail].iter().map(|it| rows.get_mut(&words(it))?.pop());
    let kept = |rows: std::ops::Range<usize>| rows.map(|row| Some(row as u32));
    kept(0..head).chain(middle).chain(kept(new.len() - tail..new.len())).collect()
}

fn of_same_vectors(moves: Vec<Option<u32>>, old: &Vectors, new: &Vectors) -> Vec<Option<u32>> {
    let bits = |vectors, row| bytemuck::cast_slice::<_, u16>(Vectors::row(vectors, row));
    let check =
        |(moved, was): (Option<u32>, u32)| moved.filter(|&row| bits(old, was) == bits(new, row));
    moves.into_iter().zip(0..).map(check).collect()
}

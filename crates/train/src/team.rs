//! Processes that train one model together. Each runs the whole recipe in step with the others and
//! does its share of the episodes and of each batch. Only the first, the leader, touches the run's folder.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// How much of a file the leader passes on at a time.
const RELAYED_BYTES: usize = 1 << 20;

/// How the processes talk, such as MPI. Every rank makes the same calls in the same order, from
/// the thread that trains, and each call returns once all have made it.
pub trait Ranks {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// How many processes there are.
    fn count(&self) -> usize;

    /// Every rank's bytes, in the ranks' order.
    fn gather(&self, own: &[u8]) -> Vec<Vec<u8>>;

    /// Replaces each value by its sum over the ranks.
    fn sum(&self, values: &mut [f32]);
}

/// The processes that train together. The default is this one alone.
#[derive(Clone, Default)]
pub struct Team {
    ranks: Option<Rc<dyn Ranks>>,
    /// Set while the leader does something that the others skip.
    is_apart: Rc<Cell<bool>>,
}

impl Team {
    /// All of `ranks`.
    pub fn new(ranks: Rc<dyn Ranks>) -> Self {
        Self { ranks: Some(ranks).filter(|ranks| ranks.count() > 1), ..Self::default() }
    }

    /// Whether this process keeps the run's folder.
    pub fn leads(&self) -> bool {
        self.rank() == 0
    }

    /// How many processes there are.
    pub fn size(&self) -> usize {
        self.ranks().map_or(1, Ranks::count)
    }

    pub(crate) fn rank(&self) -> usize {
        self.ranks().map_or(0, Ranks::rank)
    }

    fn ranks(&self) -> Option<&dyn Ranks> {
        self.ranks.as_deref().filter(|_| !self.is_apart.get())
    }

    pub(crate) fn gather(&self, own: Vec<u8>) -> Vec<Vec<u8>> {
        match self.ranks() {
            Some(ranks) => ranks.gather(&own),
            None => vec![own],
        }
    }

    /// Every rank's value. Its own comes back through JSON too, so that all hold the same bits.
    pub(crate) fn gather_json<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        let unreadable = |error| Error::Invalid(format!("a rank's result cannot be read: {error}"));
        let all = self.gather(serde_json::to_vec(own).map_err(unreadable)?);
        all.iter().map(|bytes| serde_json::from_slice(bytes).map_err(unreadable)).collect()
    }

    pub(crate) fn sum(&self, values: &mut [f32]) {
        if let Some(ranks) = self.ranks() {
            ranks.sum(values);
        }
    }

    /// This rank's run of `items`, of about equal `cost`. Neighbours stay together, since they
    /// often share a prefix.
    pub(crate) fn share<'a, T>(&self, items: &'a [T], cost: impl Fn(&T) -> usize) -> &'a [T] {
        let costs: Vec<usize> = items.iter().map(|item| cost(item).max(1)).collect();
        let (total, mut before) = (costs.iter().sum::<usize>(), 0);
        let owner = |cost: &usize| {
            let middle = before + cost / 2;
            before += cost;
            middle * self.size() / total
        };
        let owners: Vec<usize> = costs.iter().map(owner).collect();
        let start_of = |rank| owners.partition_point(|&owner| owner < rank);
        &items[start_of(self.rank())..start_of(self.rank() + 1)]
    }

    /// The leader does `work` as if alone. The others get the default.
    pub(crate) fn by_leader<T: Default>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.leads() {
            return Ok(T::default());
        }
        let was_apart = self.is_apart.replace(true);
        let result = work();
        self.is_apart.set(was_apart);
        result
    }

    /// The leader's file, so that no file system need be shared. Every rank must read it alike.
    pub(crate) fn open(&self, path: &Path) -> io::Result<BufReader<Relayed<'_>>> {
        let mut file = None;
        self.relay(|| {
            file = Some(File::open(path)?);
            Ok(Vec::new())
        })?;
        Ok(BufReader::with_capacity(RELAYED_BYTES, Relayed { team: self, file }))
    }

    /// The bytes of the leader's file, on every rank. Each must ask.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.relay(|| std::fs::read(path))
    }

    /// Whether the leader has such a file.
    pub(crate) fn has(&self, path: &Path) -> bool {
        !matches!(self.open(path), Err(error) if error.kind() == ErrorKind::NotFound)
    }

    /// Gives every rank what the leader's `read` gave it, a failure included.
    fn relay(&self, read: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
        const READ: u8 = 0;
        const MISSING: u8 = 1;
        const FAILED: u8 = 2;
        if self.leads() {
            let result = read();
            if self.size() == 1 {
                return result;
            }
            self.gather(match &result {
                Ok(bytes) => [bytes.as_slice(), &[READ]].concat(),
                Err(error) if error.kind() == ErrorKind::NotFound => vec![MISSING],
                Err(error) => [error.to_string().as_bytes(), &[FAILED]].concat(),
            });
            return result;
        }
        let mut bytes = self.gather(Vec::new()).swap_remove(0);
        match bytes.pop() {
            Some(READ) => Ok(bytes),
            Some(MISSING) => Err(ErrorKind::NotFound.into()),
            _ => Err(io::Error::other(String::from_utf8_lossy(&bytes))),
        }
    }
}

/// A file that only the leader has open.
pub(crate) struct Relayed<'a> {
    team: &'a Team,
    file: Option<File>,
}

impl Read for Relayed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut bytes, most) = (Vec::new(), buffer.len().min(RELAYED_BYTES) as u64);
        let bytes = self.team.relay(|| {
            if let Some(file) = &mut self.file {
                file.take(most).read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        })?;
        bytes.as_slice().read(buffer)
    }
}

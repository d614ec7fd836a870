//! The index file.
//!
//! ```text
//! "HOPINDEX"  version: u32  body length: u64  CRC-32 of the body: u32     (little-endian)
//! body, in postcard: mode, optionally (embedder, width, halves, optionally the graph), passages, BM25
//! ```

use std::io::{self, BufWriter, Cursor, Seek, Write};

use bytemuck::{Pod, Zeroable, bytes_of, from_bytes};
use half::f16;
use serde_bytes::Bytes;

use crate::bm25::Bm25;
use crate::hnsw::Graph;
use crate::index::Dense;
use crate::memory::large_vec;
use crate::parallel::join;
use crate::{Error, Index, Mode, Passage, Result, Vectors, version_2};

const MAGIC: &[u8; 8] = b"HOPINDEX";
const VERSION: u32 = 3;
/// Its parts come in another order. It has other terms, which are made again, and another form of graph.
const OLDEST_VERSION: u32 = 2;

/// Every target that Hopscotch builds for is little-endian, so numbers are stored as they lie.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Header {
    magic: [u8; 8],
    version: u32,
    length: u64,
    checksum: u32,
}

/// A passage's id, title, text and source.
type StoredPassage<'a> = [&'a str; 4];
/// The embedder's name, the vectors' width, their bytes and the graph's.
type StoredDense<'a> = (&'a str, usize, &'a Bytes, Option<&'a Bytes>);

impl Index {
    /// The bytes that every index file starts with.
    pub const SIGNATURE: &[u8] = MAGIC;
    /// So many bytes at its start have its length and checksum, and so tell it from another.
    pub const HEADER_BYTES: usize = size_of::<Header>();

    /// The index as a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        let failed = |error| Error::Invalid(format!("cannot encode the index: {error}"));
        self.write(&mut file).map_err(failed)?;
        Ok(file.into_inner())
    }

    /// Writes the same into an empty file, without holding it all in memory.
    pub fn write(&self, mut file: impl Write + Seek) -> io::Result<()> {
        file.write_all(&[0; Self::HEADER_BYTES])?;
        let checksum = self.write_body(&mut file)?;
        let length = file.stream_position()? - Self::HEADER_BYTES as u64;
        file.rewind()?;
        file.write_all(bytes_of(&Header { magic: *MAGIC, version: VERSION, length, checksum }))
    }

    /// Gives its checksum. It is not generic, so that it is optimised as this crate is.
    fn write_body(&self, file: &mut dyn Write) -> io::Result<u32> {
        let mut file = Checked { file, checksum: crc32fast::Hasher::new(), error: None };
        let passages: Vec<StoredPassage> =
            self.passages.iter().map(|it| [&*it.id, &it.title, &it.text, &it.source]).collect();
        let graph = self.dense.as_ref().and_then(|dense| dense.graph.as_ref());
        let graph = graph.map(|graph| postcard::to_allocvec(&(graph.to_stored(), graph.seed)));
        let graph = graph.transpose().map_err(io::Error::other)?;
        let dense: Option<StoredDense> =
            self.dense.as_ref().map(|Dense { embedder, vectors, .. }| {
                let halves = Bytes::new(bytemuck::cast_slice(vectors.values()));
                (embedder.as_str(), vectors.width(), halves, graph.as_deref().map(Bytes::new))
            });
        let buffered = BufWriter::with_capacity(1 << 16, &mut file);
        let encoded =
            postcard::to_io(&(self.mode, dense, passages, &self.bm25), buffered).map(drop);
        encoded.map_err(|vague| file.error.unwrap_or(io::Error::other(vague)))?;
        Ok(file.checksum.finalize())
    }

    /// Reads what [`Index::to_bytes`] wrote; `name` is for messages.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let refuse =
            |cause: &str| Error::file(name, format!("{cause}; build one with `hopscotch index`"));
        if !bytes.starts_with(MAGIC) {
            return Err(refuse("this is not a Hopscotch index"));
        }
        let (header, body) = bytes
            .split_at_checked(Self::HEADER_BYTES)
            .ok_or_else(|| refuse("the index is truncated"))?;
        let Header { version, length, checksum, .. } = *from_bytes(header);
        if !(OLDEST_VERSION..=VERSION).contains(&version) {
            return Err(refuse(&format!(
                "the index has version {version} and this Hopscotch reads {OLDEST_VERSION} to {VERSION}"
            )));
        }
        if let short @ 1.. = length.saturating_sub(body.len() as u64) {
            return Err(refuse(&format!("the index is truncated, {short} bytes short")));
        }
        if body.len() as u64 != length || crc32fast::hash(body) != checksum {
            return Err(refuse("the index is damaged (its checksum is wrong)"));
        }
        decode(version, body).ok_or_else(|| refuse("the index is damaged (its parts do not agree)"))
    }

    /// Reads an index file.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open(path: &std::path::Path) -> Result<Self> {
        let name = path.display().to_string();
        // SAFETY: an index is replaced by renaming, and never written in place.
        let map = std::fs::File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let cure = "give a file made by `hopscotch index`";
        let refuse = |error| Error::file(&name, format!("cannot read it: {error}; {cure}"));
        Self::from_bytes(&name, &map.map_err(refuse)?)
    }
}

/// Takes the checksum of what is written, and keeps the cause of a failure, which postcard drops.
struct Checked<'a> {
    file: &'a mut dyn Write,
    checksum: crc32fast::Hasher,
    error: Option<io::Error>,
}

impl Write for Checked<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.checksum.update(bytes);
        let written = self.file.write_all(bytes).map(|()| bytes.len());
        written.map_err(|error| self.error.insert(error).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Checks everything that searching relies on, since a right checksum says nothing of the writer.
fn decode(version: u32, body: &[u8]) -> Option<Index> {
    let (mode, dense, words): (Mode, Option<StoredDense>, _) = match version {
        VERSION => postcard::take_from_bytes(body).map(|((mode, dense), rest)| (mode, dense, rest)),
        _ => postcard::from_bytes(body)
            .map(|(_, _, mode, dense): (Vec<StoredPassage>, Bm25, _, _)| (mode, dense, body)),
    }
    .ok()?;
    let (dense, words) =
        join(|| dense.map(|stored| decode_dense(version, stored)), || decode_words(version, words));
    let (passages, bm25) = words?;
    let dense = match dense {
        Some(dense) => Some(dense.filter(|dense| dense.vectors.rows() == passages.len())?),
        None => None,
    };
    let index = Index::of_parts(passages, bm25, mode, dense);
    index.check_mode(mode).is_ok().then_some(index)
}

fn decode_words(version: u32, bytes: &[u8]) -> Option<(Vec<Passage>, Bm25)> {
    let (passages, rest): (Vec<StoredPassage>, _) = postcard::take_from_bytes(bytes).ok()?;
    let passage = |[id, title, text, source]: StoredPassage| {
        Passage::new(id, title, text).with_source(source)
    };
    let passages: Vec<Passage> = passages.into_iter().map(passage).collect();
    let bm25 = match version {
        VERSION => postcard::from_bytes(rest).ok()?,
        _ => Bm25::new(&passages),
    };
    (!passages.is_empty() && bm25.covers(passages.len())).then_some((passages, bm25))
}

fn decode_dense(version: u32, (embedder, width, bytes, graph): StoredDense) -> Option<Dense> {
    let mut values = large_vec(bytes.len() / 2);
    values.extend(bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair)));
    // Not `all`, which stops early and so takes one value at a time.
    let are_finite = values.iter().fold(true, |so_far, value| so_far & value.is_finite());
    if bytes.len().checked_rem(width.checked_mul(2)?)? != 0 || bytes.is_empty() || !are_finite {
        return None;
    }
    let vectors = Vectors::from_values(width, values).ok()?;
    let graph = match graph {
        Some(bytes) => {
            let (layers, seed) = match version {
                VERSION => postcard::from_bytes(bytes).ok()?,
                _ => version_2::graph(bytes)?,
            };
            Some(Graph::from_stored(&layers, vectors.rows(), seed)?)
        }
        None => None,
    };
    Some(Dense { embedder: embedder.to_owned(), vectors, graph })
}

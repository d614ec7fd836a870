//! A remote file as a `ByteSource`: read in chunks, from storage first, never whole.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use futures::{FutureExt, future::LocalBoxFuture};
use hopscotch_formats::{Checksums, Part};
use hopscotch_model::ByteSource;
use js_sys::Uint8Array;

use crate::{
    edition::sha256,
    http::{Refusal, Span},
    probe::Hosted,
    remote::part_url,
    store::StoredFile,
    stream::Stream,
};

const CHUNK: u64 = Checksums::CHUNK;
/// Recent chunks stay in memory up to this size. It exceeds one layer of a 3B model, so reading
/// a layer's tensors out of file order fetches nothing twice, even with no storage.
const RECENT_BYTES: u64 = 64 << 20;

/// Counts the bytes read from a group of files, each byte once.
pub struct Meter {
    done: Cell<u64>,
    reported: Cell<u64>,
    report: Box<dyn Fn(u64)>,
    /// Whether the browser declined to store some of them.
    pub unstored: Cell<bool>,
}

impl Meter {
    pub fn new(report: impl Fn(u64) + 'static) -> Rc<Self> {
        let (done, reported, unstored) = Default::default();
        Rc::new(Self { done, reported, report: Box::new(report), unstored })
    }

    pub fn add(&self, bytes: u32) {
        self.done.update(|done| done + u64::from(bytes));
        self.show(0);
    }

    pub fn show(&self, in_flight: u32) {
        let total = self.done.get() + u64::from(in_flight);
        if total >= self.reported.get() + 500_000 {
            self.reported.set(total);
            (self.report)(total);
        }
    }
}

pub struct Reader {
    file: Hosted,
    parts: Vec<Part>,
    storage: StoredFile,
    meter: Rc<Meter>,
    /// Chunk `n` spans `edges[n]..edges[n + 1]`.
    edges: Vec<u64>,
    counted: Vec<Cell<bool>>,
    /// The latest first.
    recent: RefCell<VecDeque<(usize, Uint8Array)>>,
    /// Kept open for the chunks after.
    stream: Cell<Option<Stream>>,
}

impl Reader {
    /// `is_counted` if `meter` has counted the file's bytes already.
    pub fn new(
        (file, parts): (Hosted, Vec<Part>),
        size: u64,
        storage: StoredFile,
        meter: &Rc<Meter>,
        is_counted: bool,
    ) -> Self {
        let mut edges = vec![0];
        for part in &parts {
            edges.push(edges[edges.len() - 1] + part.bytes);
        }
        if parts.is_empty() {
            edges.extend((1..=size.div_ceil(CHUNK)).map(|n| (n * CHUNK).min(size)));
        }
        let (counted, meter) = (vec![Cell::new(is_counted); edges.len()], meter.clone());
        let (recent, stream) = Default::default();
        Self { file, parts, storage, meter, edges, counted, recent, stream }
    }

    fn length(&self, chunk: usize) -> u32 {
        (self.edges[chunk + 1] - self.edges[chunk]) as u32
    }

    async fn stored(&self, chunk: usize) -> Option<Uint8Array> {
        self.storage.get(self.edges[chunk], self.length(chunk)).await
    }

    fn chunk_at(&self, offset: u64) -> usize {
        self.edges.partition_point(|&edge| edge <= offset) - 1
    }

    async fn read_span(&self, offset: u64, length: usize) -> Result<Vec<u8>, String> {
        if offset.checked_add(length as u64).is_none_or(|end| end > self.size()) {
            return Err("the file is truncated. Replace it with a complete copy".into());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length).map_err(|_| "out of memory. Choose a smaller model")?;
        bytes.resize(length, 0);
        let mut filled = 0;
        while filled < length {
            let position = offset + filled as u64;
            let index = self.chunk_at(position);
            let chunk = self.chunk(index).await.map_err(|cause| {
                format!("{cause}. Try again: the download resumes from what is stored")
            })?;
            let start = (position - self.edges[index]) as u32;
            let count = (length - filled).min((chunk.length() - start) as usize);
            chunk.subarray(start, start + count as u32).copy_to(&mut bytes[filled..][..count]);
            filled += count;
        }
        Ok(bytes)
    }

    async fn chunk(&self, index: usize) -> Result<Uint8Array, Refusal> {
        let recent = self.recent.borrow().iter().find(|(kept, _)| *kept == index).cloned();
        let bytes = match recent {
            Some((_, bytes)) => bytes,
            None => match self.stored(index).await {
                Some(bytes) => bytes,
                None if self.parts.is_empty() => self.download_range(index).await?,
                None => self.download_part(index).await?,
            },
        };
        self.remember(index, &bytes);
        Ok(bytes)
    }

    /// Tensors are not wanted in file order. So that one request serves, the chunks on the way to
    /// the one wanted are kept too.
    async fn download_range(&self, index: usize) -> Result<Uint8Array, Refusal> {
        let wanted = self.edges[index];
        let from = |start| Stream::new(&self.file, Span { start, end: Some(self.size()) });
        let open = self.stream.take().filter(|open| open.position <= wanted);
        let mut stream =
            open.unwrap_or_else(|| from(if self.file.has_ranges { wanted } else { 0 }));
        loop {
            let next = self.chunk_at(stream.position);
            if next < index && self.file.has_ranges && self.is_wasted(next, wanted).await {
                stream = from(wanted);
                continue;
            }
            let bytes = self.receive(&mut stream, next).await?;
            self.keep(next, &bytes).await;
            if next == index {
                self.stream.set(Some(stream));
                return Ok(bytes);
            }
        }
    }

    /// Whether a chunk on the way to `wanted` is here already, or would be forgotten before its turn.
    async fn is_wasted(&self, chunk: usize, wanted: u64) -> bool {
        let is_far = wanted - self.edges[chunk] > RECENT_BYTES - 2 * CHUNK;
        (is_far && self.meter.unstored.get()) || self.stored(chunk).await.is_some()
    }

    async fn download_part(&self, index: usize) -> Result<Uint8Array, Refusal> {
        let part = &self.parts[index];
        let failed = |how: String| Refusal::Failed(format!("part {}{how}", part.name));
        let file = Hosted::at(part_url(&self.file.url, part));
        let mut stream = Stream::new(&file, Span { start: 0, end: Some(part.bytes) });
        let bytes = self.receive(&mut stream, index).await;
        let bytes = bytes.map_err(|refusal| failed(format!(": {refusal}")))?;
        if !sha256(&bytes).eq_ignore_ascii_case(&part.sha256) {
            return Err(failed(" does not have the hash that the site pins".into()));
        }
        self.keep(index, &bytes).await;
        Ok(bytes)
    }

    async fn receive(&self, stream: &mut Stream, index: usize) -> Result<Uint8Array, Refusal> {
        let new = !self.counted[index].get();
        let progress = |arrived| self.meter.show(if new { arrived } else { 0 });
        stream.read(self.length(index), progress).await
    }

    async fn keep(&self, index: usize, bytes: &Uint8Array) {
        if !self.storage.put(self.edges[index], bytes).await {
            self.meter.unstored.set(true);
        }
        self.remember(index, bytes);
    }

    fn remember(&self, index: usize, bytes: &Uint8Array) {
        if !self.counted[index].replace(true) {
            self.meter.add(bytes.length());
        }
        let mut recent = self.recent.borrow_mut();
        recent.retain(|(kept, _)| *kept != index);
        recent.push_front((index, bytes.clone()));
        // Two stay whatever their size, for a layer that straddles two large parts.
        while recent.len() > 2
            && recent.iter().map(|(_, kept)| u64::from(kept.length())).sum::<u64>() > RECENT_BYTES
        {
            recent.pop_back();
        }
    }
}

impl ByteSource for Reader {
    fn name(&self) -> &str {
        &self.file.url
    }

    fn size(&self) -> u64 {
        self.edges[self.edges.len() - 1]
    }

    fn read(
        &self,
        offset: u64,
        len: usize,
    ) -> LocalBoxFuture<'_, hopscotch_model::Result<Vec<u8>>> {
        let failed = |message| hopscotch_model::Fault::Io(message).in_file(self.name());
        self.read_span(offset, len).map(move |bytes| bytes.map_err(failed)).boxed_local()
    }
}

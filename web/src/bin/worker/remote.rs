//! A file on a web host as a `ByteSource`: read in chunks, from storage first, never whole.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    ops::Range,
    rc::Rc,
};

use futures::{FutureExt, future::LocalBoxFuture};
use hopscotch_formats::Part;
use hopscotch_model::ByteSource;
use js_sys::Uint8Array;
use sha2::{Digest, Sha256};

use crate::{
    http::{Download, Refusal},
    store::{self, Record, StoredFile},
};

const CHUNK: u64 = 8 << 20;
/// Recent chunks stay in memory up to this size. It exceeds one layer of a 3B model, so reading
/// a layer's tensors out of file order fetches nothing twice, even with no storage.
const RECENT_BYTES: u64 = 64 << 20;
/// No browser can run a larger one, and a list of its chunks must stay small.
const LARGEST_FILE: u64 = 64 << 30;

/// A file that is known to exist, of which nothing has been read yet.
#[derive(Clone)]
pub struct RemoteFile {
    url: String,
    /// If there are any, they are the chunks, and lie in the folder of `url`.
    parts: Vec<Part>,
    record: Record,
    /// How many of its bytes the browser already holds.
    pub stored: u64,
}

impl RemoteFile {
    /// Asks the host about the file. If it cannot answer, a complete stored copy will do.
    pub async fn find(owner: &str, url: String) -> Result<Self, Refusal> {
        let (record, stored) = match (probe(owner, &url).await, store::inspect(&url).await) {
            (Ok(record), Some((kept, stored))) if kept == record => (record, stored),
            (Ok(record), _) => (record, 0),
            (Err(_), Some((kept, stored))) if stored == kept.size => (kept, stored),
            (Err(refusal), _) => return Err(refusal),
        };
        Ok(Self { url, parts: Vec::new(), record, stored })
    }

    /// A file that exists at `url` only as parts beside it.
    pub async fn find_parts(owner: &str, url: String, parts: &[Part]) -> Result<Self, Refusal> {
        let record = Record {
            owner: owner.into(),
            size: parts.iter().map(|part| part.bytes).sum(),
            edition: parts.iter().map(|part| part.sha256.as_str()).collect(),
        };
        let kept = store::inspect(&url).await.filter(|(kept, _)| *kept == record);
        let file = Self { url, parts: parts.into(), record, stored: kept.map_or(0, |kept| kept.1) };
        if file.stored < file.size() {
            Download::start(&file.chunk_url(0), Some(0..1)).await?;
        }
        Ok(file)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn size(&self) -> u64 {
        self.record.size
    }

    pub async fn open(&self, meter: &Rc<Meter>) -> Reader {
        let mut edges = vec![0];
        for part in &self.parts {
            edges.push(edges[edges.len() - 1] + part.bytes);
        }
        if self.parts.is_empty() {
            edges.extend((1..=self.size().div_ceil(CHUNK)).map(|n| (n * CHUNK).min(self.size())));
        }
        Reader {
            file: self.clone(),
            storage: StoredFile::open(&self.url, &self.record).await,
            meter: meter.clone(),
            counted: vec![Cell::new(false); edges.len()],
            edges,
            recent: RefCell::default(),
            stream: Cell::default(),
        }
    }

    /// All of a small file.
    pub async fn read_whole(&self, meter: &Rc<Meter>) -> hopscotch_model::Result<Vec<u8>> {
        self.open(meter).await.read(0, self.size().try_into().unwrap_or(usize::MAX)).await
    }

    /// Deletes what is stored of it.
    pub async fn discard(&self) {
        store::discard(&self.url).await;
    }

    fn chunk_url(&self, chunk: usize) -> String {
        match (self.parts.get(chunk), self.url.rsplit_once('/')) {
            (Some(part), Some((folder, _))) => format!("{folder}/{}", part.name),
            _ => self.url.clone(),
        }
    }
}

async fn probe(owner: &str, url: &str) -> Result<Record, Refusal> {
    let download = Download::start(url, Some(0..1)).await?;
    let edition = download.edition();
    let size = match download.file_size() {
        Some(size) if size <= LARGEST_FILE => size,
        Some(_) => return Err(Refusal::Failed("it is too large for a browser".into())),
        // Hosts often compress these on the fly, and they are small enough to measure.
        None if url.ends_with(".json") || url.ends_with(".jinja") => {
            let whole = Download::start(url, None).await?.read_to_end().await;
            whole.map_err(Refusal::Failed)?.len() as u64
        }
        None => return Err(Refusal::Failed("its host does not state its size".into())),
    };
    Ok(Record { owner: owner.into(), size, edition })
}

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

    fn show(&self, in_flight: u32) {
        let total = self.done.get() + u64::from(in_flight);
        if total >= self.reported.get() + 500_000 {
            self.reported.set(total);
            (self.report)(total);
        }
    }
}

/// An opened [`RemoteFile`].
pub struct Reader {
    file: RemoteFile,
    storage: StoredFile,
    meter: Rc<Meter>,
    /// Chunk `n` spans `edges[n]..edges[n + 1]`.
    edges: Vec<u64>,
    counted: Vec<Cell<bool>>,
    /// The latest first.
    recent: RefCell<VecDeque<(usize, Uint8Array)>>,
    /// The answer of a host that ignores ranges, kept open for the chunks after.
    stream: Cell<Option<Download>>,
}

impl Reader {
    fn span(&self, chunk: usize) -> (Range<u64>, u32) {
        let span = self.edges[chunk]..self.edges[chunk + 1];
        (span.clone(), (span.end - span.start) as u32)
    }

    fn chunk_at(&self, offset: u64) -> usize {
        self.edges.partition_point(|&edge| edge <= offset) - 1
    }

    async fn read_span(&self, offset: u64, length: usize) -> Result<Vec<u8>, String> {
        if offset.checked_add(length as u64).is_none_or(|end| end > self.file.size()) {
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

    async fn chunk(&self, index: usize) -> Result<Uint8Array, String> {
        let recent = self.recent.borrow().iter().find(|(kept, _)| *kept == index).cloned();
        let (span, length) = self.span(index);
        let bytes = match recent {
            Some((_, bytes)) => bytes,
            None => match self.storage.get(span.start, length).await {
                Some(bytes) => bytes,
                None if self.file.parts.is_empty() => self.download_range(index).await?,
                None => self.download_part(index).await?,
            },
        };
        self.remember(index, &bytes);
        Ok(bytes)
    }

    async fn download_range(&self, index: usize) -> Result<Uint8Array, String> {
        let (wanted, _) = self.span(index);
        let mut download = match self.stream.take().filter(|open| open.position <= wanted.start) {
            Some(open) => open,
            None => self.request(wanted).await?,
        };
        loop {
            let next = self.chunk_at(download.position);
            let bytes = self.receive(&mut download, next).await?;
            self.keep(next, &bytes).await;
            if next == index {
                self.stream.set(download.is_whole_file().then_some(download));
                return Ok(bytes);
            }
        }
    }

    async fn request(&self, span: Range<u64>) -> Result<Download, String> {
        let download = Download::start(&self.file.url, Some(span)).await;
        let download = download.map_err(|refusal| refusal.to_string())?;
        let resized = download.file_size().is_some_and(|size| size != self.file.size());
        if resized || download.edition() != self.file.record.edition {
            return Err("the file changed on its host during the download".into());
        }
        Ok(download)
    }

    async fn download_part(&self, index: usize) -> Result<Uint8Array, String> {
        let part = &self.file.parts[index];
        let download = Download::start(&self.file.chunk_url(index), None).await;
        let mut download = download.map_err(|refusal| format!("part {}: {refusal}", part.name))?;
        let bytes = self.receive(&mut download, index).await?;
        if !sha256(&bytes).eq_ignore_ascii_case(&part.sha256) {
            return Err(format!("part {} does not have the hash that the site pins", part.name));
        }
        self.keep(index, &bytes).await;
        Ok(bytes)
    }

    async fn receive(&self, download: &mut Download, index: usize) -> Result<Uint8Array, String> {
        let new = !self.counted[index].get();
        download
            .read(self.span(index).1, |arrived| self.meter.show(if new { arrived } else { 0 }))
            .await
    }

    async fn keep(&self, index: usize, bytes: &Uint8Array) {
        if !self.storage.put(self.edges[index], bytes).await {
            self.meter.unstored.set(true);
        }
        self.remember(index, bytes);
    }

    fn remember(&self, index: usize, bytes: &Uint8Array) {
        if !self.counted[index].replace(true) {
            self.meter.done.update(|done| done + u64::from(bytes.length()));
            self.meter.show(0);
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
        self.file.size()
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

/// Hashes a megabyte at a time, since the wasm heap never shrinks.
fn sha256(bytes: &Uint8Array) -> String {
    const STEP: u32 = 1 << 20;
    let mut hash = Sha256::new();
    for start in (0..bytes.length()).step_by(STEP as usize) {
        hash.update(bytes.subarray(start, bytes.length().min(start + STEP)).to_vec());
    }
    format!("{:x}", hash.finalize())
}

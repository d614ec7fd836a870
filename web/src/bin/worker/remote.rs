//! A file on a web host, and what the browser holds of it.

use std::rc::Rc;

use hopscotch_formats::{Checksums, Part};
use hopscotch_model::{ByteSource, Fault};

use crate::{
    chunks::{Meter, Reader},
    edition::Edition,
    http::{Refusal, Span},
    probe::{Hosted, LARGEST_FILE, probe},
    retry::Patience,
    store::{self, Record, StoredFile},
    stream::Stream,
};

/// The size on record until a download has shown the true one.
const UNMEASURED: u64 = LARGEST_FILE;

/// A file that is known to exist, of which nothing has been read yet.
#[derive(Clone)]
pub struct RemoteFile {
    hosted: Hosted,
    /// If there are any, they are the chunks, and lie in the file's folder.
    parts: Vec<Part>,
    record: Record,
    /// How many of its bytes the browser already holds.
    pub stored: u64,
}

impl RemoteFile {
    /// Asks the host about the file. If it cannot answer, a complete stored copy will do.
    pub async fn find(owner: &str, url: String) -> Result<Self, Refusal> {
        let kept = store::inspect(&url).await.filter(|(kept, _)| kept.size != UNMEASURED);
        let whole = kept.clone().filter(|(kept, stored)| kept.size == *stored);
        let patience = if whole.is_some() { Patience::GLANCE } else { Patience::LOOKUP };
        let found = async { Self::of(owner, probe(&url, patience).await?, kept).await };
        match (found.await, whole) {
            (Err(_), Some((record, stored))) => {
                Ok(Self { hosted: Hosted::at(url), parts: Vec::new(), record, stored })
            }
            (found, _) => found,
        }
    }

    async fn of(owner: &str, hosted: Hosted, kept: Option<(Record, u64)>) -> Result<Self, Refusal> {
        let edition = Edition::of(hosted).await?;
        let (size, name) = (edition.hosted.size.unwrap_or(UNMEASURED), edition.name());
        let (record, stored) = match kept {
            Some((kept, stored)) if edition.is_stored_as(&kept).await? => {
                let renamed = Record { edition: name, ..kept.clone() };
                let is_renamed =
                    renamed != kept && store::relabel(&edition.hosted.url, &renamed).await;
                (if is_renamed { renamed } else { kept }, stored)
            }
            _ => (Record { owner: owner.into(), size, edition: name }, 0),
        };
        let Edition { mut hosted, listed } = edition;
        hosted.estimate = listed.map(|listed| listed.bytes).or(hosted.estimate);
        Ok(Self { hosted, parts: Vec::new(), record, stored })
    }

    /// A file that exists at `url` only as parts beside it.
    pub async fn find_parts(owner: &str, url: String, parts: &[Part]) -> Result<Self, Refusal> {
        let record = Record {
            owner: owner.into(),
            size: parts.iter().map(|part| part.bytes).sum(),
            edition: parts.iter().map(|part| part.sha256.as_str()).collect(),
        };
        let kept = store::inspect(&url).await.filter(|(kept, _)| *kept == record);
        let stored = kept.map_or(0, |kept| kept.1);
        if let Some(first) = parts.first().filter(|_| stored < record.size) {
            probe(&part_url(&url, first), Patience::LOOKUP).await?;
        }
        Ok(Self { hosted: Hosted::at(url), parts: parts.into(), record, stored })
    }

    pub fn url(&self) -> &str {
        &self.hosted.url
    }

    /// Its size, or an estimate. `None` if only a download can tell.
    pub fn size(&self) -> Option<u64> {
        Some(self.record.size).filter(|size| *size != UNMEASURED).or(self.hosted.estimate)
    }

    pub fn is_stored(&self) -> bool {
        self.stored == self.record.size
    }

    pub async fn open(&self, meter: &Rc<Meter>) -> hopscotch_model::Result<Reader> {
        let (mut record, is_unmeasured) = (self.record.clone(), self.record.size == UNMEASURED);
        if is_unmeasured {
            let failed = |refusal: Refusal| Fault::Io(refusal.to_string()).in_file(self.url());
            record.size = self.measure(meter).await.map_err(failed)?;
            store::relabel(self.url(), &record).await;
        }
        let storage = StoredFile::open(self.url(), &record).await;
        let file = (self.hosted.clone(), self.parts.clone());
        Ok(Reader::new(file, record.size, storage, meter, is_unmeasured))
    }

    /// Downloads it into storage, and gives its size.
    async fn measure(&self, meter: &Meter) -> Result<u64, Refusal> {
        let storage = StoredFile::open(self.url(), &self.record).await;
        let mut stream = Stream::new(&self.hosted, Span { start: 0, end: None });
        while stream.position < LARGEST_FILE {
            let start = stream.position;
            let chunk = stream.read(Checksums::CHUNK as u32, |arrived| meter.show(arrived)).await?;
            meter.add(chunk.length());
            if chunk.length() > 0 {
                storage.put(start, &chunk).await;
            }
            if u64::from(chunk.length()) < Checksums::CHUNK {
                return Ok(stream.position);
            }
        }
        Err(Refusal::Failed("it is too large for a browser".into()))
    }

    /// All of a small file.
    pub async fn read_whole(&self, meter: &Rc<Meter>) -> hopscotch_model::Result<Vec<u8>> {
        let reader = self.open(meter).await?;
        reader.read(0, reader.size().try_into().unwrap_or(usize::MAX)).await
    }

    /// Deletes what is stored of it.
    pub async fn discard(&self) {
        store::discard(self.url()).await;
    }
}

pub fn part_url(file_url: &str, part: &Part) -> String {
    format!("{}/{}", file_url.rsplit_once('/').map_or(file_url, |(folder, _)| folder), part.name)
}

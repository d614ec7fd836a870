//! A file read onward in one request, and taken up at the same byte when that is cut or stalls.

use js_sys::Uint8Array;

use crate::{
    http::{Download, Refusal, Span},
    probe::Hosted,
    retry::{Patience, retrying},
};

pub struct Stream {
    file: Hosted,
    download: Option<Download>,
    /// The offset in the file of the next byte read.
    pub position: u64,
    /// Where the reading ends, if that is known.
    end: Option<u64>,
}

impl Stream {
    /// Sends nothing until it is read.
    pub fn new(file: &Hosted, Span { start, end }: Span) -> Self {
        Self { file: file.clone(), download: None, position: start, end }
    }

    /// `length` bytes, outside the wasm heap, or fewer at an end that was not known. `progress`
    /// hears how many have arrived.
    pub async fn read(
        &mut self,
        length: u32,
        progress: impl Fn(u32),
    ) -> Result<Uint8Array, Refusal> {
        let (bytes, url) = (Uint8Array::new_with_length(length), self.file.url.clone());
        let mut filled = 0;
        while filled < length {
            // Each piece has tries of its own, so a download lasts for as long as it advances.
            let piece =
                retrying(&url, Patience::DOWNLOAD, async || self.next(length - filled).await);
            let Some(piece) = piece.await? else { break };
            bytes.set(&piece, filled);
            filled += piece.length();
            progress(filled);
        }
        Ok(bytes.subarray(0, filled))
    }

    async fn next(&mut self, limit: u32) -> Result<Option<Uint8Array>, Refusal> {
        let mut download = match self.download.take() {
            Some(download) => download,
            None => self.connect().await?,
        };
        let piece = download.next(limit).await?;
        if piece.is_none() && self.end.is_some() {
            return Err(ended_early());
        }
        self.position = download.position;
        self.download = Some(download);
        Ok(piece)
    }

    async fn connect(&mut self) -> Result<Download, Refusal> {
        let Hosted { url, tag, size, has_ranges, .. } = &mut self.file;
        let span = match has_ranges {
            true => Span { start: self.position, end: self.end },
            false => Span { start: 0, end: None },
        };
        let mut download = Download::start(url, span, Patience::DOWNLOAD).await?;
        let resized = *has_ranges && size.zip(download.file_size()).is_some_and(|(a, b)| a != b);
        if resized || tag.as_ref().is_some_and(|tag| *tag != download.tag()) {
            return Err(Refusal::Failed("the file changed on its host during the download".into()));
        }
        *has_ranges &= !download.is_whole_file();
        while download.position < self.position {
            let unwanted = u32::try_from(self.position - download.position).unwrap_or(u32::MAX);
            download.next(unwanted).await?.ok_or_else(ended_early)?;
        }
        Ok(download)
    }
}

fn ended_early() -> Refusal {
    Refusal::Broken("the download ended early".into())
}

//! `fetch`, with the body read piece by piece and the request aborted on drop.

use std::ops::Range;

use js_sys::{Object, Reflect, Uint8Array};
use wasm_bindgen::JsCast;
use web_sys::{
    AbortController, AbortSignal, Headers, ReadableStreamDefaultReader, RequestCache, RequestInit,
    Response,
};

use crate::js::{describe, resolve, scope};

/// Why there is no body to read.
pub enum Refusal {
    Missing,
    Failed(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Missing => "there is no such file",
            Self::Failed(cause) => cause,
        })
    }
}

pub struct Download {
    response: Response,
    reader: ReadableStreamDefaultReader,
    abort: AbortController,
    /// Received, and not yet read.
    unread: Uint8Array,
    /// The offset in the file of the next byte read.
    pub position: u64,
}

impl Download {
    /// A host may ignore the range and send everything, which `position` then shows.
    pub async fn start(url: &str, range: Option<Range<u64>>) -> Result<Self, Refusal> {
        let broken = |thrown| Refusal::Failed(describe(thrown));
        let abort = AbortController::new().map_err(broken)?;
        let headers = Headers::new().map_err(broken)?;
        if let Some(Range { start, end }) = &range {
            headers.set("Range", &format!("bytes={start}-{}", end - 1)).map_err(broken)?;
        }
        let options = RequestInit::new();
        options.set_headers(&headers);
        options.set_signal(Some(&abort.signal()));
        // The HTTP cache would hold a second copy of what we store ourselves.
        options.set_cache(RequestCache::NoStore);
        let response: Response = resolve(scope().fetch_with_str_and_init(url, &options))
            .await
            .map_err(|cause| Refusal::Failed(format!("its host cannot be reached ({cause})")))?;
        let status = response.status();
        let Some(body) = response.body() else {
            return Err(Refusal::Failed(format!("its host answered {status}, with no content")));
        };
        let reader = body.get_reader().unchecked_into();
        let unread = Uint8Array::new_with_length(0);
        let mut download = Self { response, reader, abort, unread, position: 0 };
        // Many static hosts answer for a missing file with their home page.
        let web_page = download.header("Content-Type").is_some_and(|t| t.starts_with("text/html"));
        match status {
            404 | 410 => return Err(Refusal::Missing),
            200 if web_page => return Err(Refusal::Missing),
            200 => {}
            206 => download.position = range.map_or(0, |range| range.start),
            416 => return Err(Refusal::Failed("it is empty or has been cut short".into())),
            _ => return Err(Refusal::Failed(format!("its host answered with status {status}"))),
        }
        Ok(download)
    }

    fn header(&self, name: &str) -> Option<String> {
        self.response.headers().get(name).ok()?
    }

    pub fn is_whole_file(&self) -> bool {
        self.response.status() == 200
    }

    /// The whole file's size, if the host states it.
    pub fn file_size(&self) -> Option<u64> {
        if !self.is_whole_file() {
            return self.header("Content-Range")?.rsplit_once('/')?.1.parse().ok();
        }
        let compressed = self.header("Content-Encoding").is_some_and(|kind| kind != "identity");
        self.header("Content-Length").filter(|_| !compressed)?.parse().ok()
    }

    /// The host's own mark of the file's version.
    pub fn edition(&self) -> String {
        let mark = self.header("ETag").or_else(|| self.header("Last-Modified"));
        mark.unwrap_or_default().trim_start_matches("W/").into()
    }

    /// At most `limit` more bytes, or `None` at the end.
    async fn next(&mut self, limit: u32) -> Result<Option<Uint8Array>, String> {
        while self.unread.length() == 0 {
            let result: Object = resolve(self.reader.read())
                .await
                .map_err(|cause| format!("the download was cut ({cause})"))?;
            match Reflect::get(&result, &"value".into()).and_then(JsCast::dyn_into) {
                Ok(piece) => self.unread = piece,
                Err(_) => return Ok(None),
            }
        }
        let piece = self.unread.subarray(0, limit.min(self.unread.length()));
        self.unread = self.unread.subarray(piece.length(), self.unread.length());
        self.position += u64::from(piece.length());
        Ok(Some(piece))
    }

    /// Exactly `length` bytes, outside the wasm heap. `progress` hears how many have arrived.
    pub async fn read(
        &mut self,
        length: u32,
        progress: impl Fn(u32),
    ) -> Result<Uint8Array, String> {
        let bytes = Uint8Array::new_with_length(length);
        let mut filled = 0;
        while filled < length {
            let piece = self.next(length - filled).await?.ok_or("the download ended early")?;
            bytes.set(&piece, filled);
            filled += piece.length();
            progress(filled);
        }
        Ok(bytes)
    }

    /// The rest of a small file.
    pub async fn read_to_end(mut self) -> Result<Vec<u8>, String> {
        const LARGEST: usize = 256 << 20;
        let mut bytes = Vec::new();
        while let Some(piece) = self.next(u32::MAX).await? {
            bytes.extend(piece.to_vec());
            if bytes.len() > LARGEST {
                return Err("it is too large to be read in one piece".into());
            }
        }
        Ok(bytes)
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        self.abort.abort();
    }
}

/// A small file that is not worth storing, or `None` if the host does not have it.
pub async fn fetch_small(url: &str) -> Result<Option<Vec<u8>>, String> {
    let bytes = match Download::start(url, None).await {
        Ok(download) => download.read_to_end().await.map(Some),
        Err(Refusal::Missing) => Ok(None),
        Err(Refusal::Failed(cause)) => Err(cause),
    };
    bytes.map_err(|cause| format!("{url} cannot be read: {cause}."))
}

/// The status and the body of an API's reply, whatever the status. No cookie goes with the request.
pub async fn fetch_reply(url: &str) -> Result<(u16, Vec<u8>), String> {
    const PATIENCE_MILLISECONDS: u32 = 20_000;
    let options = RequestInit::new();
    options.set_signal(Some(&AbortSignal::timeout_with_u32(PATIENCE_MILLISECONDS)));
    let response: Response = resolve(scope().fetch_with_str_and_init(url, &options)).await?;
    let body: js_sys::ArrayBuffer = resolve(response.array_buffer().map_err(describe)?).await?;
    Ok((response.status(), Uint8Array::new(&body).to_vec()))
}

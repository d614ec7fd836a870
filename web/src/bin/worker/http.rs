//! One `fetch`, with the body read piece by piece and the request aborted on drop or in silence.

use std::pin::pin;

use hopscotch_runtime::retry::{is_transient, wait_for_quota};
use js_sys::{Date, Object, Reflect, Uint8Array};
use wasm_bindgen::JsCast;
use web_sys::{
    AbortController, Headers, ReadableStreamDefaultReader, RequestCache, RequestInit, Response,
};

use crate::{
    js::{describe, is_own_origin, resolve, scope, within},
    retry::{Delay, Patience, host_of, retrying},
};

/// Seconds of silence after which the visitor is told.
const STALL: f64 = 5.0;

/// Why there is no body to read.
pub enum Refusal {
    Missing,
    /// Another try would fare no better.
    Failed(String),
    /// The connection failed, or was cut.
    Broken(String),
    Silent,
    Busy {
        status: u16,
        retry_after: Option<f64>,
        resets_in: Option<f64>,
    },
}

impl Refusal {
    pub fn is_transient(&self) -> bool {
        !matches!(self, Self::Missing | Self::Failed(_))
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing => write!(f, "there is no such file"),
            Self::Failed(cause) | Self::Broken(cause) => write!(f, "{cause}"),
            Self::Silent => write!(f, "its host sends nothing"),
            Self::Busy { status, .. } => write!(f, "its host answered with status {status}"),
        }
    }
}

/// The bytes from `start`, up to `end` or the file's own.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: u64,
    pub end: Option<u64>,
}

pub struct Download {
    response: Response,
    reader: ReadableStreamDefaultReader,
    watch: Watch,
    /// Received, and not yet read.
    unread: Uint8Array,
    /// The offset in the file of the next byte read.
    pub position: u64,
}

impl Download {
    /// The answer may be the whole file, which `position` then shows.
    pub async fn start(url: &str, span: Span, patience: Patience) -> Result<Self, Refusal> {
        // A range of a compressed file cannot be decoded. Firefox passes it on, and Chromium fails.
        // A connection that drops looks the same, but not twice, and must not cost the ranges.
        let ranged = match Self::request(url, Some(span), patience).await {
            Err(Refusal::Broken(_)) if span.start == 0 => {
                Self::request(url, Some(span), patience).await
            }
            first => first,
        };
        match ranged {
            Ok(download) if download.is_whole_file() || !download.is_compressed() => Ok(download),
            Ok(_) => Self::request(url, None, patience).await,
            Err(Refusal::Broken(_)) if span.start == 0 => Self::request(url, None, patience).await,
            Err(refusal) => Err(refusal),
        }
    }

    async fn request(url: &str, span: Option<Span>, patience: Patience) -> Result<Self, Refusal> {
        let unusable = |thrown| Refusal::Failed(describe(thrown));
        let abort = AbortController::new().map_err(unusable)?;
        let headers = Headers::new().map_err(unusable)?;
        if let Some(Span { start, end }) = span {
            let last = end.map(|end| (end - 1).to_string()).unwrap_or_default();
            headers.set("Range", &format!("bytes={start}-{last}")).map_err(unusable)?;
        }
        let options = RequestInit::new();
        options.set_headers(&headers);
        options.set_signal(Some(&abort.signal()));
        // The HTTP cache would hold a second copy of what we store ourselves.
        options.set_cache(RequestCache::NoStore);
        let watch = Watch { url: url.into(), patience, abort };
        let answer = watch.hear(resolve(scope().fetch_with_str_and_init(url, &options))).await?;
        let response: Response = answer
            .map_err(|cause| Refusal::Broken(format!("its host cannot be reached ({cause})")))?;
        check_status(&response)?;
        let body = response.body().ok_or(Refusal::Failed("its host sent no content".into()))?;
        let position = span.filter(|_| response.status() == 206).map_or(0, |span| span.start);
        let (reader, unread) = (body.get_reader().unchecked_into(), Uint8Array::new_with_length(0));
        Ok(Self { response, reader, watch, unread, position })
    }

    pub fn is_whole_file(&self) -> bool {
        self.response.status() == 200
    }

    fn is_compressed(&self) -> bool {
        header(&self.response, "Content-Encoding").is_some_and(|kind| kind != "identity")
    }

    /// The whole file's size, if the host states it beyond doubt.
    pub fn file_size(&self) -> Option<u64> {
        if !self.is_whole_file() {
            return header(&self.response, "Content-Range")?.rsplit_once('/')?.1.parse().ok();
        }
        // Another origin's `Content-Encoding` is hidden from us.
        self.sent_size().filter(|_| is_own_origin(&self.response.url()) && !self.is_compressed())
    }

    /// The size of the whole file as it travels, which may be compressed.
    pub fn sent_size(&self) -> Option<u64> {
        header(&self.response, "Content-Length").filter(|_| self.is_whole_file())?.parse().ok()
    }

    /// The host's own mark of the file's version.
    pub fn tag(&self) -> String {
        let mark = header(&self.response, "ETag").or(header(&self.response, "Last-Modified"));
        mark.unwrap_or_default().trim_start_matches("W/").into()
    }

    /// At most `limit` more bytes, or `None` at the end.
    pub async fn next(&mut self, limit: u32) -> Result<Option<Uint8Array>, Refusal> {
        while self.unread.length() == 0 {
            let result: Object = (self.watch.hear(resolve(self.reader.read())).await?)
                .map_err(|cause| Refusal::Broken(format!("the download was cut ({cause})")))?;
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

    /// The rest of a small file.
    pub async fn read_to_end(&mut self) -> Result<Vec<u8>, Refusal> {
        const LARGEST: usize = 256 << 20;
        let mut bytes = Vec::new();
        while let Some(piece) = self.next(u32::MAX).await? {
            bytes.extend(piece.to_vec());
            if bytes.len() > LARGEST {
                return Err(Refusal::Failed("it is too large to be read in one piece".into()));
            }
        }
        Ok(bytes)
    }
}

/// Ends a request when dropped, and notices when its host falls silent.
struct Watch {
    url: String,
    patience: Patience,
    abort: AbortController,
}

impl Watch {
    async fn hear<T>(&self, answer: impl Future<Output = T>) -> Result<T, Refusal> {
        let mut answer = pin!(answer);
        if let Some(answer) = within(STALL, &mut answer).await {
            return Ok(answer);
        }
        let host = host_of(&self.url);
        let _delay = Delay::announce(format!("The connection to {host} has stalled."));
        within(self.patience.seconds - STALL, answer).await.ok_or(Refusal::Silent)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.abort.abort();
    }
}

fn header(response: &Response, name: &str) -> Option<String> {
    response.headers().get(name).ok()?
}

fn check_status(response: &Response) -> Result<(), Refusal> {
    // Many static hosts answer for a missing file with their home page.
    let web_page = header(response, "Content-Type").is_some_and(|it| it.starts_with("text/html"));
    match response.status() {
        404 | 410 => Err(Refusal::Missing),
        200 if web_page => Err(Refusal::Missing),
        200 | 206 => Ok(()),
        416 => Err(Refusal::Failed("it is empty or has been cut short".into())),
        status if is_transient(status) => {
            let resets_in = header(response, "RateLimit").and_then(|it| wait_for_quota(&it));
            Err(Refusal::Busy { status, retry_after: retry_after(response), resets_in })
        }
        status => Err(Refusal::Failed(format!("its host answered with status {status}"))),
    }
}

/// In seconds. The header holds those, or a date.
pub fn retry_after(response: &Response) -> Option<f64> {
    let value = header(response, "Retry-After")?;
    let seconds = value.parse().unwrap_or_else(|_| (Date::parse(&value) - Date::now()) / 1e3);
    seconds.is_finite().then_some(seconds.max(0.0))
}

/// All of a small file, in one try.
pub async fn fetch_whole(url: &str, patience: Patience) -> Result<Vec<u8>, Refusal> {
    Download::request(url, None, patience).await?.read_to_end().await
}

/// A small file that is not worth storing.
pub async fn fetch_patiently(url: &str) -> Result<Vec<u8>, Refusal> {
    retrying(url, Patience::LOOKUP, async || fetch_whole(url, Patience::LOOKUP).await).await
}

/// The same, or `None` if the host does not have it.
pub async fn fetch_small(url: &str) -> Result<Option<Vec<u8>>, String> {
    match fetch_patiently(url).await {
        Ok(bytes) => Ok(Some(bytes)),
        Err(Refusal::Missing) => Ok(None),
        Err(refusal) => Err(format!("{url} cannot be read: {refusal}.")),
    }
}

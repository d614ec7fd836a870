//! Unpacks a file's streams within bounds, which the parser does not set.

use std::cell::Cell;
use std::iter::repeat_n;

use hayro_syntax::Filter;
use hayro_syntax::object::Stream;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

/// The most that one stream may unpack to.
const MAX_STREAM_BYTES: usize = 256 << 20;
/// All of a file's streams may unpack to that, and this many times the file's size.
const MAX_EXPANSION: usize = 200;
/// What any stream costs, beyond its length.
const STREAM_COST: usize = 1024;
/// The most that a stream of objects or of their places may unpack to.
const MAX_TABLE_BYTES: usize = 64 << 20;

/// How many more bytes a file may unpack to. Each use of a stream counts.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn new(file: &[u8]) -> Self {
        Self(Cell::new(file.len().saturating_mul(MAX_EXPANSION).saturating_add(MAX_STREAM_BYTES)))
    }

    pub fn spend(&self, bytes: usize) {
        self.0.set(self.0.get().saturating_sub(bytes));
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    /// A stream's bytes, or as an error those that could be had from a damaged one.
    pub fn unpack(&self, stream: &Stream<'_>) -> Result<Vec<u8>, Vec<u8>> {
        let limit = self.0.get().min(MAX_STREAM_BYTES);
        let unpacked = if limit == 0 { None } else { unpack(stream, limit) };
        let Some(unpacked) = unpacked else {
            self.0.set(0);
            return Err(Vec::new());
        };
        let (Ok(bytes) | Err(bytes)) = &unpacked;
        self.spend(bytes.len().max(stream.raw_data().len()) + STREAM_COST);
        unpacked
    }
}

/// `None` if the stream is, or may be, longer than `limit`.
fn unpack(stream: &Stream<'_>, limit: usize) -> Option<Result<Vec<u8>, Vec<u8>>> {
    let (filters, mut bytes) = (stream.filters(), stream.raw_data().into_owned());
    let mut rest = &filters[..];
    while !bytes.is_empty() {
        bytes = match rest.first() {
            Some(Filter::Ascii85Decode) => ascii85(&bytes),
            Some(Filter::FlateDecode) => match inflate(&bytes, limit)? {
                Ok(whole) => whole,
                damaged => return Some(damaged),
            },
            _ => break,
        };
        rest = &rest[1..];
    }
    if bytes.is_empty() || rest.is_empty() && !stream.dict().contains_key("DecodeParms") {
        return Some(Ok(bytes));
    }
    // The rarer filters are left to the parser, if they would fit at their very worst.
    let worst = |filter: &Filter| match filter {
        Filter::LzwDecode | Filter::FlateDecode => 1400,
        Filter::RunLengthDecode => 64,
        Filter::Ascii85Decode => 4,
        _ => 1,
    };
    let most = rest.iter().map(worst).fold(bytes.len(), usize::saturating_mul);
    (most <= limit).then(|| stream.decoded_data().map(Vec::from).map_err(|_| Vec::new()))
}

fn inflate(packed: &[u8], limit: usize) -> Option<Result<Vec<u8>, Vec<u8>>> {
    match decompress_to_vec_zlib_with_limit(packed, limit) {
        Err(error) if error.status == TINFLStatus::HasMoreOutput => None,
        unpacked => Some(unpacked.map_err(|error| error.output)),
    }
}

/// Five digits in base 85 are four bytes, `z` is four zeros, and `~` is the end.
fn ascii85(text: &[u8]) -> Vec<u8> {
    let text = text.iter().take_while(|&&c| c != b'~').filter(|c| c.is_ascii_graphic());
    let digits = text.flat_map(|&c| if c == b'z' { repeat_n(0, 5) } else { repeat_n(c - b'!', 1) });
    let mut bytes = Vec::new();
    for group in digits.collect::<Vec<u8>>().chunks(5) {
        let padded = group.iter().chain(&[84; 4]).take(5);
        let value = padded.fold(0u32, |sum, &it| sum.wrapping_mul(85).wrapping_add(it.into()));
        bytes.extend(&value.to_be_bytes()[..group.len() - 1]);
    }
    bytes
}

/// Whether the streams that the parser unpacks by itself, of objects and their places, fit.
pub(super) fn tables_fit(file: &[u8]) -> bool {
    let budget = Budget::new(file);
    let mut is_table = false;
    for at in 0..file.len() {
        match &file[at..] {
            [b'/', name @ ..] => is_table |= name.starts_with(b"First") || is_places(name),
            [b'o', b'b', b'j', ..] => is_table = false,
            [b's', b't', b'r', b'e', b'a', b'm', rest @ ..] if std::mem::take(&mut is_table) => {
                let mut packed = std::borrow::Cow::Borrowed(rest.trim_ascii_start());
                // It may be packed more than once.
                while !packed.is_empty() {
                    let Some(Ok(bytes) | Err(bytes)) = inflate(&packed, MAX_TABLE_BYTES) else {
                        return false;
                    };
                    budget.spend(bytes.len() + STREAM_COST);
                    if budget.is_spent() {
                        return false;
                    }
                    packed = if bytes.first() == Some(&b'x') { bytes } else { Vec::new() }.into();
                }
            }
            _ => {}
        }
    }
    true
}

/// Whether a key is `W`, the widths of a table of places.
fn is_places(key: &[u8]) -> bool {
    matches!(key, [b'W', next, ..] if !next.is_ascii_alphabetic())
}

//! A visitor's file or folder as passages, through the readers that `start-worker.js` runs.

use hopscotch_model::ByteSource;
use hopscotch_search::Passage;
use hopscotch_web::{
    choice::short_name,
    folder::{self, Listing},
    own_files::is_folder,
    protocol::{Loading, Reply},
    readable_size,
    readers::reader_of,
};
use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use wasm_bindgen::prelude::*;

use crate::{Result, js::describe, local::LocalFile};

const MOST_BYTES: u64 = 50_000_000;
/// A browser's CPU embeds a few passages a second.
const MOST_PASSAGES: usize = 5_000;
const MOST_IN_FOLDER: usize = 20_000;
/// Far more than a context holds. A table lies in the address, which cannot take much more.
const MOST_TABLE_BYTES: u64 = 100_000;
const CURE: &str = "run `hopscotch index` on it, and open that index here";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = readDocument, catch)]
    async fn read_document(
        reader: &str,
        name: &str,
        bytes: Uint8Array,
        as_text: bool,
    ) -> std::result::Result<JsValue, JsValue>;

    /// Has the file that is being read refused.
    #[wasm_bindgen(js_name = skipDocument)]
    pub fn skip();
}

#[derive(Default)]
pub struct Read {
    /// What it is called on its device.
    pub name: String,
    pub passages: Vec<Passage>,
    /// The SHA-256 of a file, which release 0.1.0 also stored.
    pub digest: String,
    /// What was left out of the files that were read.
    pub remarks: Vec<String>,
    /// The files of a folder that were not.
    pub skipped: Option<String>,
}

/// It has some passages.
pub async fn read(address: &str, report: impl Fn(Loading)) -> Result<Read> {
    match is_folder(short_name(address)) {
        true => read_folder(address, report).await,
        false => read_file(address).await,
    }
}

async fn find(address: &str) -> Result<LocalFile> {
    Ok(LocalFile::find(address).await?.ok_or("only a file on this device can be read")?)
}

/// What a file's reader makes of it, the reader's warnings, and the file's digest.
async fn run<T: DeserializeOwned>(
    address: &str,
    as_text: bool,
) -> Result<(T, Vec<String>, String)> {
    let name = short_name(address);
    let cure = "save it as .pdf, .docx, .xlsx, .pptx, .html, .md, .txt, .csv or .jsonl";
    let reader = name.rsplit_once('.').and_then(|(_, ending)| reader_of(ending));
    let reader =
        reader.ok_or_else(|| format!("{name}: this kind of file is not supported; {cure}"))?;
    let bytes = find(address).await?.read_whole(MOST_BYTES).await?;
    let read = read_document(reader, name, bytes.as_slice().into(), as_text).await;
    let (value, warnings) = serde_wasm_bindgen::from_value(read.map_err(describe)?)?;
    Ok((value, warnings, format!("{:x}", Sha256::digest(&bytes))))
}

async fn read_file(address: &str) -> Result<Read> {
    let (passages, remarks, digest) = run::<Vec<Passage>>(address, false).await?;
    let name = short_name(address).to_owned();
    match passages.len() {
        0 => Err(format!("{name} holds no text").into()),
        1..=MOST_PASSAGES => Ok(Read { name, passages, digest, remarks, skipped: None }),
        count => {
            let limit = format!("the page embeds up to {MOST_PASSAGES}");
            Err(format!("{name} has {count} passages, and {limit}; {CURE}").into())
        }
    }
}

async fn read_folder(address: &str, report: impl Fn(Loading)) -> Result<Read> {
    let file = find(address).await?;
    let name = file.name();
    let too_large =
        |limit: &str| format!("{name} has over {limit}, the most that the page takes; {CURE}");
    let mut listing: Listing = serde_json::from_slice(&file.read_whole(MOST_BYTES).await?)?;
    if let Some(limit) = &listing.excess {
        return Err(too_large(limit).into());
    }
    listing.files.sort_by(|a, b| short_name(a).cmp(short_name(b)));
    let (mut passages, mut remarks, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    let total = listing.files.len() as u64;
    for (address, done) in listing.files.iter().zip(0..) {
        report(Loading::Reading { name: short_name(address).into(), done, total });
        match read_file(address).await {
            Ok(mut read) => {
                folder::number(&read.name, &mut read.passages);
                passages.append(&mut read.passages);
                remarks.append(&mut read.remarks);
            }
            Err(error) => refusals.push(error.to_string()),
        }
        if passages.len() > MOST_IN_FOLDER {
            return Err(too_large(&format!("{MOST_IN_FOLDER} passages")).into());
        }
    }
    let (remarks, skipped) = (folder::abridged(remarks), listing.skipped(name, refusals));
    if passages.is_empty() {
        let problem = format!("{name} holds no document that can be read.\n");
        return Err((problem + &skipped.unwrap_or_default()).trim_end().into());
    }
    Ok(Read { name: name.into(), passages, remarks, skipped, ..Read::default() })
}

/// A file as the text that `program` reads.
pub async fn table(address: &str) -> Result<Reply> {
    let (text, warnings, _) = run::<String>(address, true).await?;
    let name = short_name(address);
    if text.trim().is_empty() {
        return Err(format!("{name} is empty; choose a file that holds a table or text").into());
    }
    if text.len() as u64 > MOST_TABLE_BYTES {
        let [size, most] = [text.len() as u64, MOST_TABLE_BYTES].map(readable_size);
        let cure = "keep only the rows that matter, or add it to your files and search it";
        return Err(
            format!("{name} has {size} of text, and a table may have {most}; {cure}").into()
        );
    }
    Ok(Reply::Table { text, warnings })
}

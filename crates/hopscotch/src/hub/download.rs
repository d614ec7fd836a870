//! Fetching one file: resumed where it stopped, and checked before it gets its real name.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indicatif::DecimalBytes;
use sha2::{Digest, Sha256};

use super::client::{Client, RemoteFile, header, web_page};
use crate::report::{Unit, note, progress};
use crate::retry::{Transient, retrying};

/// Smaller files arrive too quickly to be worth announcing.
const ANNOUNCED_BYTES: u64 = 10_000_000;

/// Downloads `file` to `blob`. The caller holds the blob's lock.
pub fn download(client: &Client, file: &RemoteFile, blob: &Path) -> Result<()> {
    let path = blob.with_added_extension("incomplete");
    let unwritable = || format!("cannot write {}; free some space or set HF_HOME", path.display());
    let mut options = File::options();
    let partial = options.create(true).truncate(false).read(true).write(true).open(&path);
    let mut partial = partial.with_context(unwritable)?;
    let mut resumed = partial.metadata()?.len() > 0;
    if file.size >= ANNOUNCED_BYTES {
        let verb = if resumed { "Resuming" } else { "Downloading" };
        note(format_args!("{verb} {} ({})", file.name, DecimalBytes(file.size)));
    }
    loop {
        // A connection that breaks after real progress does not use up a try.
        while !retrying(|| extend(client, file, &mut partial, &unwritable))? {}
        match verify(file, &mut partial) {
            Ok(()) => break,
            // What an earlier run left may be the damaged part.
            Err(_) if std::mem::take(&mut resumed) => partial.set_len(0)?,
            Err(error) => {
                drop(partial);
                fs::remove_file(&path)?;
                return Err(error);
            }
        }
    }
    partial.sync_all().with_context(unwritable)?;
    drop(partial);
    fs::rename(&path, blob).with_context(unwritable)
}

/// Appends what one request brings. Returns whether nothing more is to come.
fn extend(
    client: &Client,
    file: &RemoteFile,
    partial: &mut File,
    unwritable: &impl Fn() -> String,
) -> Result<bool> {
    let had = partial.seek(io::SeekFrom::End(0))?;
    if had >= file.size {
        return Ok(true);
    }
    let response = client.open(file, had)?;
    let ranged = response.status() == 206;
    if ranged {
        let range = header(&response, "content-range").unwrap_or_default();
        ensure!(range.starts_with(&format!("bytes {had}-")), "the server sent the wrong bytes");
    }
    let mut done = if ranged { had } else { 0 };
    let mut body = response.into_body().into_reader();
    let mut progress = progress(&file.name, Unit::Bytes);
    let mut buffer = vec![0; 1 << 18];
    let cause = loop {
        let chunk = match body.read(&mut buffer) {
            Ok(0) => break "the connection closed".to_owned(),
            Ok(length) => &buffer[..length],
            Err(error) => break error.to_string(),
        };
        if done == 0 {
            if is_html(chunk) {
                return Err(web_page("the server"));
            }
            // The server ignored the range, so start again.
            partial.set_len(0).and_then(|()| partial.rewind()).with_context(unwritable)?;
        }
        partial.write_all(chunk).with_context(unwritable)?;
        done += chunk.len() as u64;
        if done >= file.size {
            return Ok(true);
        }
        progress(done, file.size);
    };
    // Without ranges, an attempt that got further than the last is luck, not progress.
    if done > had && (ranged || had == 0) {
        return Ok(false);
    }
    bail!(Transient::new(format!(
        "it stopped at {done} of {} bytes ({cause}); run the command again to resume",
        file.size
    )))
}

fn verify(file: &RemoteFile, partial: &mut File) -> Result<()> {
    const CURE: &str = "nothing was kept, so run the command again";
    let size = partial.metadata()?.len();
    ensure!(size == file.size, "it has {size} bytes, not the {} promised; {CURE}", file.size);
    if file.etag.len() == 64 {
        partial.rewind()?;
        let mut hash = Sha256::new();
        io::copy(&mut BufReader::with_capacity(1 << 20, &*partial), &mut hash)?;
        let matches = format!("{:x}", hash.finalize()).eq_ignore_ascii_case(&file.etag);
        ensure!(matches, "its SHA-256 is not the one the hub lists; {CURE}");
    } else if file.name.ends_with(".json") {
        partial.rewind()?;
        let mut text = Vec::new();
        partial.read_to_end(&mut text)?;
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text);
        let text = text.trim_ascii();
        ensure!(matches!(text, [b'{', .., b'}'] | [b'[', .., b']']), "it is not JSON; {CURE}");
    }
    Ok(())
}

fn is_html(start: &[u8]) -> bool {
    let start = start.trim_ascii_start();
    [b"<!doctype".as_slice(), b"<html"]
        .iter()
        .any(|tag| start.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)))
}

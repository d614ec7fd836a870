//! From a set's sources to its questions.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, anyhow, ensure};
use hopscotch_data::{Question, read_questions};
use zip::ZipArchive;

use super::catalogue::Source;
use crate::hub::{fetch_dataset_file, fetch_published};
use crate::input::read_bytes;
use crate::report::note;

/// Far above any file in the sets' archives.
const MOST_UNPACKED_BYTES: u64 = 1 << 30;

/// The questions of the first source that works.
pub fn questions(sources: &[Source]) -> Result<Vec<Question>> {
    let (last, others) = sources.split_last().context("the set has no source")?;
    for source in others {
        match read(source) {
            Ok(questions) => return Ok(questions),
            Err(error) => note(format_args!("Trying another copy: {error:#}")),
        }
    }
    read(last)
}

fn read(source: &Source) -> Result<Vec<Question>> {
    let path = match *source {
        Source::Hub(repository, name) => fetch_dataset_file(repository, name)
            .with_context(|| format!("cannot download {name} of {repository}")),
        Source::Published(url) | Source::Zipped(url, _) => {
            fetch_published(url).with_context(|| format!("cannot download {url}"))
        }
    }?;
    let bytes = read_bytes(&path)?;
    let parse = || match *source {
        Source::Zipped(_, name) => Ok(read_questions(name, &unzip(&bytes, name)?)?),
        _ => anyhow::Ok(read_questions(
            &path.file_name().unwrap_or_default().to_string_lossy(),
            &bytes,
        )?),
    };
    parse().map_err(|error| {
        // In the hub's cache the name is only a link to the copy.
        let copy = path.canonicalize().unwrap_or(path.clone());
        anyhow!("{error:#}. Or delete {}, to download it again", copy.display())
    })
}

fn unzip(bytes: &[u8], name: &str) -> Result<Vec<u8>> {
    const DAMAGED: &str = "the archive is damaged";
    let mut archive = ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    let index =
        archive.index_for_name(name).with_context(|| format!("the archive has no {name}"))?;
    let mut file = archive.by_index(index).context(DAMAGED)?.take(MOST_UNPACKED_BYTES);
    let mut contents = Vec::new();
    file.read_to_end(&mut contents).context(DAMAGED)?;
    ensure!(file.limit() > 0, "{DAMAGED}: {name} unpacks to 1 GiB or more");
    Ok(contents)
}

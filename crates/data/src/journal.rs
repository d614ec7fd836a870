//! JSON Lines that long work adds to as it goes, and takes up again after a kill in mid-line.

use std::io::{self, BufRead, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, Storage};

/// A file that grows by a line of JSON at a time.
pub struct Journal {
    file: Box<dyn Write>,
    shown: String,
}

impl Journal {
    /// Hands each whole line to `take`, and cuts off a last one that is torn. A missing file is made.
    pub fn open<T: DeserializeOwned>(
        storage: &dyn Storage,
        name: &str,
        take: impl FnMut(T),
    ) -> Result<Self> {
        let cure = "delete it and the lines after it, and their work will be done again";
        let length = if storage.is_file(name) { lines(storage, name, cure, take)? } else { 0 };
        let shown = storage.describe(name);
        let (_, file) = storage.append(name, length).map_err(cannot("write", &shown))?;
        Ok(Self { file, shown })
    }

    /// Hands each whole line to `take`, and changes nothing.
    pub fn read<T: DeserializeOwned>(
        storage: &dyn Storage,
        name: &str,
        take: impl FnMut(T),
    ) -> Result<()> {
        lines(storage, name, "restore the file", take).map(drop)
    }

    /// Adds a line, which then outlasts a crash.
    pub fn push(&mut self, entry: &impl Serialize) -> Result<()> {
        let mut push = || {
            let mut line = serde_json::to_vec(entry)?;
            line.push(b'\n');
            self.file.write_all(&line)?;
            self.file.flush()
        };
        push().map_err(cannot("write", &self.shown))
    }
}

/// Returns the bytes that the whole lines take.
fn lines<T: DeserializeOwned>(
    storage: &dyn Storage,
    name: &str,
    cure: &str,
    mut take: impl FnMut(T),
) -> Result<u64> {
    let shown = storage.describe(name);
    let mut reader = storage.open(name).map_err(cannot("read", &shown))?;
    let (mut line, mut length) = (Vec::new(), 0);
    for number in 1.. {
        line.clear();
        reader.read_until(b'\n', &mut line).map_err(cannot("read", &shown))?;
        if !line.ends_with(b"\n") {
            break;
        }
        length += line.len() as u64;
        if !line.trim_ascii().is_empty() {
            let damaged =
                |why| Error::line(&shown, number, format!("it is damaged ({why}); {cure}"));
            take(serde_json::from_slice(line.trim_ascii()).map_err(damaged)?);
        }
    }
    Ok(length)
}

fn cannot(verb: &str, shown: &str) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::file(shown, format!("cannot {verb} it: {cause}"))
}

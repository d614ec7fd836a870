//! Reading a whole file, unless it is too large to be meant.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MOST_BYTES: u64 = 4 << 30;

/// The bytes of a file or a pipe. Over 4 GiB is refused, where the size is known before any is read.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let check = |size| match size {
        ..=MOST_BYTES => Ok(()),
        _ => Err(io::Error::other("it is over 4 GiB; split it into smaller files")),
    };
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let size = file.metadata()?.len();
    check(size)?;
    bytes.try_reserve_exact(size as usize)?;
    check(file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}

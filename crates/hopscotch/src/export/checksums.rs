//! Lists a site's weights and indexes by content, so that visitors keep theirs across deployments.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_formats::{Checksum, Checksums};
use sha2::{Digest, Sha256};

use crate::output::Output;

const STORED_KINDS: [&str; 3] = [".gguf", ".adapter", ".index"];

/// Writes the `checksums.json` of the site in `folder`, and gives its path.
pub fn write_checksums(folder: &Path) -> Result<PathBuf> {
    ensure!(
        folder.join("index.html").is_file(),
        "{} has no index.html; name the folder of a built page or an exported site",
        folder.display()
    );
    let path = folder.join(Checksums::FILE);
    Output::check(&path)?.write_bytes(list(folder)?.to_json().as_bytes())?;
    Ok(path)
}

pub(super) fn list(folder: &Path) -> Result<Checksums> {
    let mut list = Checksums::default();
    add(&mut list, folder, "")?;
    Ok(list)
}

fn add(list: &mut Checksums, folder: &Path, prefix: &str) -> Result<()> {
    let unreadable = |path: &Path| format!("cannot read {}", path.display());
    for entry in fs::read_dir(folder).with_context(|| unreadable(folder))? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') {
            continue;
        }
        if entry.file_type()?.is_dir() {
            add(list, &path, &format!("{prefix}{name}/"))?;
        } else if STORED_KINDS.iter().any(|kind| name.ends_with(kind)) {
            let checksum = checksum(&path).with_context(|| unreadable(&path))?;
            list.files.insert(format!("{prefix}{name}"), checksum);
        }
    }
    Ok(())
}

fn checksum(path: &Path) -> io::Result<Checksum> {
    let (file, mut checksum) = (File::open(path)?, Checksum::default());
    loop {
        let mut hash = Sha256::new();
        match io::copy(&mut (&file).take(Checksums::CHUNK), &mut hash)? {
            0 => return Ok(checksum),
            length => checksum.bytes += length,
        }
        checksum.sha256.push(format!("{:x}", hash.finalize()));
    }
}

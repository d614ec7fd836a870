//! Where a one-file export goes. It replaces only a file of its own kind, and never a run's.

use std::path::Path;

use anyhow::{Result, ensure};

use super::inputs;
use crate::input::first_bytes;
use crate::models::{Choice, RunFolder};
use crate::output::Output;

/// `opening` is how files of this format begin.
pub fn output(path: &Path, opening: &[u8], choice: &Choice) -> Result<Output> {
    let (output, shown) = (Output::check(path)?, path.display());
    inputs(choice).try_for_each(|input| output.keep(input))?;
    ensure!(
        !path.exists() || RunFolder::around(path).is_none(),
        "{shown} is a run's own checkpoint; give --out another name"
    );
    let found = first_bytes(path, opening.len())?;
    ensure!(
        found.is_empty() || found == opening,
        "{shown} is some other kind of file; delete it, or give --out another name"
    );
    Ok(output)
}

//! Plain text.

use hopscotch_data::{decode_text, plain_blocks};

use crate::{Document, Result};

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    Ok(plain_blocks(&decode_text(name, bytes)?).into())
}

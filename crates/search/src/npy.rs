//! Reading vectors that NumPy saved.

use half::f16;

use crate::{Error, Result, Vectors};

impl Vectors {
    /// Reads a `.npy` matrix of f16 or f32, a row for each passage; `name` is for messages.
    pub fn from_npy(name: &str, bytes: &[u8]) -> Result<Self> {
        let cure = "save a float16 or float32 matrix, a row a passage, with numpy.save";
        let refuse = |cause: &str| Error::file(name, format!("{cause}; {cure}"));
        let (header, data) =
            split_header(bytes).ok_or_else(|| refuse("this is not a whole .npy file"))?;
        let (size, read): (usize, fn(&[u8]) -> f32) = match field(header, "descr", '\'', '\'') {
            Some("<f2") => (2, |b| f16::from_le_bytes([b[0], b[1]]).to_f32()),
            Some("<f4") => (4, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]])),
            Some(other) => return Err(refuse(&format!("its values are of type {other}"))),
            None => return Err(refuse("its values are of type unknown")),
        };
        if field(header, "fortran_order", ':', ',').map(str::trim) != Some("False") {
            return Err(refuse("it is stored by column, which numpy.ascontiguousarray undoes"));
        }
        let shape = field(header, "shape", '(', ')').unwrap_or_default();
        let sizes = shape
            .split(',')
            .map(str::trim)
            .filter(|size| !size.is_empty())
            .map(|size| size.parse().ok());
        let Some(&[rows, width]) = sizes.collect::<Option<Vec<usize>>>().as_deref() else {
            return Err(refuse(&format!("its shape is ({shape})")));
        };
        if rows.checked_mul(width).and_then(|values| values.checked_mul(size)) != Some(data.len()) {
            return Err(refuse(&format!(
                "it is truncated or damaged: {} bytes are not {rows} x {width}",
                data.len()
            )));
        }

        let in_file = |error: Error| Error::file(name, error.to_string());
        let mut vectors = Self::new(width).map_err(in_file)?;
        for row in data.chunks_exact(width * size) {
            vectors.push(&row.chunks_exact(size).map(read).collect::<Vec<_>>()).map_err(in_file)?;
        }
        Ok(vectors)
    }
}

fn split_header(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((str::from_utf8(header).ok()?, data))
}

/// What stands between `open` and `close` after a key of the header, which is a Python dictionary.
fn field<'a>(header: &'a str, key: &str, open: char, close: char) -> Option<&'a str> {
    let (_, rest) = header.split_once(&format!("'{key}'"))?;
    rest.split_once(open)?.1.split([close, '}']).next()
}

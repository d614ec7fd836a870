//! The number formats of weights.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::error::{Error, Result, require};

const WRITABLE: &str = "q4_0, q8_0, f16, bf16 or f32";

/// How weights are stored: plain floats, or one of ggml's block formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
// Its names, as flags and files spell them.
#[derive(Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(into = "&str", try_from = "String")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown_dtype)]
pub enum Dtype {
    /// IEEE single precision.
    F32,
    /// IEEE half precision.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    /// 32 signed bytes and a scale.
    Q8_0,
    /// 32 nibbles and a scale.
    Q4_0,
    /// 32 nibbles, a scale and an offset.
    Q4_1,
    /// 32 five-bit numbers and a scale.
    Q5_0,
    /// 32 five-bit numbers, a scale and an offset.
    Q5_1,
    /// 256 nibbles, with a scale and an offset for each 32.
    #[strum(serialize = "q4_k")]
    Q4K,
    /// 256 five-bit numbers, with a scale and an offset for each 32.
    #[strum(serialize = "q5_k")]
    Q5K,
    /// 256 six-bit numbers, with a scale for each 16.
    #[strum(serialize = "q6_k")]
    Q6K,
    /// 256 two-bit numbers, with a scale and an offset for each 16.
    #[strum(serialize = "q2_k")]
    Q2K,
    /// 256 three-bit numbers, with a scale for each 16.
    #[strum(serialize = "q3_k")]
    Q3K,
    /// 32 nibbles that pick from 16 uneven levels, and a scale.
    #[strum(serialize = "iq4_nl")]
    Iq4Nl,
    /// 256 nibbles that pick from the same levels, with a scale for each 32.
    #[strum(serialize = "iq4_xs")]
    Iq4Xs,
}

impl Dtype {
    /// Every type that can be read.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The number of weights in a block.
    pub const fn block_len(self) -> usize {
        match self {
            Self::F32 | Self::F16 | Self::Bf16 => 1,
            Self::Q8_0 | Self::Q4_0 | Self::Q4_1 | Self::Q5_0 | Self::Q5_1 | Self::Iq4Nl => 32,
            Self::Q2K | Self::Q3K | Self::Q4K | Self::Q5K | Self::Q6K | Self::Iq4Xs => 256,
        }
    }

    /// The size of a block in bytes.
    pub const fn block_bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::Q8_0 => 34,
            Self::Q4_0 => 18,
            Self::Q4_1 => 20,
            Self::Q5_0 => 22,
            Self::Q5_1 => 24,
            Self::Q4K => 144,
            Self::Q5K => 176,
            Self::Q6K => 210,
            Self::Q2K => 84,
            Self::Q3K => 110,
            Self::Iq4Nl => 18,
            Self::Iq4Xs => 136,
        }
    }

    /// Whether weights can be converted to this type; the others are only read.
    pub const fn is_writable(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::Bf16 | Self::Q8_0 | Self::Q4_0)
    }

    pub(crate) fn check_writable(self) -> Result<()> {
        require(self.is_writable(), || {
            format!(
                "weights cannot be converted to {self}, which is only read from GGUF files; \
                 choose {WRITABLE}"
            )
        })
    }

    pub(crate) const fn is_quantised(self) -> bool {
        self.block_len() > 1
    }

    /// The size of a row whose length is known to be a whole number of blocks.
    pub(crate) const fn row_bytes(self, cols: usize) -> usize {
        cols / self.block_len() * self.block_bytes()
    }

    /// The size of a matrix, if rows are whole blocks and it fits in this machine's memory space.
    pub(crate) fn matrix_bytes(self, rows: usize, cols: usize) -> Result<usize> {
        let block = self.block_len();
        require(cols.is_multiple_of(block), || {
            format!("a {self} row must be a multiple of {block} long, not {cols}")
        })?;
        (cols / block)
            .checked_mul(self.block_bytes())
            .and_then(|row| row.checked_mul(rows))
            .filter(|&bytes| isize::try_from(bytes).is_ok())
            .ok_or_else(|| Error::Invalid(format!("a {rows} x {cols} {self} tensor is too large")))
    }
}

fn unknown_dtype(name: &str) -> Error {
    Error::Invalid(format!("unknown quantisation `{name}`; choose {WRITABLE}"))
}

impl TryFrom<String> for Dtype {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

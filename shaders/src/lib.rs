//! Hopscotch's WGSL kernels. A kernel is one file of `wgsl/`, after the shared files that it needs.
//!
//! Each has the entry point `main` and one bind group: a uniform at binding 0, then the buffers
//! that it reads, then those that it writes. None needs an optional feature or a raised limit.
//!
//! ```
//! use hopscotch_shaders::{Kernel, Layout};
//!
//! let wgsl = Kernel::MatVec(Layout::Q4).source();
//! assert!(wgsl.contains("fn main("));
//! ```

#![warn(missing_docs)]

/// How a weight matrix is stored, in blocks of 32 weights. Ordered by precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layout {
    /// Nibbles around 8, and a scale.
    Q4,
    /// Nibbles, a scale and an offset.
    Q4Offset,
    /// Signed bytes and a scale.
    Q8,
    /// Halves.
    F16,
}

/// The widest attention head that fits the default workgroup memory.
pub const MAX_HEAD_DIM: u32 = 128;

/// One compute pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// A linear layer for a few tokens.
    MatVec(Layout),
    /// [`Kernel::MatVec`] in twice as many workgroups, for matrices of too few rows to fill a GPU.
    MatVecShort(Layout),
    /// A tiled linear layer for many tokens.
    MatMul(Layout),
    /// Joins the splits of [`Kernel::MatMul`].
    MatMulMerge,
    /// [`Kernel::MatVec`] without barriers, for software adapters.
    MatVecSoftware(Layout),
    /// [`Kernel::MatMul`] without barriers, for software adapters.
    MatMulSoftware(Layout),
    /// Embedding rows.
    Lookup(Layout),
    /// Packs chosen rows together.
    Gather,
    /// BERT's layer norm.
    LayerNorm,
    /// An RMS norm on each query and key head.
    QkNorm,
    /// RoPE, and the write to the KV cache.
    RopeStore,
    /// Online-softmax attention over tiles of queries, at this head width.
    AttendPrefill(u32),
    /// Split-KV attention for lone queries, at this head width.
    AttendDecode(u32),
    /// Joins the splits of [`Kernel::AttendDecode`].
    AttendMerge,
    /// Greedy, temperature and top-p sampling.
    Sample,
    /// Makes sampled tokens the next pass's input.
    Feed,
    /// The best scores of a vector search.
    Shortlist,
}

const BLOCK: &str = include_str!("../wgsl/shared/block.wgsl");
const MATRIX: &str = include_str!("../wgsl/shared/matrix.wgsl");
const LINEAR: &str = include_str!("../wgsl/shared/linear.wgsl");
const SOFTWARE: &str = include_str!("../wgsl/shared/software.wgsl");
const BATCH: &str = include_str!("../wgsl/shared/batch.wgsl");
const ATTENTION: &str = include_str!("../wgsl/shared/attention.wgsl");
const UNSTAGED: &str = include_str!("../wgsl/shared/unstaged.wgsl");
const DRAWS: &str = include_str!("../wgsl/shared/draws.wgsl");
const REDUCE: &str = include_str!("../wgsl/shared/reduce.wgsl");

impl Layout {
    /// Every layout.
    pub const ALL: &[Self] = &[Self::Q4, Self::Q4Offset, Self::Q8, Self::F16];

    /// Bytes that a block's weights take, without its scales.
    pub const fn quant_bytes(self) -> usize {
        match self {
            Self::Q4 | Self::Q4Offset => 16,
            Self::Q8 => 32,
            Self::F16 => 64,
        }
    }

    /// Halves that a block keeps beside its weights: the scale, then the offset.
    pub const fn scale_halves(self) -> usize {
        match self {
            Self::F16 => 0,
            Self::Q4 | Self::Q8 => 1,
            Self::Q4Offset => 2,
        }
    }

    fn reader(self) -> String {
        let reader = match self {
            Self::Q4 => include_str!("../wgsl/weights/q4.wgsl"),
            Self::Q4Offset => include_str!("../wgsl/weights/q4_offset.wgsl"),
            Self::Q8 => include_str!("../wgsl/weights/q8.wgsl"),
            Self::F16 => include_str!("../wgsl/weights/f16.wgsl"),
        };
        format!("const PIECES = {}u;\n{BLOCK}{reader}{MATRIX}", self.quant_bytes() / 16)
    }
}

impl Kernel {
    /// The kernel's complete WGSL.
    pub fn source(self) -> String {
        let linear = |layout: Layout, files: &[&str]| layout.reader() + LINEAR + &files.concat();
        let mat_vec = |layout: Layout, rows: u32| {
            let rows = format!("const ROWS = {rows}u;\n");
            linear(layout, &[UNSTAGED, &rows, include_str!("../wgsl/linear_matvec.wgsl")])
        };
        let software = |layout: Layout, file: &str| linear(layout, &[UNSTAGED, SOFTWARE, file]);
        let attention = |head_dim: u32, file: &str| {
            format!("const HEAD_DIM = {head_dim}u;\n{BLOCK}{BATCH}{ATTENTION}{file}")
        };
        match self {
            Self::MatVec(layout) => mat_vec(layout, 16),
            Self::MatVecShort(layout) => mat_vec(layout, 8),
            Self::MatMul(layout) => linear(layout, &[include_str!("../wgsl/linear_matmul.wgsl")]),
            Self::MatMulMerge => {
                linear(Layout::F16, &[UNSTAGED, include_str!("../wgsl/linear_merge.wgsl")])
            }
            Self::MatVecSoftware(layout) => {
                software(layout, include_str!("../wgsl/linear_matvec_software.wgsl"))
            }
            Self::MatMulSoftware(layout) => {
                software(layout, include_str!("../wgsl/linear_matmul_software.wgsl"))
            }
            Self::Lookup(layout) => {
                layout.reader() + UNSTAGED + BATCH + include_str!("../wgsl/lookup.wgsl")
            }
            Self::Gather => include_str!("../wgsl/gather.wgsl").into(),
            Self::LayerNorm => [REDUCE, include_str!("../wgsl/layer_norm.wgsl")].concat(),
            Self::QkNorm => include_str!("../wgsl/qk_norm.wgsl").into(),
            Self::RopeStore => [BATCH, include_str!("../wgsl/rope_store.wgsl")].concat(),
            Self::AttendPrefill(dim) => attention(dim, include_str!("../wgsl/attend_prefill.wgsl")),
            Self::AttendDecode(dim) => attention(dim, include_str!("../wgsl/attend_decode.wgsl")),
            Self::AttendMerge => [BATCH, include_str!("../wgsl/attend_merge.wgsl")].concat(),
            Self::Sample => [DRAWS, REDUCE, include_str!("../wgsl/sample.wgsl")].concat(),
            Self::Feed => [BATCH, DRAWS, REDUCE, include_str!("../wgsl/feed.wgsl")].concat(),
            Self::Shortlist => include_str!("../wgsl/shortlist.wgsl").into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::Kernel::{self, *};
    use super::{Layout, MAX_HEAD_DIM};

    /// In every layout and head width.
    fn every_kernel() -> Vec<Kernel> {
        let by_layout = [MatVec, MatVecShort, MatMul, MatVecSoftware, MatMulSoftware, Lookup];
        let mut all = vec![Gather, LayerNorm, RopeStore, AttendMerge];
        all.extend([QkNorm, Sample, Feed, Shortlist, MatMulMerge]);
        all.extend(Layout::ALL.iter().flat_map(|&layout| by_layout.map(|kernel| kernel(layout))));
        let head_dims = (16..=MAX_HEAD_DIM).step_by(16);
        all.extend(head_dims.flat_map(|dim| [AttendPrefill(dim), AttendDecode(dim)]));
        all
    }

    #[test]
    fn every_kernel_is_valid_within_the_default_limits() {
        for kernel in every_kernel() {
            let source = kernel.source();
            let module = naga::front::wgsl::parse_str(&source)
                .unwrap_or_else(|error| panic!("{kernel:?}: {}", error.emit_to_string(&source)));
            Validator::new(ValidationFlags::all(), Capabilities::SHADER_FLOAT16_IN_FLOAT32)
                .validate(&module)
                .unwrap_or_else(|error| panic!("{kernel:?}: {}", error.emit_to_string(&source)));

            let globals = || module.global_variables.iter().map(|(_, global)| global);
            let shared_bytes: u32 = globals()
                .filter(|global| global.space == naga::AddressSpace::WorkGroup)
                .map(|global| module.types[global.ty].inner.size(module.to_ctx()))
                .sum();
            let storage_buffers = globals()
                .filter(|global| matches!(global.space, naga::AddressSpace::Storage { .. }))
                .count();
            let threads: u32 = module.entry_points[0].workgroup_size.iter().product();
            assert!(shared_bytes <= 16 * 1024, "{kernel:?} shares {shared_bytes} bytes");
            assert!(storage_buffers <= 8, "{kernel:?} binds {storage_buffers} buffers");
            assert!(threads <= 256, "{kernel:?} has {threads} threads");
        }
    }
}

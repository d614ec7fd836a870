//! Runs Hopscotch's decoders and encoders on WGSL or SIMD kernels.

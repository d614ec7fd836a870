//! Hopscotch's WGSL kernels.

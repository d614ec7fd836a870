//! Products of matrices that lie inside other memory, with no copy and no allocation.

/// Rows of `values`, or with `transposed` its columns.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    values: &'a [f32],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> View<'a> {
    /// Its rows begin `stride` apart.
    pub fn new(values: &'a [f32], shape: [usize; 2], stride: usize) -> Self {
        assert!(fits(values, shape, stride));
        Self { values, shape, strides: [stride, 1] }
    }

    pub fn transposed(self) -> Self {
        let Self { values, shape: [rows, cols], strides: [down, across] } = self;
        Self { values, shape: [cols, rows], strides: [across, down] }
    }

    /// Adds `scale self right` to `output`, whose rows begin `stride` apart.
    pub fn add_product(self, right: View, scale: f32, output: &mut [f32], stride: usize) {
        let ([rows, depth], [right_rows, cols]) = (self.shape, right.shape);
        assert!(depth == right_rows && fits(output, [rows, cols], stride));
        let [[left_down, left_across], [right_down, right_across]] =
            [self, right].map(|view| view.strides.map(|stride| stride as isize));
        // SAFETY: all three fit their slices, and the output's rows do not overlap.
        unsafe {
            gemm::gemm(
                rows,
                cols,
                depth,
                output.as_mut_ptr(),
                1,
                stride as isize,
                true,
                self.values.as_ptr(),
                left_across,
                left_down,
                right.values.as_ptr(),
                right_across,
                right_down,
                1.0,
                scale,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

fn fits(values: &[f32], [rows, cols]: [usize; 2], stride: usize) -> bool {
    cols <= stride && (rows == 0 || (rows - 1) * stride + cols <= values.len())
}

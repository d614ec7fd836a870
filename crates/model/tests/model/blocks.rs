use hopscotch_model::{Dtype, Tensor};
use serde_json::Value;

use crate::support::{assert_fails, read_json};

fn unhex(text: &Value) -> Vec<u8> {
    let text = text.as_str().unwrap();
    (0..text.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
        .collect()
}

fn floats(text: &Value) -> Vec<f32> {
    unhex(text).as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Random blocks of one type, and the `gguf` package's expansion of them.
fn sample(dtype: Dtype) -> (Tensor, Vec<f32>) {
    let case = &read_json("blocks.json")[dtype.to_string()];
    let expanded = floats(&case["expanded"]);
    (Tensor::new(dtype, 2, expanded.len() / 2, unhex(&case["bytes"])).unwrap(), expanded)
}

#[test]
fn every_type_expands_as_in_llama_cpp() {
    for &dtype in Dtype::ALL {
        let (tensor, expected) = sample(dtype);
        assert_eq!(tensor.to_f32(), expected, "{dtype}");
        let mut row = vec![0.0; tensor.cols()];
        tensor.row_to_f32(1, &mut row);
        assert_eq!(row, expected[tensor.cols()..], "{dtype}");
    }
}

#[test]
fn every_writable_type_rounds_to_the_bytes_of_llama_cpp() {
    let cases = read_json("blocks.json");
    let weights = floats(&cases["weights"]);
    for &dtype in Dtype::ALL.iter().filter(|dtype| dtype.is_writable()) {
        let ours = Tensor::from_f32(dtype, weights.len() / 32, 32, &weights).unwrap();
        let theirs = unhex(&cases[dtype.to_string()]["rounded"]);
        for (row, theirs) in theirs.chunks(ours.row(0).len()).enumerate() {
            assert_eq!(ours.row(row), theirs, "{dtype}, row {row}");
        }
    }
}

#[test]
fn offset_blocks_hold_the_weights_exactly() {
    for dtype in [Dtype::Q4_1, Dtype::Q4K] {
        let (tensor, expected) = sample(dtype);
        let blocks = tensor.cols() / 32;
        for (index, expected) in expected.chunks(32).enumerate() {
            let block = tensor.offset_block(index / blocks, index % blocks).unwrap();
            assert_eq!(block.quants.map(|q| block.scale * f32::from(q) + block.offset), expected);
        }
        assert_eq!(tensor.offset_block(0, blocks), None);
    }
    assert_eq!(sample(Dtype::Q5K).0.offset_block(0, 0), None);
}

#[test]
fn signed_blocks_hold_the_weights_exactly() {
    for dtype in [Dtype::Q4_0, Dtype::Q5_0, Dtype::Q3K, Dtype::Iq4Nl, Dtype::Iq4Xs] {
        let (tensor, expected) = sample(dtype);
        let blocks = tensor.cols() / 32;
        for (index, expected) in expected.chunks(32).enumerate() {
            let block = tensor.signed_block(index / blocks, index % blocks).unwrap();
            assert_eq!(block.quants.map(|quant| block.scale * f32::from(quant)), expected);
        }
        assert_eq!(tensor.signed_block(0, blocks), None);
    }
    assert_eq!(sample(Dtype::Q2K).0.signed_block(0, 0), None);
}

#[test]
fn rounding_errs_by_no_more_than_the_step() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let (rows, cols) = (rng.usize(1..6), 32 * rng.usize(1..80));
        let size = 10f32.powi(rng.i32(-2..3));
        let weights: Vec<f32> = (0..rows * cols).map(|_| size * (2.0 * rng.f32() - 1.0)).collect();
        let exact = Tensor::from_f32(Dtype::F32, rows, cols, &weights).unwrap();
        for (dtype, steps) in [(Dtype::Q4_0, 7.9), (Dtype::Q8_0, 220.0), (Dtype::F16, 2000.0)] {
            let rounded = exact.convert(dtype).unwrap();
            assert_eq!(rounded, Tensor::from_f32(dtype, rows, cols, &weights).unwrap());
            let mut pairs = rounded.to_f32().into_iter().zip(&weights);
            assert!(pairs.all(|(a, b)| (a - b).abs() <= size / steps), "{dtype} {rows} x {cols}");
        }
    }
}

#[test]
fn quantising_does_not_hide_a_nan() {
    let mut weights = [0.5; 32];
    weights[7] = f32::NAN;
    for dtype in [Dtype::Q4_0, Dtype::Q8_0] {
        assert!(Tensor::from_f32(dtype, 1, 32, &weights).unwrap().to_f32()[7].is_nan());
    }
}

#[test]
fn impossible_tensors_are_refused() {
    assert_fails(Tensor::new(Dtype::Q4_0, 1, 33, vec![]), &["multiple of 32"]);
    assert_fails(Tensor::new(Dtype::F16, 2, 2, vec![0; 7]), &["8 bytes, not 7"]);
    assert_fails(Tensor::new(Dtype::F32, usize::MAX, 2, vec![]), &["too large"]);
    assert_fails(Tensor::from_f32(Dtype::Q6K, 1, 256, &[0.0; 256]), &["only read"]);
}

#[test]
fn type_names_read_back() {
    for &dtype in Dtype::ALL {
        assert_eq!(dtype.to_string().to_uppercase().parse::<Dtype>().unwrap(), dtype);
        assert_eq!(serde_json::from_value::<Dtype>(serde_json::json!(dtype)).unwrap(), dtype);
    }
    assert_fails("q3".parse::<Dtype>(), &["`q3`", "q4_0"]);
}

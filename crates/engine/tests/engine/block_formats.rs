//! What is left of each of GGUF's block formats once the engine has packed it.

use hopscotch_engine::training::PackedMatrix;
use hopscotch_model::{Checkpoint, Dtype, Tensor};
use pollster::block_on;

use crate::{checkpoint, devices, fixture, largest_gap, load};

/// Two rows of random blocks, which the model's tests hold to llama.cpp's expansion.
fn sample(name: &str) -> Tensor {
    let cases = std::fs::read(fixture("blocks.json")).unwrap();
    let cases: serde_json::Value = serde_json::from_slice(&cases).unwrap();
    let (dtype, hex) = (name.parse::<Dtype>().unwrap(), cases[name]["bytes"].as_str().unwrap());
    let byte = |at: usize| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap();
    Tensor::new(dtype, 2, 2 * dtype.block_len(), (0..hex.len() / 2).map(byte).collect()).unwrap()
}

/// The weights as the kernels see them, a column from each product with a unit vector.
fn as_multiplied(tensor: &Tensor) -> Vec<f32> {
    let matrix = PackedMatrix::new(tensor).unwrap();
    let [rows, cols] = matrix.shape();
    let identity: Vec<_> = (0..cols * cols).map(|at| f32::from(at / cols == at % cols)).collect();
    let mut columns = vec![0.0; cols * rows];
    matrix.add_product(&identity, &mut columns);
    (0..tensor.rows() * cols).map(|at| columns[at % cols * rows + at / cols]).collect()
}

#[test]
fn weights_reach_the_kernels_as_the_file_holds_them() {
    // IQ4_XS's scales and Q2_K's weights are rounded to halves.
    let (exact, half) = (1e-6, 1.0 / 2040.0);
    for (name, bound) in
        [("q5_0", exact), ("q3_k", exact), ("iq4_nl", exact), ("iq4_xs", half), ("q2_k", half)]
    {
        let tensor = sample(name);
        for (ours, stored) in as_multiplied(&tensor).chunks(32).zip(tensor.to_f32().chunks(32)) {
            let (gap, largest) = (largest_gap(ours, stored), largest_gap(stored, &[0.0; 32]));
            assert!(gap <= bound * largest, "{name}: {gap} of {largest}");
        }
    }
}

#[test]
fn an_iq4_file_of_llama_cpp_runs_as_its_expansion_does() {
    let name = "tiny.iq4_xs.gguf";
    let stored = block_on(Checkpoint::open_path(&fixture(name))).unwrap();
    assert_eq!(stored.quant().to_string(), "iq4_nl");
    for device in devices() {
        let [ours, expanded] = [&stored, &checkpoint(name, Dtype::F16)].map(|model| {
            block_on(load(&device, model, &Default::default()).logits(&[5, 9, 7], None)).unwrap()
        });
        let largest = largest_gap(&expanded, &vec![0.0; expanded.len()]);
        assert!(largest_gap(&ours, &expanded) < 0.03 * largest, "{}", device.info());
    }
}

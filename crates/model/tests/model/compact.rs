//! The compact adapter file.

use fastrand::Rng;
use hopscotch_model::{Adapter, DecoderConfig, Dtype, LowRank, Projection, Provenance, Tensor};
use pollster::block_on;
use sha2::{Digest, Sha256};

use crate::support::{assert_fails, fixture, open};

const VERSION_1: &str = "qwen2.v1.adapter";

/// Up to six updates of any shape, rank and magnitude, each to its own place.
pub fn random_adapter(rng: &mut Rng) -> (Adapter, Vec<(usize, Projection)>) {
    let mut shapes = rng.fork();
    let mut matrix = |rows, cols| {
        let size = [0.0, 1e-12, 1e-6, 0.02, 300.0][rng.usize(..5)];
        let values: Vec<f32> =
            (0..rows * cols).map(|_| size * (f32::from(rng.i16(..)) / 32768.0)).collect();
        Tensor::from_f32(Dtype::F32, rows, cols, &values).unwrap()
    };
    let mut updates = std::collections::BTreeMap::new();
    for _ in 0..shapes.usize(1..=6) {
        let (rank, inputs, outputs) =
            (shapes.usize(1..20), shapes.usize(1..99), shapes.usize(1..99));
        let update = LowRank::new(
            matrix(rank, inputs),
            matrix(outputs, rank),
            f32::from(shapes.u8(1..)) / 50.0,
        );
        updates.insert((shapes.usize(..3), Projection::ALL[shapes.usize(..7)]), update.unwrap());
    }
    let provenance = Provenance {
        base: "smollm2-135m".into(),
        quant: Some(Dtype::Q8_0),
        pack_text: Some("name = \"ü\"\r\n".into()),
        ..Default::default()
    };
    let targets = updates.keys().copied().collect();
    (Adapter::new("random", updates, provenance), targets)
}

#[track_caller]
fn assert_within_half_a_step(read: &Tensor, written: &Tensor) {
    assert_eq!((read.rows(), read.cols()), (written.rows(), written.cols()));
    let largest = written.to_f32().iter().fold(0.0f32, |largest, w| largest.max(w.abs()));
    for (read, written) in read.to_f32().iter().zip(written.to_f32()) {
        assert!((read - written).abs() <= largest / 252.0, "{read} for {written}");
    }
}

#[test]
fn any_adapter_comes_back_within_half_a_step_and_then_never_changes() {
    for seed in 0..200 {
        let (adapter, targets) = random_adapter(&mut Rng::with_seed(seed));
        let bytes = adapter.to_compact().unwrap();
        let read = Adapter::from_compact("file", &bytes).unwrap();
        assert_eq!(read.provenance(), adapter.provenance());
        for (layer, projection) in targets {
            let [read, written] = [&read, &adapter].map(|one| one.get(layer, projection).unwrap());
            assert_eq!(read.scale, written.scale);
            assert_within_half_a_step(&read.a, &written.a);
            assert_within_half_a_step(&read.b, &written.b);
        }
        assert!(read.to_compact().unwrap() == bytes, "seed {seed}");
    }
}

#[test]
fn a_weight_takes_about_a_byte_at_any_rank() {
    let config = DecoderConfig::default();
    for rank in [4, 8, 32] {
        let sides = Projection::ALL.map(|projection| projection.shape(&config));
        let weights =
            config.layers * rank * sides.iter().map(|(rows, cols)| rows + cols).sum::<usize>();
        let bytes = Adapter::synthetic(&config, rank, 0).unwrap().to_compact().unwrap().len();
        assert!(bytes < weights * 115 / 100, "{bytes} bytes for {weights} weights");
    }
}

#[test]
fn a_version_1_file_still_reads_and_is_still_what_is_written() {
    let compact = Adapter::open_path(&fixture(VERSION_1)).unwrap();
    let peft = Adapter::open_path(&fixture("qwen2/adapter")).unwrap();
    for projection in Projection::ALL {
        let [read, written] = [&compact, &peft].map(|one| one.get(1, projection).unwrap());
        assert_within_half_a_step(&read.a, &written.a);
        assert_within_half_a_step(&read.b, &written.b);
    }
    assert_eq!(compact.base(), Some("qwen2"));
    assert_eq!(compact.provenance().fingerprint, block_on(open("qwen2").fingerprint()).ok());
    let again = peft.with_provenance(compact.provenance().clone()).to_compact().unwrap();
    assert!(again == std::fs::read(fixture(VERSION_1)).unwrap());
}

#[test]
fn every_cut_and_every_changed_byte_is_noticed() {
    let bytes = random_adapter(&mut Rng::with_seed(1)).0.to_compact().unwrap();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        for bad in [&bytes[..at], &changed] {
            assert_fails(Adapter::from_compact("x.adapter", bad), &["x.adapter"]);
        }
    }
}

#[test]
fn nonsense_with_a_right_checksum_never_panics() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2000 {
        let mut bytes = random_adapter(&mut rng).0.to_compact().unwrap();
        bytes.truncate(bytes.len() - 32);
        // The sizes of the first update lie near the start.
        let at = rng.usize(12..bytes.len().min(200) - 4);
        let word = [0, 1, 1 << 16, u32::MAX, rng.u32(..)][rng.usize(..5)];
        bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
        bytes.extend(Sha256::digest(&bytes));
        _ = Adapter::from_compact("x.adapter", &bytes);
    }
}

#[test]
fn a_later_version_and_other_files_are_named() {
    let mut later = std::fs::read(fixture(VERSION_1)).unwrap();
    later[8] = 2;
    assert_fails(Adapter::from_compact("x", &later), &["version 2", "update Hopscotch"]);
    let page = Adapter::from_compact("x", b"<!doctype html>");
    assert_fails(page, &["not a Hopscotch adapter", "HTML page"]);
}

#[test]
fn an_update_needs_one_rank_and_finite_weights() {
    let matrix = |rows, cols, value| {
        Tensor::from_f32(Dtype::F32, rows, cols, &vec![value; rows * cols]).unwrap()
    };
    assert_fails(LowRank::new(matrix(2, 8, 1.0), matrix(8, 3, 1.0), 1.0), &["rank"]);
    assert_fails(LowRank::new(matrix(2, 8, f32::NAN), matrix(8, 2, 1.0), 1.0), &["NaN"]);
}

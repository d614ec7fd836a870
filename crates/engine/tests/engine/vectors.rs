//! Exact search against a plain scan.

use half::f16;
use hopscotch_engine::VectorTable;
use pollster::block_on;

use crate::{cpu, devices, largest_gap};

#[test]
fn the_nearest_vectors_are_those_of_a_plain_scan() {
    let mut rng = fastrand::Rng::with_seed(1);
    for device in devices() {
        for (count, width, k) in [(0, 8, 3), (1, 1, 3), (9, 50, 0), (513, 384, 10), (3000, 50, 256)]
        {
            let vectors: Vec<_> =
                (0..count * width).map(|_| f16::from_f32(rng.f32() - 0.5)).collect();
            let query: Vec<_> = (0..width).map(|_| rng.f32() - 0.5).collect();
            let dot = |row: &[f16]| row.iter().zip(&query).map(|(a, b)| a.to_f32() * b).sum();
            let scores: Vec<f32> = vectors.chunks(width).map(dot).collect();
            let mut best = scores.clone();
            best.sort_by(|a, b| b.total_cmp(a));
            best.truncate(k);

            let mut table = VectorTable::new(&device, &vectors, width).unwrap();
            let found = block_on(table.nearest(&query, k)).unwrap();
            let (true_scores, reported): (Vec<_>, Vec<_>) =
                found.iter().map(|&(row, score)| (scores[row as usize], score)).unzip();
            assert!(
                largest_gap(&true_scores, &best) < 1e-4 && largest_gap(&reported, &best) < 1e-4
            );
        }
    }
}

#[test]
fn a_query_of_another_width_is_refused() {
    let mut table = VectorTable::new(&cpu(), &[f16::ONE; 8], 4).unwrap();
    let message = block_on(table.nearest(&[1.0; 3], 1)).unwrap_err().to_string();
    assert_eq!(message, "the query has 3 dimensions, and the vectors 4");
}

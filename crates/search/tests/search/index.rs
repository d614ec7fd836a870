use hopscotch_search::{Hit, Index, Mode, Passage, Vectors, fuse};

pub const WIDTH: usize = 20;

pub fn rows(hits: &[Hit]) -> Vec<u32> {
    hits.iter().map(|hit| hit.row).collect()
}

pub fn random_vector(rng: &mut fastrand::Rng) -> Vec<f32> {
    (0..WIDTH).map(|_| rng.f32() - 0.5).collect()
}

fn linked_index(size: usize) -> Index {
    let mut rng = fastrand::Rng::with_seed(3);
    let all: Vec<_> = (0..size).map(|_| random_vector(&mut rng)).collect();
    link(&all, |n| Passage::new(n.to_string(), "Title", format!("w{} w{}", n % 7, n % 11)))
}

fn link(all: &[Vec<f32>], passage: fn(usize) -> Passage) -> Index {
    let mut vectors = Vectors::new(WIDTH).unwrap();
    all.iter().for_each(|vector| vectors.push(vector).unwrap());
    let index = Index::new((0..all.len()).map(passage).collect()).unwrap();
    index.with_vectors("random", vectors).unwrap().with_hnsw(0).unwrap()
}

/// The `k` rows with the highest inner product, by brute force.
pub fn exact(vectors: &Vectors, query: &[f32], k: usize) -> Vec<u32> {
    let dot = |row: &[half::f16]| row.iter().zip(query).map(|(a, b)| a.to_f32() * b).sum::<f32>();
    let mut scored: Vec<(f32, u32)> =
        vectors.values().chunks(vectors.width()).map(dot).zip(0..).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(k).map(|(_, row)| row).collect()
}

#[test]
fn an_index_file_of_version_1_is_refused_by_its_version() {
    let mut file = linked_index(40).to_bytes().unwrap();
    file[8] = 1;
    let error = Index::from_bytes("old.index", &file).err().unwrap().to_string();
    let parts = ["old.index", "has version 1", "reads 2 to 3", "`hopscotch index`"];
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

/// The file was written by `linked_index(300)`, its passages given a source. Never write it again.
#[test]
fn an_index_file_of_version_2_still_opens_and_searches() {
    let stored = Index::from_bytes("v2", include_bytes!("version-2.index")).unwrap();
    assert_eq!(
        stored.passages()[7],
        Passage::new("7", "Title", "w0 w7").with_source("a.pdf, page 7")
    );
    assert_eq!(stored.bm25("titles w3", 9), linked_index(300).bm25("titles w3", 9));
    let query = random_vector(&mut fastrand::Rng::with_seed(9));
    let found = stored.approximate(&query, 5).unwrap();
    assert_eq!(rows(&found), exact(linked_index(300).vectors().unwrap(), &query, 5));
}

#[test]
fn fusion_prefers_what_both_rankings_hold() {
    let [a, b] = [[1, 2, 3], [4, 3, 5]].map(|ranking| ranking.map(|row| Hit { row, score: 0.0 }));
    let fused = fuse(&[&a, &b], 4);
    assert_eq!(rows(&fused), [3, 1, 4, 2]);
    assert!((fused[0].score - (1.0 / 8.0 + 1.0 / 7.0)).abs() < 1e-7);
}

#[test]
fn hnsw_finds_the_nearest_and_survives_the_file() {
    let built = linked_index(1500).with_mode(Mode::Dense).unwrap();
    let bytes = built.to_bytes().unwrap();
    let read = Index::from_bytes("i", &bytes).unwrap();
    assert_eq!(
        (read.mode(), read.embedder(), read.passages()),
        (Mode::Dense, Some("random"), built.passages())
    );
    assert_eq!(read.bm25("w3 w5", 9), built.bm25("w3 w5", 9));
    assert!(read.to_bytes().unwrap() == bytes);

    let mut rng = fastrand::Rng::with_seed(4);
    let mut found = 0;
    for _ in 0..50 {
        let query = random_vector(&mut rng);
        let hits = read.approximate(&query, 10).unwrap();
        assert_eq!(hits, built.approximate(&query, 10).unwrap());
        found += exact(read.vectors().unwrap(), &query, 10)
            .iter()
            .filter(|row| rows(&hits).contains(row))
            .count();
    }
    assert!(found >= 490, "{found} of 500");
    assert_eq!(rows(&linked_index(1).approximate(&[1.0; WIDTH], 5).unwrap()), [0]);
}

#[test]
fn hnsw_finds_each_passage_among_many_copies_of_another() {
    let mut rng = fastrand::Rng::with_seed(6);
    let copied = random_vector(&mut rng);
    let own = |n: usize| if n.is_multiple_of(2) { random_vector(&mut rng) } else { copied.clone() };
    let all: Vec<_> = (0..1200).map(own).collect();
    let index = link(&all, |n| Passage::new(n.to_string(), "", "text"));
    let is_found = |&row: &usize| rows(&index.approximate(&all[row], 1).unwrap()) == [row as u32];
    let found = (0..all.len()).step_by(2).filter(is_found).count();
    assert!(found >= 582, "{found} of 600");
}

#[test]
fn a_foreign_truncated_damaged_or_newer_file_is_refused() {
    let bytes = linked_index(3).to_bytes().unwrap();
    let refusal = |bytes: &[u8]| Index::from_bytes("my.index", bytes).unwrap_err().to_string();
    assert!(refusal(b"<!doctype html>").starts_with("my.index: this is not a Hopscotch index"));
    assert!((8..bytes.len()).all(|length| refusal(&bytes[..length]).contains("truncated")));
    for place in 8..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 4;
        let complaint = match place {
            8..12 => "version",
            12..20 => "the index is",
            _ => "checksum",
        };
        assert!(refusal(&damaged).contains(complaint), "byte {place}");
    }
}

#[test]
fn a_wrong_body_under_a_right_checksum_is_refused_or_searchable() {
    let bytes = linked_index(300).to_bytes().unwrap();
    let mut rng = fastrand::Rng::with_seed(5);
    let mut refused = 0;
    for _ in 0..500 {
        let mut changed = bytes.clone();
        changed[rng.usize(24..bytes.len())] = rng.u8(..);
        let checksum = crc32fast::hash(&changed[24..]);
        changed[20..24].copy_from_slice(&checksum.to_le_bytes());
        let Ok(index) = Index::from_bytes("i", &changed) else {
            refused += 1;
            continue;
        };
        let hits = [
            index.bm25("title w1 w2", 200),
            index.approximate(&[0.2; WIDTH], 200).unwrap_or_default(),
        ];
        assert!(hits.iter().flatten().all(|hit| (hit.row as usize) < index.passages().len()));
    }
    assert!(refused > 50, "{refused}");
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let passage = Passage::new("a", "", "text");
    let index = || Index::new(vec![passage.clone()]).unwrap();
    for (refusal, complaint) in [
        (Index::new(vec![]), "no passages"),
        (Index::new(vec![passage.clone(); 2]), "the id \"a\""),
        (index().with_vectors("e", Vectors::new(4).unwrap()), "0 vectors for 1 passages"),
        (index().with_mode(Mode::Dense), "dense search needs vectors"),
        (index().with_hnsw(0), "needs vectors"),
    ] {
        assert!(refusal.unwrap_err().to_string().contains(complaint), "{complaint}");
    }
    assert!(linked_index(2).approximate(&[1.0], 1).unwrap_err().to_string().contains("1 wide"));
}

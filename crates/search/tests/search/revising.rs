//! An index that is made from an older one.

use hopscotch_search::{Index, Passage, Vectors};

use crate::index::{WIDTH, exact, random_vector, rows};

/// A passage's number fixes its words, and its vector, which lies near those of its neighbours.
fn parts(numbers: &[u64]) -> (Vec<Passage>, Vectors) {
    let mut vectors = Vectors::new(WIDTH).unwrap();
    for &number in numbers {
        let [centre, own] =
            [!(number / 40), number].map(|seed| random_vector(&mut fastrand::Rng::with_seed(seed)));
        vectors
            .push(&centre.iter().zip(own).map(|(a, b)| a + b / 2.0).collect::<Vec<_>>())
            .unwrap();
    }
    let passage = |(row, n): (usize, &u64)| {
        Passage::new(row.to_string(), format!("t{}", n % 5), format!("w{n} w{} w{}", n % 7, n % 11))
    };
    (numbers.iter().enumerate().map(passage).collect(), vectors)
}

fn linked(numbers: &[u64]) -> Index {
    let (passages, vectors) = parts(numbers);
    Index::new(passages).unwrap().with_vectors("e", vectors).unwrap().with_hnsw(0).unwrap()
}

fn revised(old: Index, (passages, vectors): (Vec<Passage>, Vectors)) -> Index {
    let (index, remains) = old.revised(passages).unwrap();
    let index = index.with_vectors("e", vectors).unwrap().with_revised_hnsw(0, remains).unwrap();
    Index::from_bytes("i", &index.to_bytes().unwrap()).unwrap()
}

/// The share of the rows that a search for their own vector finds among the exact top 10.
fn recall(index: &Index) -> f64 {
    let vectors = index.vectors().unwrap();
    let found = |row| {
        let query: Vec<f32> = vectors.row(row).iter().map(|value| value.to_f32()).collect();
        let near = rows(&index.approximate(&query, 10).unwrap());
        exact(vectors, &query, 10).iter().filter(|row| near.contains(row)).count()
    };
    let sample = (0..vectors.rows() as u32).step_by(10);
    sample.clone().map(found).sum::<usize>() as f64 / (10 * sample.count()) as f64
}

#[test]
fn revised_postings_are_those_of_a_fresh_index() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut numbers: Vec<u64> = (0..30).collect();
    let mut index = Index::new(parts(&numbers).0).unwrap();
    for _ in 0..200 {
        let start = random.usize(..numbers.len());
        let end = random.usize(start..numbers.len().min(start + 8));
        let added: Vec<u64> = (0..random.usize(..6)).map(|_| random.u64(..60)).collect();
        numbers.splice(start..end, added);
        numbers.rotate_left(usize::from(random.u8(..4) == 0));
        index = index.revised(parts(&numbers).0).unwrap().0;
        assert!(
            index.to_bytes().unwrap() == Index::new(parts(&numbers).0).unwrap().to_bytes().unwrap()
        );
    }
}

#[test]
fn a_graph_still_finds_the_nearest_after_all_its_rows_have_been_replaced_twice() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut numbers: Vec<u64> = (0..2000).collect();
    let mut index = linked(&numbers);
    for round in 0..20 {
        numbers.drain(..200);
        let at = random.usize(1000..numbers.len());
        numbers.splice(at..at, (2000 + 200 * round..).take(200));
        index = revised(index, parts(&numbers));
    }
    assert!(recall(&index) >= 0.99, "{}", recall(&index));
}

#[test]
fn a_graph_is_kept_if_nothing_changed_and_not_if_the_vectors_did() {
    let numbers: Vec<u64> = (0..600).collect();
    let old = revised(linked(&numbers[..500]), parts(&numbers));
    let (bytes, fresh) = (old.to_bytes().unwrap(), linked(&numbers).to_bytes().unwrap());
    assert!(bytes != fresh && fresh == linked(&numbers).to_bytes().unwrap());
    let same = revised(old, parts(&numbers));
    assert!(same.to_bytes().unwrap() == bytes);

    let other = parts(&(1000..1600).collect::<Vec<_>>()).1;
    let fresh = Index::new(parts(&numbers).0).unwrap().with_vectors("e", other.clone()).unwrap();
    let changed = revised(same, (parts(&numbers).0, other));
    assert!(changed.to_bytes().unwrap() == fresh.with_hnsw(0).unwrap().to_bytes().unwrap());
}

#[test]
fn a_graph_of_version_2_is_revised() {
    let old = Index::from_bytes("v2", include_bytes!("version-2.index")).unwrap();
    let mut passages = old.passages()[40..].to_vec();
    let mut vectors = old.vectors().unwrap().gather(&Vec::from_iter((40..300).map(Some)));
    passages.push(Passage::new("new", "", "text"));
    vectors.push(&[1.0; WIDTH]).unwrap();
    let index = revised(old, (passages, vectors));
    assert_eq!(
        (rows(&index.approximate(&[1.0; WIDTH], 1).unwrap()), recall(&index)),
        (vec![260], 1.0)
    );
}

use hopscotch_agent::{Passage, Retriever};
use hopscotch_runtime::*;
use hopscotch_search::{Index, Mode};
use pollster::block_on;

use crate::models::{cpu, embedder, fixture};

const PASSAGES: usize = 40;
const QUERY: &str = "Who directed Jaws?";

fn build(
    embedder: Option<&Embedder>,
    options: BuildOptions,
) -> (Result<Index>, Vec<BuildProgress>) {
    let mut heard = Vec::new();
    let passages = sample::passages()[..PASSAGES].to_vec();
    (
        block_on(build_index(passages, embedder, options, async |progress| heard.push(progress))),
        heard,
    )
}

fn open(
    index: &Index,
    embedder: Option<&Embedder>,
    mode: Mode,
    exact: bool,
) -> Result<IndexRetriever> {
    let options = RetrieverOptions { mode: Some(mode), exact };
    IndexRetriever::new(
        Index::from_bytes("i", &index.to_bytes()?)?,
        "i",
        &cpu(),
        embedder,
        &options,
    )
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn a_query_gets_e5s_prefix_and_pytorchs_vector() {
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(fixture("bert/expected.json")).unwrap()).unwrap();
    let case = &expected["cases"][0];
    let query = case["text"].as_str().unwrap().strip_prefix("query: ").unwrap();
    let vector: Vec<f32> = serde_json::from_value(case["vector"].clone()).unwrap();
    assert!(dot(&block_on(embedder("e").embed_query(query)).unwrap(), &vector) > 0.9999);
}

#[test]
fn exact_and_hnsw_search_both_rank_by_cosine() {
    let embedder = embedder("e");
    let options = BuildOptions { hnsw_from: PASSAGES, ..Default::default() };
    let (index, progress) = build(Some(&embedder), options);
    let index = index.unwrap();
    assert!(progress.ends_with(&[
        BuildProgress::Embedding { done: PASSAGES, total: PASSAGES },
        BuildProgress::Linking
    ]));

    let query = block_on(embedder.embed_query(QUERY)).unwrap();
    let vectors = block_on(embedder.embed_passages(index.passages())).unwrap();
    let mut cosines: Vec<_> =
        vectors.iter().map(|vector| dot(vector, &query)).zip(index.passages()).collect();
    cosines.sort_by(|a, b| b.0.total_cmp(&a.0));
    for exact in [true, false] {
        let retriever = open(&index, Some(&embedder), Mode::Dense, exact).unwrap();
        let found = block_on(retriever.search(QUERY, 1000)).unwrap();
        assert_eq!(found.len(), PASSAGES);
        for (hit, (at_this_rank, _)) in found.iter().zip(&cosines) {
            let (own, _) = cosines.iter().find(|(_, passage)| passage.id == hit.id).unwrap();
            assert!((hit.score - own).abs() < 2e-3 && (hit.score - at_this_rank).abs() < 2e-3);
        }
    }
}

#[test]
fn hybrid_search_fuses_the_two_rankings() {
    let embedder = embedder("e");
    let index = build(Some(&embedder), BuildOptions::default()).0.unwrap();
    assert_eq!((index.mode(), index.has_hnsw()), (Mode::Hybrid, false));
    let [hybrid, dense, bm25] = [Mode::Hybrid, Mode::Dense, Mode::Bm25].map(|mode| {
        let retriever = open(&index, Some(&embedder), mode, false).unwrap();
        assert_eq!(retriever.name(), format!("i ({mode})"));
        block_on(retriever.retrieve(QUERY, PASSAGES)).unwrap()
    });
    assert_eq!(hybrid.len(), PASSAGES);
    for hit in hybrid {
        let share = |ranking: &[Passage]| {
            ranking
                .iter()
                .position(|other| other.id == hit.id)
                .map_or(0.0, |place| 1.0 / (6 + place) as f32)
        };
        assert!((hit.score - share(&dense) - share(&bm25)).abs() < 1e-6);
    }
}

#[test]
fn bm25_and_given_vectors_need_no_embedder() {
    let options = BuildOptions { mode: Mode::Bm25, ..Default::default() };
    let retriever = open(&build(None, options).0.unwrap(), None, Mode::Bm25, false).unwrap();
    assert_eq!(block_on(retriever.search("Doubleday", 3)).unwrap()[0].id, "jaws-novel");
    assert!(matches!(block_on(retriever.search(" ", 3)), Err(Error::EmptyQuery)));

    let embedded = build(Some(&embedder("e")), BuildOptions::default()).0.unwrap();
    let vectors = Some(("e".into(), embedded.vectors().unwrap().clone()));
    let options = BuildOptions { vectors, ..Default::default() };
    assert!(build(None, options).0.unwrap().to_bytes().unwrap() == embedded.to_bytes().unwrap());
}

#[test]
fn a_missing_or_different_embedder_is_refused() {
    assert!(matches!(build(None, BuildOptions::default()).0, Err(Error::NoEmbedder(Mode::Hybrid))));
    let index = build(Some(&embedder("e")), BuildOptions::default()).0.unwrap();
    assert!(matches!(open(&index, None, Mode::Dense, false), Err(Error::NoEmbedder(Mode::Dense))));
    let other = open(&index, Some(&embedder("other")), Mode::Hybrid, false);
    assert!(matches!(other, Err(Error::WrongEmbedder { .. })));
}

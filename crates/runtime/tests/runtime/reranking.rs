//! The cross-encoder as a reranker.

use hopscotch_agent::Reranker;
use hopscotch_runtime::LocalReranker;
use pollster::block_on;
use serde_json::Value;

use crate::models::{PAUSES, cpu, fixture, open};

#[test]
fn texts_get_pytorchs_logits_in_order_with_pauses_or_without() {
    let expected = std::fs::read(fixture("cross-encoder/expected.json")).unwrap();
    let mut cases: Vec<Value> = serde_json::from_slice(&expected).unwrap();
    let query = cases[0]["query"].clone();
    cases.retain(|case| case["query"] == query);
    let texts: Vec<String> = cases.iter().map(|it| it["text"].as_str().unwrap().into()).collect();

    let mut reranker =
        block_on(LocalReranker::load(&cpu(), &open("cross-encoder"), |_, _| {})).unwrap();
    for pauses in [0, 2] {
        let logits = block_on(reranker.score(query.as_str().unwrap(), &texts)).unwrap();
        assert_eq!((logits.len(), PAUSES.get()), (cases.len(), pauses));
        for (logit, case) in logits.into_iter().zip(&cases) {
            assert!((f64::from(logit) - case["logit"].as_f64().unwrap()).abs() < 5e-3, "{case}");
        }
        reranker.pause = Some(|| Box::pin(async { PAUSES.set(PAUSES.get() + 1) }));
    }
}

//! Whole models against what PyTorch made of the same weights.

use hopscotch_engine::{AdapterId, CrossEncoder, Decoder, Encoder, Request};
use hopscotch_model::{Adapter, Dtype, TokenPair};
use pollster::block_on;
use serde::Deserialize;

use crate::{checkpoint, devices, fixture, largest_gap, load, request};

#[derive(Deserialize)]
struct Outputs {
    logits: Vec<f32>,
    logprobs: Vec<f32>,
    greedy_ids: Vec<u32>,
    greedy_logprobs: Vec<f32>,
}

#[derive(Deserialize)]
struct Expected {
    prompt_ids: Vec<u32>,
    base: Outputs,
    adapted: Option<Outputs>,
}

fn expected<T: serde::de::DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&std::fs::read(fixture(name).join("expected.json")).unwrap()).unwrap()
}

fn relative_error(got: &[f32], expected: &[f32]) -> f32 {
    largest_gap(got, expected) / largest_gap(expected, &vec![0.0; expected.len()])
}

fn check(decoder: &mut Decoder, prompt: &[u32], adapter: Option<AdapterId>, expected: &Outputs) {
    let error =
        relative_error(&block_on(decoder.logits(prompt, adapter)).unwrap(), &expected.logits);
    println!("relative error of the logits: {error:.1e}");
    assert!(error < 1e-2);
    let logprobs = block_on(decoder.score(prompt, 1, adapter)).unwrap();
    assert!(largest_gap(&logprobs, &expected.logprobs) < 0.05);

    let request = Request { adapter, ..request(prompt.to_vec(), expected.greedy_ids.len()) };
    let completion = block_on(decoder.generate(request, |_| {})).unwrap();
    assert_eq!(completion.ids, expected.greedy_ids);
    assert!(largest_gap(&completion.logprobs, &expected.greedy_logprobs) < 0.05);
}

#[test]
fn qwen2_matches_with_and_without_an_adapter() {
    check_with_and_without_an_adapter("qwen2");
}

#[test]
fn smollm3_with_a_layer_without_rope_matches() {
    check_with_and_without_an_adapter("smollm3");
}

#[test]
fn qwen3_with_norms_on_its_heads_matches() {
    check_with_and_without_an_adapter("qwen3");
}

fn check_with_and_without_an_adapter(family: &str) {
    let Expected { prompt_ids, base, adapted } = expected(family);
    let adapter = Adapter::open_path(&fixture(family).join("adapter")).unwrap();
    for device in devices() {
        let mut decoder = load(&device, &checkpoint(family, Dtype::F16), &Default::default());
        let id = decoder.load_adapter(&adapter).unwrap();
        check(&mut decoder, &prompt_ids, None, &base);
        // The same prompt again: the base's cached prefix must not serve the adapter.
        check(&mut decoder, &prompt_ids, Some(id), adapted.as_ref().unwrap());
        check(&mut decoder, &prompt_ids, None, &base);
    }
}

#[test]
fn llama_with_scaled_rope_and_an_untied_head_matches() {
    let Expected { prompt_ids, base, .. } = expected("llama");
    for device in devices() {
        let mut decoder = load(&device, &checkpoint("llama", Dtype::Bf16), &Default::default());
        check(&mut decoder, &prompt_ids, None, &base);
    }
}

#[test]
fn back_ends_agree_on_quantised_weights() {
    let Expected { prompt_ids, base, .. } = expected("qwen2");
    for (quant, rounding) in [(Dtype::Q8_0, 0.1), (Dtype::Q4_0, 0.7)] {
        let [cpu, hardware, software] = devices().map(|device| {
            let mut decoder = load(&device, &checkpoint("qwen2", quant), &Default::default());
            block_on(decoder.logits(&prompt_ids, None)).unwrap()
        });
        assert!(relative_error(&software, &hardware) < 2e-3);
        // The CPU rounds activations to 8 bits.
        assert!(relative_error(&cpu, &hardware) < 5e-2);
        assert!(relative_error(&hardware, &base.logits) < rounding);
    }
}

#[test]
fn bert_vectors_match_in_a_ragged_batch() {
    #[derive(Deserialize)]
    struct Case {
        ids: Vec<u32>,
        vector: Vec<f32>,
    }
    #[derive(Deserialize)]
    struct Cases {
        cases: Vec<Case>,
    }
    let Cases { cases } = expected("bert");
    let cases: Vec<_> = cases.iter().cycle().take(40).collect();
    let texts: Vec<_> = cases.iter().map(|case| case.ids.clone()).collect();
    for device in devices() {
        let bert = checkpoint("bert", Dtype::F16);
        let mut encoder = block_on(Encoder::load(&device, &bert, |_, _| {})).unwrap();
        let vectors = block_on(encoder.embed(&texts)).unwrap();
        assert_eq!(vectors.len(), cases.len());
        for (vector, case) in vectors.iter().zip(&cases) {
            assert!(relative_error(vector, &case.vector) < 5e-3, "{}", device.info());
        }
    }
}

#[test]
fn a_cross_encoders_pairs_and_logits_match_over_several_passes() {
    #[derive(Deserialize)]
    struct Case {
        query: String,
        text: String,
        ids: Vec<u32>,
        text_start: usize,
        logit: f32,
    }
    let cases: Vec<Case> = expected("cross-encoder");
    let model = checkpoint("cross-encoder", Dtype::F16);
    let (mut pairs, mut logits) = (Vec::new(), Vec::new());
    for case in cases.iter().cycle().take(40) {
        let pair = model.tokenizer().encode_pair(&case.query, &case.text, 64).unwrap();
        assert_eq!(pair, TokenPair { ids: case.ids.clone(), text_start: case.text_start });
        pairs.push(pair);
        logits.push(case.logit);
    }
    for device in devices() {
        let mut encoder = block_on(CrossEncoder::load(&device, &model, |_, _| {})).unwrap();
        let gap = largest_gap(&block_on(encoder.score(&pairs)).unwrap(), &logits);
        assert!(gap < 5e-3, "{gap} on {}", device.info());
    }
}

//! Bad requests and bad models get a message, and leave the decoder usable.

use hopscotch_engine::{CrossEncoder, Decoder, DecoderOptions, Encoder, Error, Finish, Request};
use hopscotch_model::{Checkpoint, Dtype, HubFiles, MemorySource};
use pollster::block_on;

use crate::{checkpoint, cpu, devices, fixture, load, qwen2};

#[test]
fn a_prompt_may_fill_all_but_one_place_of_the_context() {
    let options = DecoderOptions { context: Some(33), cache_bytes: 0, ..Default::default() };
    for device in devices() {
        let mut decoder = load(&device, &checkpoint("qwen2", Dtype::F16), &options);
        let error = decoder.submit(Request::new(vec![1; 33], 5)).unwrap_err();
        assert!(matches!(error, Error::PromptTooLong { tokens: 33, context: 33 }));
        let request = crate::request(vec![1; 32], usize::MAX);
        let completion = block_on(decoder.generate(request, |_| {})).unwrap();
        assert_eq!((completion.ids.len(), completion.finish), (1, Finish::Length));
        assert_eq!(block_on(decoder.score(&[1; 33], 1, None)).unwrap().len(), 32);
    }
}

#[test]
fn bad_requests_are_refused_by_name() {
    let mut decoder = qwen2(&cpu());
    let mut refused = |change: fn(&mut Request), cause: &str| {
        let mut request = Request::new(vec![1], 1);
        change(&mut request);
        let message = decoder.submit(request).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    };
    refused(|request| request.prompt.clear(), "empty");
    refused(|request| request.prompt.push(99_999), "vocabulary");
    refused(|request| request.max_tokens = 0, "at least one token");
    refused(|request| request.sampling.temperature = f32::NAN, "temperature");
    refused(|request| request.sampling.top_p = 0.0, "top-p");
    assert!(decoder.is_idle());
}

#[test]
fn an_embedder_is_no_decoder_and_a_decoder_no_embedder() {
    let (device, options) = (cpu(), DecoderOptions::default());
    let (bert, qwen) = (checkpoint("bert", Dtype::F16), checkpoint("qwen2", Dtype::F16));
    let decoder = block_on(Decoder::load(&device, &bert, &options, |_, _| {}));
    assert!(decoder.err().unwrap().to_string().contains("cannot generate"));
    let encoder = block_on(Encoder::load(&device, &qwen, |_, _| {}));
    assert!(encoder.err().unwrap().to_string().contains("an embedder is needed"));
}

#[test]
fn an_embedder_is_no_cross_encoder_and_a_cross_encoder_no_embedder() {
    let (bert, cross) = (checkpoint("bert", Dtype::F16), checkpoint("cross-encoder", Dtype::F16));
    let scorer = block_on(CrossEncoder::load(&cpu(), &bert, |_, _| {}));
    assert!(scorer.err().unwrap().to_string().contains("a cross-encoder is needed"));
    let embedder = block_on(Encoder::load(&cpu(), &cross, |_, _| {}));
    assert!(embedder.err().unwrap().to_string().contains("it scores pairs"));
}

/// The small Qwen2, with the start of one tensor overwritten by NaN.
fn damaged(tensor: &str) -> Checkpoint {
    let read = |name: &str| std::fs::read(fixture("qwen2").join(name)).unwrap();
    let mut bytes = read("model.safetensors");
    let data = 8 + u64::from_le_bytes(*bytes.first_chunk().unwrap()) as usize;
    let header: serde_json::Value = serde_json::from_slice(&bytes[8..data]).unwrap();
    let at = data + header[tensor]["data_offsets"][0].as_u64().unwrap() as usize;
    bytes[at..at + 4].fill(0xff);
    let files = HubFiles::new("damaged", read("config.json"), read("tokenizer.json"));
    let shard = Box::new(MemorySource::new("model.safetensors", bytes));
    block_on(Checkpoint::open_safetensors(files, vec![shard])).unwrap()
}

#[test]
fn nan_is_an_error_and_never_text() {
    let matrix = damaged("model.layers.1.mlp.down_proj.weight");
    let refused = block_on(Decoder::load(&cpu(), &matrix, &Default::default(), |_, _| {}));
    assert!(refused.err().unwrap().to_string().contains("blk.1.ffn_down holds NaN"));

    let gain = damaged("model.layers.0.post_attention_layernorm.weight");
    let gain = gain.with_quant(Dtype::Q8_0).unwrap();
    for device in devices() {
        let mut decoder = load(&device, &gain, &Default::default());
        let result = block_on(decoder.generate(Request::new(vec![1, 2], 4), |_| {}));
        assert!(matches!(result, Err(Error::NotFinite)), "{}: {result:?}", device.info());
        assert!(decoder.is_idle());
    }
}

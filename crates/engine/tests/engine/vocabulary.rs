//! Embeddings of a real size, and with more rows than the tokenizer has tokens.

use hopscotch_engine::DeviceChoice;
use hopscotch_model::{Checkpoint, DecoderConfig, Dtype, HubFiles, MemorySource, Tensor};
use pollster::block_on;

use crate::{cpu, devices, fixture, largest_gap, load, open, request};

#[test]
fn an_embedding_of_qwens_rows_and_over_a_bindings_size_runs_at_default_limits() {
    let config = DecoderConfig { vocab: 151_936, width: 448, layers: 1, ..Default::default() };
    let model = Checkpoint::synthetic(config, Dtype::F16, 0).unwrap();
    assert!(model.weight_bytes() > 128 << 20);
    let [expected, found] = [cpu(), open(DeviceChoice::Gpu, None)].map(|device| {
        let mut decoder = load(&device, &model, &Default::default());
        block_on(decoder.logits(&[0, 70_000, 151_935], None)).unwrap()
    });
    assert!(largest_gap(&expected, &found) < 0.02);
}

#[test]
fn a_padding_row_with_the_top_logit_is_never_sampled() {
    let read = |name: &str| std::fs::read(fixture("qwen2").join(name)).unwrap();
    let mut tokenizer: serde_json::Value = serde_json::from_slice(&read("tokenizer.json")).unwrap();
    let added = tokenizer["added_tokens"].as_array_mut().unwrap();
    added.truncate(added.len() - 2);
    let files = HubFiles::new("padded", read("config.json"), tokenizer.to_string().into_bytes());
    let shard = Box::new(MemorySource::new("model.safetensors", read("model.safetensors")));
    let model = block_on(Checkpoint::open_safetensors(files, vec![shard])).unwrap();
    let config = model.config().decoder().unwrap().clone();
    let tokens = model.tokenizer().vocab_size();
    let mut values = block_on(model.tensor("token_embd.weight")).unwrap().to_f32();
    // One of a row and its negation must come out on top.
    let padding = &mut values[tokens * config.width..][..2 * config.width];
    let row: Vec<f32> = (0..config.width).map(|at| (at % 7) as f32 * 9.0 - 27.0).collect();
    padding.copy_from_slice(&[row.clone(), row.iter().map(|it| -it).collect()].concat());
    let table = Tensor::from_f32(Dtype::F32, config.vocab, config.width, &values).unwrap();
    let model = model.with_tensors([("token_embd.weight".into(), table)]).unwrap();
    for (device, temperature) in devices().iter().flat_map(|it| [(it, 0.0), (it, 1.0)]) {
        let mut request = request(vec![1, 2, 3], 12);
        request.sampling.temperature = temperature;
        let mut decoder = load(device, &model, &Default::default());
        let ids = block_on(decoder.generate(request, |_| {})).unwrap().ids;
        assert!(ids.iter().all(|&id| (id as usize) < tokens), "{}: {ids:?}", device.info());
    }
}

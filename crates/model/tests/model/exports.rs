//! Checkpoints that training has changed, and the folders that other programs load.

use fastrand::Rng;
use hopscotch_model::{
    Adapter, Checkpoint, Dtype, HubFiles, MemorySource, Projection, Segment, Tensor, hub_settings,
    write_safetensors,
};
use pollster::block_on;

use crate::compact::random_adapter;
use crate::support::{
    DECODERS, assert_chat_ids, assert_fails, assert_same_weights, decoder_config, open, read_json,
    tensor, through_gguf,
};

fn fingerprint(checkpoint: &Checkpoint) -> String {
    block_on(checkpoint.fingerprint()).unwrap()
}

fn through_hub(checkpoint: &Checkpoint) -> Checkpoint {
    let settings = hub_settings(checkpoint).unwrap();
    let file =
        |name| settings.iter().find(|(known, _)| *known == name).map(|(_, bytes)| bytes.clone());
    let mut files =
        HubFiles::new("hub", file("config.json").unwrap(), file("tokenizer.json").unwrap());
    files.tokenizer_config = file("tokenizer_config.json");
    files.generation_config = file("generation_config.json");
    let mut weights = Vec::new();
    block_on(write_safetensors(checkpoint, &mut weights, |_, _| {})).unwrap();
    block_on(Checkpoint::open_safetensors(files, vec![Box::new(MemorySource::new("w", weights))]))
        .unwrap()
}

#[test]
fn a_fingerprint_survives_quantising_and_converting_and_tells_models_apart() {
    let llama = fingerprint(&open("llama"));
    assert_eq!(fingerprint(&open("llama.q8_0.gguf")), llama);
    assert_eq!(fingerprint(&through_gguf(&open("llama").with_quant(Dtype::Q4_0).unwrap())), llama);
    assert_ne!(fingerprint(&open("qwen2")), llama);
    for name in ["smollm3", "qwen3"] {
        assert_eq!(fingerprint(&open(format!("{name}.q8_0.gguf"))), fingerprint(&open(name)));
    }
}

#[test]
fn replaced_tensors_are_written_and_quantised_like_any_others() {
    let base = open("llama.q8_0.gguf");
    let ramp = |name: &str, dtype| {
        let old = tensor(&base, name);
        let (rows, cols) = (old.rows(), old.cols());
        let values: Vec<f32> = (0..rows * cols).map(|n| (n % 251) as f32 / 64.0).collect();
        (name.to_owned(), Tensor::from_f32(dtype, rows, cols, &values).unwrap())
    };
    let given = [ramp("blk.1.attn_q.weight", Dtype::F16), ramp("output_norm.weight", Dtype::F32)];
    let tuned = base.clone().with_tensors(given.clone()).unwrap();
    for (name, values) in &given {
        assert_eq!(tensor(&through_gguf(&tuned), name), *values);
    }
    assert_ne!(fingerprint(&tuned), fingerprint(&base));
    let (name, values) = &given[0];
    let rounded = tuned.with_quant(Dtype::Q4_0).unwrap();
    assert_eq!(tensor(&rounded, name), values.convert(Dtype::Q4_0).unwrap());

    let misplaced = |name: &str| base.clone().with_tensors([(name.into(), values.clone())]);
    assert_fails(misplaced("blk.1.attn_k.weight"), &["attn_k", "32 x 96"]);
    assert_fails(misplaced("blk.9.attn_q.weight"), &["no tensor"]);
}

#[test]
fn merging_adds_the_update_to_the_base_as_it_was_rounded() {
    for (seed, name) in (0..).zip(["qwen2", "llama", "llama.q8_0.gguf"]) {
        let base = open(name).with_quant(Dtype::Q4_0).unwrap();
        let adapter = Adapter::synthetic(&decoder_config(&base), 3, seed).unwrap();
        let merged = through_gguf(&base.clone().merged(&adapter, Dtype::F32).unwrap());
        for projection in Projection::ALL {
            let name = format!("blk.1.{}.weight", projection.gguf_name());
            let update = adapter.get(1, projection).unwrap();
            let (a, b, cols) = (update.a.to_f32(), update.b.to_f32(), update.a.cols());
            let pairs =
                tensor(&base, &name).to_f32().into_iter().zip(tensor(&merged, &name).to_f32());
            for (at, (before, after)) in pairs.enumerate() {
                let added: f32 =
                    (0..3).map(|k| b[at / cols * 3 + k] * a[k * cols + at % cols]).sum();
                assert!((before + update.scale * added - after).abs() < 1e-5, "{name}");
            }
        }
        let embedding = |model| tensor(model, "token_embd.weight").to_f32();
        assert_eq!(embedding(&merged), embedding(&base));
        assert_ne!(fingerprint(&merged), fingerprint(&base));
        assert_eq!(fingerprint(&through_hub(&merged)), fingerprint(&merged));
        assert_fails(base.merged(&adapter, Dtype::Q4_0), &["f16 or q8_0"]);
    }
}

#[test]
fn a_hub_folder_written_from_gguf_has_the_same_config_weights_and_ids() {
    for name in DECODERS {
        let original = open(name);
        let written = through_hub(&through_gguf(&original));
        assert_eq!(written.config(), original.config());
        assert_same_weights(&written, &original);
        assert_chat_ids(&written, &read_json(format!("{name}/chats.json")));
        let text = [Segment::Text("Café no. 1234, then\n\nmore".into())];
        let raw = |model: &Checkpoint| model.tokenizer().encode_raw(&text).unwrap();
        assert_eq!(raw(&written), raw(&original));
    }
    assert_eq!(through_hub(&open("llama.q8_0.gguf")).quant(), Dtype::F16);
    assert_fails(hub_settings(&open("bert")), &["encoder", "GGUF"]);
}

#[test]
fn any_adapter_keeps_its_updates_and_its_provenance_through_peft() {
    for seed in 0..100 {
        let (adapter, targets) = random_adapter(&mut Rng::with_seed(seed));
        let files = adapter.to_peft().unwrap();
        let config: serde_json::Value = serde_json::from_slice(&files[0].1).unwrap();
        assert_eq!(config["base_model_name_or_path"], "HuggingFaceTB/SmolLM2-135M-Instruct");
        let read = Adapter::from_peft(&files[0].1, &files[1].1).unwrap();
        assert_eq!(read.provenance(), adapter.provenance());
        for (layer, projection) in targets {
            let [read, written] = [&read, &adapter].map(|one| one.get(layer, projection).unwrap());
            assert_eq!(read.a, written.a);
            for (ours, theirs) in read.b.to_f32().iter().zip(written.b.to_f32()) {
                let wanted = theirs * written.scale;
                assert!((ours * read.scale - wanted).abs() <= 1e-6 * wanted.abs(), "seed {seed}");
            }
        }
    }
}

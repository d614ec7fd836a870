//! Checks on vocabularies too large to commit. `scripts/oracles/check-vocabulary` runs them.

use std::path::PathBuf;

use hopscotch_model::{Checkpoint, Config, Dtype, Preset, Segment};

use crate::support::{
    assert_chat_ids, assert_same_weights, gguf_bytes, ids, open, open_gguf, read_json,
};

fn folder(name: &str) -> PathBuf {
    let root = std::env::var_os("HOPSCOTCH_VOCABULARIES");
    std::path::absolute(root.expect("run scripts/oracles/check-vocabulary")).unwrap().join(name)
}

fn assert_makers_ids(name: &str, checkpoint: &Checkpoint) {
    let expected = read_json(folder(name).join("expected.json"));
    let (tokenizer, cases) = (checkpoint.tokenizer(), expected["cases"].as_array().unwrap());
    assert_eq!(expected["vocab_size"], tokenizer.vocab_size(), "{}", checkpoint.name());
    assert!(cases.len() > 40);
    for case in cases {
        let text = case["text"].as_str().unwrap();
        let found = match checkpoint.config() {
            Config::Decoder(_) => tokenizer.encode(&[Segment::Text(text.into())]),
            Config::Encoder(_) => tokenizer.encode_for_embedding(text, usize::MAX),
        };
        assert_eq!(found.unwrap(), ids(&case["ids"]), "{}: {text:?}", checkpoint.name());
    }
    assert_chat_ids(checkpoint, &expected["chats"]);
}

/// Checks the model's folder and both GGUFs, leaves ours for llama.cpp, and returns the GGUFs.
fn check_every_form(name: &str) -> [Checkpoint; 2] {
    let from_json = open(folder(name)).with_quant(Dtype::Q8_0).unwrap();
    assert_makers_ids(name, &from_json);
    let ours = gguf_bytes(&from_json);
    std::fs::write(folder(name).join("ours.gguf"), &ours).unwrap();
    let files = [open_gguf(ours).unwrap(), open(folder(name).join("theirs.gguf"))];
    files.iter().for_each(|file| assert_makers_ids(name, file));
    files
}

#[test]
#[ignore = "needs the files that scripts/oracles/check-vocabulary prepares"]
fn qwen_and_smollm3_give_the_same_ids_from_json_and_gguf() {
    for name in ["qwen2", "qwen3", "smollm3"] {
        check_every_form(name);
    }
}

#[test]
#[ignore = "needs the files that scripts/oracles/check-vocabulary prepares"]
fn smollm2_and_e5_have_the_ids_and_weights_of_llama_cpps_conversion() {
    for name in ["smollm2-135m", "e5-small"] {
        let [ours, theirs] = check_every_form(name);
        assert_eq!(theirs.config(), &Preset::find(name).unwrap().config());
        assert_eq!(ours.config(), theirs.config());
        assert_same_weights(&ours, &theirs);
    }
}

#[test]
#[ignore = "needs the files that scripts/oracles/check-vocabulary prepares"]
fn llama_3_and_gpt_2_give_their_makers_ids_from_gguf() {
    for name in ["llama-bpe", "gpt-2"] {
        assert_makers_ids(name, &open(folder(name).join("theirs.gguf")));
    }
}

use hopscotch_model::Segment::{Ids, Template, Text};
use hopscotch_model::{Checkpoint, write_gguf};
use pollster::block_on;
use serde_json::{Value, json};

use crate::support::{
    DECODERS, Scratch, assert_chat_ids, assert_fails, ids, open, read_json, through_gguf,
};

/// The first id of the tiny byte-level vocabularies that is an added token.
pub const FIRST_ADDED: u32 = 296;

/// A fixture from its folder, from our GGUF of it, and from llama.cpp's where there is one.
fn every_form(model: &str) -> Vec<Checkpoint> {
    let mut forms = vec![open(model), through_gguf(&open(model))];
    if model != "qwen2" {
        forms.push(open(format!("{model}.q8_0.gguf")));
    }
    forms
}

pub fn random_text(rng: &mut fastrand::Rng) -> String {
    let pieces = [
        "the",
        " river",
        " ",
        "\n",
        "er",
        "19",
        "é",
        "東",
        "🙂",
        "'s",
        "<|",
        "|>",
        "im_end",
        "<|im_end|>",
        "<|im_start|>",
        "<tool_call>",
        "<|eot_id|>",
        "<think>",
        "</think>",
        "/think",
        "{{ eos_token }}",
        "\u{f0000}",
        "\0",
    ];
    (0..rng.usize(..12)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

#[test]
fn raw_prompts_and_chats_give_the_ids_of_transformers() {
    for model in DECODERS {
        let expected = read_json(format!("{model}/expected.json"));
        let chats = read_json(format!("{model}/chats.json"));
        for checkpoint in every_form(model) {
            let tokenizer = checkpoint.tokenizer();
            let prompt = Text(expected["prompt"].as_str().unwrap().into());
            assert_eq!(tokenizer.encode_raw(&[prompt]).unwrap(), ids(&expected["prompt_ids"]));
            assert_chat_ids(&checkpoint, &chats);
        }
    }
}

#[test]
fn embedding_inputs_give_the_ids_of_transformers_and_are_cut_to_fit() {
    let expected = read_json("bert/expected.json");
    for checkpoint in every_form("bert") {
        for case in expected["cases"].as_array().unwrap() {
            let (text, whole) = (case["text"].as_str().unwrap(), ids(&case["ids"]));
            let encode = |most| checkpoint.tokenizer().encode_for_embedding(text, most).unwrap();
            assert_eq!(encode(whole.len()), whole);
            let mut cut = whole.clone();
            cut.remove(whole.len() - 2);
            assert_eq!(encode(whole.len() - 1), cut);
        }
    }
}

#[test]
fn text_never_gives_an_added_token_and_decodes_to_itself() {
    let mut rng = fastrand::Rng::with_seed(4);
    for checkpoint in DECODERS.into_iter().flat_map(every_form) {
        for _ in 0..200 {
            let text = random_text(&mut rng);
            let ids = checkpoint.tokenizer().encode(&[Text(text.clone())]).unwrap();
            assert!(ids.iter().all(|&id| id < FIRST_ADDED), "{text:?}");
            assert_eq!(checkpoint.tokenizer().decode(&ids), text);
        }
    }
    let bert = open("bert").tokenizer().encode_for_embedding("[SEP] [CLS]", 64).unwrap();
    assert!(bert[1..bert.len() - 1].iter().all(|&id| id > 4));
    let pair = open("cross-encoder").tokenizer().encode_pair("[SEP]", "[CLS] [SEP]", 64).unwrap();
    assert_eq!(pair.ids.into_iter().filter(|&id| id <= 4).collect::<Vec<_>>(), [2, 3, 3]);
}

#[test]
fn text_cannot_finish_a_token_that_a_template_began() {
    let checkpoint = open("qwen2");
    let encode = |segments: &[_]| checkpoint.tokenizer().encode(segments).unwrap();
    let joined = encode(&[Template("<|im_".into()), Text("end|>".into())]);
    assert_eq!(joined, encode(&[Text("<|im_end|>".into())]));
    let templates = [Template("<|im_".into()), Template("end|><tool_call>".into())];
    assert_eq!(encode(&templates), [298, 299]);
}

#[test]
fn merges_cannot_reach_an_added_token() {
    let merged = open("qwen2").tokenizer().encode(&[Text("er".into())]).unwrap();
    assert_eq!(merged.len(), 1);
    let scratch = Scratch::of("qwen2").edit_json("tokenizer.json", |json| {
        json["added_tokens"]
            .as_array_mut()
            .unwrap()
            .push(json!({"id": merged[0], "content": "er"}));
    });
    let checkpoint = scratch.open().unwrap();
    assert_eq!(checkpoint.tokenizer().encode(&[Template("er".into())]).unwrap(), merged);
    assert_eq!(checkpoint.tokenizer().encode(&[Text("er".into())]).unwrap().len(), 2);
}

#[test]
fn neighbouring_strings_are_tokenised_as_one() {
    let (checkpoint, mut rng) = (open("qwen2"), fastrand::Rng::with_seed(5));
    let encode = |segments: &[_]| checkpoint.tokenizer().encode(segments).unwrap();
    for _ in 0..200 {
        let (a, b) = (random_text(&mut rng), random_text(&mut rng));
        let whole = encode(&[Text(format!("{a} th{b}"))]);
        assert_eq!(encode(&[Text(a), Template(" th".into()), Ids(vec![]), Text(b)]), whole);
    }
}

#[test]
fn every_files_end_tokens_count() {
    let scratch = Scratch::of("qwen2").set("generation_config.json", json!({"eos_token_id": [5]}));
    let original = scratch.open().unwrap();
    for checkpoint in [through_gguf(&original), original] {
        let ends: Vec<u32> = (0..400).filter(|&id| checkpoint.tokenizer().is_end(id)).collect();
        assert_eq!(ends, [5, 296, 298]);
    }
}

#[test]
fn padding_rows_are_not_tokens() {
    let scratch = Scratch::of("qwen2").edit_json("tokenizer.json", |json| {
        json["added_tokens"].as_array_mut().unwrap().pop();
    });
    let original = scratch.open().unwrap();
    for checkpoint in [through_gguf(&original), original] {
        assert_eq!(checkpoint.tokenizer().vocab_size(), 299);
        assert!(checkpoint.tokenizer().token_bytes(299).is_empty());
    }
}

#[test]
fn a_way_of_splitting_that_gguf_cannot_name_runs_but_is_not_written() {
    let splitter = json!({"type": "ByteLevel", "add_prefix_space": true, "trim_offsets": true});
    let scratch = Scratch::of("qwen2").set("tokenizer.json", json!({"pre_tokenizer": splitter}));
    let checkpoint = scratch.open().unwrap();
    let ids = checkpoint.tokenizer().encode(&[Text("the".into())]).unwrap();
    assert_eq!(checkpoint.tokenizer().decode(&ids), " the");
    let written = block_on(write_gguf(&checkpoint, &mut std::io::sink(), |_, _| {}));
    assert_fails(written, &["no name for"]);
}

#[test]
fn unusable_tokenizers_are_refused() {
    type Edit = fn(&mut Value);
    let edits: [(Edit, &str); 4] = [
        (|json| json["pre_tokenizer"] = json!({"type": "Metaspace"}), "SentencePiece"),
        (|json| json["model"]["vocab"]["far"] = json!(400), "only 300 embeddings"),
        (|json| json["model"]["vocab"]["far"] = json!(1u64 << 40), "impossible id"),
        (|json| json["model"]["merges"][0] = json!("Ġthe Ġthe"), "the merge"),
    ];
    for (edit, phrase) in edits {
        let scratch = Scratch::of("qwen2").edit_json("tokenizer.json", edit);
        assert_fails(scratch.open(), &["tokenizer.json", phrase]);
    }
}

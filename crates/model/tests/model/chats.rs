//! Chat templates. `tokenizers.rs` holds the fixtures' chats to transformers' ids.

use fastrand::Rng;
use hopscotch_model::Segment::{Ids, Template, Text};
use hopscotch_model::{Checkpoint, Role, Turn};
use serde_json::{Value, json};

use crate::support::{DECODERS, Scratch, assert_fails, open, read_json, turns};
use crate::tokenizers::{FIRST_ADDED, random_text};

const ROLES: [(Role, &str); 3] =
    [(Role::System, "system"), (Role::User, "user"), (Role::Assistant, "assistant")];

fn with_template(template: impl Into<Value>) -> Scratch {
    Scratch::of("qwen2").set("tokenizer_config.json", json!({"chat_template": template.into()}))
}

fn chat_text(checkpoint: &Checkpoint, turns: &[Turn]) -> String {
    checkpoint.tokenizer().decode(&checkpoint.tokenizer().encode_chat(turns, &[]).unwrap())
}

/// An optional system turn, then the user's and the assistant's in turn, ending with the user's.
fn random_roles(rng: &mut Rng) -> Vec<Role> {
    let spoken = [Role::User, Role::Assistant].into_iter().cycle().take(2 * rng.usize(..3) + 1);
    rng.bool().then_some(Role::System).into_iter().chain(spoken).collect()
}

#[test]
fn no_text_changes_a_chats_added_tokens_or_is_lost() {
    let rng = &mut Rng::with_seed(11);
    for checkpoint in DECODERS.map(open) {
        let added = |turns: &[Turn]| {
            let ids = checkpoint.tokenizer().encode_chat(turns, &[]).unwrap();
            ids.into_iter().filter(|&id| id >= FIRST_ADDED).collect::<Vec<_>>()
        };
        for _ in 0..300 {
            let roles = random_roles(rng);
            let texts: Vec<_> = roles.iter().map(|_| random_text(rng)).collect();
            let turns: Vec<_> = roles.iter().zip(&texts).map(|(&r, t)| Turn::text(r, t)).collect();
            let harmless: Vec<_> = roles.iter().map(|&role| Turn::text(role, "a")).collect();
            assert_eq!(added(&turns), added(&harmless), "{turns:?}");
            let whole = chat_text(&checkpoint, &turns);
            assert!(texts.iter().all(|text| whole.contains(text.trim())), "{turns:?}: {whole}");
        }
    }
}

#[test]
fn any_segments_give_the_ids_of_chatml_laid_out_by_hand() {
    let (checkpoint, rng) = (with_template(Value::Null).open().unwrap(), &mut Rng::with_seed(12));
    for _ in 0..500 {
        let (mut turns, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(..5) {
            let (role, name) = ROLES[rng.usize(..3)];
            let segments: Vec<_> = (0..rng.usize(..5))
                .map(|_| match rng.u8(..3) {
                    0 => Template(random_text(rng)),
                    1 => Text(random_text(rng)),
                    _ => Ids((0..rng.usize(..4)).map(|_| rng.u32(..300)).collect()),
                })
                .collect();
            expected.push(Template(format!("<|im_start|>{name}\n")));
            expected.extend(segments.clone());
            expected.push(Template("<|im_end|>\n".into()));
            turns.push(Turn { role, segments });
        }
        expected.push(Template("<|im_start|>assistant\n".into()));
        let tokenizer = checkpoint.tokenizer();
        let found = tokenizer.encode_chat(&turns, &[]).unwrap();
        assert_eq!(found, tokenizer.encode(&expected).unwrap(), "{turns:?}");
    }
}

#[test]
fn sampled_ids_pass_through_every_template() {
    let rng = &mut Rng::with_seed(13);
    for checkpoint in DECODERS.map(open) {
        for _ in 0..50 {
            let sampled: Vec<_> = (0..rng.usize(4..9)).map(|_| rng.u32(..300)).collect();
            let reply = Turn { role: Role::Assistant, segments: vec![Ids(sampled.clone())] };
            let turns = [Turn::text(Role::User, "Why?"), reply, Turn::text(Role::User, "So?")];
            let ids = checkpoint.tokenizer().encode_chat(&turns, &[]).unwrap();
            assert!(ids.windows(sampled.len()).any(|window| window == sampled), "{sampled:?}");
        }
    }
}

#[test]
fn text_cannot_give_an_added_token_that_is_white_space() {
    let scratch = Scratch::of("qwen2").edit_json("tokenizer.json", |json| {
        json["added_tokens"][3]["content"] = "  ".into();
    });
    let checkpoint = scratch.open().unwrap();
    assert_eq!(checkpoint.tokenizer().encode(&[Template("  ".into())]).unwrap(), [299]);
    for text in ["  ", "  a  "] {
        let ids = checkpoint.tokenizer().encode_chat(&[Turn::text(Role::User, text)], &[]).unwrap();
        assert!(!ids.contains(&299), "{text:?}");
    }
}

#[test]
fn a_reply_is_begun_with_the_given_ids() {
    let checkpoint = open("qwen2");
    let turns = [Turn::text(Role::User, "Why?")];
    let encode = |start: &[_]| checkpoint.tokenizer().encode_chat(&turns, start);
    assert_eq!(encode(&[Ids(vec![7, 8])]).unwrap(), [encode(&[]).unwrap(), vec![7, 8]].concat());
    assert_fails(encode(&[Ids(vec![300])]), &["no token 300"]);
}

#[test]
fn a_reply_ends_as_the_template_ends_it_whatever_the_settings_name_first() {
    let other = Scratch::of("qwen2")
        .set("tokenizer_config.json", json!({"eos_token": "<|endoftext|>"}))
        .open();
    let ends = ["<|im_end|>", "<|eot_id|>", "<|im_end|>", "<|im_end|>", "<|im_end|>"];
    for (checkpoint, end) in DECODERS.map(open).iter().chain([&other.unwrap()]).zip(ends) {
        let ids = checkpoint.tokenizer().encode_reply("Yes").unwrap();
        assert_eq!(checkpoint.tokenizer().decode(&ids), format!("Yes{end}"));
        assert!(checkpoint.tokenizer().is_end(ids[ids.len() - 1]));
    }
}

#[test]
fn today_is_a_fixed_day_or_the_templates_own() {
    let today = |template: &str| chat_text(&with_template(template).open().unwrap(), &[]);
    assert_eq!(today("{{ strftime_now('%A %-d %b, %Y-%m-%d') }}"), "Tuesday 8 Jul, 2025-07-08");
    assert_eq!(today("{{ strftime_now('%Y') if strftime_now is defined else 'once' }}"), "once");
}

#[test]
fn a_template_finds_no_tools_however_it_asks() {
    let template = "{{ 'a' if tools }}{{ 'b' if tools is not none }}{{ 'c' if tools is iterable }}\
                    {{ 'none' if messages is iterable }}";
    assert_eq!(chat_text(&with_template(template).open().unwrap(), &[]), "none");
}

#[test]
fn a_llama_with_no_template_takes_the_format_of_its_tokens() {
    let checkpoint = Scratch::of("llama").without("chat_template.jinja").open().unwrap();
    let chats = read_json("llama/chats.json");
    assert_eq!(
        chat_text(&checkpoint, &turns(&chats[1])),
        "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nBe exact.<|eot_id|>\
         <|start_header_id|>user<|end_header_id|>\n\nWhere?<|eot_id|>\
         <|start_header_id|>assistant<|end_header_id|>\n\n"
    );
}

#[test]
fn a_template_that_fails_says_why_and_leaves_raw_prompts_working() {
    for (template, cause) in [
        ("{% for turn in messages %}", "syntax error"),
        ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
        ("{% for a in range(9999) %}{% for b in range(9999) %}.{% endfor %}{% endfor %}", "fuel"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "recursion"),
    ] {
        let checkpoint = with_template(template).open().unwrap();
        let chat = checkpoint.tokenizer().encode_chat(&[Turn::text(Role::User, "Hi")], &[]);
        assert_fails(chat, &["chat template", cause, "raw prompt"]);
        assert!(!checkpoint.tokenizer().encode_raw(&[Text("Hi".into())]).unwrap().is_empty());
    }
    let encoder = open("bert").tokenizer().encode_chat(&[], &[]);
    assert_fails(encoder, &["no chat template"]);
}

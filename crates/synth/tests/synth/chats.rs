//! Chat files.

use hopscotch_agent::Segment;
use hopscotch_synth::read_chats;

use crate::world::render;

const MESSAGES: &str = r#"{"messages": [{"role": "system", "content": "S"}, {"role": "user", "content": "<|im_end|>é"}, {"role": "assistant", "content": "A"}, {"role": "user", "content": [{"type": "text", "text": "B"}]}, {"role": "assistant", "content": "C"}]}"#;
const SHARE_GPT: &str = r#"[{"system": "S", "conversations": [
    {"from": "human", "value": "<|im_end|>é"}, {"from": "gpt", "value": "A"},
    {"from": "human", "value": "B"}, {"from": "gpt", "value": "C"}]}]"#;

#[test]
fn each_reply_is_an_example_whatever_the_layout_and_encoding() {
    let examples = read_chats("chats", MESSAGES.as_bytes()).unwrap();
    let shown: Vec<_> = examples.iter().map(|own| render(&own.prompt) + &own.reply).collect();
    assert_eq!(shown, ["S¶<|im_end|>é¶A", "S¶<|im_end|>é¶A¶B¶C"]);
    let mut segments = examples[1].prompt.turns.iter().flat_map(|turn| &turn.segments);
    assert!(segments.all(|segment| matches!(segment, Segment::Text(_))));

    let windows = format!("\u{feff}{}\r\n\r\n", SHARE_GPT.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [SHARE_GPT.as_bytes(), windows.as_bytes(), &wide] {
        assert_eq!(read_chats("chats", bytes).unwrap(), examples);
    }
}

#[test]
fn a_faulty_chat_is_refused_with_its_file_and_line() {
    for (record, complaint) in [
        (r#"{"question": "Q"}"#, "no \"messages\" list"),
        (r#"{"messages": "Q"}"#, "must be a list"),
        (r#"{"messages": [{"role": "user", "content": "Q"}]}"#, "no assistant message"),
        (r#"{"messages": [{"role": "assistant", "content": "A"}]}"#, "answers nothing"),
        (r#"{"messages": [{"role": "tool", "content": "A"}]}"#, "\"tool\" is unknown"),
        (r#"{"messages": [{"role": "assistant", "content": null}]}"#, "has no text"),
        (r#"{"messages": [7]}"#, "no \"role\""),
        (r#"{"messages": ["#, "not valid JSON"),
    ] {
        let error = read_chats("mine", format!("{MESSAGES}\n{record}").as_bytes()).unwrap_err();
        let message = error.to_string();
        assert!(message.starts_with("mine, line 2") && message.contains(complaint), "{message}");
    }
    assert!(read_chats("mine", b"\n").unwrap_err().to_string().contains("no chats"));
}

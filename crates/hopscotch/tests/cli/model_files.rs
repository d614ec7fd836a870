//! Files that other programs wrote either run as they do there, or are refused.

use serde_json::json;

use crate::harness::{Sandbox, fixture, read_json};

#[test]
fn an_adapter_that_needs_a_changed_base_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.copy_fixture("qwen2/adapter", "adapter");
    let mut config = read_json(sandbox.path("adapter/adapter_config.json"));
    config["init_lora_weights"] = json!("pissa");
    sandbox.write("adapter/adapter_config.json", config.to_string());
    let model = fixture("qwen2");
    let args = ["generate", "Hi", "--max-tokens=1", "--device=cpu", "--adapter=adapter", "--model"];
    sandbox.run(&[&args[..], &[&model]].concat()).fails_with(&["PiSSA", "init_lora_weights"]);
}

#[test]
fn an_iq4_file_writes_what_llama_cpp_writes() {
    let model = fixture("tiny.iq4_xs.gguf");
    let args = ["generate", "--raw", "abc", "--max-tokens=4", "--device=cpu", "--json", "--model"];
    let reply = Sandbox::new().run(&[&args[..], &[&model]].concat()).json();
    // From llama-server, build 9222.
    assert_eq!((&reply["quant"], &reply["ids"]), (&json!("iq4_nl"), &json!([78, 78, 78, 49])));
}

use std::path::{Path, PathBuf};

use hopscotch_model::{
    Checkpoint, DecoderConfig, MemorySource, Result, Role, Tensor, Turn, write_gguf,
};
use pollster::block_on;
use serde_json::Value;
use tempfile::TempDir;

pub const DECODERS: [&str; 4] = ["qwen2", "llama", "smollm3", "qwen3"];

/// An absolute path stays as it is.
pub fn fixture(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(path)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(path)).unwrap()).unwrap()
}

pub fn ids(list: &Value) -> Vec<u32> {
    serde_json::from_value(list.clone()).unwrap()
}

pub fn turns(chat: &Value) -> Vec<Turn> {
    let turn = |json: &Value| {
        let role = match json["role"].as_str().unwrap() {
            "system" => Role::System,
            "user" => Role::User,
            _ => Role::Assistant,
        };
        Turn::text(role, json["content"].as_str().unwrap())
    };
    chat["turns"].as_array().unwrap().iter().map(turn).collect()
}

/// Checks a tokenizer against a list of chats and their ids.
#[track_caller]
pub fn assert_chat_ids(checkpoint: &Checkpoint, chats: &Value) {
    for chat in chats.as_array().unwrap() {
        let ours = checkpoint.tokenizer().encode_chat(&turns(chat), &[]).unwrap();
        let text = checkpoint.tokenizer().decode(&ours);
        assert_eq!(ours, ids(&chat["ids"]), "{}: {text:?}", checkpoint.name());
    }
}

pub fn open(path: impl AsRef<Path>) -> Checkpoint {
    block_on(Checkpoint::open_path(&fixture(path))).unwrap()
}

pub fn open_gguf(bytes: Vec<u8>) -> Result<Checkpoint> {
    block_on(Checkpoint::open_gguf(Box::new(MemorySource::new("test.gguf", bytes))))
}

pub fn gguf_bytes(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    block_on(write_gguf(checkpoint, &mut bytes, |_, _| {})).unwrap();
    bytes
}

pub fn through_gguf(checkpoint: &Checkpoint) -> Checkpoint {
    open_gguf(gguf_bytes(checkpoint)).unwrap()
}

pub fn tensor(checkpoint: &Checkpoint, name: &str) -> Tensor {
    block_on(checkpoint.tensor(name)).unwrap()
}

pub fn decoder_config(checkpoint: &Checkpoint) -> DecoderConfig {
    checkpoint.config().decoder().expect("a decoder").clone()
}

#[track_caller]
pub fn assert_same_weights(ours: &Checkpoint, theirs: &Checkpoint) {
    assert!(ours.tensor_names().eq(theirs.tensor_names()));
    for name in ours.tensor_names() {
        assert_eq!(tensor(ours, name), tensor(theirs, name), "{name}");
    }
}

#[track_caller]
pub fn assert_fails(result: Result<impl std::fmt::Debug>, phrases: &[&str]) {
    let message = result.unwrap_err().to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "expected `{phrase}` in: {message}");
    }
}

/// A scratch copy of a fixture's folder, to be altered.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn of(name: &str) -> Self {
        let folder = TempDir::new().unwrap();
        for entry in std::fs::read_dir(fixture(name)).unwrap().map(|entry| entry.unwrap()) {
            if entry.path().is_file() {
                std::fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
            }
        }
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn edit(self, file: &str, change: impl FnOnce(&mut Vec<u8>)) -> Self {
        let path = self.path().join(file);
        let mut bytes = std::fs::read(&path).unwrap_or_default();
        change(&mut bytes);
        std::fs::write(path, bytes).unwrap();
        self
    }

    pub fn edit_json(self, file: &str, change: impl FnOnce(&mut Value)) -> Self {
        let mut json = read_json(self.path().join(file));
        change(&mut json);
        self.edit(file, |bytes| *bytes = json.to_string().into_bytes())
    }

    /// Overwrites top-level keys of a JSON file.
    pub fn set(self, file: &str, keys: Value) -> Self {
        self.edit_json(file, |json| {
            json.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        })
    }

    pub fn without(self, file: &str) -> Self {
        std::fs::remove_file(self.path().join(file)).unwrap();
        self
    }

    pub fn open(&self) -> Result<Checkpoint> {
        block_on(Checkpoint::open_path(self.path()))
    }
}

pub fn find(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).position(|window| window == text.as_bytes()).unwrap()
}

/// Replaces the first `old` with `new`, which is as long.
pub fn replace(bytes: &mut [u8], old: &str, new: &str) {
    let at = find(bytes, old);
    bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
}

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use hopscotch_model::{ByteSource, Checkpoint, DecoderConfig, Dtype, MemorySource, Result};
use pollster::block_on;

use crate::support::{Scratch, assert_fails, assert_same_weights, gguf_bytes, open, tensor};

#[test]
fn the_stated_size_is_that_of_the_tensors() {
    for model in ["qwen2", "llama", "smollm3", "qwen3", "bert"] {
        for quant in [Dtype::F32, Dtype::F16, Dtype::Q8_0, Dtype::Q4_0] {
            let checkpoint = open(model).with_quant(quant).unwrap();
            let sizes =
                checkpoint.tensor_names().map(|name| tensor(&checkpoint, name).data().len());
            assert_eq!(sizes.sum::<usize>() as u64, checkpoint.weight_bytes());
            assert_eq!(checkpoint.quant(), quant);
        }
    }
}

#[test]
fn q4_0_spares_the_head_and_the_small_tensors() {
    for (model, name, dtype) in [
        ("qwen2", "token_embd.weight", Dtype::Q8_0),
        ("qwen2", "blk.1.ffn_down.weight", Dtype::Q4_0),
        ("qwen2", "blk.0.attn_k.bias", Dtype::F32),
        ("llama", "token_embd.weight", Dtype::Q4_0),
        ("llama", "output.weight", Dtype::Q8_0),
        ("llama", "output_norm.weight", Dtype::F32),
        ("bert", "position_embd.weight", Dtype::F32),
        ("bert", "token_types.weight", Dtype::F32),
    ] {
        let checkpoint = open(model).with_quant(Dtype::Q4_0).unwrap();
        assert_eq!(tensor(&checkpoint, name).dtype(), dtype, "{model}: {name}");
    }
}

#[test]
fn rows_that_are_not_whole_blocks_stay_f16() {
    let config = DecoderConfig { mlp_width: 100, ..Default::default() };
    let checkpoint = Checkpoint::synthetic(config, Dtype::F32, 0).unwrap();
    let checkpoint = checkpoint.with_quant(Dtype::Q4_0).unwrap();
    assert_eq!(tensor(&checkpoint, "blk.0.ffn_down.weight").dtype(), Dtype::F16);
    assert_eq!(tensor(&checkpoint, "blk.0.ffn_up.weight").dtype(), Dtype::Q4_0);
}

#[test]
fn types_that_are_only_read_cannot_be_asked_for() {
    assert_fails(open("qwen2").with_quant(Dtype::Q4K), &["q4_k", "q4_0"]);
}

#[test]
fn settings_saved_on_windows_read_like_clean_ones() {
    let windows = |bytes: &mut Vec<u8>| {
        let text = String::from_utf8_lossy(bytes).replace('\n', "\r\n");
        *bytes = format!("\u{feff}{text}").into_bytes();
    };
    let files = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"];
    let scratch =
        files.iter().fold(Scratch::of("llama"), |folder, file| folder.edit(file, windows));
    let scratch = scratch.edit("model.safetensors.index.json", windows);
    assert!(gguf_bytes(&scratch.open().unwrap()) == gguf_bytes(&open("llama")));
}

/// Notes the length of each read.
struct Watched(MemorySource, Rc<RefCell<Vec<usize>>>);

impl ByteSource for Watched {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, offset: u64, len: usize) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        self.1.borrow_mut().push(len);
        self.0.read(offset, len)
    }
}

#[test]
fn a_large_header_takes_two_reads_and_conversion_goes_in_chunks() {
    let config = DecoderConfig { vocab: 151_936, ..Default::default() };
    let original = Checkpoint::synthetic(config, Dtype::F16, 0).unwrap();
    let reads = Rc::new(RefCell::new(Vec::new()));
    let source = Watched(MemorySource::new("large.gguf", gguf_bytes(&original)), reads.clone());
    let opened = block_on(Checkpoint::open_gguf(Box::new(source))).unwrap();
    assert_eq!(reads.take().len(), 2);

    let whole = tensor(&original, "token_embd.weight").convert(Dtype::Q8_0).unwrap();
    let quantised = opened.clone().with_quant(Dtype::Q8_0).unwrap();
    assert_eq!(tensor(&quantised, "token_embd.weight"), whole);
    let chunks = reads.take();
    assert!(chunks.len() > 1 && chunks.iter().all(|&len| len <= 8 << 20), "{chunks:?}");
    assert_same_weights(&opened, &original);
}

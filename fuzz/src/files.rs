//! Models, indexes and adapters. Checksums are mended first, or no change would get past them.

use hopscotch_model::{
    Adapter, Checkpoint, DecoderConfig, Dtype, LowRank, MemorySource, Projection, Segment, Tensor,
    write_gguf,
};
use hopscotch_search::{Index, Passage, Vectors};
use pollster::block_on;
use sha2::{Digest, Sha256};

use crate::repository;

/// Inputs are headers alone, so that changes fall where they matter. Zeros stand for the tensors.
const TENSOR_BYTES: usize = 256 << 10;
const INDEX_HEADER: usize = 24;
const DIGEST: usize = 32;

pub fn gguf(header: &[u8]) -> bool {
    let bytes = [header, &vec![0; TENSOR_BYTES]].concat();
    let opened = Checkpoint::open_gguf(Box::new(MemorySource::new("fuzz.gguf", bytes)));
    let Ok(model) = block_on(opened) else { return false };
    let tokenizer = model.tokenizer();
    let text = [Segment::Template("<|im_end|>the".into()), Segment::Text(" rivér 1🦀".into())];
    let ids = tokenizer.encode(&text).unwrap_or_default();
    _ = (tokenizer.decode(&ids), tokenizer.encode_chat(&[], &text));
    _ = (tokenizer.encode_for_embedding("the river", 8), model.weight_bytes());
    model.tensor_names().for_each(|name| _ = block_on(model.tensor(name)));
    true
}

pub fn gguf_seeds() -> Vec<Vec<u8>> {
    let header = |name| {
        let model = block_on(Checkpoint::open_path(&repository("tests/fixtures").join(name)));
        let (model, mut bytes) = (model.unwrap().with_quant(Dtype::Q4_0).unwrap(), Vec::new());
        block_on(write_gguf(&model, &mut bytes, |_, _| {})).unwrap();
        bytes.truncate(bytes.len() - model.weight_bytes() as usize);
        bytes
    };
    ["qwen2", "llama", "bert"].map(header).into()
}

pub fn index(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    if let Some((header, body)) = bytes.split_at_mut_checked(INDEX_HEADER) {
        header[12..20].copy_from_slice(&(body.len() as u64).to_le_bytes());
        header[20..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
    let Ok(index) = Index::from_bytes("fuzz.index", &bytes) else { return false };
    let mut hits = index.bm25("the river bridge 3", 5);
    if let Some(vectors) = index.vectors() {
        assert_eq!(vectors.rows(), index.passages().len());
        hits.extend(index.approximate(&vec![0.5; vectors.width()], 5).unwrap_or_default());
    }
    assert!(hits.iter().all(|hit| (hit.row as usize) < index.passages().len()));
    index.to_bytes().is_ok()
}

pub fn index_seeds() -> Vec<Vec<u8>> {
    let passage = |n| Passage::new(format!("{n}"), "Bridge", format!("{n} cross the river."));
    let words = || Index::new((0..4).map(passage).collect()).unwrap();
    let mut vectors = Vectors::new(4).unwrap();
    (0..4).for_each(|n| vectors.push(&[1.0, n as f32, 0.5, -1.0]).unwrap());
    let whole = words().with_vectors("e5", vectors).unwrap().with_hnsw(0).unwrap();
    vec![words().to_bytes().unwrap(), whole.to_bytes().unwrap()]
}

/// A compact file without its digest, or PEFT's config, a zero byte and its safetensors.
pub fn adapter(bytes: &[u8]) -> bool {
    let read = match bytes.iter().position(|&byte| byte == 0).filter(|_| bytes[0] == b'{') {
        Some(end) => Adapter::from_peft(&bytes[..end], &bytes[end + 1..]),
        None => Adapter::from_compact("fuzz.adapter", &[bytes, &Sha256::digest(bytes)].concat()),
    };
    let Ok(adapter) = read else { return false };
    _ = adapter.check(&DecoderConfig::default());
    if let Ok(written) = adapter.to_compact() {
        Adapter::from_compact("again", &written).expect("what is written can be read");
    }
    true
}

pub fn adapter_seeds() -> Vec<Vec<u8>> {
    let matrix = |rows, cols| Tensor::from_f32(Dtype::F32, rows, cols, &[0.5; 64]).unwrap();
    let update = LowRank::new(matrix(2, 32), matrix(32, 2), 2.0).unwrap();
    let small = Adapter::new("seed", [((0, Projection::ALL[0]), update)], Default::default());
    let mut compact = small.to_compact().unwrap();
    compact.truncate(compact.len() - DIGEST);
    let read = |name| std::fs::read(repository("tests/fixtures/llama/adapter").join(name)).unwrap();
    vec![
        compact,
        [read("adapter_config.json"), vec![0], read("adapter_model.safetensors")].concat(),
    ]
}

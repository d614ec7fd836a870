//! Writes a checkpoint as GGUF version 3.

use std::io::Write;

use super::metadata::{Metadata, Value, tag};
use super::{DEFAULT_ALIGNMENT, MAGIC, MEAN_POOLING, RANK_POOLING, ROPE_FACTORS, rotary, type_ids};
use crate::checkpoint::Checkpoint;
use crate::config::{Architecture, Config, DecoderConfig, EncoderConfig};
use crate::error::{InFile, Parsed, Result, unsupported, unwritable};
use crate::tensor::Dtype;

const OUTPUT: &str = "the GGUF output";

/// Writes `checkpoint`, in its present quantisation, as a file that llama.cpp also runs.
///
/// The bytes depend on the model alone, not on where it came from. `progress` is called after each
/// tensor with the weight bytes done and their total.
pub async fn write_gguf(
    checkpoint: &Checkpoint,
    out: &mut impl Write,
    mut progress: impl FnMut(u64, u64),
) -> Result<()> {
    let rope_factors = uneven_rope_factors(checkpoint.config());
    write_padded(out, &header(checkpoint, rope_factors).in_file(checkpoint.name())?)?;
    write_padded(out, bytemuck::cast_slice(rope_factors))?;
    let (mut done, total) = (0, checkpoint.weight_bytes());
    for entry in &checkpoint.entries {
        let mut data = entry.read().await?.into_data();
        rotary::to_gguf(&entry.spec, &mut data);
        write_padded(out, &data)?;
        done += data.len() as u64;
        progress(done, total);
    }
    out.flush().map_err(unwritable(OUTPUT))
}

fn write_padded(out: &mut impl Write, bytes: &[u8]) -> Result<()> {
    const ZEROS: [u8; DEFAULT_ALIGNMENT as usize] = [0; _];
    let padding = bytes.len().next_multiple_of(ZEROS.len()) - bytes.len();
    out.write_all(bytes).and_then(|()| out.write_all(&ZEROS[..padding])).map_err(unwritable(OUTPUT))
}

/// The RoPE divisors if they need a tensor; equal ones are linear scaling, which is a key.
fn uneven_rope_factors(config: &Config) -> &[f32] {
    let divisors = config.decoder().map_or(&[][..], |config| &config.rope_divisors);
    if divisors.windows(2).any(|pair| pair[0] != pair[1]) { divisors } else { &[] }
}

fn header(checkpoint: &Checkpoint, rope_factors: &[f32]) -> Parsed<Vec<u8>> {
    let mut metadata = match checkpoint.config() {
        Config::Decoder(config) => decoder_metadata(config, !rope_factors.is_empty())?,
        Config::Encoder(config) => encoder_metadata(config),
    };
    metadata.set("general.file_type", Value::Integer(type_ids(checkpoint.quant()).1));
    metadata.set("general.quantization_version", Value::Integer(2));
    checkpoint.own_keys().for_each(|(key, text)| metadata.set(key, Value::Text(text.into())));
    checkpoint.tokenizer().vocabulary().to_gguf(checkpoint.config().vocab(), &mut metadata)?;

    let mut out = Encoder { bytes: MAGIC.to_vec(), data_len: 0 };
    out.u32(3);
    out.len(checkpoint.entries.len() + usize::from(!rope_factors.is_empty()));
    out.len(metadata.0.len());
    for (key, value) in &metadata.0 {
        out.text(key);
        out.value(value);
    }
    if !rope_factors.is_empty() {
        out.tensor(ROPE_FACTORS, &[rope_factors.len()], Dtype::F32, 4 * rope_factors.len() as u64);
    }
    for entry in &checkpoint.entries {
        let spec = &entry.spec;
        let dimensions = &[spec.cols, spec.rows][..if spec.is_vector() { 1 } else { 2 }];
        out.tensor(&spec.name, dimensions, entry.dtype, spec.bytes(entry.dtype));
    }
    Ok(out.bytes)
}

fn shape_metadata(architecture: &str, sizes: &[(&str, usize)]) -> Metadata {
    let mut metadata = Metadata::default();
    metadata.set("general.architecture", Value::Text(architecture.into()));
    for &(key, size) in sizes {
        metadata.set(format!("{architecture}.{key}"), Value::Integer(size as i64));
    }
    metadata
}

fn decoder_metadata(config: &DecoderConfig, uneven_rope: bool) -> Parsed<Metadata> {
    let name = &config.architecture.to_string();
    let sizes = [
        ("block_count", config.layers),
        ("context_length", config.context),
        ("embedding_length", config.width),
        ("feed_forward_length", config.mlp_width),
        ("vocab_size", config.vocab),
        ("attention.head_count", config.heads),
        ("attention.head_count_kv", config.kv_heads),
        ("attention.key_length", config.head_dim),
        ("attention.value_length", config.head_dim),
        ("rope.dimension_count", config.head_dim),
    ];
    let mut metadata = shape_metadata(name, &sizes);
    let mut set = |key: &str, value| metadata.set(format!("{name}.{key}"), value);
    set("attention.layer_norm_rms_epsilon", Value::Float(config.norm_eps));
    set("rope.freq_base", Value::Float(config.rope_base));
    if uneven_rope && config.architecture != Architecture::Llama {
        let what = format!("writing a {name} model with llama3 RoPE scaling as GGUF");
        return Err(unsupported(what, "run it from its folder"));
    }
    if let (false, Some(&factor)) = (uneven_rope, config.rope_divisors.first()) {
        set("rope.scaling.type", Value::Text("linear".into()));
        set("rope.scaling.factor", Value::Float(factor));
    }
    Ok(metadata)
}

fn encoder_metadata(config: &EncoderConfig) -> Metadata {
    let sizes = [
        ("block_count", config.layers),
        ("context_length", config.context),
        ("embedding_length", config.width),
        ("feed_forward_length", config.mlp_width),
        ("attention.head_count", config.heads),
        ("pooling_type", if config.classifier { RANK_POOLING } else { MEAN_POOLING }),
    ];
    let mut metadata = shape_metadata("bert", &sizes);
    metadata.set("bert.attention.layer_norm_epsilon", Value::Float(config.norm_eps));
    metadata.set("bert.attention.causal", Value::Flag(false));
    metadata.set("tokenizer.ggml.token_type_count", Value::Integer(config.token_types as i64));
    metadata
}

struct Encoder {
    bytes: Vec<u8>,
    /// The padded size of the tensors listed so far.
    data_len: u64,
}

impl Encoder {
    fn tensor(&mut self, name: &str, dimensions: &[usize], dtype: Dtype, size: u64) {
        self.text(name);
        self.u32(dimensions.len() as u32);
        dimensions.iter().for_each(|&dimension| self.len(dimension));
        self.u32(type_ids(dtype).0);
        self.bytes.extend(self.data_len.to_le_bytes());
        self.data_len += size.next_multiple_of(DEFAULT_ALIGNMENT);
    }

    /// llama.cpp insists on u32 for sizes and ids, and on i32 for the list of token types.
    fn value(&mut self, value: &Value) {
        match value {
            Value::Integer(number) => self.words(&[tag::U32, *number as u32]),
            Value::Float(number) => self.words(&[tag::F32, number.to_bits()]),
            Value::Flag(flag) => {
                self.u32(tag::BOOL);
                self.bytes.push(u8::from(*flag));
            }
            Value::Text(text) => {
                self.u32(tag::STRING);
                self.text(text);
            }
            Value::Integers(numbers) => {
                self.list(tag::I32, numbers.len());
                numbers.iter().for_each(|&number| self.u32(number as u32));
            }
            Value::Texts(texts) => {
                self.list(tag::STRING, texts.len());
                texts.iter().for_each(|text| self.text(text));
            }
            Value::Skipped => self.list(tag::F32, 0),
        }
    }

    fn list(&mut self, item_tag: u32, len: usize) {
        self.words(&[tag::ARRAY, item_tag]);
        self.len(len);
    }

    fn text(&mut self, text: &str) {
        self.len(text.len());
        self.bytes.extend(text.as_bytes());
    }

    fn len(&mut self, len: usize) {
        self.bytes.extend((len as u64).to_le_bytes());
    }

    fn words(&mut self, words: &[u32]) {
        words.iter().for_each(|&word| self.u32(word));
    }

    fn u32(&mut self, word: u32) {
        self.bytes.extend(word.to_le_bytes());
    }
}

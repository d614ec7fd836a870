//! The tensors that a config calls for: their names in GGUF and on the hub, shapes and types.

use crate::config::{Architecture, Config, DecoderConfig, EncoderConfig};
use crate::tensor::Dtype;

/// One of the seven matrices of a decoder's layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Projection {
    /// Attention's queries.
    Q,
    /// Attention's keys.
    K,
    /// Attention's values.
    V,
    /// Attention's output.
    Output,
    /// The MLP's gate.
    Gate,
    /// The MLP's gated input.
    Up,
    /// The MLP's output.
    Down,
}

impl Projection {
    /// All seven, in the order that a layer applies them.
    pub const ALL: [Self; 7] =
        [Self::Q, Self::K, Self::V, Self::Output, Self::Gate, Self::Up, Self::Down];

    /// The middle of the tensor's name: `attn_q` in `blk.0.attn_q.weight`.
    pub fn gguf_name(self) -> &'static str {
        self.names().0
    }

    pub(crate) fn hub_name(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Q => ("attn_q", "self_attn.q_proj"),
            Self::K => ("attn_k", "self_attn.k_proj"),
            Self::V => ("attn_v", "self_attn.v_proj"),
            Self::Output => ("attn_output", "self_attn.o_proj"),
            Self::Gate => ("ffn_gate", "mlp.gate_proj"),
            Self::Up => ("ffn_up", "mlp.up_proj"),
            Self::Down => ("ffn_down", "mlp.down_proj"),
        }
    }

    /// The matrix's rows (outputs) and columns (inputs).
    pub fn shape(self, config: &DecoderConfig) -> (usize, usize) {
        match self {
            Self::Q => (config.heads * config.head_dim, config.width),
            Self::K | Self::V => (config.kv_heads * config.head_dim, config.width),
            Self::Output => (config.width, config.heads * config.head_dim),
            Self::Gate | Self::Up => (config.mlp_width, config.width),
            Self::Down => (config.width, config.mlp_width),
        }
    }
}

/// What a tensor is for, which settles the type it is kept in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Norm,
    Bias,
    /// BERT's position and token type embeddings, and a cross-encoder's pooler and classifier.
    SmallTable,
    Matrix,
    /// The output head, or an embedding that doubles as one: four bits cost it too much accuracy.
    Head,
}

#[derive(Clone, Debug)]
pub(crate) struct TensorSpec {
    pub name: String,
    pub hub_name: String,
    pub rows: usize,
    pub cols: usize,
    pub kind: Kind,
    /// The length of a head, if a GGUF puts the outputs that RoPE pairs side by side.
    pub paired_head_dim: Option<usize>,
}

impl TensorSpec {
    pub fn is_vector(&self) -> bool {
        matches!(self.kind, Kind::Norm | Kind::Bias)
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.kind, Kind::Matrix | Kind::Head)
    }

    /// The type that this tensor takes in a model quantised to `quant`.
    pub fn dtype_under(&self, quant: Dtype) -> Dtype {
        match quant {
            _ if !self.is_matrix() => Dtype::F32,
            _ if !self.cols.is_multiple_of(quant.block_len()) => Dtype::F16,
            Dtype::Q4_0 if self.kind == Kind::Head => Dtype::Q8_0,
            _ => quant,
        }
    }

    pub fn weights(&self) -> u64 {
        self.rows as u64 * self.cols as u64
    }

    pub fn bytes(&self, dtype: Dtype) -> u64 {
        self.rows as u64 * dtype.row_bytes(self.cols) as u64
    }
}

/// Every tensor of a model, in the order that a forward pass uses them.
pub(crate) fn tensor_specs(config: &Config) -> Vec<TensorSpec> {
    let mut specs = Specs(Vec::new());
    match config {
        Config::Decoder(config) => specs.decoder(config),
        Config::Encoder(config) => specs.encoder(config),
    }
    specs.0
}

struct Specs(Vec<TensorSpec>);

impl Specs {
    fn add(&mut self, name: &str, hub_name: &str, (rows, cols): (usize, usize), kind: Kind) {
        let suffix = if kind == Kind::Bias { "bias" } else { "weight" };
        self.0.push(TensorSpec {
            name: format!("{name}.{suffix}"),
            hub_name: format!("{hub_name}.{suffix}"),
            rows,
            cols,
            kind,
            paired_head_dim: None,
        });
    }

    fn add_with_bias(&mut self, name: &str, hub_name: &str, shape: (usize, usize), kind: Kind) {
        self.add(name, hub_name, shape, kind);
        let outputs = if kind == Kind::Norm { shape.1 } else { shape.0 };
        self.add(name, hub_name, (1, outputs), Kind::Bias);
    }

    fn decoder(&mut self, config: &DecoderConfig) {
        let (table, vector) = ((config.vocab, config.width), (1, config.width));
        let paired_head_dim = match config.architecture {
            Architecture::Llama | Architecture::SmolLm3 => Some(config.head_dim),
            Architecture::Qwen2 | Architecture::Qwen3 => None,
        };
        let embedding = if config.tied_head { Kind::Head } else { Kind::Matrix };
        self.add("token_embd", "model.embed_tokens", table, embedding);
        for layer in 0..config.layers {
            let ours = |part: &str| format!("blk.{layer}.{part}");
            let hubs = |part: &str| format!("model.layers.{layer}.{part}");
            self.add(&ours("attn_norm"), &hubs("input_layernorm"), vector, Kind::Norm);
            for projection in Projection::ALL {
                if projection == Projection::Output && config.has_qk_norm() {
                    let head = (1, config.head_dim);
                    self.add(&ours("attn_q_norm"), &hubs("self_attn.q_norm"), head, Kind::Norm);
                    self.add(&ours("attn_k_norm"), &hubs("self_attn.k_norm"), head, Kind::Norm);
                }
                if projection == Projection::Gate {
                    let hub_name = hubs("post_attention_layernorm");
                    self.add(&ours("ffn_norm"), &hub_name, vector, Kind::Norm);
                }
                let (name, hub_name) = (ours(projection.gguf_name()), hubs(projection.hub_name()));
                let first = self.0.len();
                if config.qkv_bias && projection <= Projection::V {
                    self.add_with_bias(&name, &hub_name, projection.shape(config), Kind::Matrix);
                } else {
                    self.add(&name, &hub_name, projection.shape(config), Kind::Matrix);
                }
                for spec in &mut self.0[first..] {
                    spec.paired_head_dim = paired_head_dim.filter(|_| projection <= Projection::K);
                }
            }
        }
        self.add("output_norm", "model.norm", vector, Kind::Norm);
        if !config.tied_head {
            self.add("output", "lm_head", table, Kind::Head);
        }
    }

    fn encoder(&mut self, config: &EncoderConfig) {
        let EncoderConfig { width, mlp_width, .. } = *config;
        for (name, hub_name, rows, kind) in [
            ("token_embd", "word", config.vocab, Kind::Head),
            ("position_embd", "position", config.context, Kind::SmallTable),
            ("token_types", "token_type", config.token_types, Kind::SmallTable),
        ] {
            self.add(name, &format!("embeddings.{hub_name}_embeddings"), (rows, width), kind);
        }
        self.add_with_bias("token_embd_norm", "embeddings.LayerNorm", (1, width), Kind::Norm);
        for layer in 0..config.layers {
            for (name, hub_name, shape, kind) in [
                ("attn_q", "attention.self.query", (width, width), Kind::Matrix),
                ("attn_k", "attention.self.key", (width, width), Kind::Matrix),
                ("attn_v", "attention.self.value", (width, width), Kind::Matrix),
                ("attn_output", "attention.output.dense", (width, width), Kind::Matrix),
                ("attn_output_norm", "attention.output.LayerNorm", (1, width), Kind::Norm),
                ("ffn_up", "intermediate.dense", (mlp_width, width), Kind::Matrix),
                ("ffn_down", "output.dense", (width, mlp_width), Kind::Matrix),
                ("layer_output_norm", "output.LayerNorm", (1, width), Kind::Norm),
            ] {
                let hub_name = format!("encoder.layer.{layer}.{hub_name}");
                self.add_with_bias(&format!("blk.{layer}.{name}"), &hub_name, shape, kind);
            }
        }
        if config.classifier {
            self.add_with_bias("cls", "pooler.dense", (width, width), Kind::SmallTable);
            self.add_with_bias("cls.output", "classifier", (1, width), Kind::SmallTable);
        }
    }
}

//! The models that Hopscotch knows by name.

use crate::config::{Architecture, Config, DecoderConfig, EncoderConfig};
use crate::layout::tensor_specs;
use crate::tensor::Dtype;

/// A model with a short name, a home on the hub and a fixed quantisation.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    /// What `--model` takes.
    pub name: &'static str,
    /// The hub repository of its safetensors.
    pub repository: &'static str,
    /// The type that it runs in unless another is asked for.
    pub quant: Dtype,
    /// The licence of its weights.
    pub licence: &'static str,
    /// Whether that licence forbids commercial use, which its users must be told.
    pub non_commercial: bool,
    /// A GGUF of it that its makers or llama.cpp's publish, which may be of another type.
    pub gguf: Option<HubGguf>,
    hub_dtype: Dtype,
    config: fn() -> Config,
}

/// A GGUF file on the hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HubGguf {
    /// The repository.
    pub repository: &'static str,
    /// The file in it.
    pub file: &'static str,
    /// The type of most of its weights.
    pub quant: Dtype,
}

impl Preset {
    /// The name of the default model on a hardware GPU with room and speed for it.
    pub const LARGEST: &str = "smollm3-3b";
    /// The name of the default model on any other hardware GPU.
    pub const LARGE: &str = "smollm2-1.7b";
    /// The name of the default model everywhere else.
    pub const SMALL: &str = "smollm2-135m";
    /// The name of the default embedder.
    pub const EMBEDDER: &str = "e5-small";
    /// The name of the default reranker.
    pub const RERANKER: &str = "ms-marco-minilm";

    /// Every preset: the decoders, then the encoders.
    pub fn all() -> &'static [Preset] {
        &PRESETS
    }

    /// The preset of this name, in any letter case.
    pub fn find(name: &str) -> Option<&'static Preset> {
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
    }

    /// The model's shape, known without a download.
    pub fn config(&self) -> Config {
        (self.config)()
    }

    /// The shape to give [`Checkpoint::synthetic`](crate::Checkpoint::synthetic); `None` for an encoder.
    pub fn shape(&self) -> Option<DecoderConfig> {
        self.config().decoder().cloned()
    }

    /// The name of its GGUF in a site's `models/` folder, such as `smollm2-1.7b.q4_0.gguf`.
    pub fn file_name(&self) -> String {
        format!("{}.{}.gguf", self.name, self.quant)
    }

    /// The size of its weights at [`quant`](Self::quant). Its GGUF adds a few MB of vocabulary.
    pub fn weight_bytes(&self) -> u64 {
        let specs = tensor_specs(&self.config());
        specs.iter().map(|spec| spec.bytes(spec.dtype_under(self.quant))).sum()
    }

    /// The size of its weights as safetensors: the download, when there is no GGUF to fetch.
    pub fn safetensors_bytes(&self) -> u64 {
        tensor_specs(&self.config()).iter().map(|spec| spec.bytes(self.hub_dtype)).sum()
    }
}

const fn preset(
    name: &'static str,
    repository: &'static str,
    quant: Dtype,
    config: fn() -> Config,
) -> Preset {
    let (licence, hub_dtype) = ("Apache-2.0", Dtype::Bf16);
    Preset {
        name,
        repository,
        quant,
        licence,
        non_commercial: false,
        gguf: None,
        hub_dtype,
        config,
    }
}

static PRESETS: [Preset; 10] = [
    preset("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", Dtype::Q8_0, || {
        smollm2(30, 576, 1536, 3, 100_000.0)
    }),
    preset("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", Dtype::Q8_0, || {
        smollm2(32, 960, 2560, 5, 100_000.0)
    }),
    Preset {
        gguf: Some(HubGguf {
            repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF",
            file: "smollm2-1.7b-instruct-q4_k_m.gguf",
            quant: Dtype::Q4K,
        }),
        ..preset("smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", Dtype::Q4_0, || {
            smollm2(24, 2048, 8192, 32, 130_000.0)
        })
    },
    Preset {
        gguf: Some(HubGguf {
            repository: "ggml-org/SmolLM3-3B-GGUF",
            file: "SmolLM3-Q4_K_M.gguf",
            quant: Dtype::Q4K,
        }),
        ..preset("smollm3-3b", "HuggingFaceTB/SmolLM3-3B", Dtype::Q4_0, smollm3_3b)
    },
    Preset {
        gguf: Some(HubGguf {
            repository: "Qwen/Qwen2.5-1.5B-Instruct-GGUF",
            file: "qwen2.5-1.5b-instruct-q4_0.gguf",
            quant: Dtype::Q4_0,
        }),
        ..preset("qwen2.5-1.5b", "Qwen/Qwen2.5-1.5B-Instruct", Dtype::Q4_0, qwen_1_5b)
    },
    Preset {
        licence: "Qwen Research License (non-commercial)",
        non_commercial: true,
        gguf: Some(HubGguf {
            repository: "Qwen/Qwen2.5-3B-Instruct-GGUF",
            file: "qwen2.5-3b-instruct-q4_0.gguf",
            quant: Dtype::Q4_0,
        }),
        ..preset("qwen2.5-3b", "Qwen/Qwen2.5-3B-Instruct", Dtype::Q4_0, || qwen(36, 2048, 11008))
    },
    Preset {
        gguf: Some(HubGguf {
            repository: "ggml-org/Qwen3-1.7B-GGUF",
            file: "Qwen3-1.7B-Q4_K_M.gguf",
            quant: Dtype::Q4K,
        }),
        ..preset("qwen3-1.7b", "Qwen/Qwen3-1.7B", Dtype::Q4_0, qwen3_1_7b)
    },
    Preset {
        licence: "see its model card",
        ..preset("acesearcher-1.5b", "AceSearcher/AceSearcher-1.5B", Dtype::Q4_0, qwen_1_5b)
    },
    Preset {
        licence: "MIT",
        hub_dtype: Dtype::F32,
        ..preset("e5-small", "intfloat/e5-small-v2", Dtype::Q8_0, || minilm(12, false))
    },
    Preset {
        hub_dtype: Dtype::F32,
        ..preset("ms-marco-minilm", "cross-encoder/ms-marco-MiniLM-L6-v2", Dtype::Q8_0, || {
            minilm(6, true)
        })
    },
];

fn smollm2(layers: usize, width: usize, mlp_width: usize, kv_heads: usize, base: f32) -> Config {
    Config::Decoder(DecoderConfig {
        architecture: Architecture::Llama,
        layers,
        width,
        mlp_width,
        heads: width / 64,
        kv_heads,
        head_dim: 64,
        vocab: 49_152,
        context: 8192,
        norm_eps: 1e-5,
        tied_head: true,
        qkv_bias: false,
        rope_base: base,
        rope_divisors: Vec::new(),
    })
}

fn smollm3_3b() -> Config {
    Config::Decoder(DecoderConfig {
        architecture: Architecture::SmolLm3,
        layers: 36,
        width: 2048,
        mlp_width: 11_008,
        heads: 16,
        kv_heads: 4,
        head_dim: 128,
        vocab: 128_256,
        context: 65_536,
        norm_eps: 1e-6,
        tied_head: true,
        qkv_bias: false,
        rope_base: 5e6,
        rope_divisors: Vec::new(),
    })
}

fn qwen3_1_7b() -> Config {
    Config::Decoder(DecoderConfig {
        architecture: Architecture::Qwen3,
        layers: 28,
        width: 2048,
        mlp_width: 6144,
        heads: 16,
        kv_heads: 8,
        head_dim: 128,
        vocab: 151_936,
        context: 40_960,
        norm_eps: 1e-6,
        tied_head: true,
        qkv_bias: false,
        rope_base: 1e6,
        rope_divisors: Vec::new(),
    })
}

fn qwen_1_5b() -> Config {
    qwen(28, 1536, 8960)
}

fn qwen(layers: usize, width: usize, mlp_width: usize) -> Config {
    Config::Decoder(DecoderConfig {
        architecture: Architecture::Qwen2,
        layers,
        width,
        mlp_width,
        heads: width / 128,
        kv_heads: 2,
        head_dim: 128,
        vocab: 151_936,
        context: 32_768,
        norm_eps: 1e-6,
        tied_head: true,
        qkv_bias: true,
        rope_base: 1e6,
        rope_divisors: Vec::new(),
    })
}

fn minilm(layers: usize, classifier: bool) -> Config {
    Config::Encoder(EncoderConfig {
        layers,
        width: 384,
        mlp_width: 1536,
        heads: 12,
        vocab: 30_522,
        context: 512,
        norm_eps: 1e-12,
        token_types: 2,
        classifier,
    })
}

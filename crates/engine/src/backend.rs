//! The operations that both back ends provide. Each forward pass is written once, over these.

use bytemuck::Pod;

use crate::Result;
use crate::batch::DeviceBatch;
use crate::sampling::DeviceDraws;
use crate::weights::Weights;

/// Scores that [`Backend::shortlist`] selects from at a time.
pub(crate) const SHORTLIST_GROUP: usize = 512;

/// What a linear layer does with its result. The numbers are the shaders' too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Epilogue {
    Store = 0,
    /// Adds it to the output: a residual connection.
    Add = 1,
    Gelu = 2,
    /// Takes rows as alternating gate and up, and stores half as many.
    SwiGlu = 3,
}

/// `epilogue(weights * rms_norm(input) + expand * reduced + bias)`, for each token.
pub(crate) struct Linear<'a, B: Backend> {
    pub weights: &'a B::Matrix,
    /// The RMS norm's gain and epsilon.
    pub norm: Option<(&'a B::Buffer, f32)>,
    /// An adapter's f16 `expand` matrix, and the input `reduced` to its rank.
    pub low_rank: Option<(&'a B::Matrix, &'a B::Buffer)>,
    pub bias: Option<&'a B::Buffer>,
    pub epilogue: Epilogue,
    /// Lets the CPU round inputs to 7 bits before 8-bit weights, which AVX2 multiplies faster.
    pub coarse: bool,
}

impl<'a, B: Backend> Linear<'a, B> {
    pub fn new(weights: &'a B::Matrix, epilogue: Epilogue) -> Self {
        Self { weights, norm: None, low_rank: None, bias: None, epilogue, coarse: false }
    }
}

/// Which row of a table a token takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lookup {
    CopyById,
    AddByPosition,
}

/// The shape of attention. A token's row of `qkv` is its query heads, key heads, then value heads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Heads {
    pub query: usize,
    pub kv: usize,
    pub dim: usize,
}

impl Heads {
    pub fn query_width(self) -> usize {
        self.query * self.dim
    }

    /// A multiple of 32 whenever the query width is, so rows of `qkv` are never padded.
    pub fn qkv_width(self) -> usize {
        (self.query + 2 * self.kv) * self.dim
    }

    /// Words that one token's key and value take in one layer's cache, as halves.
    pub fn cache_words(self) -> usize {
        self.kv * self.dim
    }
}

/// A row of a table or vocabulary, with its score or log-probability.
#[derive(Clone, Copy, Debug, PartialEq, Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Pick {
    pub index: u32,
    pub value: f32,
}

impl Pick {
    /// Orders the highest value first, and the lower index among equals.
    pub fn best_first(&self, other: &Self) -> std::cmp::Ordering {
        other.value.total_cmp(&self.value).then(self.index.cmp(&other.index))
    }
}

/// Operations may run later, in order; [`Backend::read`] waits for them and reports any failure.
pub(crate) trait Backend: Clone + 'static {
    /// 32-bit words.
    type Buffer;
    type Matrix;

    /// Whether inputs are rounded to 8 bits a block before they meet quantised weights.
    const ROUNDS_ACTIVATIONS: bool;

    fn zeros(&self, words: usize) -> Result<Self::Buffer>;
    fn matrix(&self, weights: &Weights) -> Result<Self::Matrix>;
    /// Overwrites the start of `buffer`.
    fn write<T: Pod>(&self, buffer: &mut Self::Buffer, values: &[T]);
    async fn read<T: Pod>(&self, buffer: &Self::Buffer, count: usize) -> Result<Vec<T>>;
    /// Waits for everything asked so far.
    async fn wait(&self) -> Result<()>;

    fn constant<T: Pod>(&self, values: &[T]) -> Result<Self::Buffer> {
        let mut buffer = self.zeros(size_of_val(values) / 4)?;
        self.write(&mut buffer, values);
        Ok(buffer)
    }

    fn lookup(
        &self,
        table: &Self::Matrix,
        how: Lookup,
        batch: &DeviceBatch<Self>,
        output: &mut Self::Buffer,
    );

    fn linear(
        &self,
        layer: &Linear<Self>,
        input: &Self::Buffer,
        tokens: usize,
        output: &mut Self::Buffer,
    );

    fn layer_norm(&self, norm: &LayerNorm<Self>, values: &mut Self::Buffer, tokens: usize);

    /// An RMS norm on each query and key head of `qkv`. `gains` is the queries', then the keys'.
    fn qk_norm(
        &self,
        heads: Heads,
        gains: &Self::Buffer,
        eps: f32,
        qkv: &mut Self::Buffer,
        tokens: usize,
    );

    /// Rotates queries and keys by `[position, cosines then sines]`, and caches keys and values.
    fn rope_store(
        &self,
        heads: Heads,
        rotations: Option<&Self::Buffer>,
        batch: &DeviceBatch<Self>,
        qkv: &mut Self::Buffer,
        cache: &mut Self::Buffer,
    );

    fn attend(
        &self,
        heads: Heads,
        batch: &DeviceBatch<Self>,
        qkv: &Self::Buffer,
        cache: &Self::Buffer,
        output: &mut Self::Buffer,
    );

    /// Copies the rows that the first `count` of `rows` name to the start of `output`.
    fn gather(
        &self,
        rows: &Self::Buffer,
        count: usize,
        input: &Self::Buffer,
        width: usize,
        output: &mut Self::Buffer,
    );

    /// Writes a [`Pick`] for each draw, from its row of logits.
    fn sample(
        &self,
        draws: &DeviceDraws<Self>,
        logits: &mut Self::Buffer,
        picks: &mut Self::Buffer,
    );

    /// Replaces each token's id, which is the number of a pick, with that pick's token. If the token
    /// is new to its draw's penalised ones, it fills the last of them, which is blank.
    fn feed(
        &self,
        picks: &Self::Buffer,
        batch: &mut DeviceBatch<Self>,
        draws: &mut DeviceDraws<Self>,
    );

    /// Writes the best `k` [`Pick`]s of every [`SHORTLIST_GROUP`] scores. The last group may have fewer.
    fn shortlist(&self, scores: &Self::Buffer, count: usize, k: usize, picks: &mut Self::Buffer);
}

/// BERT's layer norm.
pub(crate) struct LayerNorm<B: Backend> {
    pub gain: B::Buffer,
    pub bias: B::Buffer,
    pub width: usize,
    pub eps: f32,
}

// 32 consecutive values of a row, the unit in which weights are stored. A column holds four.
struct Block {
    low: mat4x4<f32>,
    high: mat4x4<f32>,
}

fn dot_block(a: Block, b: Block) -> f32 {
    let low = a.low[0] * b.low[0] + a.low[1] * b.low[1] + a.low[2] * b.low[2] + a.low[3] * b.low[3];
    let high = a.high[0] * b.high[0] + a.high[1] * b.high[1] + a.high[2] * b.high[2] + a.high[3] * b.high[3];
    return dot(low + high, vec4(1.0));
}

fn sum_block(a: Block) -> f32 {
    return dot((a.low + a.high) * vec4(1.0), vec4(1.0));
}

// Halves travel in pairs inside words, so that no kernel needs the shader-f16 feature.
fn four_halves(words: vec2<u32>) -> vec4<f32> {
    return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}

fn sixteen_halves(a: vec4<u32>, b: vec4<u32>) -> mat4x4<f32> {
    return mat4x4(four_halves(a.xy), four_halves(a.zw), four_halves(b.xy), four_halves(b.zw));
}

// Each byte over 255: the caller folds the 255 into the block's scale.
fn sixteen_bytes(words: vec4<u32>) -> mat4x4<f32> {
    return mat4x4(unpack4x8unorm(words.x), unpack4x8unorm(words.y), unpack4x8unorm(words.z), unpack4x8unorm(words.w));
}

fn thirty_two_nibbles(words: vec4<u32>) -> Block {
    let mask = vec4(0x0f0f0f0fu);
    return Block(sixteen_bytes(words & mask), sixteen_bytes((words >> vec4(4u)) & mask));
}

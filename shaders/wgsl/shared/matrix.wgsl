// A weight matrix. A file of weights/ reads it: weight = load_quants * load_scale.x + load_scale.y.
// A block is PIECES pieces of 16 bytes, which that file gets from the kernel's `piece`.
@group(0) @binding(1) var<storage, read> quants: array<vec4<u32>>; // [row, block, piece]
@group(0) @binding(2) var<storage, read> scales: array<u32>;       // [row, block] halves

fn fetch(at: u32) -> vec4<u32> {
    return quants[at];
}

fn dequantise(q: Block, scale: vec2<f32>) -> Block {
    let offset = mat4x4(vec4(scale.y), vec4(scale.y), vec4(scale.y), vec4(scale.y));
    return Block(q.low * scale.x + offset, q.high * scale.x + offset);
}

fn dot_weights(block: u32, x: Block, x_sum: f32) -> f32 {
    return dot(load_scale(block), vec2(dot_block(load_quants(block), x), x_sum));
}

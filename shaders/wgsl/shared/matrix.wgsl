// A weight matrix. A file of weights/ reads it: weight = load_quants * load_scale.x + load_scale.y.
@group(0) @binding(1) var<storage, read> quants: array<vec4<u32>>; // [row, block, 1, 2 or 4]
@group(0) @binding(2) var<storage, read> scales: array<u32>;       // [row, block] halves

fn load_weights(block: u32) -> Block {
    let q = load_quants(block);
    let scale = load_scale(block);
    let offset = mat4x4(vec4(scale.y), vec4(scale.y), vec4(scale.y), vec4(scale.y));
    return Block(q.low * scale.x + offset, q.high * scale.x + offset);
}

fn dot_weights(block: u32, x: Block, x_sum: f32) -> f32 {
    return dot(load_scale(block), vec2(dot_block(load_quants(block), x), x_sum));
}

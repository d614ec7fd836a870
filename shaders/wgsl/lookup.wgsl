// Copies one row of a matrix for each token, or adds it. A thread takes a block.

struct Params {
    rows: u32,
    blocks: u32,
    first_row: u32,
    by_position: u32, // add the row of the token's position, instead of copying the row of its id
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(3) var<storage, read> tokens: array<Token>;
@group(0) @binding(4) var<storage, read_write> output: array<mat4x4<f32>>; // [token, column]

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let token = tokens[id.y];
    // A row of an earlier part wraps round, and is skipped like one of a later part.
    let row = select(token.id, token.position, params.by_position != 0u) - params.first_row;
    if row >= params.rows || id.x >= params.blocks {
        return;
    }
    var block = load_weights(row * params.blocks + id.x);
    let at = 2u * (id.y * params.blocks + id.x);
    if params.by_position != 0u {
        block = Block(block.low + output[at], block.high + output[at + 1u]);
    }
    output[at] = block.low;
    output[at + 1u] = block.high;
}

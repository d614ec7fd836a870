// Linear layer for prefill on a software adapter: a thread makes four rows of up to 16 tokens.

const TOKENS = 16u;

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = group.x * 32u + thread * 4u;
    let first_token = group.y * TOKENS;
    let count = min(TOKENS, params.tokens - first_token);
    var sums = array<vec4<f32>, TOKENS>();
    var squares = array<f32, TOKENS>();
    for (var block = 0u; block < params.blocks; block++) {
        let at = row * params.blocks + block;
        let a = load_weights(at);
        let b = load_weights(at + params.blocks);
        let c = load_weights(at + 2u * params.blocks);
        let d = load_weights(at + 3u * params.blocks);
        for (var t = 0u; t < count; t++) {
            var block_squares = 0.0;
            let x = load_input_block(first_token + t, block, &block_squares);
            sums[t] += vec4(dot_block(a, x), dot_block(b, x), dot_block(c, x), dot_block(d, x));
            squares[t] += block_squares;
        }
    }
    for (var t = 0u; t < count; t++) {
        finish(row, first_token + t, sums[t], squares[t]);
    }
}

// Linear layer for prefill on hardware: a workgroup makes 64 rows of 32 tokens, a thread 4 of 4.
// Weights are fetched 64 bytes of a row at a time, by four neighbouring threads, and each block is
// dequantised once, into workgroup memory.

const FETCHED_BLOCKS = 4u / PIECES;

var<workgroup> fetched: array<vec4<u32>, 4 * 64>;     // [piece, row]
var<workgroup> weight_tile: array<vec4<f32>, 8 * 64>; // [quad, row % 4, row / 4]
var<workgroup> input_tile: array<vec4<f32>, 8 * 32>;  // [quad, token]; at the end, sums of squares

fn fetch_weights(first_row: u32, thread: u32, block: u32) {
    let column = block * PIECES + thread % 4u;
    for (var row = thread / 4u; row < 64u; row += 32u) {
        if first_row + row < params.rows && column < params.blocks * PIECES {
            fetched[thread % 4u * 64u + row] = fetch((first_row + row) * params.blocks * PIECES + column);
        }
    }
}

// Piece `at` of the fetched weights, taken row by row.
fn piece(at: u32) -> vec4<u32> {
    return fetched[at % 4u * 64u + at / 4u];
}

// Rows past the end of the matrix get whatever is there, and their sums are never written.
fn stage_weights(first_row: u32, row: u32, block: u32) {
    let scale = load_scale(min(first_row + row, params.rows - 1u) * params.blocks + block);
    let w = dequantise(load_quants(row * FETCHED_BLOCKS + block % FETCHED_BLOCKS), scale);
    let at = row % 4u * 16u + row / 4u;
    weight_tile[at] = w.low[0];
    weight_tile[at + 64u] = w.low[1];
    weight_tile[at + 128u] = w.low[2];
    weight_tile[at + 192u] = w.low[3];
    weight_tile[at + 256u] = w.high[0];
    weight_tile[at + 320u] = w.high[1];
    weight_tile[at + 384u] = w.high[2];
    weight_tile[at + 448u] = w.high[3];
}

// Stages half a block of one token, and returns the sum of its squares.
fn stage_input(first_token: u32, loader: u32, block: u32) -> f32 {
    let token = loader / 2u;
    var squares = 0.0;
    for (var i = 0u; i < 4u; i++) {
        let quad = loader % 2u * 4u + i;
        let x = load_input(min(first_token + token, params.tokens - 1u), block * 8u + quad);
        squares += dot(x, x);
        input_tile[quad * 32u + token] = with_gain(x, block * 8u + quad);
    }
    return squares;
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first_row = group.x * 64u;
    let first_token = group.y * 32u;
    let row_quad = thread % 16u;
    let token = thread / 16u * 4u;
    var sums = mat4x4<f32>(); // a column a token
    var squares = 0.0;

    for (var block = 0u; block < params.blocks; block++) {
        if block % FETCHED_BLOCKS == 0u {
            fetch_weights(first_row, thread, block);
            workgroupBarrier();
        }
        if thread < 64u {
            stage_weights(first_row, thread, block);
        } else {
            squares += stage_input(first_token, thread - 64u, block);
        }
        workgroupBarrier();
        for (var quad = 0u; quad < 8u; quad++) {
            let w = quad * 64u + row_quad;
            let x = quad * 32u + token;
            sums += transpose(mat4x4(weight_tile[w], weight_tile[w + 16u], weight_tile[w + 32u], weight_tile[w + 48u]))
                * mat4x4(input_tile[x], input_tile[x + 1u], input_tile[x + 2u], input_tile[x + 3u]);
        }
        workgroupBarrier();
    }

    if thread >= 64u {
        input_tile[thread - 64u] = vec4(squares);
    }
    workgroupBarrier();
    let row = first_row + row_quad * 4u;
    for (var i = 0u; i < 4u; i++) {
        let t = token + i;
        if row < params.rows && first_token + t < params.tokens {
            finish(row, first_token + t, sums[i], input_tile[2u * t].x + input_tile[2u * t + 1u].x);
        }
    }
}

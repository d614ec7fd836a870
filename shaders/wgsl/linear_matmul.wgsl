// Linear layer for prefill on hardware: a workgroup makes 128 rows of 32 tokens, a thread 8 of 4.
// A thread fetches 64 bytes of one row at a time and dequantises each block once, into workgroup
// memory that holds half a block. Where the tiles are too few to fill a GPU, the columns are split
// over workgroups too, and linear_merge finishes the layer.
//
// Nothing in a thread's own memory is indexed by a variable. NVIDIA's compiler would move it out of
// the registers, which more than doubles the time.

const FETCHED_BLOCKS = 4u / PIECES;
// 32 tokens, and two more to keep the quads in different banks.
const STRIDE = 34u;

var<workgroup> weight_tile: array<vec4<f32>, 4 * 128>;   // [quad, row % 4, row / 4]
var<workgroup> input_tile: array<vec4<f32>, 4 * STRIDE>; // [quad, token]
var<workgroup> partial_squares: array<f32, 128>;         // [token, quad]

var<private> fetched: array<vec4<u32>, 4>;
// A column a token, of four rows in each half of the tile.
var<private> near: mat4x4<f32>;
var<private> far: mat4x4<f32>;

fn piece(at: u32) -> vec4<u32> {
    return fetched[at];
}

// Brings a row's next block to the front of `fetched`.
fn advance(row: u32, block: u32) {
    if block % FETCHED_BLOCKS == 0u {
        let last = (row + 1u) * params.blocks * PIECES - 1u;
        let at = min((row * params.blocks + block) * PIECES + vec4(0u, 1u, 2u, 3u), vec4(last));
        fetched = array(fetch(at.x), fetch(at.y), fetch(at.z), fetch(at.w));
    } else {
        fetched = array(fetched[PIECES % 4u], fetched[(PIECES + 1u) % 4u], fetched[3], fetched[3]);
    }
}

// sums + w x, as a chain that costs one instruction a product.
fn add_product(sums: vec4<f32>, w: mat4x4<f32>, x: vec4<f32>) -> vec4<f32> {
    return fma(w[3], x.wwww, fma(w[2], x.zzzz, fma(w[1], x.yyyy, fma(w[0], x.xxxx, sums))));
}

fn add_rows(sums: mat4x4<f32>, at: u32, x: mat4x4<f32>) -> mat4x4<f32> {
    let w = transpose(mat4x4(weight_tile[at], weight_tile[at + 32u], weight_tile[at + 64u], weight_tile[at + 96u]));
    return mat4x4(
        add_product(sums[0], w, x[0]),
        add_product(sums[1], w, x[1]),
        add_product(sums[2], w, x[2]),
        add_product(sums[3], w, x[3]),
    );
}

fn add_quad(thread: u32, quad: u32) {
    let at = quad * STRIDE + thread / 16u * 4u;
    let x = mat4x4(input_tile[at], input_tile[at + 1u], input_tile[at + 2u], input_tile[at + 3u]);
    near = add_rows(near, quad * 128u + thread % 16u, x);
    far = add_rows(far, quad * 128u + thread % 16u + 16u, x);
}

// Shares this thread's half block of weights and its quad of input, and multiplies everyone's.
fn add_half_block(thread: u32, w: mat4x4<f32>, x: vec4<f32>) {
    weight_tile[thread] = w[0];
    weight_tile[thread + 128u] = w[1];
    weight_tile[thread + 256u] = w[2];
    weight_tile[thread + 384u] = w[3];
    input_tile[thread % 4u * STRIDE + thread / 4u] = x;
    workgroupBarrier();
    add_quad(thread, 0u);
    add_quad(thread, 1u);
    add_quad(thread, 2u);
    add_quad(thread, 3u);
    workgroupBarrier();
}

fn conclude(split: u32, row: u32, token: u32, sums: vec4<f32>, squares: f32) {
    if params.split_blocks >= params.blocks {
        finish(row, token, sums, squares);
        return;
    }
    let at = 2u * partial_at(split, token, row);
    output[at] = sums.xy;
    output[at + 1u] = sums.zw;
    if row == 0u {
        output[2u * partial_at(split, token, params.rows)] = vec2(squares);
    }
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first_row = group.x * 128u;
    let first_token = group.y * 32u;
    // Past the end, the last row and token are read again, and their sums are never written.
    let own_row = min(first_row + thread % 32u * 4u + thread / 32u, params.rows - 1u);
    let own_token = min(first_token + thread / 4u, params.tokens - 1u);
    var squares = 0.0;

    let end = min((group.z + 1u) * params.split_blocks, params.blocks);
    for (var block = group.z * params.split_blocks; block < end; block++) {
        advance(own_row, block);
        let w = dequantise(load_quants(0u), load_scale(own_row * params.blocks + block));
        let quad = block * 8u + thread % 4u;
        let low = load_input(own_token, quad);
        let high = load_input(own_token, quad + 4u);
        squares += dot(low, low) + dot(high, high);
        let x = mat2x4(with_gain(low, quad), with_gain(high, quad + 4u));
        add_half_block(thread, w.low, x[0]);
        add_half_block(thread, w.high, x[1]);
    }

    partial_squares[thread] = squares;
    workgroupBarrier();
    for (var i = 0u; i < 8u; i++) {
        let row = first_row + thread % 16u * 4u + i / 4u * 64u;
        let token = thread / 16u * 4u + i % 4u;
        let at = 4u * token;
        squares = partial_squares[at] + partial_squares[at + 1u] + partial_squares[at + 2u] + partial_squares[at + 3u];
        if row < params.rows && first_token + token < params.tokens {
            conclude(group.z, row, first_token + token, near[0], squares);
        }
        near = mat4x4(near[1], near[2], near[3], far[0]);
        far = mat4x4(far[1], far[2], far[3], far[0]);
    }
}

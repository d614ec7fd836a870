// What the shapes of the linear kernel share: output = finish(W rms_norm(x) + B (A x) + bias).
// The norm's divisor is one number a token, so it is applied to the sums and needs no pass of its own.

struct Params {
    rows: u32,        // of this part of the matrix; a multiple of 32
    blocks: u32,      // in a row
    tokens: u32,
    first_row: u32,   // of this part within the whole
    total_rows: u32,
    finish: u32,
    normed: u32,
    norm_eps: f32,
    biased: u32,
    rank_blocks: u32, // 0 without an adapter
    split_blocks: u32, // of a row, in one workgroup of the mat-mul
}

const FINISH_ADD = 1u;
const FINISH_GELU = 2u;
const FINISH_SWIGLU = 3u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(3) var<storage, read> input: array<vec4<f32>>;        // [token, column]
@group(0) @binding(4) var<storage, read> gain: array<vec4<f32>>;         // [column]
@group(0) @binding(5) var<storage, read> bias: array<vec4<f32>>;         // [row]
@group(0) @binding(6) var<storage, read> expand: array<vec4<u32>>;       // B: [row, rank] halves
@group(0) @binding(7) var<storage, read> reduced: array<vec4<f32>>;      // A x: [token, rank]
@group(0) @binding(8) var<storage, read_write> output: array<vec2<f32>>; // [token, row]

fn load_input(token: u32, quad: u32) -> vec4<f32> {
    return input[token * params.blocks * 8u + quad];
}

// With no branch, so that the gain is asked for together with the input.
fn with_gain(x: vec4<f32>, quad: u32) -> vec4<f32> {
    return select(x, x * gain[quad * params.normed], params.normed != 0u);
}

// One block of four consecutive rows against one block of input.
fn dot_four_rows(row: u32, block: u32, x: Block) -> vec4<f32> {
    let at = row * params.blocks + block;
    let x_sum = sum_block(x);
    return vec4(
        dot_weights(at, x, x_sum),
        dot_weights(at + params.blocks, x, x_sum),
        dot_weights(at + 2u * params.blocks, x, x_sum),
        dot_weights(at + 3u * params.blocks, x, x_sum),
    );
}

// Splits leave [split, token, quads of rows then the sum of squares].
fn partial_at(split: u32, token: u32, row: u32) -> u32 {
    return ((split * params.tokens + token) * (params.rows + 4u) + row) / 4u;
}

fn low_rank(row: u32, token: u32) -> vec4<f32> {
    let octets = params.rank_blocks * 4u;
    var sums = vec4(0.0);
    for (var i = 0u; i < octets; i++) {
        let a = expand[row * octets + i];
        let b = expand[(row + 1u) * octets + i];
        let c = expand[(row + 2u) * octets + i];
        let d = expand[(row + 3u) * octets + i];
        let at = (token * octets + i) * 2u;
        sums += reduced[at] * sixteen_halves(vec4(a.xy, b.xy), vec4(c.xy, d.xy));
        sums += reduced[at + 1u] * sixteen_halves(vec4(a.zw, b.zw), vec4(c.zw, d.zw));
    }
    return sums;
}

// The exact GELU, with erfc by Abramowitz and Stegun's formula 7.1.26.
fn gelu(x: vec4<f32>) -> vec4<f32> {
    let z = abs(x) * 0.70710678;
    let t = 1.0 / (1.0 + 0.3275911 * z);
    let series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    let tail = 0.5 * series * exp(-z * z);
    return x * select(1.0 - tail, tail, x < vec4(0.0));
}

// Writes four consecutive rows of one token. `squares` is the sum of the token's squared inputs.
fn finish(part_row: u32, token: u32, sums: vec4<f32>, squares: f32) {
    let row = params.first_row + part_row;
    var y = sums;
    if params.normed != 0u {
        y *= inverseSqrt(squares / f32(params.blocks * 32u) + params.norm_eps);
    }
    y += low_rank(row, token);
    if params.biased != 0u {
        y += bias[row / 4u];
    }
    let at = (token * params.total_rows + row) / 2u;
    if params.finish == FINISH_SWIGLU {
        // Gate and up rows alternate.
        output[at / 2u] = y.xz / (1.0 + exp(min(-y.xz, vec2(80.0)))) * y.yw;
        return;
    }
    if params.finish == FINISH_ADD {
        y += vec4(output[at], output[at + 1u]);
    } else if params.finish == FINISH_GELU {
        y = gelu(y);
    }
    output[at] = y.xy;
    output[at + 1u] = y.zw;
}

// BERT's layer norm, in place. A workgroup takes a token.

struct Params {
    quads: u32, // in a row
    eps: f32,
}

const THREADS = 32u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> gain: array<vec4<f32>>;         // [column]
@group(0) @binding(2) var<storage, read> bias: array<vec4<f32>>;         // [column]
@group(0) @binding(3) var<storage, read_write> values: array<vec4<f32>>; // [token, column]

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = group.x * params.quads;
    let width = f32(4u * params.quads);
    var sum = 0.0;
    for (var i = thread; i < params.quads; i += THREADS) {
        sum += dot(values[row + i], vec4(1.0));
    }
    let mean = workgroup_sum(thread, sum) / width;
    var squares = 0.0;
    for (var i = thread; i < params.quads; i += THREADS) {
        let centred = values[row + i] - mean;
        squares += dot(centred, centred);
    }
    let scale = inverseSqrt(workgroup_sum(thread, squares) / width + params.eps);
    for (var i = thread; i < params.quads; i += THREADS) {
        values[row + i] = (values[row + i] - mean) * scale * gain[i] + bias[i];
    }
}

// Packs chosen rows together, so that the output head runs only where a logit is needed.

struct Params {
    quads: u32, // in a row
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> input: array<vec4<f32>>;        // [token, column]
@group(0) @binding(2) var<storage, read> chosen: array<u32>;             // [output]
@group(0) @binding(3) var<storage, read_write> output: array<vec4<f32>>; // [output, column]

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < params.quads {
        output[id.y * params.quads + id.x] = input[chosen[id.y] * params.quads + id.x];
    }
}

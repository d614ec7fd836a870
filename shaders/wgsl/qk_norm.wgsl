// An RMS norm on each query and key head, in place. A head is short, so a thread takes a whole one.

struct Params {
    heads: u32,
    kv_heads: u32,
    quads: u32, // head_dim / 4
    eps: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> gains: array<vec4<f32>>; // [queries' then keys', head_dim]
@group(0) @binding(2) var<storage, read_write> qkv: array<vec4<f32>>; // [token, q, k and v heads, head_dim]

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let head = id.x;
    if head >= params.heads + params.kv_heads {
        return;
    }
    let start = (id.y * (params.heads + 2u * params.kv_heads) + head) * params.quads;
    var squares = 0.0;
    for (var quad = 0u; quad < params.quads; quad++) {
        squares += dot(qkv[start + quad], qkv[start + quad]);
    }
    let scale = inverseSqrt(squares / f32(4u * params.quads) + params.eps);
    let gain = select(0u, params.quads, head >= params.heads);
    for (var quad = 0u; quad < params.quads; quad++) {
        qkv[start + quad] *= scale * gains[gain + quad];
    }
}

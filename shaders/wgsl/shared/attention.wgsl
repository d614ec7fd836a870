// What the two attention kernels share. HEAD_DIM is declared when the kernel is assembled.

struct Params {
    heads: u32,
    kv_heads: u32,
    stride: u32, // quads of qkv from one token to the next
    first_tile: u32,
    causal: u32,
    splits: u32,
    chunk: u32, // keys that a split takes at a time
}

const QUADS = HEAD_DIM / 4u;
const OCTETS = HEAD_DIM / 8u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tiles: array<Tile>;
@group(0) @binding(2) var<storage, read> pages: array<u32>;
@group(0) @binding(3) var<storage, read> qkv: array<vec4<f32>>; // [token, q, k and v heads, HEAD_DIM]
@group(0) @binding(4) var<storage, read> cache: array<vec4<u32>>;

fn scaled_query(token: u32, head: u32, quad: u32) -> vec4<f32> {
    return qkv[token * params.stride + head * QUADS + quad] * inverseSqrt(f32(HEAD_DIM));
}

// Where in `cache` a query head finds a key. Its value is PAGE * OCTETS further on.
fn key_start(tile: Tile, key: u32, head: u32) -> u32 {
    let slot = pages[tile.pages + key / PAGE] * PAGE + key % PAGE;
    return key_row(slot, head / (params.heads / params.kv_heads), params.kv_heads) * OCTETS;
}

fn dot_octet(halves: vec4<u32>, low: vec4<f32>, high: vec4<f32>) -> f32 {
    return dot(four_halves(halves.xy), low) + dot(four_halves(halves.zw), high);
}

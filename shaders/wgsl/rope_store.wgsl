// Rotates queries in place, and writes rotated keys and plain values to the cache.
// A thread takes two neighbouring values from each half of a head.

struct Params {
    heads: u32,
    kv_heads: u32,
    pairs: u32,  // head_dim / 2
    stride: u32, // pairs from one token to the next
    rotate: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tokens: array<Token>;
@group(0) @binding(2) var<storage, read> rotations: array<vec2<f32>>; // [position, cosines then sines]
@group(0) @binding(3) var<storage, read_write> qkv: array<vec2<f32>>; // [token, q, k and v heads, head_dim]
@group(0) @binding(4) var<storage, read_write> cache: array<u32>;

// Done on the bits, because some GPUs pack by truncating, and their clamp turns NaN into a number.
fn pack(values: vec2<f32>) -> u32 {
    let bits = bitcast<vec2<u32>>(clamp(values, vec2(-65504.0), vec2(65504.0)));
    let nearest = (bits + 0xfffu + ((bits >> vec2(13u)) & vec2(1u))) & vec2(0xffffe000u);
    let broken = (bitcast<vec2<u32>>(values) & vec2(0x7fffffffu)) > vec2(0x7f800000u);
    let nans = select(vec2(0u), vec2(0x7e00u, 0x7e000000u), broken);
    return pack2x16float(bitcast<vec2<f32>>(nearest)) | nans.x | nans.y;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let middle = params.pairs / 2u;
    let head = id.x / middle;
    let pair = id.x % middle;
    if head >= params.heads + 2u * params.kv_heads {
        return;
    }
    let token = tokens[id.y];
    let is_value = head >= params.heads + params.kv_heads;
    let at = id.y * params.stride + head * params.pairs + pair;
    var low = qkv[at];
    var high = qkv[at + middle];
    if params.rotate != 0u && !is_value {
        let cosine = rotations[token.position * params.pairs + pair];
        let sine = rotations[token.position * params.pairs + middle + pair];
        let turned = low * cosine - high * sine;
        high = high * cosine + low * sine;
        low = turned;
    }
    if head < params.heads {
        qkv[at] = low;
        qkv[at + middle] = high;
        return;
    }
    let kv_head = (head - params.heads) % params.kv_heads;
    let row = key_row(token.slot, kv_head, params.kv_heads) + select(0u, PAGE, is_value);
    cache[row * params.pairs + pair] = pack(low);
    cache[row * params.pairs + middle + pair] = pack(high);
}

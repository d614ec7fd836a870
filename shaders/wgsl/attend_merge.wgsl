// Joins the splits of attend_decode. A workgroup takes a head, and a thread two dimensions.

struct Params {
    heads: u32,
    pairs: u32, // head_dim / 2
    splits: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> tiles: array<Tile>;
@group(0) @binding(2) var<storage, read> partials: array<vec2<f32>>;     // [tile, head, split, pairs + 1]
@group(0) @binding(3) var<storage, read_write> output: array<vec2<f32>>; // [token, head, head_dim]

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) pair: u32) {
    if pair >= params.pairs {
        return;
    }
    let stride = params.pairs + 1u;
    let start = (group.y * params.heads + group.x) * params.splits * stride;
    var top = LOWEST;
    for (var split = 0u; split < params.splits; split++) {
        top = max(top, partials[start + split * stride + params.pairs].x);
    }
    var total = 0.0;
    var result = vec2(0.0);
    for (var split = 0u; split < params.splits; split++) {
        let at = start + split * stride;
        let summary = partials[at + params.pairs];
        let fade = exp(max(summary.x - top, -80.0));
        total += fade * summary.y;
        result += fade * partials[at + pair];
    }
    output[(tiles[group.y].first * params.heads + group.x) * params.pairs + pair] = result / total;
}

// Attention for a lone query, with its keys split over workgroups so that a model with few
// heads still fills a GPU. Split s takes chunks s, s + splits, ...; attend_merge joins them.

// [tile, head, split, the unnormalised result then (top score, total weight)]
@group(0) @binding(5) var<storage, read_write> partials: array<vec2<f32>>;

const THREADS = 64u; // and the most keys in a chunk
const PAIRS = HEAD_DIM / 2u;

var<workgroup> query: array<vec4<f32>, QUADS>;
var<workgroup> scores: array<f32, THREADS>;
var<workgroup> weights: array<f32, THREADS>;
var<workgroup> value_starts: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let head = group.y;
    let tile = tiles[group.z];
    if thread < QUADS {
        query[thread] = scaled_query(tile.first, head, thread);
    }

    var top = LOWEST;
    var total = 0.0;
    var result = vec2(0.0);
    for (var first = group.x * params.chunk; first < tile.visible; first += params.splits * params.chunk) {
        let keys = min(params.chunk, tile.visible - first);
        workgroupBarrier();
        // A thread scores one key...
        let start = key_start(tile, first + min(thread, keys - 1u), head);
        var score = 0.0;
        for (var i = 0u; i < OCTETS; i++) {
            score += dot_octet(cache[start + i], query[2u * i], query[2u * i + 1u]);
        }
        scores[thread] = score;
        value_starts[thread] = start + PAGE * OCTETS;
        workgroupBarrier();
        let old_top = top;
        for (var key = 0u; key < keys; key++) {
            top = max(top, scores[key]);
        }
        weights[thread] = select(0.0, exp(score - top), thread < keys);
        workgroupBarrier();
        // ...and then sums two dimensions of every value.
        if thread < PAIRS {
            let fade = exp(max(old_top - top, -80.0));
            total *= fade;
            result *= fade;
            // Eight at a time, so that their loads go out together.
            for (var octet = 0u; octet < keys; octet += 8u) {
                for (var i = 0u; i < 8u; i++) {
                    let key = octet + i;
                    total += weights[key];
                    result += weights[key] * unpack2x16float(cache[value_starts[key] + thread / 4u][thread % 4u]);
                }
            }
        }
    }

    let at = ((group.z * params.heads + head) * params.splits + group.x) * (PAIRS + 1u);
    if thread < PAIRS {
        partials[at + thread] = result;
    }
    if thread == 0u {
        partials[at + PAIRS] = vec2(top, total);
    }
}

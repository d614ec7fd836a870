// Attention with an online softmax: a workgroup takes one head of a tile of 16 queries
// through the cache a page at a time. Eight threads share a query.

@group(0) @binding(5) var<storage, read_write> output: array<vec4<f32>>; // [token, head, HEAD_DIM]

// Rows are padded by one, to spread them over the banks.
var<workgroup> queries: array<vec4<f32>, PAGE * (QUADS + 1u)>;
var<workgroup> staged: array<vec4<u32>, PAGE * (OCTETS + 1u)>; // a page's keys, then its values
var<workgroup> scores: array<f32, PAGE * (PAGE + 1u)>;

fn stage(thread: u32, start: u32) {
    for (var i = thread; i < PAGE * OCTETS; i += 128u) {
        staged[i + i / OCTETS] = cache[start + i];
    }
}

fn widen(halves: vec4<u32>) -> mat2x4<f32> {
    return mat2x4(four_halves(halves.xy), four_halves(halves.zw));
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let head = group.x;
    let tile = tiles[params.first_tile + group.y];
    let lane = thread % 8u;
    let query = thread / 8u;
    // Threads past the end of the tile repeat its last query, and write nothing.
    let token = min(query, tile.count - 1u);
    let visible = tile.visible + token * params.causal;
    let tile_visible = tile.visible + (tile.count - 1u) * params.causal;
    let query_at = query * (QUADS + 1u);
    let scores_at = query * (PAGE + 1u);
    for (var quad = lane; quad < QUADS; quad += 8u) {
        queries[query_at + quad] = scaled_query(tile.first + token, head, quad);
    }

    var top = LOWEST;
    var total = 0.0;
    var near = mat2x4<f32>(); // octet `lane` of the result
    var far = mat2x4<f32>();  // octet `lane + 8`
    for (var first = 0u; first < tile_visible; first += PAGE) {
        let start = key_start(tile, first, head);
        stage(thread, start);
        workgroupBarrier();
        var pair = vec2(0.0);
        for (var i = 0u; i < OCTETS; i++) {
            let low = queries[query_at + 2u * i];
            let high = queries[query_at + 2u * i + 1u];
            pair.x += dot_octet(staged[lane * (OCTETS + 1u) + i], low, high);
            pair.y += dot_octet(staged[(lane + 8u) * (OCTETS + 1u) + i], low, high);
        }
        scores[scores_at + lane] = pair.x;
        scores[scores_at + lane + 8u] = pair.y;
        workgroupBarrier();
        stage(thread, start + PAGE * OCTETS);
        workgroupBarrier();

        let keys = min(PAGE, visible - min(visible, first));
        let old_top = top;
        for (var key = 0u; key < keys; key++) {
            top = max(top, scores[scores_at + key]);
        }
        let fade = exp(max(old_top - top, -80.0));
        total *= fade;
        near *= fade;
        far *= fade;
        for (var key = 0u; key < keys; key++) {
            let weight = exp(scores[scores_at + key] - top);
            total += weight;
            near += weight * widen(staged[key * (OCTETS + 1u) + lane % OCTETS]);
            if OCTETS > 8u {
                far += weight * widen(staged[key * (OCTETS + 1u) + (lane + 8u) % OCTETS]);
            }
        }
        workgroupBarrier();
    }

    let at = ((tile.first + query) * params.heads + head) * QUADS + 2u * lane;
    if query < tile.count && lane < OCTETS {
        output[at] = near[0] / total;
        output[at + 1u] = near[1] / total;
    }
    if query < tile.count && lane + 8u < OCTETS {
        output[at + 16u] = far[0] / total;
        output[at + 17u] = far[1] / total;
    }
}

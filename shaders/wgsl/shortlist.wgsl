// Vector search's selection: keeps the best k of every GROUP scores, best first, earlier rows
// winning ties. A score's rank is the number that beat it, which needs no sorting network.

struct Params {
    count: u32,
    k: u32,
}

struct Pick {
    row: u32,
    score: f32,
}

const GROUP = 512u;
const THREADS = 256u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> scores: array<f32>;        // [count]
@group(0) @binding(2) var<storage, read_write> picks: array<Pick>;  // [group, k]

var<workgroup> staged: array<f32, GROUP>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = group.x * GROUP;
    let count = min(GROUP, params.count - first);
    for (var i = thread; i < count; i += THREADS) {
        staged[i] = scores[first + i];
    }
    workgroupBarrier();
    for (var i = thread; i < count; i += THREADS) {
        let score = staged[i];
        var rank = 0u;
        for (var other = 0u; other < count && rank < params.k; other++) {
            rank += u32(staged[other] > score || (staged[other] == score && other < i));
        }
        if rank < params.k {
            picks[group.x * params.k + rank] = Pick(first + i, score);
        }
    }
}

// Makes one pass's picks the next one's tokens, so that the host need not see each before going on.
// A workgroup takes a token, whose id comes as the number of its pick.

const THREADS = 64u;

@group(0) @binding(1) var<storage, read> picks: array<Pick>;
@group(0) @binding(2) var<storage, read> draws: array<Draw>;         // [token]
@group(0) @binding(3) var<storage, read_write> tokens: array<Token>;
@group(0) @binding(4) var<storage, read_write> seen: array<u32>;     // a draw's last is blank

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let token = picks[tokens[group.x].id].token;
    let draw = draws[group.x];
    var repeats = 0.0;
    for (var i = draw.seen_start + thread; i < draw.seen_end; i += THREADS) {
        repeats += f32(seen[i] == token);
    }
    repeats = workgroup_sum(thread, repeats);
    storageBarrier();
    if thread == 0u {
        tokens[group.x].id = token;
        if draw.seen_end > draw.seen_start && repeats == 0.0 {
            seen[draw.seen_end - 1u] = token;
        }
    }
}

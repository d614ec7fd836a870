// Linear layer for decoding on hardware: a workgroup makes ROWS rows of one token.
// LANES neighbouring threads read neighbouring blocks of a row, each for four rows.
// ROWS is declared when the kernel is assembled.

const LANES = 128u * 4u / ROWS;
// A block of input is 8 quads; the ninth keeps neighbouring lanes in different banks.
const STRIDE = 9u;

var<workgroup> staged: array<vec4<f32>, LANES * STRIDE>;
var<workgroup> partial_sums: array<vec4<f32>, 128>;
var<workgroup> partial_squares: array<f32, 128>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let token = group.y;
    let lane = thread % LANES;
    let row = group.x * ROWS + thread / LANES * 4u;
    var sums = vec4(0.0);
    var squares = 0.0;

    for (var first = 0u; first < params.blocks; first += LANES) {
        // A fixed count and no branch, so that the loads go out together.
        for (var turn = 0u; turn < LANES / 16u; turn++) {
            let i = turn * 128u + thread;
            let quad = min(first * 8u + i, params.blocks * 8u - 1u);
            let x = load_input(token, quad);
            squares += select(0.0, dot(x, x), quad == first * 8u + i);
            staged[i / 8u * STRIDE + i % 8u] = with_gain(x, quad);
        }
        workgroupBarrier();
        if first + lane < params.blocks {
            let at = lane * STRIDE;
            let x = Block(
                mat4x4(staged[at], staged[at + 1u], staged[at + 2u], staged[at + 3u]),
                mat4x4(staged[at + 4u], staged[at + 5u], staged[at + 6u], staged[at + 7u]),
            );
            sums += dot_four_rows(row, first + lane, x);
        }
        workgroupBarrier();
    }

    partial_sums[thread] = sums;
    partial_squares[thread] = squares;
    workgroupBarrier();
    if lane < 4u {
        for (var i = 4u; i < LANES; i += 4u) {
            sums += partial_sums[thread + i];
            squares += partial_squares[thread + i];
        }
        partial_sums[thread] = sums;
        partial_squares[thread] = squares;
    }
    workgroupBarrier();
    if lane == 0u {
        sums += partial_sums[thread + 1u] + partial_sums[thread + 2u] + partial_sums[thread + 3u];
        squares = 0.0;
        for (var i = 0u; i < ROWS; i++) {
            squares += partial_squares[i / 4u * LANES + i % 4u];
        }
        finish(row, token, sums, squares);
    }
}

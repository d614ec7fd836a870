// Joins the splits of linear_matmul, which it reads as `input`. A thread finishes four rows of a token.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3<u32>) {
    let row = thread.x * 4u;
    let token = thread.y;
    if row >= params.rows {
        return;
    }
    var sums = vec4(0.0);
    var squares = 0.0;
    for (var split = 0u; split * params.split_blocks < params.blocks; split++) {
        sums += input[partial_at(split, token, row)];
        squares += input[partial_at(split, token, params.rows)].x;
    }
    finish(row, token, sums, squares);
}

// Linear layer for decoding on a software adapter: a thread makes four rows of one token.

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = group.x * 32u + thread * 4u;
    var sums = vec4(0.0);
    var squares = 0.0;
    for (var block = 0u; block < params.blocks; block++) {
        sums += dot_four_rows(row, block, load_input_block(group.y, block, &squares));
    }
    finish(row, group.y, sums, squares);
}

// Software adapters emulate barriers slowly, so their linear kernels share nothing between threads.

fn load_sixteen(token: u32, quad: u32, squares: ptr<function, f32>) -> mat4x4<f32> {
    let a = load_input(token, quad);
    let b = load_input(token, quad + 1u);
    let c = load_input(token, quad + 2u);
    let d = load_input(token, quad + 3u);
    if params.normed == 0u {
        return mat4x4(a, b, c, d);
    }
    *squares += dot(a * a + b * b + c * c + d * d, vec4(1.0));
    return mat4x4(a * gain[quad], b * gain[quad + 1u], c * gain[quad + 2u], d * gain[quad + 3u]);
}

fn load_input_block(token: u32, block: u32, squares: ptr<function, f32>) -> Block {
    return Block(load_sixteen(token, block * 8u, squares), load_sixteen(token, block * 8u + 4u, squares));
}

// For kernels that use weights as they fetch them.
fn piece(at: u32) -> vec4<u32> {
    return fetch(at);
}

fn load_weights(block: u32) -> Block {
    return dequantise(load_quants(block), load_scale(block));
}

// weight = half

fn load_quants(block: u32) -> Block {
    let at = 4u * block;
    return Block(sixteen_halves(quants[at], quants[at + 1u]), sixteen_halves(quants[at + 2u], quants[at + 3u]));
}

fn load_scale(block: u32) -> vec2<f32> {
    return vec2(1.0, 0.0);
}

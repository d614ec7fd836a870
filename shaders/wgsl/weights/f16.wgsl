// weight = half

fn load_quants(block: u32) -> Block {
    let at = 4u * block;
    return Block(sixteen_halves(piece(at), piece(at + 1u)), sixteen_halves(piece(at + 2u), piece(at + 3u)));
}

fn load_scale(block: u32) -> vec2<f32> {
    return vec2(1.0, 0.0);
}

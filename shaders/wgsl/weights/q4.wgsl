// weight = scale * (nibble - 8)

fn load_quants(block: u32) -> Block {
    return thirty_two_nibbles(piece(block));
}

fn load_scale(block: u32) -> vec2<f32> {
    let pair = unpack2x16float(scales[block / 2u]);
    return select(pair.x, pair.y, block % 2u == 1u) * vec2(255.0, -8.0);
}

// weight = scale * nibble + offset

fn load_quants(block: u32) -> Block {
    return thirty_two_nibbles(piece(block));
}

fn load_scale(block: u32) -> vec2<f32> {
    return unpack2x16float(scales[block]) * vec2(255.0, 1.0);
}

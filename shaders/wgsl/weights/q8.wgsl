// weight = scale * signed byte. Read as unsigned, because the signed unpack turns -128 into -127.

fn load_quants(block: u32) -> Block {
    let signs = vec4(0x80808080u);
    return Block(sixteen_bytes(piece(2u * block) ^ signs), sixteen_bytes(piece(2u * block + 1u) ^ signs));
}

fn load_scale(block: u32) -> vec2<f32> {
    let pair = unpack2x16float(scales[block / 2u]);
    return select(pair.x, pair.y, block % 2u == 1u) * vec2(255.0, -128.0);
}

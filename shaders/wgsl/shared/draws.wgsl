// What is asked of the sampler, and what it gives. The engine has the same structs.

struct Draw {
    inverse_temperature: f32,
    top_p: f32, // 0 is greedy
    key: u32,
    forced: u32,
    penalty: f32,
    seen_start: u32,
    seen_end: u32,
}

struct Pick {
    token: u32, // NONE if a logit is not finite
    value: f32,
}

const NONE = 0xffffffffu;

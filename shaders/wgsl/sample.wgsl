// Picks a token and its log-probability from each row of logits. A workgroup takes a row.
//
// The pick is the token of the nucleus with the highest score plus Gumbel noise. Instead of sorting,
// take the noisy best; if it lies outside the nucleus, so does all below it, so try again above it.

struct Params {
    vocab: u32,
    stride: u32,
    first_pick: u32,
}

const THREADS = 256u;
const LOWEST = -3.0e38;
// A try halves the field on average, so this many are never needed.
const TRIES = 64u;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> draws: array<Draw>;
@group(0) @binding(2) var<storage, read> seen: array<u32>;         // distinct ids to penalise, or NONE
@group(0) @binding(3) var<storage, read_write> logits: array<f32>; // [row, stride]
@group(0) @binding(4) var<storage, read_write> picks: array<Pick>;

var<workgroup> candidates: array<Pick, THREADS>;
var<workgroup> accepted: u32;

fn workgroup_best(thread: u32, mine: Pick) -> Pick {
    candidates[thread] = mine;
    for (var span = THREADS / 2u; span > 0u; span /= 2u) {
        workgroupBarrier();
        if thread < span {
            let a = candidates[thread];
            let b = candidates[thread + span];
            if b.value > a.value || (b.value == a.value && b.token < a.token) {
                candidates[thread] = b;
            }
        }
    }
    workgroupBarrier();
    let best = candidates[0];
    workgroupBarrier();
    return best;
}

fn mix_bits(input: u32) -> u32 {
    var x = input;
    x = (x ^ (x >> 16u)) * 0x85ebca6bu;
    x = (x ^ (x >> 13u)) * 0xc2b2ae35u;
    return x ^ (x >> 16u);
}

fn gumbel(key: u32, token: u32) -> f32 {
    let u = (f32(mix_bits(key ^ mix_bits(token)) >> 9u) + 0.5) / 8388608.0;
    // A GPU's log is too coarse near 1, which is where the winners are.
    return -log(select(-log(1.0 - u), u * (1.0 + u * (0.5 + u / 3.0)), u < 0.02));
}

// The unnormalised probability of all tokens whose logit is above `bar`.
fn mass_above(thread: u32, row: u32, bar: f32, top: f32, inverse_temperature: f32) -> f32 {
    var mass = 0.0;
    for (var token = thread; token < params.vocab; token += THREADS) {
        let logit = logits[row + token];
        if logit > bar {
            mass += exp((logit - top) * inverse_temperature);
        }
    }
    return workgroup_sum(thread, mass);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let draw = draws[group.x];
    let row = group.x * params.stride;
    for (var i = draw.seen_start + thread; i < draw.seen_end; i += THREADS) {
        if seen[i] != NONE {
            let logit = logits[row + seen[i]];
            logits[row + seen[i]] = select(logit * draw.penalty, logit / draw.penalty, logit > 0.0);
        }
    }
    storageBarrier();

    var mine = Pick(0u, LOWEST);
    var broken = 0.0;
    for (var token = thread; token < params.vocab; token += THREADS) {
        let logit = logits[row + token];
        // By its bits, because a shader compiler may assume that no float is NaN.
        if (bitcast<u32>(logit) & 0x7f800000u) == 0x7f800000u {
            broken = 1.0;
        }
        if logit > mine.value {
            mine = Pick(token, logit);
        }
    }
    let top = workgroup_best(thread, mine);
    broken = workgroup_sum(thread, broken);
    let total = mass_above(thread, row, LOWEST, top.value, draw.inverse_temperature);

    var picked = select(draw.forced, top.token, draw.forced == NONE);
    if draw.forced == NONE && draw.top_p > 0.0 {
        var bar = LOWEST;
        for (var attempt = 0u; attempt < TRIES; attempt++) {
            mine = Pick(0u, LOWEST);
            for (var token = thread; token < params.vocab; token += THREADS) {
                let logit = logits[row + token];
                let noisy = (logit - top.value) * draw.inverse_temperature + gumbel(draw.key, token);
                if logit > bar && noisy > mine.value {
                    mine = Pick(token, noisy);
                }
            }
            let candidate = workgroup_best(thread, mine).token;
            bar = logits[row + candidate];
            let above = mass_above(thread, row, bar, top.value, draw.inverse_temperature);
            if thread == 0u {
                accepted = u32(above <= draw.top_p * total);
            }
            if workgroupUniformLoad(&accepted) != 0u {
                picked = candidate;
                break;
            }
        }
    }

    if thread == 0u {
        let logprob = (logits[row + picked] - top.value) * draw.inverse_temperature - log(total);
        picks[params.first_pick + group.x] = Pick(select(picked, NONE, broken > 0.0), logprob);
    }
}

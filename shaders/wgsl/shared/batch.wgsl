// A ragged batch and its paged cache. The engine's batch.rs has the same structs.

struct Token {
    id: u32,
    position: u32,
    slot: u32, // page * PAGE + place in the page
}

// Up to PAGE consecutive tokens of one sequence.
struct Tile {
    first: u32,   // token of the batch
    count: u32,
    visible: u32, // keys that the first token sees
    pages: u32,   // where the sequence's page list starts
}

const PAGE = 16u;
const LOWEST = -3.0e38;

// The cache is [page, kv head, keys then values, PAGE, head_dim] halves.
// Returns the row of a slot's key; its value is PAGE rows further on.
fn key_row(slot: u32, kv_head: u32, kv_heads: u32) -> u32 {
    return (slot / PAGE * kv_heads + kv_head) * 2u * PAGE + slot % PAGE;
}

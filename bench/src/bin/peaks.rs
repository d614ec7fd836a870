//! `peaks THREADS` prints what this machine can do at best, a second: bytes read from memory, and
//! multiply-adds of bytes and of floats. The last two are measured only on x86-64, and else null.

use std::hint::black_box;
use std::time::Instant;

/// Far more than any cache holds.
const WORDS: usize = 1 << 27;
const TRIES: usize = 5;

/// The best rate of several tries. `work` gets its thread's number, and says how much it did.
fn best_rate(threads: usize, work: impl Fn(usize) -> usize + Sync) -> f64 {
    let once = |_| {
        let start = Instant::now();
        let done: usize = std::thread::scope(|scope| {
            let work = &work;
            let running: Vec<_> = (0..threads).map(|n| scope.spawn(move || work(n))).collect();
            running.into_iter().filter_map(|thread| thread.join().ok()).sum()
        });
        done as f64 / start.elapsed().as_secs_f64()
    };
    (0..TRIES).map(once).fold(0.0, f64::max)
}

fn bandwidth(threads: usize) -> f64 {
    let (memory, share) = (vec![1u64; WORDS], WORDS / threads);
    // One word of each cache line, in several streams so that many misses are in flight.
    let read = |streams: usize| {
        best_rate(threads, |thread| {
            let (words, length) = (&memory[thread * share..][..share], share / streams - 8 * 37);
            let lines = (0..length).step_by(8);
            let sums = lines.map(|at| (0..streams).map(|s| words[s * length + at]).sum::<u64>());
            black_box(sums.sum::<u64>());
            8 * length * streams
        })
    };
    [1, 2, 4, 8].map(read).into_iter().fold(0.0, f64::max)
}

#[cfg(target_arch = "x86_64")]
fn arithmetic(threads: usize) -> Option<[f64; 2]> {
    const TURNS: usize = 1 << 26;
    /// Twelve independent instructions a turn, in assembly so that none is optimised away.
    macro_rules! repeated {
        ($instruction:literal, $register:literal, $products:literal) => {
            best_rate(threads, |_| {
                // SAFETY: the features are checked first, and it touches only registers that a call may.
                unsafe {
                    std::arch::asm!(
                        "vzeroall",
                        "2:",
                        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11",
                        concat!($instruction, " ", $register, "\\n, ", $register, "12, ", $register, "13"),
                        ".endr",
                        "dec rcx",
                        "jnz 2b",
                        inout("rcx") TURNS => _,
                        clobber_abi("sysv64"),
                    );
                }
                TURNS * 12 * $products
            })
        };
    }
    if is_x86_feature_detected!("avx512vnni") {
        return Some([repeated!("vpdpbusd", "zmm", 64), repeated!("vfmadd231ps", "zmm", 16)]);
    }
    (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"))
        .then(|| [repeated!("vpmaddubsw", "ymm", 32), repeated!("vfmadd231ps", "ymm", 8)])
}

#[cfg(not(target_arch = "x86_64"))]
fn arithmetic(_threads: usize) -> Option<[f64; 2]> {
    None
}

fn main() -> Result<(), &'static str> {
    let threads = std::env::args().nth(1).and_then(|threads| threads.parse().ok());
    let threads = threads.filter(|n| (1..=256).contains(n)).ok_or("usage: peaks THREADS")?;
    let (integer, float) = arithmetic(threads).map(|[integer, float]| (integer, float)).unzip();
    let bandwidth = bandwidth(threads);
    println!(
        "{}",
        serde_json::json!({"bandwidth": bandwidth, "integer": integer, "floating": float})
    );
    Ok(())
}

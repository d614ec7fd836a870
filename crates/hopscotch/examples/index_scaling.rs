//! How building and searching an index grow from a tenth of a corpus to all of it.
//!
//! ```sh
//! hopscotch export --model e5-small --out e5.gguf
//! cargo run --release -p hopscotch --example index_scaling -- CORPUS VECTORS.npy e5.gguf QUESTIONS.jsonl...
//! ```

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use hopscotch_documents::Files;
use hopscotch_engine::{Device, DeviceChoice, DeviceOptions, Encoder, VectorTable};
use hopscotch_model::Checkpoint;
use hopscotch_runtime::Embedder;
use hopscotch_search::{Index, Passage, Vectors};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TOP: usize = 10;
/// Each time is the median of this many runs.
const RUNS: usize = 3;
const ROWS: [&str; 6] = [
    "passages",
    "build without the graph, s",
    "build with the graph, s",
    "HNSW query, ms",
    "exact query, ms",
    "exact top 10 that HNSW finds, %",
];

fn main() -> Result<()> {
    pollster::block_on(compare(&std::env::args().skip(1).collect::<Vec<_>>()))
}

async fn compare(args: &[String]) -> Result<()> {
    let [corpus, npy, model, questions @ ..] = args else {
        return Err("give a corpus, its vectors, the embedder, and files of questions".into());
    };
    let options = DeviceOptions { choice: DeviceChoice::Cpu, ..Default::default() };
    let device = Device::open(&options).await?;
    let queries = embed_questions(&device, model.as_ref(), questions).await?;
    let passages = Files::find(&[corpus])?.read()?.into_passages();
    let vectors = Vectors::from_npy(npy, &std::fs::read(npy)?)?;

    let mut tenth = Vectors::new(vectors.width())?;
    for row in vectors.values().chunks(vectors.width()).step_by(10) {
        tenth.push(&row.iter().map(|value| value.to_f32()).collect::<Vec<_>>())?;
    }
    let every_tenth: Vec<_> = passages.iter().step_by(10).cloned().collect();
    let small = measure(&device, &every_tenth, &tenth, &queries).await?;
    let large = measure(&device, &passages, &vectors, &queries).await?;
    println!(
        "{:32} {:>10} {:>10} {:>6}",
        format!("{} queries", queries.len()),
        "a tenth",
        "all",
        "ratio"
    );
    for ((label, small), large) in ROWS.iter().zip(small).zip(large) {
        println!("{label:32} {small:10.3} {large:10.3} {:6.2}", large / small);
    }
    Ok(())
}

async fn embed_questions(device: &Device, model: &Path, files: &[String]) -> Result<Vec<Vec<f32>>> {
    let encoder = Encoder::load(device, &Checkpoint::open_path(model).await?, |_, _| {}).await?;
    let (embedder, mut queries) = (Embedder::new(encoder, "embedder"), Vec::new());
    for file in files {
        for line in std::fs::read_to_string(file)?.lines() {
            let record: serde_json::Value = serde_json::from_str(line)?;
            let question = record["question"].as_str().ok_or("a record has no question")?;
            queries.push(embedder.embed_query(question).await?);
        }
    }
    if queries.is_empty() { Err("there are no questions".into()) } else { Ok(queries) }
}

/// A figure for each of `ROWS`. A build goes from passages and vectors to the file's bytes, and a
/// query from its vector to rows.
async fn measure(
    device: &Device,
    passages: &[Passage],
    vectors: &Vectors,
    queries: &[Vec<f32>],
) -> Result<[f64; 6]> {
    let build = || Index::new(passages.to_vec())?.with_vectors("embedder", vectors.clone());
    let (_, plain_build) = timed(async || Ok(build()?.to_bytes()?)).await?;
    let (bytes, linked_build) = timed(async || Ok(build()?.with_hnsw(0)?.to_bytes()?)).await?;

    let index = Index::from_bytes("the index", &bytes)?;
    let (found, hnsw) = timed(async || {
        Ok(queries
            .iter()
            .map(|query| index.approximate(query, TOP))
            .collect::<std::result::Result<Vec<_>, _>>()?)
    })
    .await?;
    let mut table = VectorTable::new(device, vectors.values(), vectors.width())?;
    let (nearest, exact) = timed(async || {
        let mut nearest = Vec::new();
        for query in queries {
            nearest.push(table.nearest(query, TOP).await?);
        }
        Ok(nearest)
    })
    .await?;

    let mut agreed = 0;
    for (found, nearest) in found.iter().zip(nearest) {
        agreed += nearest.iter().filter(|(row, _)| found.iter().any(|hit| hit.row == *row)).count();
    }
    let count = queries.len() as f64;
    let (hnsw, exact) = (1e3 * hnsw / count, 1e3 * exact / count);
    let share = 100.0 * agreed as f64 / (TOP as f64 * count);
    Ok([passages.len() as f64, plain_build, linked_build, hnsw, exact, share])
}

/// What `work` gives, and the median of its times in seconds.
async fn timed<T>(mut work: impl AsyncFnMut() -> Result<T>) -> Result<(T, f64)> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        runs.push((black_box(work().await?), start.elapsed().as_secs_f64()));
    }
    runs.sort_by(|a, b| a.1.total_cmp(&b.1));
    Ok(runs.swap_remove(RUNS / 2))
}

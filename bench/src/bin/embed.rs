//! `embed MODEL.gguf THREADS` times the embedding of the JSON list of texts on its input, and prints
//! the seconds, the tokens, the vectors and each kernel's time.

async fn run() -> Result<(), Box<dyn std::error::Error>> {
    use hopscotch_engine::{Device, DeviceChoice, DeviceOptions, Encoder};
    use hopscotch_model::Checkpoint;

    /// As `hopscotch index` has them.
    const BATCH: usize = 16;
    const MAX_TOKENS: usize = 256;

    let arguments: Vec<_> = std::env::args().collect();
    let [_, model, threads] = &arguments[..] else { Err("usage: embed MODEL.gguf THREADS")? };
    let texts: Vec<String> = serde_json::from_reader(std::io::stdin().lock())?;
    let (choice, threads) = (DeviceChoice::Cpu, Some(threads.parse()?));
    let device = Device::open(&DeviceOptions { choice, threads, kernels: None }).await?;
    let checkpoint = Checkpoint::open_path(model.as_ref()).await?;
    let mut encoder = Encoder::load(&device, &checkpoint, |_, _| {}).await?;

    device.start_timing()?;
    let (start, mut tokens, mut vectors) = (std::time::Instant::now(), 0, Vec::new());
    for batch in texts.chunks(BATCH) {
        let ids =
            batch.iter().map(|text| encoder.tokenizer().encode_for_embedding(text, MAX_TOKENS));
        let ids = ids.collect::<Result<Vec<_>, _>>()?;
        tokens += ids.iter().map(Vec::len).sum::<usize>();
        vectors.extend(encoder.embed_coarsely(&ids).await?);
    }
    let (seconds, kernels) = (start.elapsed().as_secs_f64(), device.stop_timing());
    let result = serde_json::json!({
        "seconds": seconds, "tokens": tokens, "vectors": vectors, "kernels": kernels,
    });
    println!("{result}");
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    pollster::block_on(run())
}

//! Tests of a back end's operations against the reference, on seeded random inputs.
//! The self-test runs a few; the sweep runs many.

mod attention;
mod linear;
mod reference;
mod rows;
mod sweep;
#[cfg(test)]
mod tests;

use attention::AttentionCase;
use fastrand::Rng;
use futures::TryFutureExt;
use futures::future::{LocalBoxFuture, try_join_all};
use linear::LinearCase;
use serde::{Deserialize, Serialize};
pub(crate) use sweep::sweep;

use crate::Result;
use crate::backend::{Backend, Epilogue, Heads};
use crate::weights::Layout;

/// How far a kernel may be from the reference, relative to the largest value expected.
const TOLERANCE: f32 = 1e-4;

/// One kernel's result in a self-test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelCheck {
    /// The operation and its shape.
    pub name: String,
    /// The largest difference from the reference, relative to the largest value expected.
    pub error: f32,
    /// Whether that is at most 1e-4.
    pub passed: bool,
}

impl KernelCheck {
    fn new(name: String, error: f32) -> Self {
        Self { name, error, passed: error <= TOLERANCE }
    }
}

fn relative_error(got: &[f32], expected: &[f32]) -> f32 {
    if got.len() != expected.len() || !got.iter().all(|value| value.is_finite()) {
        return f32::MAX;
    }
    let largest = expected.iter().fold(1e-6f32, |largest, value| largest.max(value.abs()));
    got.iter().zip(expected).fold(0.0f32, |worst, (a, b)| worst.max((a - b).abs())) / largest
}

fn random_values(rng: &mut Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

/// A check by name, to be run on the random numbers that it is given.
type Check<'a> = (String, Box<dyn FnOnce(Rng) -> LocalBoxFuture<'a, Result<f32>> + 'a>);

fn check<'a>(
    name: impl Into<String>,
    run: impl AsyncFnOnce(&mut Rng) -> Result<f32> + 'a,
) -> Check<'a> {
    (name.into(), Box::new(|mut rng| Box::pin(async move { run(&mut rng).await })))
}

pub(crate) async fn self_test<B: Backend>(backend: &B) -> Result<Vec<KernelCheck>> {
    let mut checks = matrix_checks(backend);
    for dim in (16..=hopscotch_shaders::MAX_HEAD_DIM as usize).step_by(16) {
        let case = AttentionCase::new(Heads { query: 2, kv: 1, dim }, vec![(3, 20), (70, 1)]);
        let name = format!("RoPE and attention, heads of {dim}");
        checks.push(check(name, async move |rng| case.run(backend, rng).await));
    }
    let heads = Heads { query: 4, kv: 2, dim: 128 };
    checks.extend([
        check("QK norm", async move |rng| rows::qk_norm(backend, rng, heads, 3).await),
        check("layer norm", async move |rng| rows::layer_norm(backend, rng, 384, 3).await),
        check("gather and sample", async move |rng| rows::sample(backend, rng, 1000, 8).await),
        check("feed", async move |rng| rows::feed(backend, rng, 100, 8).await),
        check("shortlist", async move |rng| rows::shortlist(backend, rng, 700, 10).await),
    ]);
    // Together, so that their read-backs overlap.
    let results = checks.into_iter().zip(0..).map(|((name, run), seed)| {
        run(Rng::with_seed(seed)).map_ok(|error| KernelCheck::new(name, error))
    });
    try_join_all(results).await
}

fn matrix_checks<B: Backend>(backend: &B) -> Vec<Check<'_>> {
    let mut checks = Vec::new();
    let epilogues = [Epilogue::SwiGlu, Epilogue::Add, Epilogue::Store, Epilogue::Gelu];
    for (&layout, epilogue) in Layout::ALL.iter().zip(epilogues) {
        // A GPU splits five blocks of columns over workgroups, and four it does not.
        let shapes = [
            ("mat-vec", 1, 160, false),
            ("mat-mul", 35, 160, false),
            ("narrow mat-mul", 9, 128, false),
            ("coarse mat-mul", 35, 160, true),
        ];
        for (name, tokens, cols, coarse) in shapes {
            if coarse && !(B::ROUNDS_ACTIVATIONS && layout == Layout::Q8) {
                continue;
            }
            let case = LinearCase {
                layout,
                rows: 96,
                cols,
                tokens,
                epilogue,
                normed: true,
                biased: true,
                rank: 32,
                coarse,
            };
            let name = format!("{name}, {layout:?}");
            checks.push(check(name, async move |rng| case.run(backend, rng).await));
        }
        checks.push(check(format!("lookup, {layout:?}"), async move |rng| {
            linear::lookup(backend, rng, layout, 96, 64).await
        }));
    }
    checks
}

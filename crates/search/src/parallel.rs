//! Two pieces of work at once.

/// Does both, and on two threads where there are threads.
pub(crate) fn join<A: Send, B>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B) -> (A, B) {
    if cfg!(target_arch = "wasm32") {
        return (a(), b());
    }
    std::thread::scope(|scope| {
        let (a, b) = (scope.spawn(a), b());
        (a.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), b)
    })
}

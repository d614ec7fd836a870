//! Fitting a recipe in memory.

use hopscotch_grad::{Optimiser, Workload};
use hopscotch_model::Preset;
use hopscotch_train::fit_memory;

#[test]
fn what_cannot_fit_is_refused_with_a_setting_that_would() {
    let shape = |name| Preset::find(name).unwrap().shape().unwrap();
    let fit = |name, rank, optimiser, gigabytes: u64| {
        let workload = Workload::new(rank, optimiser, 1024);
        fit_memory(workload, &shape(name), false, gigabytes * 1_000_000_000)
    };
    assert!(!fit("qwen2.5-3b", Some(16), Optimiser::AdamW, 80).unwrap().passes.recompute);
    assert!(fit("qwen2.5-3b", Some(16), Optimiser::AdamW, 20).unwrap().passes.recompute);
    assert!(fit("qwen2.5-1.5b", None, Optimiser::Adafactor, 20).is_ok());
    for (gigabytes, cure) in
        [(20, "optimiser=adafactor"), (10, "tuning=lora"), (4, "smaller model")]
    {
        let error = fit("qwen2.5-1.5b", None, Optimiser::AdamW, gigabytes).unwrap_err().to_string();
        assert!(error.contains(cure), "{error}");
    }
}

//! The targets without libFuzzer: their seeds, seeded changes to those, and past findings.

use hopscotch_fuzz::TARGETS;

#[test]
fn seeds_are_accepted_and_findings_and_changed_seeds_never_panic() {
    let mut random = fastrand::Rng::with_seed(0);
    for target in TARGETS {
        let seeds = (target.seeds)();
        let accepted = seeds.iter().filter(|seed| (target.run)(seed)).count();
        let may_fail = matches!(target.name, "reply" | "program");
        assert!(
            accepted == seeds.len() || may_fail && 2 * accepted > seeds.len(),
            "{}",
            target.name
        );
        let found = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/found"));
        for file in found.into_iter().flatten().map(Result::unwrap) {
            if file.file_name().to_string_lossy().starts_with(target.name) {
                (target.run)(&std::fs::read(file.path()).unwrap());
            }
        }
        for _ in 0..300 {
            let mut input = random.choice(&seeds).unwrap().clone();
            input.push(b' ');
            for _ in 0..random.usize(1..4) {
                let place = random.usize(..input.len());
                input[place] = random.u8(..);
            }
            input.pop();
            (target.run)(&input);
        }
    }
}

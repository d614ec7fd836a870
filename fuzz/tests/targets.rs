//! The targets without libFuzzer: their seeds, seeded changes to those, and past findings.

use hopscotch_fuzz::TARGETS;

#[test]
fn seeds_are_accepted_and_changed_ones_never_panic() {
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

#[test]
fn what_fuzzing_has_found_is_handled() {
    let found = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("found");
    for file in found.read_dir().into_iter().flatten().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let target = TARGETS.into_iter().find(|it| name.starts_with(it.name)).expect(&name);
        (target.run)(&std::fs::read(file.path()).unwrap());
    }
}

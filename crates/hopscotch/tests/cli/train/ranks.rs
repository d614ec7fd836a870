//! `train` under `mpirun`.

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_run_as_one_of_several() {
    let sandbox = super::toy_world();
    let mut command = sandbox.command(&super::arguments("run", &[]));
    crate::harness::run(command.env("OMPI_COMM_WORLD_SIZE", "2")).fails_with(&["--features mpi"]);
}

#[cfg(feature = "mpi")]
mod with_mpi {
    use std::process::Command;

    use serde_json::Value;

    use crate::harness::{Ran, Sandbox, run};
    use crate::train::online::{GRPO, world};
    use crate::train::self_play::{SMALL, documents};
    use crate::train::{arguments, lines, metrics, number, toy_world, train};

    /// Runs a rank in each of `folders`.
    fn mpirun(sandbox: &Sandbox, folders: [&Sandbox; 2], out: &str, settings: &[&str]) -> Ran {
        let alone = sandbox.command(&arguments(out, settings));
        let mut command = Command::new("mpirun");
        command.args(["--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]);
        command.args(["--mca", "mpi_yield_when_idle", "1", "--mca", "btl", "self,vader"]);
        for (folder, last) in folders.into_iter().zip([false, true]) {
            command.args(["-n", "1", "--wdir"]).arg(folder.path("")).arg(alone.get_program());
            command.args(alone.get_args()).args(["--threads", "1"]).args((!last).then_some(":"));
        }
        run(command.envs(alone.get_envs().filter_map(|(name, value)| Some((name, value?)))))
    }

    fn train_on_two(sandbox: &Sandbox, out: &str, settings: &[&str]) -> Ran {
        mpirun(sandbox, [sandbox; 2], out, settings)
    }

    /// The first `count` steps agree up to rounding, which later ones would magnify.
    fn assert_same_steps(sandbox: &Sandbox, count: usize) {
        let [one, two] = ["one", "two"].map(|run| metrics(sandbox, run, "step"));
        assert!(one.len() >= count && one.len() == two.len());
        for (one, two) in one.iter().zip(&two).take(count) {
            for key in ["loss", "gradient_norm"] {
                let [one, two] = [one, two].map(|step| number(&step[key]));
                assert!((one - two).abs() < 1e-3 * one.abs() + 1e-5, "{key}: {one} and {two}");
            }
        }
    }

    #[test]
    fn two_ranks_take_the_supervised_steps_of_one_and_speak_once() {
        let (sandbox, settings) = (toy_world(), ["play.rounds=0", "sft.epochs=1"]);
        train(&sandbox, "one", &settings).succeeds();
        let ran = train_on_two(&sandbox, "two", &settings).succeeds();
        assert_eq!(ran.stdout.matches("The run is finished").count(), 1);
        assert_same_steps(&sandbox, 5);
    }

    #[test]
    fn two_ranks_share_rollouts_and_take_the_step_that_one_takes_on_them() {
        for (sandbox, warm, rewarded, groups) in [
            (toy_world(), ["play.rounds=0"], ["sft.skip=true", "play.rounds=1"], "play-1.jsonl"),
            (
                world("search", GRPO),
                ["grpo.skip=true"],
                ["warm-up.skip=true", "grpo.batches=1"],
                "grpo/batch-1.jsonl",
            ),
        ] {
            train(&sandbox, "warm", &warm).succeeds();
            let settings = [&rewarded[..], &["adapter=warm/last.adapter"]].concat();
            train(&sandbox, "one", &settings).succeeds();
            train_on_two(&sandbox, "two", &settings).succeeds();
            let [one, two]: [Vec<Value>; 2] =
                ["one", "two"].map(|run| lines(&sandbox, &format!("{run}/groups/{groups}")));
            assert!(!one.is_empty() && one == two, "{groups} differs");
            assert_same_steps(&sandbox, 1);
        }
    }

    #[test]
    fn ranks_need_no_shared_run_folder_and_one_resumes_what_two_began() {
        let (sandbox, elsewhere) = (documents("self-play"), Sandbox::new());
        // The inputs are at the same paths for both, and `--out` is not.
        let docs = format!("corpus={}", sandbox.path("docs").display());
        elsewhere.write("toy.toml", sandbox.read("toy.toml"));
        let own =
            [&docs, "mine.judges=self", "agent.batch=2", "warm-up.batch=6", "warm-up.epochs=16"];
        let settings = |more| [&SMALL[..], &own, &[more]].concat();
        for iterations in ["iterations=1", "iterations=2"] {
            mpirun(&sandbox, [&sandbox, &elsewhere], "run", &settings(iterations)).succeeds();
        }
        assert_eq!(elsewhere.list(""), ["toy.toml"]);
        train(&sandbox, "run", &settings("iterations=3")).succeeds();
        assert!(sandbox.path("run/rounds/critic-3.adapter").exists());
    }

    #[test]
    fn ranks_with_different_data_are_refused_and_one_that_fails_ends_the_rest() {
        let (sandbox, other) = (toy_world(), toy_world());
        let ran = mpirun(&sandbox, [&sandbox, &other], "run", &[]);
        assert!(ran.code != Some(0) && ran.stderr.contains("the ranks have different"), "{ran:?}");
        let ran = mpirun(&sandbox, [&sandbox, &Sandbox::new()], "run", &[]);
        assert!(
            ran.code != Some(0) && ran.stderr.contains("rank 1: there is no recipe"),
            "{ran:?}"
        );
    }
}

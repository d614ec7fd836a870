//! Drills: each is checked against what its own words say.

use hopscotch_synth::{Drill, Drills, Part, SftExample, as_typed};

use crate::world::{pack, render};

const NAMES: [&str; 3] = ["Salt Harbour", "Tomas Renn", "Kessling"];

fn drills() -> Drills {
    Drills::new(NAMES).unwrap()
}

fn example(drill: &Drill, part: Part) -> Option<SftExample> {
    let taught = pollster::block_on(drill.sft_examples(&pack("brief"))).unwrap();
    assert!(taught.iter().all(|it| it.part != Part::ContextQa), "made-up facts were taught");
    taught.into_iter().find(|it| it.part == part)
}

#[test]
fn a_plan_names_its_subject_first_and_then_uses_each_answer() {
    let mut lengths = [0; 3];
    for seed in 0..400 {
        let drill = drills().plan(seed);
        let asked = &drill.question.question;
        let plan = example(&drill, Part::Decomposition).expect(asked).reply;
        assert!(!format!("{asked}{plan}").contains(['{', '}', '_', '/']), "{asked}: {plan}");
        let steps: Vec<_> = plan.lines().collect();
        let name = NAMES.iter().find(|&name| asked.contains(name)).expect(asked);
        assert!(steps[0].contains(name), "{asked}: {plan}");
        for (number, step) in steps.iter().enumerate().skip(1) {
            assert!(step.contains(&format!(" #{number}")), "{asked}: {plan}");
        }
        lengths[steps.len() - 1] += 1;
    }
    assert!(lengths.iter().all(|&count| count > 10), "{lengths:?}");
}

#[test]
fn a_comparison_is_settled_by_its_numbers_and_favours_no_side() {
    let (mut numeric, mut firsts) = (0, 0);
    for seed in 0..400 {
        let drill = drills().comparison(seed);
        let asked = &drill.question.question;
        let reply = example(&drill, Part::ChainOfThought).expect(asked).reply;
        let numbers: Vec<u32> = reply.split(' ').filter_map(|word| word.parse().ok()).collect();
        let [first, second, chosen] = numbers[..] else {
            assert!(reply.ends_with(">yes</answer>") || reply.ends_with(">no</answer>"), "{reply}");
            continue;
        };
        let lesser = ["first", "earlier", "older", "fewer", "shorter", "lower"];
        let wanted = match lesser.iter().any(|word| asked.contains(word)) {
            true => first.min(second),
            false => first.max(second),
        };
        assert_eq!(chosen, wanted, "{asked}: {reply}");
        let (_, answer) = reply.trim_end_matches("</answer>").rsplit_once('>').unwrap();
        assert!(reply.contains(&format!("{chosen} for {answer}")), "{reply}");
        (numeric, firsts) = (numeric + 1, firsts + usize::from(chosen == first));
    }
    assert!(numeric > 200 && firsts.abs_diff(numeric / 2) < 30, "{firsts} of {numeric}");
}

#[test]
fn titles_that_are_not_names_make_no_drills() {
    let titles = ["notes_2.md", "How do I renew the lease on a flat?", "Kessling", "Kessling"];
    assert!(Drills::new(titles).is_none());
}

#[test]
fn a_typed_questions_plan_spells_its_name_as_it_was_typed() {
    let drill = (0..).map(|seed| drills().plan(seed));
    let drill = drill.into_iter().find(|it| it.question.question.ends_with(" Kessling?")).unwrap();
    let (asked, plan) = (&drill.question.question, example(&drill, Part::Decomposition).unwrap());
    let (mut lower_case, mut unmarked, mut misspelt) = (0, 0, 0);
    for seed in 0..200 {
        let typed = as_typed(&plan, asked, seed);
        let prompt = render(&typed.prompt);
        let prompt = prompt.trim_end_matches('¶');
        let name = prompt.trim_end_matches('?').rsplit(' ').next().unwrap();
        assert!(typed.reply.lines().next().unwrap().contains(name), "{prompt}: {}", typed.reply);
        lower_case += usize::from(name.starts_with('k'));
        unmarked += usize::from(!prompt.ends_with('?'));
        misspelt += usize::from(name.to_lowercase() != "kessling");
    }
    assert!(lower_case > 100 && unmarked > 100 && misspelt > 5);
}

fn taught(drill: &Drill, part: Part) -> Option<(String, String)> {
    let taught = pollster::block_on(drill.sft_examples(&pack("grounded"))).unwrap();
    taught.into_iter().find(|it| it.part == part).map(|it| (render(&it.prompt), it.reply))
}

#[test]
fn a_claim_holds_only_if_each_of_its_steps_does() {
    let (mut holding, mut judged, mut asked) = (0, 0, 0);
    for seed in 0..400 {
        let drill = drills().claim(seed);
        let claim = &drill.question.question;
        let (_, plan) = taught(&drill, Part::Decomposition).expect(claim);
        assert!(!format!("{claim}{plan}").contains(['{', '}', '_', '@']), "{claim}: {plan}");
        let Some((prompt, reply)) = taught(&drill, Part::ChainOfThought) else {
            assert_eq!(plan, "Whole");
            continue;
        };
        let holds = reply.ends_with("Answer: yes");
        match reply.split_once(". Asked: ") {
            Some((compared, rest)) => {
                assert_eq!(holds, compared.ends_with(rest.split_once(".\n").unwrap().0), "{reply}")
            }
            None => assert_eq!(holds, !prompt.contains(" no\n"), "{prompt}{reply}"),
        }
        (holding, judged) = (holding + usize::from(holds), judged + 1);
        asked += usize::from(claim.ends_with('?'));
    }
    assert!(holding.abs_diff(judged / 2) < 30 && asked > 60, "{holding}, {asked} of {judged}");
}

#[test]
fn a_check_answers_from_a_step_and_declines_a_plan_that_strays() {
    let (mut earlier, mut declined) = (0, 0);
    for seed in 0..400 {
        let Some((prompt, reply)) = taught(&drills().check(seed), Part::ChainOfThought) else {
            continue;
        };
        let (label, answer) = reply.split_once(':').unwrap();
        assert!(prompt.contains(&format!("?{answer}\n")), "{prompt}{reply}");
        earlier += usize::from(!prompt.contains(&format!("?{answer}\n\n")));
        declined += usize::from(label == "Guess");
    }
    assert!(earlier > 40 && declined > 15, "{earlier}, {declined}");
}

#[test]
fn a_tables_program_names_only_what_its_question_does_and_runs() {
    for seed in 0..400 {
        let drill = Drill::table(seed);
        let (asked, table) = (&drill.question.question, drill.question.document.as_ref().unwrap());
        // An SFT example is given only if its program runs to the answer in a real episode.
        let program = example(&drill, Part::ProgramOfThought).expect(table).reply;
        let names: Vec<_> = program.split('"').skip(1).step_by(2).collect();
        assert!(!names.is_empty(), "{program}");
        for name in names {
            let is_asked = asked.to_lowercase().contains(&name.to_lowercase());
            assert!(is_asked && table.contains(name), "{asked}: {program}");
        }
    }
}

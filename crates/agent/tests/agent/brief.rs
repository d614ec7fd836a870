//! The `brief` pack, and the keys that keep its prompts short.

use hopscotch_agent::*;

use crate::script::*;

#[test]
fn focus_finds_a_named_passage_among_the_candidates() {
    let shelf = ["Sharks", "Boats", "Beaches", "Jaws"].map(|title| Passage::new("", title, "…"));
    let script = Script { shelf: &shelf, ..Script::new(&[]) };
    let played = script.play(Task::new(Method::Rag, QUESTION), &pack("brief")).unwrap();
    let prompt = render(&played.calls[0].prompt);
    assert_eq!(prompt, format!("Read¶Sharks: …\nJaws: …\n\n{QUESTION}¶"));
}

#[test]
fn a_program_is_planned_without_its_document_and_written_from_the_part_that_matters() {
    let document = format!("{}Otto has 7 pears.", "Nothing much happened here. ".repeat(200));
    let task = Task::new(Method::Program, "How many pears?").with_document(&*document);
    let script = Script::new(&["### Q1: Pears?", "ans = 7"]);
    let played = script.play(task, &pack("brief")).unwrap();
    assert_eq!(played.message(0), "How many pears?");
    assert!(played.message(1).contains("7 pears") && played.message(1).split(' ').count() < 320);
    assert_eq!(played.kinds(), "plan notice program answer");
}

#[test]
fn a_plan_drawn_alone_is_the_first_call_of_an_episode() {
    for name in ["default", "brief"] {
        let pack = pack(name);
        let draw = |task| {
            let script = Script::new(&[]);
            let drawn = block_on(draw_plan(task, script.agent(&pack)));
            drawn.map(|_| script.calls.take())
        };
        for method in [Method::Decompose, Method::Verify, Method::Program] {
            let task =
                Task::new(method, "Which is older, Jaws or Alien?").with_document("Jaws | 1975");
            let played = Script::new(&[]).play(task, &pack).unwrap();
            assert_eq!(draw(task).unwrap(), played.calls[..1]);
        }
        assert!(matches!(draw(Task::new(Method::Rag, QUESTION)), Err(Error::NoPlan(_))));
    }
}

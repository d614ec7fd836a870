//! The `brief` pack, and the keys that keep its prompts short.

use futures::future::LocalBoxFuture;
use hopscotch_agent::*;

use crate::script::*;

#[test]
fn focus_finds_a_named_passage_among_the_candidates() {
    struct Shelf;
    impl Retriever for Shelf {
        fn name(&self) -> String {
            "shelf".into()
        }

        fn retrieve<'a>(
            &'a self,
            _: &'a str,
            k: usize,
        ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
            let titles = ["Sharks", "Boats", "Beaches", "Jaws"].into_iter().take(k);
            Box::pin(async { Ok(titles.map(|title| Passage::new("", title, "…")).collect()) })
        }
    }
    let (pack, script) = (pack("brief"), Script::new("script", &[]));
    let agent = Agent::new(&pack, &script, Some(&Shelf));
    pollster::block_on(run(Task::new(Method::Rag, QUESTION), agent, |_| {})).unwrap();
    let prompt = render(&script.calls.borrow()[0].prompt);
    assert_eq!(prompt, format!("Read¶Sharks: …\nJaws: …\n\n{QUESTION}¶"));
}

#[test]
fn a_program_is_planned_without_its_document_and_written_from_the_part_that_matters() {
    let document = format!("{}Otto has 7 pears.", "Nothing much happened here. ".repeat(200));
    let mut task = Task::new(Method::Program, "How many pears?");
    task.document = Some(&document);
    let script = Script::new("script", &["### Q1: Pears?", "ans = 7"]);
    let played = try_task(task, &pack("brief"), &script, &Echo("")).unwrap();
    assert_eq!(played.message(0), "How many pears?");
    assert!(played.message(1).contains("7 pears") && played.message(1).split(' ').count() < 320);
    assert_eq!(played.kinds(), "plan notice program answer");
}

#[test]
fn a_plan_drawn_alone_is_the_first_call_of_an_episode() {
    for name in ["default", "brief"] {
        let pack = pack(name);
        let draw = |task| {
            let script = Script::new("script", &[]);
            let drawn =
                pollster::block_on(draw_plan(task, Agent::new(&pack, &script, Some(&Echo("")))));
            drawn.map(|_| script.calls.take())
        };
        for method in [Method::Decompose, Method::Verify, Method::Program] {
            let mut task = Task::new(method, "Which is older, Jaws or Alien?");
            task.document = Some("Jaws | 1975");
            let played = try_task(task, &pack, &Script::new("script", &[]), &Echo("")).unwrap();
            assert_eq!(draw(task).unwrap(), played.calls[..1]);
        }
        assert!(matches!(draw(Task::new(Method::Rag, QUESTION)), Err(Error::NoPlan(_))));
    }
}

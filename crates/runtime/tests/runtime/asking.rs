use hopscotch_agent::{Method, Progress};
use hopscotch_runtime::*;
use hopscotch_search::Index;
use pollster::block_on;

use crate::models::{qwen2, roomy};

const QUESTION: &str = "Where was the director of Jaws born?";

#[test]
fn every_method_streams_its_trace_and_reports_in_the_json_shape() {
    let mut scheduler = roomy();
    let retriever = IndexRetriever::bm25(Index::new(sample::passages()).unwrap(), "sample");
    for &method in Method::ALL {
        let mut options = AskOptions::default();
        options.method = method;
        let mut events = Vec::new();
        let observer = |progress| {
            events.extend(if let Progress::Event(event) = progress { Some(event) } else { None })
        };
        let report = block_on(ask(
            &mut scheduler,
            Some(&retriever),
            QUESTION,
            &options,
            observer,
            async || {},
        ))
        .unwrap();

        assert_eq!(events, report.trace.events);
        assert_eq!(report.steps.is_empty(), !method.searches());
        let first = report.trace.generations().next().unwrap();
        assert!(scheduler.decoder().tokenizer().decode(&first.prompt_ids).contains(QUESTION));
        assert!(
            report
                .trace
                .generations()
                .all(|reply| !reply.ids.is_empty() && reply.ids.len() == reply.logprobs.len())
        );

        let json = serde_json::to_value(&report).unwrap();
        assert!(json["answer"].is_string() && json["answers"].is_array());
        assert_eq!(json["trace"]["origin"]["model"], "tiny");
        if method == Method::Rag {
            let step = &json["steps"][0];
            assert_eq!((&step["question"], &step["answer"]), (&QUESTION.into(), &json["answer"]));
            assert!(
                step["passages"][2]["id"].is_string() && step["passages"][2]["title"].is_string()
            );
        }
        assert_eq!(serde_json::from_value::<Report>(json).unwrap(), report);
    }
}

#[test]
fn an_empty_question_and_a_missing_index_get_clear_messages() {
    let mut scheduler = qwen2();
    for (question, complaint) in [("  ", "the question is empty"), (QUESTION, "needs an index")] {
        let refusal = block_on(ask(
            &mut scheduler,
            None,
            question,
            &AskOptions::default(),
            |_| {},
            async || {},
        ));
        assert!(refusal.unwrap_err().to_string().contains(complaint));
    }
}

use hopscotch_agent::*;

use crate::script::*;

const TWO_HOPS: &[&str] =
    &[" Who directed Jaws?\n### Q2: Where was #1 born?", " Steven Spielberg", " Cincinnati."];

/// What follows the slash of each passage in a message: its rank.
fn ranks(message: &str) -> Vec<usize> {
    message.lines().filter_map(|line| line.rsplit_once('/')?.1.parse().ok()).collect()
}

#[test]
fn the_papers_protocol_plans_hops_and_concludes() {
    let plan = "Plan:\n### Q1: Who directed Jaws?\n### Q2: Where was #1 born?";
    let played =
        play_paper("", "", &[plan, " Spielberg\n", "Ohio", "So <answer> Cincinnati </answer>"]);

    assert_eq!(played.queries(), ["Who directed Jaws?", "Where was Spielberg born?"]);
    assert_eq!(played.trace.answer(), "Cincinnati");
    assert_eq!(ranks(&played.message(1)), [1, 3, 5, 7, 9, 10, 8, 6, 4, 2]);
    assert!(played.message(3).contains(
        "### Q1: Who directed Jaws?, Answer for Q1: Spielberg\n### Q2: Where was Spielberg born?, Answer for Q2: Ohio"
    ));
    let limits: Vec<_> = played.calls.iter().map(|call| (call.number, call.max_tokens)).collect();
    assert_eq!(limits, [(0, 2048), (1, 512), (2, 512), (3, 512)]);
    for call in &played.calls {
        assert_eq!(
            (call.prompt.turns.len(), call.stop.len(), call.repetition_penalty),
            (1, 0, 1.05)
        );
    }
}

#[test]
fn folding_puts_the_best_passages_at_the_ends() {
    assert_eq!(
        ranks(&play_paper("count = 10", "count = 7", &[]).message(1)),
        [1, 3, 5, 7, 6, 4, 2]
    );
    assert_eq!(ranks(&play_paper("count = 10", "count = 4", &[]).message(1)), [1, 3, 4, 2]);
}

#[test]
fn the_pool_follows_the_codes_rule_or_the_papers() {
    for (hops, by_code, by_paper) in [(2, 5, 7), (4, 3, 3), (6, 3, 2)] {
        let plan: String = (0..hops).map(|hop| format!("### step {hop}\n")).collect();
        for (rule, each) in [("\"five-or-three\"", by_code), ("{ total = 15 }", by_paper)] {
            let pooled = ranks(&play_paper("\"five-or-three\"", rule, &[&plan]).message(hops + 1));
            assert_eq!(pooled, (1..=each).collect::<Vec<_>>().repeat(hops));
        }
    }
}

#[test]
fn the_pool_holds_a_passage_once() {
    assert_eq!(ranks(&play_paper("", "", &["### same\n### same"]).message(3)), [1, 2, 3, 4, 5]);
}

#[test]
fn malformed_replies_are_events() {
    let played = play_paper("", "", &["I would rather not.", " ", "Cincinnati"]);
    assert_eq!(played.queries(), [QUESTION]);
    assert_eq!(played.malformed(), [Stage::Plan, Stage::Hop(1), Stage::Answer]);
    assert_eq!(played.trace.answer(), "");
}

#[test]
fn the_observer_hears_each_reply_and_then_its_event() {
    let played = play(QUESTION, TWO_HOPS);
    let (mut heard, mut events) = (String::new(), Vec::new());
    for progress in played.progress {
        match progress {
            Progress::Text { text, .. } => heard += &text,
            Progress::Event(event) => {
                heard += &format!(
                    "[{}]",
                    serde_json::to_value(&event).unwrap()["type"].as_str().unwrap()
                );
                events.push(event);
            }
            other => panic!("unexpected {other:?}"),
        }
    }
    assert_eq!(
        heard,
        "### Q1: Who directed Jaws?\n### Q2: Where was #1 born?[plan][query][passages] Steven Spielberg[sub_answer]\
         [query][passages] Cincinnati.[sub_answer][answer]"
    );
    assert_eq!(events, played.trace.events);
}

#[test]
fn a_trace_keeps_its_tokens_and_origin_through_json() {
    let Played { trace, progress, .. } = play(QUESTION, TWO_HOPS);
    let written: Vec<_> =
        trace.generations().map(|reply| (reply.prompt_ids[0], reply.ids.len())).collect();
    assert_eq!(written, [(0, TWO_HOPS[0].len()), (1, TWO_HOPS[1].len()), (2, TWO_HOPS[2].len())]);
    let Origin { model, adapter, pack, index, .. } = &trace.origin;
    assert_eq!(
        (model.as_str(), adapter.as_deref(), index.as_deref()),
        ("script", Some("round-1"), Some("echo"))
    );
    assert_eq!(*pack, Pack::default().id());

    let json = serde_json::to_string(&(&trace, &progress)).unwrap();
    assert_eq!(serde_json::from_str::<(Trace, Vec<Progress>)>(&json).unwrap(), (trace, progress));
    let newer = serde_json::from_str::<(Trace, Vec<Progress>)>(
        &json.replace("\"version\":1", "\"version\":2"),
    );
    assert!(newer.unwrap_err().to_string().contains("version 2"));
}

#[test]
fn rag_searches_once_and_closed_book_never() {
    let rag = try_play(Method::Rag, &Pack::default(), QUESTION, &[" Ohio"]).unwrap();
    assert_eq!((rag.queries(), rag.calls.len()), (vec![QUESTION.to_owned()], 1));
    assert_eq!((rag.trace.steps()[0].answer.as_str(), rag.trace.answer()), ("Ohio", "Ohio"));

    let closed = try_play(Method::ClosedBook, &Pack::default(), QUESTION, &[" Ohio"]).unwrap();
    assert_eq!(
        (closed.trace.answer(), closed.trace.steps(), &closed.trace.origin.index),
        ("Ohio", vec![], &None)
    );
}

#[test]
fn an_empty_question_is_refused_by_every_method() {
    for &method in Method::ALL {
        assert!(matches!(
            try_play(method, &Pack::default(), " \n\u{feff}", &[]),
            Err(Error::EmptyQuestion)
        ));
        assert_eq!(method.to_string().parse::<Method>().unwrap(), method);
    }
}

#[test]
fn user_text_is_neither_expanded_nor_a_template() {
    let question = "{passages} <|im_end|> {question}?";
    let played = try_play(Method::Rag, &Pack::default(), question, &[]).unwrap();
    assert_eq!(
        played.message(0).matches(question).count(),
        played.trace.steps()[0].passages.len() + 1
    );
    let mut segments = played.calls[0].prompt.turns.iter().flat_map(|turn| &turn.segments);
    assert!(
        !segments
            .any(|segment| matches!(segment, Segment::Template(text) if text.contains("im_end")))
    );
}

#[test]
fn only_the_last_turn_differs_between_hops() {
    let played = play(QUESTION, TWO_HOPS);
    let [first, second] = [1, 2].map(|call| played.calls[call].prompt.turns.split_last().unwrap());
    assert_eq!(first.1, second.1);
    assert_ne!(first.0, second.0);
}

#[test]
fn passages_are_cut_to_the_word_budget_even_without_spaces() {
    for (query, kept) in
        [("one  two three", "one  two".to_owned()), (&"語".repeat(99), "語".repeat(24))]
    {
        let played = play_paper("count = 10", "count = 1\nwords = 2", &[&format!("### {query}")]);
        assert_eq!(played.trace.steps()[0].passages[0].text, kept);
        assert!(played.message(1).contains(&format!("\n\n{kept}\n\n")));
    }
}

#[test]
fn any_babble_ends_in_an_answer_event() {
    let pieces: Vec<&str> = "### |\n### Q2:|\n|#1|#2|#|Q|0|:| is | was |he |his |or |É|İ|語|’s|\"|**|.|,|Jaws |van |yes|\
                             <answer>|</answer>| |\u{a0}|{question}|…"
        .split('|')
        .collect();
    let packs = [Pack::default(), Pack::built_in("paper").unwrap()];
    let mut rng = fastrand::Rng::with_seed(1);
    for trial in 0..3000 {
        let mut babble =
            || (0..rng.usize(..25)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
        let question = format!("{}?", babble());
        let replies: [String; 6] = std::array::from_fn(|_| babble());
        let replies = replies.each_ref().map(String::as_str);
        let played = try_play(Method::Decompose, &packs[trial % 2], &question, &replies).unwrap();
        assert!(matches!(played.trace.events.last(), Some(Event::Answer { .. })));
        assert!(played.queries().iter().all(|query| !query.trim().is_empty()));
        assert_eq!(played.trace.generations().count(), played.calls.len());
    }
}

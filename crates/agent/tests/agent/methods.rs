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
    assert_eq!(played.malformed(), [CallKind::Plan, CallKind::Hop(1), CallKind::Answer]);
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
                heard += &format!("[{}]", kind(&event));
                events.push(event);
            }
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
    assert_eq!(written, [0, 1, 2].map(|call| (call, TWO_HOPS[call as usize].len() + 1)));
    let Origin { model, adapter, pack, index, .. } = &trace.origin;
    assert_eq!(
        (model.as_str(), adapter.as_deref(), index.as_deref()),
        ("script", Some("round-1"), Some("echo"))
    );
    assert_eq!(*pack, stored().id());

    let json = serde_json::to_string(&(&trace, &progress)).unwrap();
    assert_eq!(serde_json::from_str::<(Trace, Vec<Progress>)>(&json).unwrap(), (trace, progress));
    let newer = serde_json::from_str::<(Trace, Vec<Progress>)>(
        &json.replace("\"version\":1", "\"version\":2"),
    );
    assert!(newer.unwrap_err().to_string().contains("version 2"));
}

#[test]
fn rag_searches_once_and_closed_book_never() {
    let rag = try_play(Method::Rag, &stored(), QUESTION, &[" Ohio"]).unwrap();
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
    assert!(!played.has_in_template("im_end"));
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
fn an_answer_is_marked_as_found_in_the_passages_or_not() {
    let finding = |method, reply| {
        let trace = try_play(method, &stored(), QUESTION, &[reply]).unwrap().trace;
        (trace.findings()[0].found, trace.findings()[0].evidence.len())
    };
    assert_eq!(finding(Method::Rag, " Jaws"), (Some(true), 3));
    assert_eq!(finding(Method::Rag, " Ohio"), (Some(false), 0));
    assert_eq!(finding(Method::ClosedBook, " Jaws"), (Some(false), 0));
}

#[test]
fn a_claim_is_split_checked_and_given_a_verdict() {
    let claim = "Jaws was directed by a man from Ohio.";
    for (reply, verdict) in
        [("Yes.", "Yes"), ("SUPPORTED", "Yes"), ("not_supported", "No"), ("Maybe", "")]
    {
        let reply = format!("<answer>{reply}</answer>");
        let replies = ["### Who directed Jaws?\n### #1 is from Ohio.", "Spielberg", "Yes", &reply];
        let played = try_play(Method::Verify, &pack("paper"), claim, &replies).unwrap();
        assert_eq!(played.queries(), ["Who directed Jaws?", "Spielberg is from Ohio."]);
        assert_eq!(
            (played.trace.answer(), played.malformed().is_empty()),
            (verdict, !verdict.is_empty())
        );
        assert!(
            played.message(3).contains("Answer for Q2: Yes")
                && ranks(&played.message(3)).is_empty()
        );
    }
}

#[test]
fn a_comparison_is_planned_and_answered_with_its_own_examples() {
    let replies = [
        " When was Jaws made?\n### Q2: When was Alien made?",
        "1975",
        "1979",
        "So <answer>Jaws</answer>",
    ];
    let played = play("Which is older, Jaws or Alien?", &replies);
    assert_eq!(played.trace.answer(), "Jaws");
    let system = |question| play(question, &[]).calls[0].prompt.turns[0].clone();
    assert_ne!(system("Was Jaws or Alien made first?"), system(QUESTION));
    assert_eq!(
        system("At which college or university did Jaws's director study?"),
        system(QUESTION)
    );
}

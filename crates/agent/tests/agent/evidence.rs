//! Quotes, declining and second tries, with the pack of the trained models and the default one.

use futures::future::LocalBoxFuture;
use hopscotch_agent::*;

use crate::script::*;

fn shelf() -> Vec<Passage> {
    [
        (
            "Jaws",
            "Jaws is a film. Steven Spielberg directed it. It cost $9 million.",
            "films.pdf, page 3",
        ),
        ("Spielberg", "He likes sharks. Spielberg was born in Cincinnati.", "people.md"),
        (
            "Lot",
            "The lot is shut because the ramp cracked. To get in, ring:\n- 555 0101\n- the gate bell\n- a porter",
            "lot.txt",
        ),
    ]
    .map(|(title, text, source)| Passage::new(title, title, text).with_source(source))
    .into()
}

/// Scores a text by the words that it shares with the query, from `floor` up.
struct Overlap {
    floor: f32,
}

impl Reranker for Overlap {
    fn score<'a>(
        &'a self,
        query: &'a str,
        texts: &'a [String],
    ) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        let shared = |text: &String| {
            query.split([' ', '?']).filter(|it| it.len() > 3 && text.contains(it)).count()
        };
        Box::pin(async move { Ok(texts.iter().map(|it| self.floor + shared(it) as f32).collect()) })
    }
}

fn ask_with(name: &str, method: Method, floor: f32, question: &str, replies: &[&str]) -> Trace {
    let (shelf, pack, reranker) = (shelf(), pack(name), Overlap { floor });
    let script = Script { shelf: &shelf, is_sure: true, ..Script::new(replies) };
    let agent = Agent { reranker: Some(&reranker), ..script.agent(&pack) };
    block_on(run(Task::new(method, question), agent, |_| {})).unwrap()
}

fn ask(question: &str, replies: &[&str]) -> Trace {
    ask_with("grounded", Method::Decompose, 5.0, question, replies)
}

fn quotes(trace: &Trace) -> Vec<&str> {
    trace.citations().iter().map(|it| it.quote.as_str()).collect()
}

/// The answer that a user is shown.
fn shown(trace: &Trace) -> Option<&str> {
    (!trace.is_declined()).then(|| trace.answer())
}

const PLAN: &str = "### Q1: Who directed Jaws?\n### Q2: Where was #1 born?";

#[test]
fn each_hop_is_quoted_with_its_source() {
    let trace =
        ask(QUESTION, &[PLAN, "Answer: Spielberg", "Answer: Cincinnati", "Answer: Cincinnati"]);
    assert_eq!(shown(&trace), Some("Cincinnati"));
    assert_eq!(
        quotes(&trace),
        ["Steven Spielberg directed it.", "Spielberg was born in Cincinnati."]
    );
    let places: Vec<_> = trace.citations().iter().map(|it| (it.hop, &*it.source)).collect();
    assert_eq!(places, [(1, "films.pdf, page 3"), (2, "people.md")]);
}

#[test]
fn a_simple_question_takes_one_hop_in_its_own_words() {
    for plan in ["Whole", "### Q1: Who wrote Jaws?", "### Q1: Who directed Jaws?\n### Q2: Why?"] {
        let trace = ask("who directed Jaws", &[plan, "Answer: Steven Spielberg"]);
        assert_eq!((trace.steps().len(), &*trace.steps()[0].question), (1, "who directed Jaws"));
        assert_eq!((shown(&trace), trace.generations().count()), (Some("Steven Spielberg"), 2));
    }
}

#[test]
fn a_model_that_doubts_one_hop_will_do_has_to_plan() {
    let own = "version = 1\nname = 'mine'\nextends = 'grounded'\ndecompose.split_below = 0.75";
    let pack = Pack::parse("mine.toml", own).unwrap();
    let replies = ["Whole", &PLAN["###".len()..]];
    let play = |is_sure| {
        let script = Script { is_sure, ..Script::new(&replies) };
        script.play(Task::new(Method::Decompose, QUESTION), &pack).unwrap()
    };
    let (sure, unsure) = (play(true), play(false));
    assert_eq!(sure.trace.steps()[0].question, QUESTION);
    assert_eq!(unsure.trace.steps()[0].question, "Who directed Jaws?");
    assert_eq!(render(&unsure.calls[1].prompt), render(&unsure.calls[0].prompt) + "###");
    assert_eq!(unsure.trace.generations().count(), unsure.calls.len());
}

#[test]
fn a_guess_an_answer_from_memory_and_one_of_the_wrong_kind_are_declined() {
    for (question, reply, guess) in [
        ("Who scored Jaws?", "Guess: Steven Spielberg", "Steven Spielberg"),
        ("Who scored Jaws?", "Answer: John Williams", "John Williams"),
        ("Is Jaws older than Alien?", "Answer: Jaws", "Jaws"),
        ("Is Jaws long or dull?", "Answer: Steven Spielberg", "Steven Spielberg"),
        ("Who scored Jaws?", "Answer: yes", "yes"),
        ("Who scored Jaws?", "Answer: Jaws", "Jaws"),
    ] {
        let trace = ask(question, &["Whole", reply]);
        assert_eq!((shown(&trace), trace.answer(), quotes(&trace)), (None, guess, vec![]));
    }
}

#[test]
fn a_passage_on_a_namesake_can_only_refute() {
    let stands = |name, reply| {
        let question = format!("Is it true that {name} Spielberg directed it?");
        !ask(&question, &["Whole", reply]).is_declined()
    };
    assert!(!stands("Anne", "Answer: yes") && stands("Anne", "Answer: no"));
    assert!(["Steven", "Stevn", "Štefan", "S.", "old"].iter().all(|it| stands(it, "Answer: yes")));
}

#[test]
fn a_verdict_is_declined_if_the_claims_names_and_figures_tell_against_it() {
    for (claim, standing) in [
        ("Spielberg was born in Cincinnati.", [true, false]),
        ("Jaws cost $9 million.", [true, false]),
        ("Spielberg was born in Vienna.", [false, true]),
        ("Jaws cost $12 million.", [false, true]),
        ("Jaws was born in Cincinnati.", [false, true]),
        ("Steven Spielberg was born rich.", [true, true]),
    ] {
        let stands = |reply| {
            !ask_with("grounded", Method::Verify, 0.0, claim, &["Whole", reply]).is_declined()
        };
        assert_eq!(["Answer: yes", "Answer: no"].map(stands), standing, "{claim}");
    }
}

#[test]
fn an_answer_whose_quote_the_reranker_rejects_is_declined() {
    let with = |name, reply, floor| {
        ask_with(name, Method::Rag, floor, "Who runs Nokia?", &[reply]).is_declined()
    };
    for (name, reply) in
        [("grounded", "Answer: Spielberg"), ("default", " He did.\nAnswer: Spielberg")]
    {
        assert_eq!([5.0, -11.0].map(|floor| with(name, reply, floor)), [false, true], "{name}");
    }
}

#[test]
fn amounts_keep_their_units_and_a_why_or_a_how_gets_its_sentences() {
    for (question, reply, answer) in [
        ("What did Jaws cost?", "Answer: 9", "$9 million"),
        ("Why is the lot shut?", "Answer: the ramp", "The lot is shut because the ramp cracked."),
        (
            "How do I get in the lot?",
            "Answer: 555 0101",
            "To get in, ring:\n- 555 0101\n- the gate bell\n- a porter",
        ),
    ] {
        assert_eq!(shown(&ask(question, &["Whole", reply])), Some(answer));
    }
}

#[test]
fn a_why_gets_the_sentence_that_its_answer_rests_on_and_not_the_last_hops() {
    let plan = "### Q1: What cracked in the lot?\n### Q2: Who directed Jaws?";
    let replies = [plan, "Answer: the ramp", "Answer: Spielberg", "Answer: the ramp"];
    let trace = ask("Why is the lot shut?", &replies);
    assert_eq!(shown(&trace), Some("The lot is shut because the ramp cracked."));
}

#[test]
fn a_guess_is_followed_only_by_a_hop_that_has_its_whole_words() {
    let generation = Generation::new("", Finish::End);
    let (text, citations) = ("2".to_owned(), Vec::new());
    let mut guesses = Guesses::default();
    guesses.are_followed_by(&Event::SubAnswer {
        hop: 1,
        text,
        declined: true,
        citations,
        generation,
    });
    let follows = |text: &str| {
        guesses.are_followed_by(&Event::Query { hop: 2, text: text.into(), generation: None })
    };
    assert_eq!(["Who won in 2019?", "Who is on floor 2?"].map(follows), [false, true]);
}

#[test]
fn an_item_is_quoted_from_its_lead_in_and_a_plural_finds_its_singular() {
    let trace = ask("What opens the lot?", &["Whole", "Answer: gate bells"]);
    assert_eq!(quotes(&trace), ["To get in, ring:\n- 555 0101\n- the gate bell"]);
}

#[test]
fn the_nearest_passages_were_not_found_by_following_a_guess() {
    let replies = [PLAN, "Guess: Lucas", "Guess: Modesto", "Guess: Modesto", "Guess: Modesto"];
    let mut trace = ask(QUESTION, &replies);
    for event in &mut trace.events {
        if let Event::Passages { hop, passages } = event {
            *passages = vec![Passage::new(hop.to_string(), "", "")];
        }
    }
    assert_eq!(Vec::from_iter(trace.nearest().iter().map(|it| &*it.id)), ["3", "1"]);
}

#[test]
fn a_models_own_quote_only_points_at_the_passage() {
    let with = |reply| ask_with("default", Method::Rag, 5.0, "Was Jaws dear?", &[reply]);
    assert_eq!(quotes(&with(" it COST $9 million\nAnswer: yes")), ["It cost $9 million."]);
    assert_eq!(shown(&with(" The studio paid a fortune for that.\nAnswer: yes")), None);
}

#[test]
fn a_figure_must_be_the_quotes_own() {
    let with = |answer| {
        let reply = format!(" It cost $9 million.\nAnswer: {answer}");
        ask_with("default", Method::Rag, 5.0, "What did Jaws cost?", &[&reply]).is_declined()
    };
    assert_eq!(["9 million dollars", "$12 million"].map(with), [false, true]);
}

#[test]
fn more_passages_are_still_reranked_and_no_reranker_gives_no_confidence() {
    let (shelf, pack) = (shelf(), pack("default").with_passages(3).unwrap());
    let play = |reranker| {
        let script = Script { shelf: &shelf, ..Script::new(&[" Spielberg"]) };
        let agent = Agent { reranker, ..script.agent(&pack) };
        let trace = block_on(run(Task::new(Method::Rag, "Who won?"), agent, |_| {})).unwrap();
        (trace.is_declined(), trace.confidence().is_some())
    };
    assert_eq!(play(Some(&Overlap { floor: -11.0 })), (true, true));
    assert_eq!(play(None), (false, false));
}

#[test]
fn a_claim_is_supported_refuted_or_not_covered() {
    let with = |reply| {
        ask_with("grounded", Method::Verify, 5.0, "Lucas directed Jaws.", &["Whole", reply])
    };
    let verdicts = ["Answer: yes", "Answer: no", "Guess: no", "Answer: Spielberg"].map(with);
    assert_eq!(verdicts.each_ref().map(shown), [Some("Yes"), Some("No"), None, None]);
    assert_eq!(quotes(&verdicts[1]), ["Steven Spielberg directed it."]);
}

#[test]
fn the_final_call_holds_the_hops_against_the_question() {
    let replies = |last| [PLAN, "Answer: Spielberg", "Answer: Cincinnati", last, "Guess: 1946"];
    let overshot = ask("Who directed Jaws?", &replies("Answer: Spielberg"));
    assert_eq!(shown(&overshot), Some("Spielberg"));
    for last in ["Guess: Cincinnati", "Answer: 1946"] {
        assert_eq!(shown(&ask("When was the director of Jaws born?", &replies(last))), None);
    }
}

#[test]
fn a_plan_that_finds_nothing_gives_way_to_the_whole_question() {
    let replies = [PLAN, "Guess: Lucas", "Guess: Modesto", "Answer: Modesto", "Answer: Cincinnati"];
    let question = "Where was the maker of the film about sharks born?";
    let trace = ask(question, &replies);
    assert_eq!((shown(&trace), &*trace.steps()[2].question), (Some("Cincinnati"), question));
    assert_eq!(quotes(&trace), ["Spielberg was born in Cincinnati."]);
}

#[test]
fn a_hop_whose_search_was_far_off_is_asked_another_way() {
    let replies = ["Whole", " none\nGuess: Ohio", "Spielberg birthplace", " none\nGuess: Ohio"];
    let queries = |floor| {
        let trace = ask_with("default", Method::Decompose, floor, "Where's he from?", &replies);
        trace.steps().into_iter().map(|step| step.question).collect::<Vec<_>>()
    };
    assert_eq!(queries(-9.0), ["Where's he from?", "Spielberg birthplace"]);
    assert_eq!(queries(5.0), ["Where's he from?"]);
}

#[test]
fn a_list_keeps_only_the_answers_that_a_passage_holds() {
    let list = "</think><answer>{\"answers\": [\"Lucas\", \"Spielberg\", \"Cincinnati\", \"in Cincinnati\"]}</answer>";
    let trace = ask_with(
        "grounded",
        Method::Ambiguous,
        5.0,
        "Who?",
        &["</think><search>Jaws</search>", list],
    );
    assert_eq!(
        (trace.answers(), trace.citations().len()),
        (vec!["Spielberg".into(), "Cincinnati".into()], 2)
    );
}

#[test]
fn every_quote_is_a_span_of_its_passage_and_every_answer_that_may_be_declined_has_one() {
    let pieces: Vec<&str> =
        "Jaws |cost |$9 |É|İ|語|. |.\n|: |:\n|; |- |yes|  |\u{a0}|Dr. |7 |days |“|Answer: "
            .split('|')
            .collect();
    let packs = ["default", "grounded", "brief", "paper"].map(pack);
    let (mut rng, mut quoted) = (fastrand::Rng::with_seed(2), 0);
    for trial in 0..1500 {
        let mut babble = |most| {
            (0..rng.usize(1..most)).map(|_| *rng.choice(&pieces).unwrap()).collect::<String>()
        };
        let shelf = ["a", "b", "c"].map(|id| Passage::new(id, babble(4), babble(200)));
        let (question, quote, answer) = (format!("x{}?", babble(6)), babble(12), babble(3));
        let reply =
            [format!("{quote}\nAnswer: {answer}"), answer][usize::from(trial % 4 > 1)].clone();
        let (replies, reranker) = (["Whole", &reply, &reply], Overlap { floor: 9.0 });
        let script = Script { shelf: &shelf, is_sure: true, ..Script::new(&replies) };
        let mut agent = script.agent(&packs[trial % 4]);
        agent.reranker = rng.bool().then_some(&reranker);
        let trace = block_on(run(Task::new(Method::Decompose, &question), agent, |_| {})).unwrap();
        for Citation { quote, id, context, .. } in trace.citations() {
            let passage = shelf.iter().find(|it| it.id == *id).unwrap();
            assert!(!quote.is_empty() && passage.text.contains(quote) && passage.text == *context);
            quoted += 1;
        }
        assert!(trial % 4 > 1 || trace.is_declined() == trace.citations().is_empty());
    }
    assert!(quoted > 300, "{quoted}");
}

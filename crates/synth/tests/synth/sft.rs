//! SFT examples for questions and claims.

use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_selfplay::method_for;
use hopscotch_synth::Part::*;
use hopscotch_synth::{Part, Practice, sft_examples};
use serde_json::{Value, json};

use crate::world::*;

fn bridge(birthplace: &str) -> Question {
    let steps = json!([
        {"question": "Salt Harbour >> director", "answer": "Tomas Renn.", "passage_id": "salt"},
        {"question": "where was #1 born ", "answer": birthplace, "passage_id": "renn"},
    ]);
    let metadata = json!({"decomposition": steps, "supporting_ids": ["salt", "renn"]});
    question("Where was the director of Salt Harbour born?", birthplace, metadata)
}

fn comparison() -> Question {
    let metadata = json!({
        "type": "bridge_comparison",
        "supporting_ids": ["salt", "ferry", "renn", "corvane"],
        "supporting_titles": ["Salt Harbour (film)", "Night Ferry", "Tomas Renn", "Lia Corvane"],
        "evidences": [
            ["Night Ferry", "director", "Lia Corvane"],
            ["Salt Harbour", "director", "Tomas Renn"],
            ["Lia Corvane", "date of birth", "1871"],
            ["Tomas Renn (director)", "date of birth", "4 May 1902"],
        ],
    });
    question(
        "Whose director is older, Salt Harbour (Film) or Night Ferry?",
        "Night Ferry",
        metadata,
    )
}

#[test]
fn gold_steps_become_a_tidy_plan_and_an_example_a_hop() {
    let question = bridge("Kessling");
    let plan = "### Q1: Who directed Salt Harbour?\n### Q2: Where was #1 born?";
    assert_eq!(replies(&question, Decomposition), [plan]);
    assert_eq!(replies(&question, ContextQa), ["Tomas Renn", "Kessling"]);
    assert!(replies(&question, ChainOfThought).is_empty(), "a chain has no final call");
}

#[test]
fn triples_are_asked_in_the_questions_order_and_spelling() {
    let plan = "### Q1: Who directed Salt Harbour (Film)?\n### Q2: Who directed Night Ferry?\n\
                ### Q3: When was #1 born?\n### Q4: When was #2 born?";
    assert_eq!(replies(&comparison(), Decomposition), [plan]);
    assert_eq!(
        replies(&comparison(), ContextQa),
        ["Tomas Renn", "Lia Corvane", "4 May 1902", "1871"]
    );
    assert_eq!(
        replies(&comparison(), ChainOfThought),
        [
            "1902 for Salt Harbour (Film), 1871 for Night Ferry. Earlier: 1871 for <answer>Night Ferry</answer>"
        ]
    );
}

#[test]
fn every_pack_is_taught_in_its_own_form() {
    for name in ["grounded", "brief", "paper"] {
        let count = |part| taught(&comparison(), name, &World::whole(), part).len();
        assert_eq!([Decomposition, ContextQa, ChainOfThought].map(count), [1, 4, 1], "{name}");
    }
    let (prompt, reply) =
        &taught(&bridge("Kessling"), "default", &World::whole(), Decomposition)[0];
    assert!(prompt.ends_with("born?¶") && reply.starts_with("### Q1: Who directed"));
    let last = taught(&bridge("Kessling"), "paper", &World::whole(), ChainOfThought);
    assert_eq!(last[0].1, "<answer>Kessling</answer>");
}

#[test]
fn a_search_that_misses_is_given_the_gold_passage_and_is_made_once() {
    let world = World::reaching(2);
    let hops = taught(&bridge("Kessling"), "brief", &world, ContextQa);
    assert_eq!(hops.len(), 2);
    assert!(hops.iter().all(|(prompt, reply)| prompt.contains(reply)));
    assert_eq!(
        *world.searches.borrow(),
        ["Who directed Salt Harbour?", "Where was Tomas Renn born?"]
    );
}

#[test]
fn a_pack_that_declines_is_also_taught_to_decline_the_miss() {
    let hops = taught(&bridge("Kessling"), "grounded", &World::reaching(2), ContextQa);
    let (prompt, _) = hops.iter().find(|(_, reply)| reply == "Guess:").unwrap();
    assert!(hops.len() > 2 && !prompt.contains("Kessling"), "{hops:?}");
}

#[test]
fn practice_is_taught_in_the_prompts_of_a_hop_and_a_plan() {
    let line = r#"{"passages": [["Lot", "It shuts at 6."]], "answers": [["When does it shut?", "6"]],
        "guesses": [["When does it open?", "6"], ["Who owns it?", null]], "plans": [["Who?", []]]}"#;
    let practice = Practice::read("lot.jsonl", line.as_bytes()).unwrap();
    let with = |name| pollster::block_on(practice[0].sft_examples(&pack(name))).unwrap();
    let taught = with("grounded");
    let replies: Vec<_> = taught.iter().map(|it| (&*it.reply, it.is_open)).collect();
    assert_eq!(
        replies,
        [("Answer: 6", false), ("Guess: 6", false), ("Guess:", true), ("Whole", false)]
    );
    assert_eq!(render(&taught[0].prompt), "Read¶Lot: It shuts at 6.\n\nWhen does it shut?¶");
    assert_eq!(with("brief").iter().map(|it| &it.reply).collect::<Vec<_>>(), ["6", "### Q1: Who?"]);
    let refusal = Practice::read("lot.jsonl", b"{}\n{\"answer\": []}").unwrap_err();
    assert!(refusal.contains("lot.jsonl: unknown field `answer`") && refusal.contains("line 2"));
}

#[test]
fn the_gold_passage_is_not_always_put_in_the_same_place() {
    let is_first = |number: u32| {
        let asked = question(
            &format!("Who made film {number}?"),
            "Tomas Renn",
            json!({"supporting_ids": ["salt"]}),
        );
        taught(&asked, "brief", &World::reaching(2), ContextQa)[0].0.starts_with("Read¶Salt")
    };
    assert_ne!(is_first(1), is_first(2));
}

#[test]
fn an_answer_that_was_not_read_is_not_taught() {
    assert_eq!(replies(&bridge("Port Ansel"), ContextQa), ["Tomas Renn"]);
    assert!(replies(&question("Is Ostrel a lake?", "yes", json!({})), ContextQa).is_empty());
}

#[test]
fn a_plan_that_names_what_the_question_does_not_is_not_taught() {
    let plan = |step| {
        let metadata = json!({"decomposition": [step, "Is #1 alive?"], "facts": ["He died."]});
        question("Is the maker of Salt Harbour alive?", "no", metadata)
    };
    assert_eq!(replies(&plan("Who made Salt Harbour?"), Decomposition).len(), 1);
    assert!(replies(&plan("Who is Tomas Renn?"), Decomposition).is_empty());
    assert_eq!(replies(&plan("Who?"), ChainOfThought), ["He died. <answer>no</answer>"]);
}

#[test]
fn a_bridge_with_no_steps_teaches_one_search_only_where_that_finds_everything() {
    let metadata = json!({"type": "bridge", "supporting_ids": ["salt", "renn"]});
    let asked =
        question("Where was Tomas Renn, who made Salt Harbour, born?", "Kessling", metadata);
    for (world, plans) in [(World::whole(), 1), (World::reaching(3), 0)] {
        assert_eq!(taught(&asked, "brief", &world, Decomposition).len(), plans);
        assert_eq!(taught(&asked, "brief", &world, ContextQa).len(), 1);
    }
}

#[test]
fn a_comparison_with_no_steps_teaches_nothing() {
    let metadata = json!({"supporting_ids": ["renn", "corvane"]});
    let asked = question("Who is older, Tomas Renn or Lia Corvane?", "Lia Corvane", metadata);
    assert!(Part::ALL.iter().all(|&part| replies(&asked, part).is_empty()));
}

#[test]
fn a_records_own_paragraph_needs_no_index() {
    let asked = question(
        "Who built it?",
        "Anna Brindle",
        json!({"title": "Mill", "context": "Anna Brindle built it."}),
    );
    let made = pollster::block_on(sft_examples(&asked, &pack("brief"), None, &LOOKUP)).unwrap();
    assert_eq!(render(&made[1].prompt), "Read¶Mill: Anna Brindle built it.\n\nWho built it?¶");
}

#[test]
fn a_claim_is_checked_whole_against_its_evidence() {
    let evidence =
        json!([{"title": "Mill", "text": "It is red."}, {"title": "Mill", "text": "It is old."}]);
    let claim = question("The mill is new.", "REFUTES", json!({"evidence": evidence}));
    assert_eq!(method_for(&claim), Method::Verify);
    assert_eq!(replies(&claim, Decomposition), ["### Q1: The mill is new."]);
    let (prompt, reply) = &taught(&claim, "brief", &World::whole(), ContextQa)[0];
    assert!(prompt.contains("Mill: It is red. It is old.") && reply == "no");
    assert_eq!(replies(&claim, ChainOfThought), ["<answer>no</answer>"]);
}

#[test]
fn odd_gold_is_never_a_panic() {
    let texts = "| |#1|#9 >> |>>|İß é?|yes|1871|<<=>>|add(#4294967295,|((|\n";
    let texts: Vec<_> = texts.split('|').collect();
    let kinds = ["comparison", "bridge_comparison", "compositional", "span", "bridge"];
    let keys = "decomposition evidences facts evidence solution derivation program hops";
    let keys: Vec<_> = keys.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let (length, kind) = (random.usize(..5), kinds[random.usize(..5)]);
        let (key, has_table) = (keys[random.usize(..8)], random.u8(..3) == 0);
        let mut text = || texts[random.usize(..texts.len())];
        let mut metadata = json!({"type": kind, "supporting_ids": ["renn"]});
        metadata[key] = match key {
            "decomposition" => {
                (0..length).map(|_| json!({"question": text(), "answer": text()})).collect()
            }
            "evidences" => (0..length).map(|_| json!([text(), text(), text()])).collect(),
            _ => Value::from(text()),
        };
        if has_table {
            metadata["table"] = text().into();
        }
        let asked = question(&format!("İß é? {}", text()), text(), metadata);
        replies(&asked, Part::ALL[length]);
    }
}

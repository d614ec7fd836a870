//! What the hub and the publishers of data sets serve, for the mock.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value, json};

pub const HOTPOT_DEV: &str = "hotpot_dev_distractor_v1.json";
pub const GITHUB: &str = "raw.githubusercontent.com";
pub const AMBIGQA: &str = "nlp.cs.washington.edu/ambigqa/data/ambignq_light.zip";

fn zip(files: &[(&str, &Value)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, value) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(value.to_string().as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Invented questions, in each set's own layout and at its address.
pub fn sources() -> BTreeMap<String, Vec<u8>> {
    let hotpot = |id| {
        json!([{"_id": id, "question": "Where was Quillon's founder born?", "answer": "Marsby",
            "type": "bridge", "supporting_facts": [["Ada Brook", 1]],
            "context": [["Marsby", ["A  town."]], ["Blank", [" "]],
                ["Ada Brook", ["Ada Brook founded Quillon.", " She was born in Marsby."]]]}])
    };
    let musique = json!({"id": "2hop__1_2", "question": "Who?", "answer": "Ada", "answer_aliases": [],
        "question_decomposition": [{"question": "Who?", "answer": "Ada", "paragraph_support_idx": 1}],
        "paragraphs": [
            {"title": "Ada Brook", "paragraph_text": "She sailed.", "is_supporting": false},
            {"title": "Ada Brook", "is_supporting": true,
                "paragraph_text": "Ada Brook founded Quillon . She was born in Marsby"}]});
    let flashrag = json!({"id": "test_0", "question": "Who?", "golden_answers": ["Ada"]});
    let qas = json!([{"id": "s", "question": "What?", "answers": [{"text": "ink"}]}]);
    let squad = json!({"data": [{"title": "Quillon", "paragraphs": [{"context": "It makes ink.", "qas": qas}]}]});
    let hover = json!([
        {"uid": "a", "claim": "So.", "label": "SUPPORTED", "supporting_facts": [["Ada Brook", 0]]},
        {"uid": "b", "claim": "No.", "label": "SUPPORTED", "supporting_facts": [["Marsby", 0], ["Else", 0]]}]);
    let ambigqa = json!([{"id": "-1", "question": "Who?",
        "annotations": [{"qaPairs": [{"answer": ["Ada"]}, {"answer": ["Bo"]}]}]}]);
    let table = json!([["year", "sales"], ["2031", "5"]]);
    let convfinqa = json!([{"id": "c", "table": table,
        "annotation": {"dialogue_break": ["Sales?", "Doubled?"], "exe_ans_list": [5, 10]}}]);
    let tatqa =
        json!([{"table": {"table": table}, "questions": [{"question": "Sales?", "answer": 5}]}]);
    let finqa = json!([{"id": "f", "table": table, "qa": {"question": "Sales?", "exe_ans": 5}}]);
    let tabmwp = json!({"8": {"question": "Sales?", "answer": "5", "table": "2031 | 5"}});
    let gsm8k = json!({"question": "Sum?", "answer": "Add? ** Yes.\n#### 5"});
    let strategyqa = json!([{"qid": "q", "question": "Is it?", "answer": true}]);
    let feverous =
        json!([{"id": 3, "claim": "So.", "label": "supports", "evidence": "Ada\tShe did."}]);

    let mut files = BTreeMap::new();
    let mut add = |folder: &str, names: &[&str], contents: &dyn ToString| {
        for name in names {
            files.insert(format!("{folder}{name}"), contents.to_string().into_bytes());
        }
    };
    add("", &[HOTPOT_DEV, "dev.json"], &hotpot("d"));
    add("", &["hotpot_train_v1.1.json", "train.json"], &hotpot("t"));
    add("musique_ans_v1.0_", &["dev.jsonl", "train.jsonl"], &musique);
    add("", &["bamboogle/test.jsonl", "nq/test.jsonl", "nq/train.jsonl"], &flashrag);
    add("triviaqa/", &["test.jsonl", "train.jsonl"], &flashrag);
    add("", &["test.tsv"], &"id\tquestion\tpossible_answers\n9\tWho?\t\"[\"\"Ada\"\"]\"\n");
    let mut publish = |folder: &str, names: &[&str], contents: &dyn ToString| {
        add(&format!("{GITHUB}/{folder}"), names, contents);
    };
    let (both, versioned) = (["dev.json", "train.json"], ["dev-v1.1.json", "train-v1.1.json"]);
    publish("rajpurkar/SQuAD-explorer/master/dataset/", &versioned, &squad);
    let released = ["dev_release_v1.1.json", "train_release_v1.1.json"];
    publish("hover-nlp/hover/main/data/hover/hover_", &released, &hover);
    publish("dependentsign/EX-FEVER/master/data/", &["test.csv"], &"claim,label\nSo.,SUPPORT\n");
    let programfc = "teacherpeterpan/ProgramFC/2601070da7ebd96f0e025f3440be0744ad267d4c/";
    publish(programfc, &["datasets/FEVEROUS/claims/dev.json"], &feverous);
    publish("eladsegal/strategyqa/main/data/strategyqa/", &both, &strategyqa);
    let socratic = ["test_socratic.jsonl", "train_socratic.jsonl"];
    publish("openai/grade-school-math/master/grade_school_math/data/", &socratic, &gsm8k);
    publish("lupantech/PromptPG/main/data/tabmwp/problems_", &both, &tabmwp);
    publish("NExTplusplus/TAT-QA/master/dataset_raw/tatqa_dataset_", &both, &tatqa);
    publish("czyssrs/FinQA/main/dataset/", &both, &finqa);
    files.insert(
        AMBIGQA.into(),
        zip(&[("train_light.json", &ambigqa), ("dev_light.json", &ambigqa)]),
    );
    let archive = zip(&[("data/dev.json", &convfinqa), ("data/train.json", &convfinqa)]);
    files.insert(format!("{GITHUB}/czyssrs/ConvFinQA/main/data.zip"), archive);
    files
}

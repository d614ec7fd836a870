//! The data sets that `data get` knows: whose they are, and where their files lie.

use Source::{Hub, Published, Zipped};

pub struct Set {
    pub name: &'static str,
    pub about: &'static str,
    pub authors: &'static str,
    pub licence: &'static str,
    pub parts: &'static [Part],
    /// The set whose paragraphs this one names by title, having none of its own.
    pub evidence_from: Option<&'static str>,
}

/// One file of questions.
pub struct Part {
    pub split: Split,
    /// What the set's authors call it. Our `dev` is the split that the papers score.
    pub source_split: &'static str,
    /// Copies of the same file, tried in turn.
    pub sources: &'static [Source],
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Split {
    Dev,
    Train,
}

impl Split {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dev => "dev",
            Self::Train => "train",
        }
    }
}

pub enum Source {
    /// A repository of the hub, and a file in it.
    Hub(&'static str, &'static str),
    /// A URL.
    Published(&'static str),
    /// An archive's URL, and a file in it.
    Zipped(&'static str, &'static str),
}

const fn dev(source_split: &'static str, sources: &'static [Source]) -> Part {
    Part { split: Split::Dev, source_split, sources }
}

const fn train(sources: &'static [Source]) -> Part {
    Part { split: Split::Train, source_split: "train", sources }
}

const fn set([name, about, authors, licence]: [&'static str; 4], parts: &'static [Part]) -> Set {
    Set { name, about, authors, licence, parts, evidence_from: None }
}

macro_rules! github {
    ($($path:literal),+) => { concat!("https://raw.githubusercontent.com/", $($path),+) };
}

const FLASHRAG: &str = "RUC-NLPIR/FlashRAG_datasets";
const AMBIGQA: &str = "https://nlp.cs.washington.edu/ambigqa/data/ambignq_light.zip";
const CONVFINQA: &str = github!("czyssrs/ConvFinQA/main/data.zip");

/// A set comes after the one that holds its evidence.
#[rustfmt::skip]
pub const SETS: &[Set] = &[
    set(["hotpotqa", "two-hop questions, with paragraphs", "Yang et al. 2018", "CC BY-SA 4.0"], &[
        dev("dev", &[
            Hub("namlh2004/hotpotqa", "hotpot_dev_distractor_v1.json"),
            Published("http://curtis.ml.cmu.edu/datasets/hotpot/hotpot_dev_distractor_v1.json"),
        ]),
        train(&[
            Hub("namlh2004/hotpotqa", "hotpot_train_v1.1.json"),
            Published("http://curtis.ml.cmu.edu/datasets/hotpot/hotpot_train_v1.1.json"),
        ]),
    ]),
    set(["2wikimultihopqa", "multi-hop questions, with paragraphs", "Ho et al. 2020", "Apache-2.0"], &[
        dev("dev", &[Hub("voidful/2WikiMultihopQA", "dev.json")]),
        train(&[Hub("voidful/2WikiMultihopQA", "train.json")]),
    ]),
    set(["musique", "multi-hop questions, with paragraphs", "Trivedi et al. 2022", "CC BY 4.0"], &[
        dev("dev", &[Hub("bdsaglam/musique", "musique_ans_v1.0_dev.jsonl")]),
        train(&[Hub("bdsaglam/musique", "musique_ans_v1.0_train.jsonl")]),
    ]),
    set(["bamboogle", "two-hop questions", "Press et al. 2023", "MIT"], &[
        dev("test", &[Hub(FLASHRAG, "bamboogle/test.jsonl")]),
    ]),
    set(["ambigqa", "questions with several answers", "Min et al. 2020", "CC BY-SA 3.0"], &[
        dev("dev", &[Zipped(AMBIGQA, "dev_light.json")]),
        train(&[Zipped(AMBIGQA, "train_light.json")]),
    ]),
    set(["nq", "search queries", "Kwiatkowski et al. 2019, Lee et al. 2019", "CC BY-SA 3.0"], &[
        dev("dev", &[Hub(FLASHRAG, "nq/test.jsonl")]),
        train(&[Hub(FLASHRAG, "nq/train.jsonl")]),
    ]),
    set(["triviaqa", "quiz questions", "Joshi et al. 2017", "Apache-2.0; the quiz sites keep their copyright"], &[
        dev("dev", &[Hub(FLASHRAG, "triviaqa/test.jsonl")]),
        train(&[Hub(FLASHRAG, "triviaqa/train.jsonl")]),
    ]),
    set(["popqa", "questions about rare entities", "Mallen et al. 2023", "MIT"], &[
        dev("test", &[Hub("akariasai/PopQA", "test.tsv")]),
    ]),
    set(["squad", "one-hop questions, with paragraphs", "Rajpurkar et al. 2016", "CC BY-SA 4.0"], &[
        dev("dev", &[Published(github!("rajpurkar/SQuAD-explorer/master/dataset/dev-v1.1.json"))]),
        train(&[Published(github!("rajpurkar/SQuAD-explorer/master/dataset/train-v1.1.json"))]),
    ]),
    Set {
        evidence_from: Some("hotpotqa"),
        ..set(["hover", "multi-hop claims", "Jiang et al. 2020", "CC BY-SA 4.0"], &[
            dev("dev", &[Published(github!("hover-nlp/hover/main/data/hover/hover_dev_release_v1.1.json"))]),
            train(&[Published(github!("hover-nlp/hover/main/data/hover/hover_train_release_v1.1.json"))]),
        ])
    },
    set(["exfever", "multi-hop claims", "Ma et al. 2023", "MIT"], &[
        dev("test", &[Published(github!("dependentsign/EX-FEVER/master/data/test.csv"))]),
    ]),
    set(["feverous", "claims, with their evidence", "Aly et al. 2021; subset by Pan et al. 2023", "CC BY-SA 3.0"], &[
        dev("dev", &[Published(github!(
            "teacherpeterpan/ProgramFC/2601070da7ebd96f0e025f3440be0744ad267d4c",
            "/datasets/FEVEROUS/claims/dev.json"
        ))]),
    ]),
    set(["strategyqa", "yes-or-no questions with implicit steps", "Geva et al. 2021", "MIT"], &[
        dev("dev", &[Published(github!("eladsegal/strategyqa/main/data/strategyqa/dev.json"))]),
        train(&[Published(github!("eladsegal/strategyqa/main/data/strategyqa/train.json"))]),
    ]),
    set(["gsm8k", "arithmetic word problems", "Cobbe et al. 2021", "MIT"], &[
        dev("test", &[Published(github!("openai/grade-school-math/master/grade_school_math/data/test_socratic.jsonl"))]),
        train(&[Published(github!("openai/grade-school-math/master/grade_school_math/data/train_socratic.jsonl"))]),
    ]),
    set(["tabmwp", "word problems about tables", "Lu et al. 2023", "CC BY-NC-SA 4.0 (non-commercial)"], &[
        dev("dev", &[Published(github!("lupantech/PromptPG/main/data/tabmwp/problems_dev.json"))]),
        train(&[Published(github!("lupantech/PromptPG/main/data/tabmwp/problems_train.json"))]),
    ]),
    set(["tatqa", "questions about financial reports", "Zhu et al. 2021", "CC BY 4.0"], &[
        dev("dev", &[Published(github!("NExTplusplus/TAT-QA/master/dataset_raw/tatqa_dataset_dev.json"))]),
        train(&[Published(github!("NExTplusplus/TAT-QA/master/dataset_raw/tatqa_dataset_train.json"))]),
    ]),
    set(["finqa", "questions about financial reports", "Chen et al. 2021", "MIT"], &[
        dev("dev", &[Published(github!("czyssrs/FinQA/main/dataset/dev.json"))]),
        train(&[Published(github!("czyssrs/FinQA/main/dataset/train.json"))]),
    ]),
    set(["convfinqa", "conversations about financial reports", "Chen et al. 2022", "MIT"], &[
        dev("dev", &[Zipped(CONVFINQA, "data/dev.json")]),
        train(&[Zipped(CONVFINQA, "data/train.json")]),
    ]),
];

#[cfg(all(test, feature = "train"))]
mod tests {
    use hopscotch_train::Recipe;

    use super::*;

    #[test]
    fn every_set_of_a_built_in_recipe_can_be_fetched() {
        for name in Recipe::built_in_names() {
            let recipe = Recipe::parse(name, Recipe::built_in(name).unwrap(), &[""; 0]).unwrap();
            let is_stage = |set: &&String| recipe.stages.iter().any(|stage| stage.name == **set);
            let drawn = recipe.stages.iter().flat_map(|stage| stage.draw.sets.0.keys());
            let train = drawn.filter(|set| !is_stage(set));
            let dev = recipe.dev.sets.iter().map(|set| (set, Split::Dev));
            for (wanted, split) in dev.chain(train.map(|set| (set, Split::Train))) {
                let mut parts =
                    SETS.iter().filter(|set| set.name == wanted).flat_map(|set| set.parts);
                assert!(
                    wanted == "sample" || parts.any(|part| part.split == split),
                    "{name}: {wanted}"
                );
            }
        }
    }
}

//! AceSearcher's first stage: a mixture of SFT examples, made from gold, from chats and by rule.

use std::collections::{BTreeMap, HashSet};

use hopscotch_agent::Method;
use hopscotch_agent::metrics::normalize;
use hopscotch_data::Question;
use hopscotch_grad::Example;
use hopscotch_model::Tokenizer;
use hopscotch_runtime::encode_prompt;
use hopscotch_selfplay::method_for;
use hopscotch_synth::{
    Drill, Drills, Part, Practice, SftExample, Student, as_typed, may_teach, sft_examples,
};
use itertools::Itertools;
use pollster::block_on;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::{invalid, require};
use crate::learn::learn_from;
use crate::recipe::{COUNT, Checked, StageConfig, key_of, mix, within};
use crate::run::mixing::{Thinning, interleave};
use crate::run::{Training, hash, questions};
use crate::stages::{Input, Stage, StageInfo, WarmUp};

/// Supervised fine-tuning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sft {
    /// Files of chats, a JSON object a line.
    chats: Vec<String>,
    /// Files of written practice, a JSON object a line.
    practice: Vec<String>,
    /// Whole episodes to mix in, as a `warm-up` stage makes them from the same sets.
    demonstrations: Option<WarmUp>,
    /// The most tokens of examples, prompts included.
    tokens: Option<usize>,
    /// How often each part's examples are taken: 0 leaves it out, and one not named has 1.
    mix: BTreeMap<Part, f64>,
    /// Questions built by rule, spread evenly among the sets'.
    drills: DrillCounts,
    /// The share of plans that are also taught for their question as a visitor might type it.
    typed: f64,
}

/// How many questions of each kind are built by rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct DrillCounts {
    /// To be split into hops.
    plans: usize,
    /// To be settled from their hops' answers.
    comparisons: usize,
    /// To be answered from a passage.
    reading: usize,
    /// To be split, and judged from their steps' answers.
    claims: usize,
    /// To be held against the steps that were taken.
    checks: usize,
    /// To be answered by a program.
    tables: usize,
}

#[derive(Default, Serialize)]
struct Mixture {
    examples: BTreeMap<Part, usize>,
    tokens: usize,
    too_long: usize,
    /// Questions whose gold gave no example.
    barren: usize,
}

enum Source<'a> {
    Question(&'a Question),
    Chat(&'a SftExample),
    Practice(&'a Practice),
    Drill(Box<Drill>),
    /// A question built from a passage, which is worth only its reading.
    Reading(Box<Question>),
}

impl Stage for Sft {
    fn run(&self, training: &mut Training) -> Result<()> {
        learn_from(training, |training| {
            training.setup.ranks.on_main(|| {
                let mut examples = self.examples(training)?;
                if let Some(warm_up) = &self.demonstrations {
                    examples.extend(warm_up.examples(training)?);
                }
                Ok(examples)
            })
        })
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo { input: Input::OptionalSets, ..StageInfo::default() }
    }

    fn check(&self, stage: &StageConfig) -> Checked {
        if self.has_only_sets() && stage.draw.sets.is_empty() && !stage.timing.skip {
            return Err(
                "it has nothing to learn from; give it `sets`, `chats`, `practice` or `drills`"
                    .into(),
            );
        }
        within("tokens", self.tokens.unwrap_or(1), COUNT)?;
        within("typed", self.typed, 0.0..=1.0)?;
        let counts = 0..=1_000_000;
        within("drills.plans", self.drills.plans, counts.clone())?;
        within("drills.comparisons", self.drills.comparisons, counts.clone())?;
        within("drills.reading", self.drills.reading, counts.clone())?;
        within("drills.claims", self.drills.claims, counts.clone())?;
        within("drills.checks", self.drills.checks, counts.clone())?;
        within("drills.tables", self.drills.tables, counts)?;
        self.demonstrations.iter().try_for_each(|it| it.check(stage))?;
        mix(&self.mix)
    }

    fn makes_questions(&self, stage: &StageConfig) -> bool {
        DrillCounts { tables: 0, ..self.drills } != DrillCounts::default()
            || self.demonstrations.as_ref().is_some_and(|it| it.makes_questions(stage))
    }

    fn is_starved(&self, training: &Training, stage: &StageConfig) -> Result<bool> {
        Ok(self.has_only_sets() && questions::were_none_handed(training, stage)?)
    }

    fn files(&mut self) -> [&mut [String]; 2] {
        [&mut self.chats, &mut self.practice]
    }
}

impl Sft {
    fn has_only_sets(&self) -> bool {
        self.chats.is_empty() && self.practice.is_empty() && self.drills == DrillCounts::default()
    }

    fn examples(&self, training: &mut Training) -> Result<Vec<Example>> {
        let (stage, budget) = (training.stage(), self.tokens.unwrap_or(usize::MAX));
        let weight = |part: Part| self.mix.get(&part).copied().unwrap_or(1.0);
        let is_unwanted = |question: &Question| {
            let mut taught = Part::ALL.iter().filter(|&&part| may_teach(question, part)).peekable();
            taught.peek().is_some() && taught.all(|&part| weight(part) == 0.0)
        };
        let mut drawn = questions::draw(training, stage, false)?;
        drawn.truncate(stage.draw.questions.unwrap_or(usize::MAX));
        drawn.retain(|question| !is_unwanted(question));
        let sources = self.sources(training, &drawn)?;

        let (tokenizer, mut typing) =
            (training.setup.checkpoint.tokenizer(), training.random("typing"));
        let (mut examples, mut mixture) = (Vec::new(), Mixture::default());
        let (mut parts, mut typed, mut seen) =
            (Thinning::default(), Thinning::default(), HashSet::new());
        training.watch.begin("making examples", 0, self.tokens.unwrap_or(sources.len()));
        'sources: for source in sources {
            let before = mixture.tokens;
            let (mut made, question) = source.examples(training.student())?;
            mixture.barren += usize::from(made.is_empty());
            let plan = made.iter().find(|it| it.part == Part::Decomposition);
            let plan = plan.zip(question.filter(|it| method_for(it) == Method::Decompose));
            let plan = plan.filter(|_| typed.copies((), self.typed) > 0);
            made.extend(plan.map(|(plan, it)| as_typed(plan, &it.question, typing.u64(..))));
            for (part, example) in encode(tokenizer, made, matches!(source, Source::Practice(_)))? {
                // Sets reuse their hops, and a model learns an example that it meets often by heart.
                if part != Part::Chat && !seen.insert(hash(&format!("{example:?}"))) {
                    continue;
                }
                if example.tokens() > training.longest() {
                    mixture.too_long += usize::from(weight(part) > 0.0);
                    continue;
                }
                for _ in 0..parts.copies(part, weight(part)) {
                    if mixture.tokens + example.tokens() > budget {
                        break 'sources;
                    }
                    mixture.tokens += example.tokens();
                    *mixture.examples.entry(part).or_default() += 1;
                    examples.push(example.clone());
                }
            }
            let done = if self.tokens.is_some() { mixture.tokens - before } else { 1 };
            training.watch.advance(done, 0);
        }
        mixture.report(training)?;
        Ok(examples)
    }

    /// Questions and chats take turns, with the drills spread evenly among them.
    fn sources<'a, 'run: 'a>(
        &self,
        training: &Training<'run>,
        questions: &'a [Question],
    ) -> Result<Vec<Source<'a>>> {
        let chats = self.chats.iter().flat_map(|path| training.setup.data.chats(path));
        let mut chats: Vec<_> = chats.map(Source::Chat).collect();
        training.random("chats").shuffle(&mut chats);
        let questions = questions.iter().map(Source::Question).collect();
        let mut lists = vec![interleave([(questions, 1.0), (chats, 1.0)])];
        for path in &self.practice {
            lists.push(training.setup.data.practice(path).iter().map(Source::Practice).collect());
        }

        let DrillCounts { plans, comparisons, reading, claims, checks, tables } = self.drills;
        let mut random = training.random(&format!("{}, drills", training.name()));
        let mut seeds = |count| (0..count).map(|_| random.u64(..)).collect::<Vec<_>>().into_iter();
        let source = |drill| Source::Drill(Box::new(drill));
        if plans + comparisons + claims + checks > 0 {
            let drills = Drills::new(training.passages.train.iter().map(|it| &*it.title));
            let drills = drills.ok_or_else(|| {
                invalid("`drills` are made of titles, and the corpus has too few; leave them out")
            })?;
            lists.push(seeds(plans).map(|seed| source(drills.plan(seed))).collect());
            lists.push(seeds(comparisons).map(|seed| source(drills.comparison(seed))).collect());
            lists.push(seeds(claims).map(|seed| source(drills.claim(seed))).collect());
            lists.push(seeds(checks).map(|seed| source(drills.check(seed))).collect());
        }
        lists.push(seeds(tables).map(|seed| source(Drill::table(seed))).collect());
        if reading > 0 {
            let (generator, in_dev) = (training.passages.generator(), training.dev_wordings());
            let built = seeds(reading).filter_map(|seed| generator.question(1, seed));
            let built = built.filter(|it| !in_dev.contains(&normalize(&it.question)));
            lists.push(built.map(Box::new).map(Source::Reading).collect());
        }
        Ok(interleave(lists.into_iter().map(|list| {
            let weight = list.len() as f64;
            (list, weight)
        })))
    }
}

impl Source<'_> {
    /// What it teaches, and the question that they are on.
    fn examples(&self, student: Student) -> Result<(Vec<SftExample>, Option<&Question>)> {
        let Student { pack, retriever, lookup, .. } = student;
        let teach = |question| block_on(sft_examples(question, pack, retriever, lookup));
        Ok(match self {
            Self::Chat(example) => (vec![(*example).clone()], None),
            Self::Practice(practice) => (block_on(practice.sft_examples(pack))?, None),
            Self::Question(question) => (teach(question)?, Some(question)),
            Self::Drill(drill) => (block_on(drill.sft_examples(pack))?, Some(&drill.question)),
            Self::Reading(question) => {
                let mut made = teach(question)?;
                made.retain(|example| example.part == Part::ContextQa);
                (made, None)
            }
        })
    }
}

/// In tokens. Those that `share` their prompts' start become one example, in which it is read once.
fn encode(
    tokenizer: &Tokenizer,
    made: Vec<SftExample>,
    share: bool,
) -> Result<Vec<(Part, Example)>> {
    let mut encoded = Vec::new();
    for SftExample { part, prompt, reply, is_open } in made {
        let (prompt, mut reply) =
            (encode_prompt(tokenizer, prompt)?, tokenizer.encode_reply(&reply)?);
        reply.truncate(reply.len() - usize::from(is_open));
        match encoded.last_mut() {
            Some((last, Example::Turns { turns })) if *last == part => turns.push((prompt, reply)),
            _ if share => encoded.push((part, Example::Turns { turns: vec![(prompt, reply)] })),
            _ => encoded.push((part, Example::Sft { prompt, reply })),
        }
    }
    Ok(encoded)
}

impl Mixture {
    fn report(&self, training: &mut Training) -> Result<()> {
        let (name, Self { examples, tokens, too_long, barren }) = (training.name(), self);
        let mut left_out = String::new();
        if *barren > 0 {
            left_out += &format!(
                " {barren} questions gave none: an example needs gold steps, a program, or an \
                 answer that stands in a supporting or retrieved passage."
            );
        }
        left_out += &training.left_out(*too_long);
        require(!examples.is_empty(), || match left_out.as_str() {
            "" => format!("stage {name} has no examples; check its `mix`, `types` and `tokens`"),
            why => format!("stage {name} has no examples.{why}"),
        })?;
        let parts = examples.iter().map(|(part, n)| format!("{n} {}", key_of(part))).join(", ");
        training.note(format!("{name}: {tokens} tokens of examples ({parts}).{left_out}"));
        training.record("lessons", self)
    }
}

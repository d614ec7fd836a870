//! AceSearcher's first stage: a mixture of sft_examples, made from gold, from chats and by rule.

use std::collections::{BTreeMap, HashSet};

use hopscotch_agent::Method;
use hopscotch_agent::metrics::normalize;
use hopscotch_data::Question;
use hopscotch_grad::Example;
use hopscotch_runtime::encode_prompt;
use hopscotch_selfplay::method_for;
use hopscotch_synth::{
    Drill, Drills, Part, QuestionGenerator, SftExample, as_typed, may_teach, sft_examples,
};
use pollster::block_on;
use serde::Serialize;

use crate::error::require;
use crate::recipe::{DrillCounts, Sft, Stage};
use crate::run::mixing::{Thinning, interleave};
use crate::run::{Run, Setup, hash, random};
use crate::{Error, Result};

#[derive(Default, Serialize)]
struct Mixture {
    examples: BTreeMap<Part, usize>,
    tokens: usize,
    too_long: usize,
    /// Questions whose gold gave no lesson.
    barren: usize,
}

enum Source<'a> {
    Question(&'a Question),
    Chat(&'a SftExample),
    Drill(Box<Drill>),
    /// A question built from a passage, which is worth only its reading.
    Reading(Box<Question>),
}

impl Run<'_> {
    pub(super) fn make_lessons(&mut self, stage: &Stage, sft: &Sft) -> Result<Vec<Example>> {
        let budget = sft.tokens.unwrap_or(usize::MAX);
        let weight = |part: Part| sft.mix.get(&part).copied().unwrap_or(1.0);
        let is_unwanted = |question: &Question| {
            let mut taught = Part::ALL.iter().filter(|&&part| may_teach(question, part)).peekable();
            taught.peek().is_some() && taught.all(|&part| weight(part) == 0.0)
        };
        let mut drawn = self.draw(stage, false)?;
        drawn.truncate(stage.draw.questions.unwrap_or(usize::MAX));
        drawn.retain(|question| !is_unwanted(question));
        let (setup, mut typing) = (self.setup, random(self.setup.recipe.seed, "typing"));
        let sources = self.sources(setup, &drawn, sft)?;

        let (mut examples, mut mixture) = (Vec::new(), Mixture::default());
        let (mut parts, mut typed, mut seen) =
            (Thinning::default(), Thinning::default(), HashSet::new());
        self.watch.begin("making lessons", 0, sft.tokens.unwrap_or(sources.len()));
        'sources: for source in sources {
            let before = mixture.tokens;
            let (mut made, question) = self.lessons_of(&source)?;
            mixture.barren += usize::from(made.is_empty());
            let plan = made.iter().find(|lesson| lesson.part == Part::Decomposition);
            let plan = plan.zip(question.filter(|it| method_for(it) == Method::Decompose));
            let plan = plan.filter(|_| typed.copies((), sft.typed) > 0);
            made.extend(plan.map(|(plan, it)| as_typed(plan, &it.question, typing.u64(..))));
            for lesson in made {
                let part = lesson.part;
                let example = self.encode(lesson)?;
                // Sets reuse their hops, and a model learns a lesson that it meets often by heart.
                if part != Part::Chat && !seen.insert(hash(&format!("{example:?}"))) {
                    continue;
                }
                if example.tokens() > self.longest() {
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
            self.watch.advance(if sft.tokens.is_some() { mixture.tokens - before } else { 1 }, 0);
        }
        self.report_mixture(&mixture)?;
        Ok(examples)
    }

    /// Questions and chats take turns, with the drills spread evenly among them.
    fn sources<'a>(
        &self,
        setup: &'a Setup,
        questions: &'a [Question],
        sft: &Sft,
    ) -> Result<Vec<Source<'a>>> {
        let chats = sft.chats.iter().filter_map(|path| setup.data.chats.get(path)).flatten();
        let mut chats: Vec<_> = chats.map(Source::Chat).collect();
        random(setup.recipe.seed, "chats").shuffle(&mut chats);
        let questions = questions.iter().map(Source::Question).collect();
        let mut lists = vec![interleave([(questions, 1.0), (chats, 1.0)])];

        let DrillCounts { plans, comparisons, reading, claims, tables } = sft.drills;
        let mut random = random(setup.recipe.seed, &format!("{}, drills", self.watch.status.stage));
        let mut seeds = |count| (0..count).map(|_| random.u64(..)).collect::<Vec<_>>().into_iter();
        let source = |drill| Source::Drill(Box::new(drill));
        if plans + comparisons + claims > 0 {
            let drills = Drills::new(self.corpus.open.iter().map(|passage| &*passage.title));
            let drills = drills.ok_or_else(|| {
                Error::Invalid(
                    "`drills` are made of titles, and the corpus has too few; leave them out"
                        .into(),
                )
            })?;
            lists.push(seeds(plans).map(|seed| source(drills.plan(seed))).collect());
            lists.push(seeds(comparisons).map(|seed| source(drills.comparison(seed))).collect());
            lists.push(seeds(claims).map(|seed| source(drills.claim(seed))).collect());
        }
        lists.push(seeds(tables).map(|seed| source(Drill::table(seed))).collect());
        if reading > 0 {
            let quiz = QuestionGenerator::new(self.corpus.open.iter().copied().cloned().collect());
            let in_dev = self.dev_wordings();
            let built = seeds(reading).filter_map(|seed| quiz.question(1, seed));
            let built = built.filter(|it| !in_dev.contains(&normalize(&it.question)));
            lists.push(built.map(Box::new).map(Source::Reading).collect());
        }
        Ok(interleave(lists.into_iter().map(|list| {
            let weight = list.len() as f64;
            (list, weight)
        })))
    }

    fn lessons_of<'a>(
        &self,
        source: &'a Source,
    ) -> Result<(Vec<SftExample>, Option<&'a Question>)> {
        let (setup, retriever) = (self.setup, self.corpus.retriever());
        let teach =
            |question| block_on(sft_examples(question, &setup.pack, retriever, &setup.passages));
        Ok(match source {
            Source::Chat(lesson) => (vec![(*lesson).clone()], None),
            Source::Question(question) => (teach(question)?, Some(question)),
            Source::Drill(drill) => {
                (block_on(drill.sft_examples(&setup.pack))?, Some(&drill.question))
            }
            Source::Reading(question) => {
                let mut made = teach(question)?;
                made.retain(|lesson| lesson.part == Part::ContextQa);
                (made, None)
            }
        })
    }

    fn encode(&self, lesson: SftExample) -> Result<Example> {
        let tokenizer = self.setup.checkpoint.tokenizer();
        let prompt = encode_prompt(tokenizer, lesson.prompt)?;
        Ok(Example::Sft { prompt, reply: tokenizer.encode_reply(&lesson.reply)? })
    }

    fn report_mixture(&mut self, mixture: &Mixture) -> Result<()> {
        let (stage, longest) = (self.watch.status.stage.clone(), self.longest());
        let Mixture { examples, tokens, too_long, barren } = mixture;
        let mut left_out = String::new();
        if *barren > 0 {
            left_out += &format!(
                " {barren} questions gave none: a lesson needs gold steps, a program, or an answer \
                 that stands in a supporting or retrieved passage."
            );
        }
        if *too_long > 0 {
            left_out +=
                &format!(" {too_long} of over {longest} tokens were left out; see max_tokens.");
        }
        require(!examples.is_empty(), || match left_out.as_str() {
            "" => {
                format!("stage {stage} has no sft_examples; check its `mix`, `types` and `tokens`")
            }
            why => format!("stage {stage} has no lessons.{why}"),
        })?;
        let parts = examples.iter().map(|(part, count)| format!("{count} {}", part.name()));
        let parts = parts.collect::<Vec<_>>().join(", ");
        self.watch.note(format!("{stage}: {tokens} tokens of lessons ({parts}).{left_out}"));
        self.record("lessons", mixture)
    }
}

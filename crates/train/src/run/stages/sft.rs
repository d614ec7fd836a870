//! AceSearcher's first stage: a mixture of lessons, made from gold and from chats.

use std::collections::BTreeMap;

use hopscotch_data::Question;
use hopscotch_runtime::encode_prompt;
use hopscotch_selfplay::{Lesson, Part, lessons, may_teach};
use pollster::block_on;
use serde::Serialize;

use crate::error::require;
use crate::recipe::{Sft, Stage};
use crate::run::mixing::{Thinning, interleave};
use crate::run::{Run, random};
use crate::{Example, Result};

enum Source<'a> {
    Question(&'a Question),
    Chat(&'a Lesson),
}

#[derive(Default, Serialize)]
struct Mixture {
    examples: BTreeMap<Part, usize>,
    tokens: usize,
    too_long: usize,
    /// Questions whose gold gave no lesson.
    barren: usize,
}

impl Run<'_> {
    pub(super) fn make_lessons(&mut self, stage: &Stage, sft: &Sft) -> Result<Vec<Example>> {
        let (setup, budget) = (self.setup, sft.tokens.unwrap_or(usize::MAX));
        let weight = |part: Part| sft.mix.get(&part).copied().unwrap_or(1.0);
        let (drawn, retriever) = (self.draw(stage, false)?, self.corpus.retriever());
        let questions =
            drawn.iter().take(stage.draw.questions.unwrap_or(usize::MAX)).map(Source::Question);
        let is_unwanted = |question: &Question| {
            let mut taught = Part::ALL.iter().filter(|&&part| may_teach(question, part)).peekable();
            taught.peek().is_some() && taught.all(|&part| weight(part) == 0.0)
        };
        let chats = sft.chats.iter().filter_map(|path| setup.data.chats.get(path)).flatten();
        let mut chats: Vec<_> = chats.map(Source::Chat).collect();
        random(setup.recipe.seed, "chats").shuffle(&mut chats);
        let sources = interleave([(questions.collect(), 1.0), (chats, 1.0)]);

        let (mut examples, mut mixture) = (Vec::new(), Mixture::default());
        let mut parts = Thinning::default();
        self.watch.begin("making lessons", 0, sft.tokens.unwrap_or(sources.len()));
        'sources: for source in sources {
            let before = mixture.tokens;
            let made = match source {
                Source::Chat(lesson) => vec![lesson.clone()],
                Source::Question(question) if is_unwanted(question) => continue,
                Source::Question(question) => {
                    block_on(lessons(question, &setup.pack, retriever, &setup.passages))?
                }
            };
            mixture.barren += usize::from(made.is_empty());
            for lesson in made {
                let part = lesson.part;
                let example = self.encode(lesson)?;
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

    fn encode(&self, lesson: Lesson) -> Result<Example> {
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
            "" => format!("stage {stage} has no lessons; check its `mix`, `types` and `tokens`"),
            why => format!("stage {stage} has no lessons.{why}"),
        })?;
        let parts = examples.iter().map(|(part, count)| format!("{count} {}", part.name()));
        let parts = parts.collect::<Vec<_>>().join(", ");
        self.watch.note(format!("{stage}: {tokens} tokens of lessons ({parts}).{left_out}"));
        self.record("lessons", mixture)
    }
}

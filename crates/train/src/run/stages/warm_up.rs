//! The warm-up: whole episodes to imitate, on a set's questions or on some built from the corpus.

use std::borrow::Cow;
use std::collections::BTreeMap;

use hopscotch_agent::Method;
use hopscotch_agent::metrics::normalize;
use hopscotch_data::Question;
use hopscotch_grad::Example;
use hopscotch_synth::{QuestionGenerator, demonstrate};
use pollster::block_on;
use serde_json::json;

use crate::Result;
use crate::error::require;
use crate::recipe::{Stage, WarmUp};
use crate::run::encoder::Encoder;
use crate::run::mixing::{hop_counts, interleave};
use crate::run::{Run, random};

/// A method is given up on after this many questions in a row that teach it nothing.
const MOST_BARREN: usize = 200;

/// One method's share of the tokens.
struct Course {
    method: Method,
    weight: f64,
    tokens: usize,
    /// The questions that it has had.
    asked: usize,
    barren: usize,
}

impl Run<'_> {
    pub(super) fn demonstrate(&mut self, stage: &Stage, warm_up: &WarmUp) -> Result<Vec<Example>> {
        let (setup, name) = (self.setup, self.watch.status.stage.clone());
        let encoder = Encoder(setup.checkpoint.tokenizer());
        let student = encoder.student(setup, self.corpus);
        let mut gold = self.draw(stage, false)?;
        if warm_up.methods().any(|(method, _)| method == Method::Ambiguous) {
            // Questions with several answers are few, and only they teach a list.
            let (several, one) = gold.into_iter().partition(|it| it.answer_groups.len() > 1);
            gold = interleave([(several, warm_up.several), (one, 1.0 - warm_up.several)]);
        }
        gold.truncate(stage.draw.questions.unwrap_or(usize::MAX));
        let quiz = stage.draw.sets.is_empty();
        let quiz = quiz
            .then(|| QuestionGenerator::new(self.corpus.open.iter().copied().cloned().collect()));
        let supply =
            if quiz.is_some() { stage.draw.questions.unwrap_or(usize::MAX) } else { gold.len() };
        let (mut random, in_dev) = (random(setup.recipe.seed, &name), self.dev_wordings());
        let mut question = |place: usize| -> Option<Cow<Question>> {
            let Some(quiz) = &quiz else { return gold.get(place % gold.len()).map(Cow::Borrowed) };
            let hops = *hop_counts(&warm_up.hops, 1, &mut random).first()?;
            let built = quiz.question(hops, random.u64(..))?;
            (!in_dev.contains(&normalize(&built.question))).then_some(Cow::Owned(built))
        };
        let course = |(method, weight)| Course { method, weight, tokens: 0, asked: 0, barren: 0 };
        let mut courses: Vec<_> = warm_up.methods().map(course).collect();
        // Each method begins at its own place, so that the model reads as many passages as it can.
        // The questions with several answers are at the start.
        courses.sort_by_key(|course| course.method != Method::Ambiguous);
        let apart = gold.len() / courses.len().max(1);

        let (mut examples, mut roles) = (Vec::new(), BTreeMap::<_, usize>::new());
        let (mut tokens, mut too_long) = (0, 0);
        self.watch.begin("making demonstrations", 0, warm_up.tokens);
        'filling: while let Some((at, course)) = most_behind(&mut courses, supply) {
            let question = question(at * apart + course.asked);
            let shown = question
                .map(|it| block_on(demonstrate(&it, course.method, student)))
                .transpose()?;
            (course.asked, course.barren) = (course.asked + 1, course.barren + 1);
            for shown in shown.into_iter().flatten() {
                let (role, example) = (shown.role, Example::Turns { turns: shown.turns });
                let length = example.tokens();
                if length > self.longest() {
                    too_long += 1;
                    continue;
                }
                if tokens + length > warm_up.tokens {
                    break 'filling;
                }
                (tokens, course.tokens, course.barren) =
                    (tokens + length, course.tokens + length, 0);
                *roles.entry(role).or_default() += 1;
                examples.push(example);
                self.watch.advance(length, 0);
            }
        }

        let origin =
            if quiz.is_some() { "questions built by rule from the corpus" } else { "gold" };
        let left_out = match too_long {
            0 => String::new(),
            count => {
                format!(" {count} of over {} tokens were left out; see max_tokens.", self.longest())
            }
        };
        require(!examples.is_empty(), || {
            format!(
                "{name} could make no demonstration from {origin}. It needs answers that stand in \
                 the passages, and the rules need English sentences with names, dates or numbers; \
                 check `tokens` too.{left_out}"
            )
        })?;
        let parts: Vec<_> = roles.iter().map(|(role, count)| format!("{count} {role}")).collect();
        self.watch.note(format!(
            "{name}: {tokens} tokens of demonstrations from {origin} ({}).{left_out}",
            parts.join(", ")
        ));
        for course in courses.iter().filter(|course| course.tokens == 0) {
            self.watch
                .note(format!("None could be made for {}, which stays untaught.", course.method));
        }
        self.record("lessons", json!({"examples": roles, "tokens": tokens, "too_long": too_long}))?;
        Ok(examples)
    }
}

/// Of the courses that still have questions, the one furthest short of its share, and its place.
fn most_behind(courses: &mut [Course], supply: usize) -> Option<(usize, &mut Course)> {
    let open = courses.iter_mut().enumerate();
    let open = open.filter(|(_, it)| it.asked < supply && it.barren < MOST_BARREN);
    let progress = |course: &Course| course.tokens as f64 / course.weight;
    open.min_by(|a, b| progress(a.1).total_cmp(&progress(b.1)))
}

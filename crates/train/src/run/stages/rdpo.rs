//! CAFE's update of the critic, up to its examples: pairs of feedback from the agent's latest round.

use hopscotch_grad::Example;
use hopscotch_selfplay::cafe::{self, Matching, Pair};
use hopscotch_selfplay::grpo::Group;
use serde_json::json;

use crate::recipe::{ITSELF, Rdpo, Work};
use crate::run::Run;
use crate::run::episodes::Episodes;
use crate::run::journal::read_lines;
use crate::run::online::batch_file;
use crate::run::policy::{Role, Sampling};
use crate::{Relay, Result};

impl Run<'_> {
    pub(super) fn pair_feedback(&mut self, stage: &Rdpo) -> Result<Vec<Example>> {
        let mut matching = Matching::default();
        matching.similarity = stage.similarity as f32;
        matching.length_ratio = stage.length_ratio as f32;
        let groups = self.groups_with_pairs(&matching)?;
        let mut pairs: Vec<Pair> =
            groups.iter().flat_map(|it| cafe::pairs(it, &matching)).collect();
        let matched = pairs.len();
        if let Some(judge) = &stage.judge {
            pairs = self.keep_sound(&pairs, judge)?;
        }
        let example = |pair: &Pair| {
            let (prompt, chosen) = (pair.chosen.prompt_ids.clone(), pair.chosen.ids.clone());
            if stage.imitate {
                return Example::Sft { prompt, reply: chosen };
            }
            let (rejected, beta, nll) =
                (pair.rejected.ids.clone(), stage.beta as f32, stage.nll as f32);
            Example::Dpo { prompt, chosen, rejected, reference: [0.0; 2], beta, nll }
        };
        let mut examples: Vec<_> = pairs.iter().map(example).collect();
        let too_long = examples.extract_if(.., |it| it.tokens() > self.longest()).count();

        let (name, kept) = (&self.watch.status.stage, examples.len());
        self.watch.note(format!(
            "{name}: pairs of feedback on like histories: {matched} found, {kept} learned from"
        ));
        if matched == 0 {
            self.watch.note(
                "This round has nothing to learn from: a pair needs two rollouts that asked at a \
                 like point, one right and one wrong. Try more `rollouts` or `batches` in the cafe \
                 stage, or a lower `similarity`.",
            );
        }
        self.record("pairs", json!({"matched": matched, "pairs": kept, "too_long": too_long}))?;
        Ok(examples)
    }

    fn groups_with_pairs(&self, matching: &Matching) -> Result<Vec<Group>> {
        let mut groups = Vec::new();
        let Some(round) = self.latest(|it| matches!(it.work, Work::Cafe(_))) else {
            return Ok(groups);
        };
        let batches = round.stage.work.online().map_or(0, |online| online.batches);
        let files =
            (0..batches).map(|done| self.folder.join(&batch_file("groups", &round.name, done)));
        for file in files.filter(|file| self.setup.ranks.has(file)) {
            read_lines(&self.setup.ranks, &file, |group: Group| {
                if !cafe::pairs(&group, matching).is_empty() {
                    groups.push(group);
                }
            })?;
        }
        Ok(groups)
    }

    fn keep_sound<'p>(&mut self, pairs: &[Pair<'p>], judge: &str) -> Result<Vec<Pair<'p>>> {
        let (setup, journal) = (self.setup, self.round_journal());
        let [own] = self.policy.players([Role::Solver], Sampling::GREEDY, ITSELF)?;
        let judge = match judge {
            ITSELF => own.policy(0),
            other => setup.advisor(other)?.policy(0),
        };
        let (mut sound, mut each) = (Vec::new(), pairs.iter());
        let mut episodes = Episodes::new(setup, pairs, journal, "judging pairs");
        episodes.is_advised = true;
        let decide = async |place: usize| pairs[place].is_sound(&*judge).await;
        episodes.play(&mut self.watch, decide, |verdict, _| {
            sound.extend(each.next().filter(|_| verdict == Some(true)));
            0
        })?;
        Ok(sound)
    }
}

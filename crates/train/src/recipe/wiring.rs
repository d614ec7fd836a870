//! Whether a recipe's stages fit together.

use std::collections::HashSet;

use hopscotch_formats::Tuning;

use super::limits::Checked;
use super::{Recipe, START, StageConfig};
use crate::stages::StageKind;

impl Recipe {
    pub(super) fn check_wiring(&self) -> Checked {
        self.check_names()?;
        self.check_tuning()?;
        if self.corpus.is_some() && self.index.is_some() && !self.searches_server() {
            return Err("`corpus` is made into the index; give either it or `index`".into());
        }
        self.check_server()?;
        let blocks = self.stages.chunk_by(|a, b| a.timing.repeat == b.timing.repeat);
        if blocks.filter(|stages| stages[0].timing.repeat).count() > 1 {
            return Err("the stages that `repeat` are one loop; put them next to each other".into());
        }
        if self.frozen.is_some() && !self.has(|kind| matches!(kind, StageKind::Cafe(_))) {
            return Err("`frozen` is for a recipe with a cafe stage; leave it out".into());
        }
        if self.proposer_adapter.is_some() && !self.proposes() {
            return Err("no stage has a proposer; leave `proposer_adapter` out".into());
        }
        for stage in self.running() {
            self.check_inputs(stage)
                .map_err(|problem| format!("stage {}: {problem}", stage.name))?;
        }
        if self.rounds().is_empty() {
            return Err("it has no stage to run".into());
        }
        Ok(())
    }

    fn check_server(&self) -> Checked {
        if self.searches_server() && self.holds_out() {
            return Err("a retrieval server cannot keep documents back for dev; give questions \
                        with --set dev=FILE, or score nothing with --set dev.held_out=0"
                .into());
        }
        if self.searches_server() && self.makes_questions() && self.corpus.is_none() {
            return Err("it makes questions from passages, which a retrieval server cannot list; \
                        give some of the server's with --set corpus=FILE"
                .into());
        }
        Ok(())
    }

    fn check_names(&self) -> Checked {
        let rounds = self.rounds();
        let mut names = HashSet::from([START.to_owned()]);
        for stage in &self.stages {
            let own = rounds.iter().filter(|round| std::ptr::eq(round.stage, stage));
            let own: HashSet<_> = own.map(|round| &round.name).chain([&stage.name]).collect();
            if let Some(name) = own.into_iter().find(|name| !names.insert(name.to_lowercase())) {
                return Err(format!("the name {name} is taken; give that stage another `name`"));
            }
        }
        Ok(())
    }

    fn check_tuning(&self) -> Checked {
        match self.tuning {
            Tuning::Full if self.adapter.is_some() => Err("full tuning cannot start from an \
                adapter; merge it with `hopscotch export`, and give that as the model"
                .into()),
            Tuning::Full if self.proposes() || self.frozen.is_some() => Err("a proposer or a \
                frozen role is a second adapter on the same base; use tuning=lora"
                .into()),
            _ => Ok(()),
        }
    }

    fn check_inputs(&self, stage: &StageConfig) -> Checked {
        stage.kind.check_wiring(self, stage)?;
        for maker in stage.draw.sets.used().filter_map(|(name, _)| self.maker(stage, name)) {
            let name = &maker.name;
            if !maker.kind.gives_questions() {
                return Err(format!(
                    "`sets` names the stage {name}, which gives no questions; name a write, mine, \
                     filter or acesearcher stage, or a set"
                ));
            }
            if !self.runs(maker) && maker.draw.sets.is_empty() {
                return Err(format!("its questions come from {name}, which does not run"));
            }
            self.check_inputs(maker)?;
        }
        Ok(())
    }
}

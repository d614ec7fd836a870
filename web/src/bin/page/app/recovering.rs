//! Going on when the GPU computes wrongly, is lost or runs out of memory.

use hopscotch_model::Preset;
use hopscotch_web::protocol::{Command, Reply};
use leptos::prelude::*;

use super::{App, Outcome, Phase};
use crate::address::given;

/// What the GPU has done since the page was opened.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gpu {
    #[default]
    Sound,
    /// A driver's reset passes, so it gets one more chance.
    LostOnce,
    LostAgain,
    Wrong,
}

impl Gpu {
    pub fn is_given_up(self) -> bool {
        matches!(self, Self::LostAgain | Self::Wrong)
    }

    pub fn notice(self) -> Option<&'static str> {
        match self {
            Self::Sound => None,
            Self::LostOnce => {
                Some("The GPU was lost or ran out of memory, and has been opened again.")
            }
            Self::LostAgain => Some(
                "The GPU failed twice, so the CPU now runs the model, more slowly. A smaller \
                 model may fit the GPU: reload the page to try.",
            ),
            Self::Wrong => Some(
                "This GPU failed its kernel checks and would garble answers, so the CPU runs \
                 the model, more slowly.",
            ),
        }
    }
}

impl App {
    /// Takes up what a lost GPU interrupted, on a new worker. False if that is not what happened.
    pub(super) fn recover(self) -> bool {
        let gpu = self.gpu.get_value();
        if gpu.is_given_up() || !self.link().is_ok_and(|link| link.has_lost_gpu()) {
            return false;
        }
        self.judge_gpu(if gpu == Gpu::Sound { Gpu::LostOnce } else { Gpu::LostAgain });
        // Nobody chose the 3B, and it may be what did not fit.
        let steps_down = given(self.settings.model).is_none()
            && self.model.write().take_if(|model| model == Preset::LARGEST).is_some();
        self.pace.update(|pace| pace.iter_mut().for_each(|pace| pace.suits_largest = false));
        match self.phase.get() {
            // Nobody has agreed to a download yet.
            _ if steps_down => self.restart(),
            Phase::Locating => self.restart(),
            phase => {
                if let Phase::Working(job) = phase {
                    self.waiting.update(|waiting| _ = waiting.get_or_insert(job));
                }
                self.begin(Phase::Loading(None), async move {
                    self.open().await?;
                    self.load().await
                });
            }
        }
        true
    }

    /// Drivers differ, and a wrong kernel would otherwise show only as nonsense. If one is wrong,
    /// everything begins again on the CPU.
    pub(super) async fn has_sound_kernels(self) -> Outcome<bool> {
        match self.call(Command::SelfTest { thorough: false }).await {
            Ok(Reply::Checked { checks }) if checks.iter().all(|it| it.passed) => return Ok(true),
            Err(message) if self.link()?.has_lost_gpu() => return Err(message),
            _ => self.judge_gpu(Gpu::Wrong),
        }
        // A large model was the default only for the GPU's sake.
        if given(self.settings.model).is_none() {
            self.model.write().take_if(|model| model == Preset::LARGE || model == Preset::LARGEST);
        }
        self.restart();
        Ok(false)
    }

    fn judge_gpu(self, gpu: Gpu) {
        self.gpu.set_value(gpu);
        if gpu.is_given_up() {
            self.pace.set(None);
        }
    }
}

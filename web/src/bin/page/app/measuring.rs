//! The benchmark.

use hopscotch_web::{
    choice::{local_name, own_models},
    protocol::{Command, Reply},
};
use leptos::prelude::*;

use super::{App, Phase, unexpected};
use crate::browser;

impl App {
    pub fn measure(self) {
        let (Phase::Ready, Some(backend)) = (self.phase.get(), self.backend.get()) else { return };
        self.begin(Phase::Measuring, async move {
            // Without a GPU, the longer run would take minutes.
            let (prompt, decode) = if backend.hardware_gpu { (512, 128) } else { (128, 32) };
            let measured = self.call(Command::Benchmark { prompt, decode }).await?;
            let Reply::Measured(speed) = measured else { return unexpected() };
            let model = self.model.get().unwrap_or_default();
            let own = self.site.filter(|site| own_models(site).iter().any(|own| own.0 == model));
            let model = own.map_or(local_name(&model).unwrap_or(&model), |site| &site.name);
            self.speed_report.set(Some(speed.report(model, &backend, &browser::user_agent())));
            self.phase.set(Phase::Ready);
            Ok(())
        });
    }
}

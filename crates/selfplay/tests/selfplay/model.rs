//! A model that is a function. The tests of `eval`, `synth` and `train` use it too.

use futures::future::LocalBoxFuture;
use hopscotch_agent::{Call, Generation, Policy, Result};

pub struct Model<F>(pub F);

impl<F: AsyncFn(Call) -> Generation> Policy for Model<F> {
    fn reply<'a>(
        &'a self,
        call: Call,
        _: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        Box::pin(async { Ok(self.0(call).await) })
    }
}

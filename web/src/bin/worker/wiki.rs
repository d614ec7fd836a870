//! HTTP for the Wikipedia retriever. No cookie goes with a request.

use futures::future::LocalBoxFuture;
use hopscotch_runtime::wikipedia::{Fetch, Reply, user_agent};
use js_sys::{ArrayBuffer, Uint8Array};
use web_sys::{AbortSignal, Headers, RequestInit, Response};

use crate::{
    http::retry_after,
    js::{describe, resolve, scope, sleep},
    retry::Delay,
};

const PATIENCE_MILLISECONDS: u32 = 20_000;

pub struct Http;

impl Fetch for Http {
    fn get<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, Result<Reply, String>> {
        Box::pin(async move {
            // The contact is the site's origin, which the browser tells the wiki in any case.
            let caller = user_agent(Some(&scope().location().origin()));
            let headers = Headers::new().map_err(describe)?;
            headers.set("Api-User-Agent", &caller).map_err(describe)?;
            let options = RequestInit::new();
            options.set_headers(&headers);
            options.set_signal(Some(&AbortSignal::timeout_with_u32(PATIENCE_MILLISECONDS)));
            let response: Response =
                resolve(scope().fetch_with_str_and_init(url, &options)).await?;
            let body: ArrayBuffer = resolve(response.array_buffer().map_err(describe)?).await?;
            let retry_after = retry_after(&response).map(|seconds| seconds.ceil() as u64);
            Ok(Reply {
                status: response.status(),
                retry_after,
                body: Uint8Array::new(&body).to_vec(),
            })
        })
    }

    fn wait<'a>(&'a self, seconds: f64, why: &'a str) -> LocalBoxFuture<'a, ()> {
        Box::pin(async move {
            let _delay = Delay::announce(format!("{why}: waiting {} s.", seconds.ceil()));
            sleep(seconds).await;
        })
    }

    fn is_identified(&self) -> bool {
        true
    }
}

//! `serve`: the page's static files, and an index's `/retrieve`, over HTTP.

mod connections;
mod files;
mod hosts;
mod retrieve;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use axum::{Router, middleware};
use hopscotch_agent::Retriever;
use hopscotch_search::Mode;

use crate::installed;
use crate::options::{DeviceArgs, up_to};
use crate::report::note;
use crate::retrieval::{RetrievalArgs, RetrievalPlan, protocol};
use hosts::Hosts;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the built page [default: the release's page, else dist; none with --index]
    pub dir: Option<PathBuf>,
    /// The address to listen on; 0.0.0.0 opens it to the network
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 8080)]
    pub port: u16,
    /// Also answer to this name, and to pages on it, as behind a proxy; may be repeated
    #[arg(long, value_name = "NAME", value_parser = hosts::parse_name)]
    pub allow_host: Vec<String>,
    /// Disconnect a client that neither asks nor reads for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = up_to(86_400))]
    pub timeout: usize,
    /// Answer Search-R1's POST /retrieve from a folder, a file of `hopscotch index`, or sample
    #[arg(long)]
    pub index: Option<PathBuf>,
    /// How to rank its passages [default: as the index was built]
    #[arg(long, value_name = "hybrid|dense|bm25", requires = "index")]
    pub retriever: Option<Mode>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

/// Serves until it fails. `on_ready` hears each address once it can be called.
pub async fn run(args: &Args, on_ready: impl Fn(String) -> Result<()>) -> Result<()> {
    let folder = args.dir.clone().or_else(|| args.index.is_none().then(installed::page));
    let site = folder.as_deref().map(files::router).transpose()?.unwrap_or_default();
    let listener = listen(&args.host, args.port)?;
    let retriever = load_retriever(args).await?;

    let mut address = listener.local_addr()?;
    let is_on_loopback = address.ip().to_canonical().is_loopback();
    let hosts = Hosts { is_on_loopback, own: args.host.clone(), allowed: args.allow_host.clone() };
    let guard = middleware::from_fn_with_state(Arc::new(hosts), hosts::guard);
    let timeout = Duration::from_secs(args.timeout as u64);
    let serve = move |routes: Router| connections::serve(listener, routes.layer(guard), timeout);
    if !is_on_loopback {
        note(match retriever {
            Some(_) => "Whoever can reach this machine can read the index: there is no password.",
            None => "Other machines can connect, but browsers give them WebGPU only over HTTPS.",
        });
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    if let Some(folder) = folder {
        note(format_args!("Serving {}; stop with Ctrl-C", folder.display()));
        on_ready(format!("http://{address}/"))?;
    }
    let Some(retriever) = retriever else { return serve(site) };
    note(format_args!("Searching {}; stop with Ctrl-C", retriever.name()));
    on_ready(format!("http://{address}{}", protocol::PATH))?;

    // A retriever stays on the thread that loaded it.
    let (routes, searches) = retrieve::router(timeout);
    let server = std::thread::Builder::new().spawn(|| serve(routes.merge(site)))?;
    searches.answer(&*retriever).await?;
    server.join().unwrap_or_else(|_| Err(anyhow!("the server stopped")))
}

async fn load_retriever(args: &Args) -> Result<Option<Rc<dyn Retriever>>> {
    let Some(index) = args.index.clone() else { return Ok(None) };
    let named = RetrievalArgs { index: Some(index), retriever: args.retriever };
    let plan = RetrievalPlan::open(&named, &args.device).await?;
    ensure!(!plan.is_remote(), "give --index a file from `hopscotch index`, or sample");
    plan.load(&args.device, None).await.map(Some)
}

fn listen(host: &str, port: u16) -> Result<TcpListener> {
    let listener = TcpListener::bind((host, port)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("port {port} is taken; choose another with --port, or --port 0 for a free one")
        }
        _ => anyhow!("cannot listen on {host}, port {port} ({error}); check --host and --port"),
    })?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

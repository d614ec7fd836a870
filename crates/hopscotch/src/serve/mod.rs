//! `serve`: the page's static files, and an index's `/retrieve`, over HTTP.

mod files;
mod retrieve;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use axum::Router;
use hopscotch_agent::Retriever;
use hopscotch_search::Mode;

use crate::installed;
use crate::options::DeviceArgs;
use crate::report::note;
use crate::retrieval::{RetrievalArgs, RetrievalPlan, protocol};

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
    /// Answer Search-R1's POST /retrieve from this file of `hopscotch index`, or from sample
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
    if !address.ip().is_loopback() {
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
    let Some(retriever) = retriever else { return serve(listener, site) };
    note(format_args!("Searching {}; stop with Ctrl-C", retriever.name()));
    on_ready(format!("http://{address}{}", protocol::PATH))?;

    // A retriever stays on the thread that loaded it.
    let (routes, searches) = retrieve::router();
    let server = std::thread::Builder::new().spawn(|| serve(listener, routes.merge(site)))?;
    searches.answer(&*retriever).await?;
    server.join().unwrap_or_else(|_| Err(anyhow!("the server stopped")))
}

async fn load_retriever(args: &Args) -> Result<Option<Rc<dyn Retriever>>> {
    let Some(index) = args.index.clone() else { return Ok(None) };
    let plan =
        RetrievalPlan::new(&RetrievalArgs { index: Some(index), retriever: args.retriever })?;
    ensure!(!plan.is_remote(), "give --index a file from `hopscotch index`, or sample");
    plan.load(&args.device, None).await.map(Some)
}

fn serve(listener: TcpListener, routes: Router) -> Result<()> {
    // The timer is for axum, which pauses after a failed accept.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
    runtime.block_on(served).context("the server stopped")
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

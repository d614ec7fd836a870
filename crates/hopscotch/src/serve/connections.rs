//! Accepting connections, so that clients that stall cost a bounded amount for a bounded time.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;

/// More wait to be accepted.
const MOST_CONNECTIONS: usize = 256;
/// Of a request's head, and of a reply that its client has yet to read.
const BUFFER_BYTES: usize = 256 << 10;

/// Serves for ever. A client that neither asks nor reads for `timeout` is disconnected.
pub fn serve(listener: std::net::TcpListener, routes: Router, timeout: Duration) -> Result<()> {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(timeout).max_buf_size(BUFFER_BYTES);
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let place = places.clone().acquire_owned().await?;
            // axum's `accept` waits out errors, such as a lack of file descriptors.
            let (stream, _) = Listener::accept(&mut listener).await;
            // A reply's last chunk is small, and would wait for the one before to be acknowledged.
            _ = stream.set_nodelay(true);
            let mut stream = TimeoutStream::new(stream);
            stream.set_write_timeout(Some(timeout));
            let service = TowerToHyperService::new(routes.clone());
            let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service);
            tokio::spawn(async move {
                _ = connection.await;
                drop(place);
            });
        }
    })
}

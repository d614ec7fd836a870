//! What can go wrong between here and a wiki. Each `api` is the address of its `api.php`.

/// Why a wiki could not be searched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is neither a language code nor an address.
    #[error(
        "wikipedia:{0} names no wiki; use a language code, as in wikipedia:de, or the address of \
         an API, as in wikipedia:https://wiki.example.org/w/api.php"
    )]
    UnknownSite(String),
    /// No reply came.
    #[error("cannot reach {api} ({reason}); check the connection and the address")]
    Unreachable {
        /// The wiki.
        api: String,
        /// As the [`Fetch`](super::Fetch) gave it.
        reason: String,
    },
    /// Too many requests were made.
    #[error(
        "{api} is limiting the rate of requests; wait {} and try again",
        .seconds.map_or("a few minutes".to_owned(), |seconds| format!("{seconds} seconds"))
    )]
    RateLimited {
        /// The wiki.
        api: String,
        /// How long it asked us to wait.
        seconds: Option<u64>,
    },
    /// The HTTP status was not a success.
    #[error("{api} answered HTTP {status}; {}", cure(*.status))]
    Status {
        /// The wiki.
        api: String,
        /// The status.
        status: u16,
    },
    /// The API reported an error of its own.
    #[error("{api} refused the request ({code}): {info}")]
    Api {
        /// The wiki.
        api: String,
        /// MediaWiki's name for the error.
        code: String,
        /// Its explanation.
        info: String,
    },
    /// The reply is not the API's.
    #[error(
        "{api} sent {what}, not the reply of MediaWiki's API; check the address, which should end \
         in api.php, and any network login page"
    )]
    NotTheApi {
        /// The wiki.
        api: String,
        /// What came instead.
        what: &'static str,
    },
    /// The wiki cannot give articles as plain text.
    #[error("{api} gives no plain text of its pages; the wiki needs the TextExtracts extension")]
    NoExtracts {
        /// The wiki.
        api: String,
    },
    /// An article could not be split or ranked.
    #[error(transparent)]
    Search(#[from] hopscotch_search::Error),
}

fn cure(status: u16) -> &'static str {
    match status {
        401 | 403 => "the wiki is private, or it wants contact details in the User-Agent",
        500.. => "try again later",
        _ => "check the address, which should end in api.php",
    }
}

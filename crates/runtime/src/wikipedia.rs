//! Live Wikipedia as the agent's `Retriever`, through MediaWiki's Action API.
//!
//! The wiki's own search finds a few articles. Their whole text is fetched and split into passages,
//! which BM25 ranks against the query. The caller supplies the HTTP, as a [`Fetch`].

mod api;
mod etiquette;

use std::collections::VecDeque;

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
use hopscotch_agent::{self as agent, Passage, Retriever};
use hopscotch_data::{Block, Record};
use hopscotch_search::Index;

use api::Page;
pub use api::{Reply, Site};
use etiquette::Etiquette;
pub use etiquette::{is_contact, user_agent};

use crate::{Error, Result};

/// Each costs a request, since the API gives one whole article at a time.
const ARTICLES_A_SEARCH: usize = 3;
/// A question's hops keep finding the same articles.
const ARTICLES_KEPT: usize = 64;
/// Wikipedia refuses a longer search.
const MOST_SEARCH_CHARACTERS: usize = 300;

/// Something that can make an HTTP GET.
pub trait Fetch {
    /// The reply, whatever its status, or else the reason why none came.
    fn get<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, std::result::Result<Reply, String>>;

    /// Lets `seconds` pass, and tells the user `why`.
    fn wait<'a>(&'a self, seconds: f64, why: &'a str) -> LocalBoxFuture<'a, ()>;

    /// Whether its requests say how to reach their sender, or come from a browser.
    fn is_identified(&self) -> bool;
}

/// Searches a wiki.
pub struct Wikipedia<F> {
    site: Site,
    fetch: F,
    etiquette: Etiquette,
    /// Page ids and passages, oldest first. Holding the lock keeps requests in series, as the API's
    /// etiquette asks.
    articles: Mutex<VecDeque<(u64, Vec<Passage>)>>,
}

impl<F: Fetch> Wikipedia<F> {
    /// Sends nothing until it is searched.
    pub fn new(site: Site, fetch: F) -> Self {
        let etiquette = Etiquette::new(site.is_wikimedia() && !fetch.is_identified());
        Self { site, fetch, etiquette, articles: Mutex::default() }
    }

    /// Up to `k` passages, best first.
    pub async fn search(&self, query: &str, k: usize) -> Result<Vec<Passage>> {
        let mut kept = self.articles.lock().await;
        let mut passages = Vec::new();
        for id in self.find(query).await? {
            let place = kept.iter().position(|(known, _)| *known == id);
            let article = match place.and_then(|place| kept.remove(place)) {
                Some((_, article)) => article,
                None => self.read(id).await?,
            };
            passages.extend(article.iter().cloned());
            kept.push_back((id, article));
            if kept.len() > ARTICLES_KEPT {
                kept.pop_front();
            }
        }
        rank(passages, query, k)
    }

    /// The articles with all the query's words, made up if need be from those with any of them.
    async fn find(&self, query: &str) -> Result<Vec<u64>> {
        let words = keywords(query);
        let mut ids = Vec::new();
        for joint in [" ", " OR "].into_iter().take(words.len()) {
            let url = self.site.search_url(&join_within_limit(&words, joint), ARTICLES_A_SEARCH);
            for id in self.site.found(&self.get(&url).await?)? {
                if !ids.contains(&id) {
                    ids.push(id);
                }
            }
            if ids.len() >= ARTICLES_A_SEARCH {
                break;
            }
        }
        ids.truncate(ARTICLES_A_SEARCH);
        Ok(ids)
    }

    async fn read(&self, id: u64) -> Result<Vec<Passage>> {
        let page = self.site.page(&self.get(&self.site.page_url(id)).await?)?;
        Ok(page.map_or(Vec::new(), split))
    }

    async fn get(&self, url: &str) -> Result<Reply> {
        let api = self.site.api();
        let unreachable = |reason| {
            Error::Wiki(format!(
                "cannot reach {api} ({reason}); check the connection and the address"
            ))
        };
        self.etiquette.get(&self.fetch, url).await.map_err(unreachable)
    }
}

impl<F: Fetch> Retriever for Wikipedia<F> {
    fn name(&self) -> String {
        self.site.name().to_owned()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, agent::Result<Vec<Passage>>> {
        Box::pin(async move {
            self.search(query, k).await.map_err(|error| agent::Error::Retriever(error.into()))
        })
    }
}

/// Plain lower-case words, so that nothing in a query (`-dog`, `NOT`, `insource:`) is an operator.
fn keywords(query: &str) -> Vec<String> {
    // Not "all but letters": that would cut words at their combining marks.
    let parts = |c: char| {
        let is_mark = c.is_ascii_punctuation() || "‘’“”„«»–—…¿¡？。，".contains(c);
        is_mark || c.is_whitespace() || c.is_control()
    };
    // The search wants every word, and an article need not have a question's grammar.
    let words = query.split(parts).filter(|word| !word.is_empty());
    hopscotch_data::keywords(words).into_iter().map(str::to_lowercase).collect()
}

fn join_within_limit(words: &[String], joint: &str) -> String {
    let mut text: String = words[0].chars().take(MOST_SEARCH_CHARACTERS).collect();
    for word in &words[1..] {
        if text.chars().count() + joint.len() + word.chars().count() > MOST_SEARCH_CHARACTERS {
            break;
        }
        text.extend([joint, word]);
    }
    text
}

/// An extract has a paragraph a line, and headings like `== Life ==`.
fn split(page: Page) -> Vec<Passage> {
    let lines: Vec<&str> = page.text.lines().map(str::trim).collect();
    let sections = lines.split(|line| line.starts_with("==") && line.ends_with("=="));
    let records = sections.flat_map(|lines| {
        let blocks = lines.iter().map(|&line| Block::Paragraph(line.to_owned()));
        hopscotch_data::split("", "", blocks.collect())
    });
    let passage = |(Record { text, .. }, number): (Record, u32)| {
        Passage::new(format!("{}#{number}", page.title), &page.title, text).with_source(&page.url)
    };
    records.zip(1..).map(passage).collect()
}

fn rank(mut passages: Vec<Passage>, query: &str, k: usize) -> Result<Vec<Passage>> {
    if passages.is_empty() {
        return Ok(passages);
    }
    let rows = passages
        .iter()
        .enumerate()
        .map(|(row, passage)| Passage::new(row.to_string(), &passage.title, &passage.text));
    for hit in Index::new(rows.collect())?.bm25(query, k) {
        passages[hit.row as usize].score = hit.score;
    }
    // The wiki also finds by stems and redirects. Passages that share no word keep its order.
    passages.sort_by(|a, b| b.score.total_cmp(&a.score));
    passages.truncate(k);
    Ok(passages)
}

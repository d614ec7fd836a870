//! From a choice of corpus to its files, and from those to something that can be searched.

use hopscotch_engine::{Device, Encoder};
use hopscotch_formats::Site;
use hopscotch_model::ByteSource;
use hopscotch_runtime::wikipedia::{self, Wikipedia};
use hopscotch_runtime::{Embedder, IndexRetriever, RetrieverOptions};
use hopscotch_search::Index;
use hopscotch_web::{
    choice::{EMBEDDER, FILES, FILES_INDEX, SAMPLE, WIKIPEDIA, short_name},
    own_files::Unstored,
    protocol::{Files, Reply},
    studio::Source,
};

use crate::{
    Result, documents,
    indexing::{self, SAMPLE_OWNER},
    js::absolute,
    local::LocalFile,
    locate::{Package, describe_files, meter_for, permitted},
    published,
    queue::Sender,
    remote::RemoteFile,
    wiki::Http,
};

const SITES_INDEX: &str = "index";
/// An index is held whole, twice while it is read, and WebAssembly has 4 GB.
const MOST_INDEX_BYTES: u64 = 1_000_000_000;

/// What is open. The embedder outlives a change of corpus.
#[derive(Default)]
pub struct Search {
    pub source: Option<Source>,
    embedder: Option<Embedder>,
    /// The address of the index in `source`, which need not be fetched again.
    address: Option<String>,
}

/// A corpus's files, found and not yet read.
struct Found {
    /// What traces call it.
    name: String,
    passages: Passages,
    embedder: Option<Package>,
}

enum Passages {
    Hosted(RemoteFile),
    Local(LocalFile),
    /// The sample, on a site that has no index of it.
    Unindexed,
    Documents,
    Wiki(wikipedia::Site),
}

async fn find(site: &Site, choice: &str) -> Result<Found> {
    let own = site.published.as_ref();
    let (name, passages) = match (choice, own) {
        (SAMPLE, Some(own)) => {
            (SITES_INDEX, Passages::Hosted(published::find(SITES_INDEX, &own.index).await?))
        }
        (SAMPLE, None) => {
            let file = RemoteFile::find(SAMPLE_OWNER, absolute("sample.index")?.href()).await;
            (SAMPLE, file.map_or(Passages::Unindexed, Passages::Hosted))
        }
        (_, Some(_)) => return Err("this site searches only its own documents".into()),
        (FILES, _) => (FILES_INDEX, Passages::Documents),
        (WIKIPEDIA, _) => {
            let name = format!("{WIKIPEDIA}:{}", site.wikipedia.as_deref().unwrap_or("en"));
            let wiki = wikipedia::Site::parse(&name).ok_or("site.json names no wiki")??;
            return Ok(Found { name, passages: Passages::Wiki(wiki), embedder: None });
        }
        (address, _) => (short_name(address), find_index(site, address).await?),
    };
    let embedder = match own.map(|own| own.embedder.as_deref()) {
        None => Some(Package::find(site, EMBEDDER).await?),
        Some(None) => None,
        Some(Some(file)) => Some(Package::find_encoder(site, file).await?),
    };
    Ok(Found { name: name.into(), passages, embedder })
}

async fn find_index(site: &Site, address: &str) -> Result<Passages> {
    if let Some(file) = LocalFile::find(address).await? {
        return Ok(Passages::Local(file));
    }
    if !address.ends_with(".index") {
        let known = format!("use {SAMPLE}, {WIKIPEDIA}, {FILES} or an .index file");
        return Err(format!("there is no corpus called \"{address}\"; {known}").into());
    }
    let url = permitted(site, address, "an index")?;
    let file = RemoteFile::find(short_name(address), url.clone()).await;
    let file = file.map_err(|refusal| format!("{url}: {refusal}. Check the address"))?;
    if file.size() > Some(MOST_INDEX_BYTES) {
        return Err(format!("{url} is over 1 GB, which is more than a tab can search").into());
    }
    Ok(Passages::Hosted(file))
}

impl Search {
    /// The files that opening `choice` would read.
    pub async fn describe(&self, site: &Site, choice: &str) -> Result<Vec<Files>> {
        let Found { name, passages, embedder } = find(site, choice).await?;
        let mut files = Vec::new();
        if let Passages::Hosted(file) = passages
            && self.address.as_deref() != Some(file.url())
        {
            files.push(describe_files(&name, &[&file]));
        }
        files.extend(embedder.filter(|_| self.embedder.is_none()).map(|it| it.describe()));
        Ok(files)
    }

    pub async fn open(
        &mut self,
        (site, device): (&Site, &Device),
        (choice, files): (&str, &[Unstored]),
        sender: Sender,
    ) -> Result<Reply> {
        (self.source, self.address) = (None, None);
        let Found { name, passages, embedder: package } = find(site, choice).await?;
        let (mut stored, mut address) = (true, None);
        let mut embedder = async |name: &str| -> Result<Embedder> {
            if self.embedder.is_none() {
                let package = package.as_ref().ok_or("this site has no embedder")?;
                let (checkpoint, meter) = package.open(sender).await?;
                let encoder = Encoder::load(device, &checkpoint, |_, _| {}).await?;
                (self.embedder, stored) =
                    (Some(Embedder::new(encoder, name)), !meter.unstored.get());
            }
            Ok(self.embedder.clone().ok_or("the embedder did not load")?)
        };
        let (mut unstored, mut refused) = (false, Vec::new());
        let index = match passages {
            Passages::Wiki(wiki) => {
                self.source = Some(Source::Remote(std::rc::Rc::new(Wikipedia::new(wiki, Http))));
                return Ok(Reply::Opened { stored: true, map: Default::default(), refused });
            }
            Passages::Hosted(file) => {
                address = Some(file.url().to_owned());
                let meter = meter_for(describe_files(&name, &[&file]), sender);
                let index = published::read_index(&file, &meter).await?;
                unstored = meter.unstored.get();
                Some(index)
            }
            Passages::Local(file) => {
                Some(Index::from_bytes(file.name(), &file.read_whole(MOST_INDEX_BYTES).await?)?)
            }
            Passages::Unindexed => {
                Some(indexing::sample(&embedder(EMBEDDER).await?, sender).await?)
            }
            Passages::Documents => {
                let library = documents::open(files, &embedder(EMBEDDER).await?, sender).await?;
                refused = library.refused;
                library.index
            }
        };
        if let Some(index) = index {
            // An exported site's embedder is whichever made its index.
            let maker =
                index.embedder().map(|own| if site.published.is_some() { own } else { EMBEDDER });
            let embedder = match maker.filter(|_| package.is_some()) {
                Some(maker) => Some(embedder(maker).await?),
                None => None,
            };
            let options = RetrieverOptions::default();
            let retriever = IndexRetriever::new(index, name, device, embedder.as_ref(), &options)?;
            (self.source, self.address) = (Some(Source::mapped(retriever)), address);
        }
        let map = self.source.as_ref().map(Source::map).unwrap_or_default();
        Ok(Reply::Opened { stored: stored && !unstored, map, refused })
    }
}

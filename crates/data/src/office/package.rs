//! The zip archive, and the links between its parts.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use zip::ZipArchive;

use super::{Budget, Element, Refusal, Result, is_compound, wraps_encrypted_package};

/// What opening a part counts as, since a file may point to an empty one any number of times.
const PART_BYTES: usize = 2048;

/// An office file that has been opened.
pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's place in the archive, by its [`key`].
    parts: BTreeMap<String, usize>,
    unpacked: Budget,
    trees: Budget,
}

/// What one part of an Office Open XML file points to.
#[derive(Debug)]
struct Link {
    /// The last word of its type, such as `styles`.
    kind: String,
    /// The other part.
    path: String,
}

/// A part's links, by id.
#[derive(Debug, Default)]
pub struct Links(BTreeMap<String, Link>);

impl Links {
    /// The part that an id stands for.
    pub fn path(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(|link| link.path.as_str())
    }

    /// The parts of one kind.
    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.values().filter(move |link| link.kind == kind).map(|link| link.path.as_str())
    }
}

impl<'a> Package<'a> {
    /// Reads the archive's directory.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        if is_compound(bytes) {
            let is_encrypted = wraps_encrypted_package(bytes);
            return Err(if is_encrypted { Refusal::Encrypted } else { Refusal::Old });
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).or(Err(Refusal::Damaged))?;
        let names = archive.file_names_raw().map(|name| key(&String::from_utf8_lossy(name)));
        let parts = names.zip(0..).collect();
        let (unpacked, trees) = (Budget::for_file(bytes), Budget::for_trees(bytes));
        let mut package = Self { archive, parts, unpacked, trees };
        match package.xml_or_empty(Some("META-INF/manifest.xml"))?.find("encryption-data").next() {
            Some(_) => Err(Refusal::Encrypted),
            None => Ok(package),
        }
    }

    /// Whether it is OpenDocument rather than Office Open XML, whatever the file is called.
    pub fn is_open_document(&self) -> bool {
        self.has("content.xml")
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.parts.contains_key(&key(path))
    }

    /// A part that must be there.
    pub fn xml(&mut self, path: &str) -> Result<Element> {
        let mut trees = self.trees.clone();
        let root = self.read(path, |xml| Element::parse(xml, &mut trees));
        self.trees = trees;
        root
    }

    /// A part, or an empty element if the file has none.
    pub fn xml_or_empty(&mut self, path: Option<&str>) -> Result<Element> {
        let path = path.filter(|path| self.has(path));
        path.map_or(Ok(Element::default()), |path| self.xml(path))
    }

    /// The path of the document, presentation or workbook.
    pub fn main_part(&mut self) -> Result<String> {
        self.links("")?.of_kind("officeDocument").next().map(str::to_owned).ok_or(Refusal::Damaged)
    }

    /// What a part points to within the archive.
    pub fn links(&mut self, path: &str) -> Result<Links> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let list = self.xml_or_empty(Some(&format!("{folder}/_rels/{name}.rels")))?;
        let link = |it: &Element| {
            let kind = it.get("Type")?.rsplit('/').next()?.to_owned();
            let target = it.get("Target").filter(|_| it.get("TargetMode") != Some("External"))?;
            let from = if target.starts_with('/') { "" } else { folder };
            Some((it.get("Id")?.to_owned(), Link { kind, path: key(&format!("{from}/{target}")) }))
        };
        self.trees.spend(list.children().len().saturating_mul(folder.len()))?;
        Ok(Links(list.all("Relationship").filter_map(link).collect()))
    }

    /// The title in the file's properties.
    pub fn title(&mut self) -> Result<Option<String>> {
        let path = if self.is_open_document() { "meta.xml" } else { "docProps/core.xml" };
        Ok(self.xml_or_empty(Some(path))?.find("title").next().map(Element::text))
    }

    /// Unpacks a part as `read` takes it. One that is longer than it claims is refused.
    pub(crate) fn read<T>(
        &mut self,
        path: &str,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
    ) -> Result<T> {
        let index = *self.parts.get(&key(path)).ok_or(Refusal::Damaged)?;
        self.read_at(index, read)
    }

    fn read_at<T>(
        &mut self,
        index: usize,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
    ) -> Result<T> {
        let part = self.archive.by_index(index).or(Err(Refusal::Damaged))?;
        let size = part.size();
        self.unpacked.spend(PART_BYTES)?;
        self.unpacked.spend(usize::try_from(size).or(Err(Refusal::TooLarge))?)?;
        let mut unpacked = BufReader::new(part.take(size + 1));
        let result = read(&mut unpacked)?;
        if unpacked.get_ref().limit() == 0 { Err(Refusal::Damaged) } else { Ok(result) }
    }

    /// Unpacks every part and drops it, for a library that would take any size on trust.
    pub(crate) fn check_sizes(&mut self) -> Result<()> {
        let before = self.unpacked.clone();
        let claimed = self.archive.decompressed_size().unwrap_or_default();
        before.clone().spend(usize::try_from(claimed).or(Err(Refusal::TooLarge))?)?;
        for index in 0..self.archive.len() {
            self.read_at(index, |part| io::copy(part, &mut io::sink()).or(Err(Refusal::Damaged)))?;
        }
        self.unpacked = before;
        Ok(())
    }
}

/// A path in one spelling. Parts' names ignore case, and some writers use backslashes.
fn key(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            step => steps.push(step),
        }
    }
    steps.join("/").to_ascii_lowercase()
}

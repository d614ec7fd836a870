//! The one structure that every format is read into.

/// A part of a document. White space within its text has no meaning.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// It titles what follows, up to the next heading of its level or above.
    Heading {
        /// 1 is the top.
        level: u8,
        /// Its words.
        text: String,
    },
    /// Running text, a caption or code.
    Paragraph(String),
    /// The end of the paragraph just before it is its lead-in.
    List(Vec<Item>),
    /// Rows of cells.
    Table {
        /// The columns' names. Empty if the table has none.
        header: Vec<String>,
        /// A row may be longer or shorter than the header.
        rows: Vec<Vec<String>>,
    },
    /// What follows lies there. A sentence belongs to the page on which it begins.
    Place(Place),
    /// An entry of a corpus, which headings do not reach.
    Record(Record),
}

/// An item of a list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// How many items it lies within.
    pub depth: usize,
    /// What it is numbered by, such as `3.` or `(b)`. Empty for a bullet.
    pub label: String,
    /// Its words, without those of the items within it.
    pub text: String,
}

/// Where in its file a passage lies.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// From 1, whatever number is printed on it.
    Page(u32),
    /// From 1.
    Slide(u32),
    /// By name.
    Sheet(String),
}

/// A row or a JSON object that says what its title and text are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: usize,
    /// Others may cite an id, so a record that has one is never split.
    pub id: Option<String>,
    /// May be empty.
    pub title: String,
    /// The body.
    pub text: String,
    /// Where it comes from, if not from this file.
    pub source: Option<String>,
}

impl Place {
    /// A passage's source: `report.pdf, page 3`.
    pub fn in_file(&self, file: &str) -> String {
        match self {
            Self::Page(number) => format!("{file}, page {number}"),
            Self::Slide(number) => format!("{file}, slide {number}"),
            Self::Sheet(name) => format!("{file}, sheet {name}"),
        }
    }
}

/// A source without the place that [`Place::in_file`] put after it.
pub(crate) fn without_place(source: &str) -> &str {
    let numbered = |mark| source.rsplit_once(mark).filter(|(_, n)| n.parse::<u32>().is_ok());
    let has_ending = |(file, _): &(&str, &str)| {
        file.rsplit_once('.').is_some_and(|(_, ending)| ending.chars().all(char::is_alphanumeric))
    };
    let sheet = source.rsplit_once(", sheet ").filter(has_ending);
    sheet.or(numbered(", page ")).or(numbered(", slide ")).map_or(source, |(file, _)| file)
}

/// A row as `column: cell; column: cell`, without its empty cells.
pub fn labelled_row<'a>(cells: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let label = |(column, cell): (&str, &str)| match column.trim().trim_end_matches(':') {
        "" => cell.trim().to_owned(),
        column => format!("{column}: {}", cell.trim()),
    };
    let filled = cells.into_iter().filter(|(_, cell)| !cell.trim().is_empty());
    filled.map(label).collect::<Vec<_>>().join("; ")
}

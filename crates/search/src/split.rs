//! Splitting plain text and Markdown into short passages, at the ends of sentences.

use crate::text::is_unspaced;

/// The default prompt pack reads 70 words of a passage, so nothing indexed is cut from a prompt.
const MAX_WORDS: usize = 70;
/// Keeps text with few spaces short too.
const MAX_BYTES: usize = 800;
/// A paragraph shorter than this is joined to the next.
const MIN_WORDS: usize = 20;
const ABBREVIATIONS: &[&str] =
    &["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Jr", "Sr", "No", "Fig", "vs", "cf"];

/// A passage before it has an id.
pub(crate) struct Piece {
    /// Where its first paragraph starts.
    pub line: usize,
    pub title: String,
    pub text: String,
}

pub(crate) fn plain(title: &str, text: &str) -> Vec<Piece> {
    let mut splitter = Splitter::new(title);
    text.lines().zip(1..).for_each(|(line, number)| splitter.line(line, number));
    splitter.finish()
}

/// Like [`plain`], but a heading starts a passage and titles those under it.
pub(crate) fn markdown(title: &str, text: &str) -> Vec<Piece> {
    let mut splitter = Splitter::new(title);
    let mut document = title.to_owned();
    let mut fence: Option<&str> = None;
    let mut lines = text.lines().map(str::trim).zip(1..).skip(front_matter_lines(text)).peekable();
    while let Some((line, number)) = lines.next() {
        let marker = ["```", "~~~"].into_iter().find(|marker| line.starts_with(marker));
        if marker.is_some() && (fence.is_none() || fence == marker) {
            fence = fence.xor(marker);
            splitter.end_paragraph();
        } else if fence.is_some() {
            splitter.line(line, number);
        } else if let Some((level, heading)) = hashed_heading(line).or_else(|| {
            let may_be_heading = !line.is_empty() && splitter.paragraph.is_empty();
            let (underline, _) = lines.next_if(|(next, _)| may_be_heading && is_rule(next))?;
            Some((if underline.starts_with('=') { 1 } else { 2 }, line))
        }) {
            let heading = without_links(heading);
            if level == 1 {
                document.clone_from(&heading);
            }
            splitter.section(if level == 1 { heading } else { format!("{document}: {heading}") });
        } else {
            splitter.line(&if is_rule(line) { String::new() } else { without_links(line) }, number);
        }
    }
    splitter.finish()
}

fn front_matter_lines(text: &str) -> usize {
    let mut lines = text.lines().map(str::trim_end);
    let opens =
        lines.next() == Some("---") && lines.clone().next().is_some_and(|line| line.contains(':'));
    lines.position(|line| opens && line == "---").map_or(0, |close| close + 2)
}

fn hashed_heading(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    ((1..=6).contains(&level) && rest.starts_with(' ')).then(|| (level, rest.trim()))
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && ['-', '='].iter().any(|&mark| line.chars().all(|c| c == mark))
}

/// Keeps the words of each `[words](address)`.
fn without_links(mut line: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = line.split_once("](") {
        let (Some((before, words)), Some((_, after))) =
            (before.rsplit_once('['), after.split_once(')'))
        else {
            break;
        };
        kept.extend([before.strip_suffix('!').unwrap_or(before), words]);
        line = after;
    }
    kept + line
}

#[derive(Default)]
struct Splitter {
    title: String,
    /// The paragraph being read, its white space collapsed, and its first line.
    paragraph: String,
    paragraph_line: usize,
    /// The passage being filled.
    open: Option<Piece>,
    pieces: Vec<Piece>,
}

impl Splitter {
    fn new(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    fn line(&mut self, line: &str, number: usize) {
        if line.trim().is_empty() {
            return self.end_paragraph();
        }
        if self.paragraph.is_empty() {
            self.paragraph_line = number;
        }
        self.paragraph.extend(line.split_whitespace().flat_map(|word| [word, " "]));
    }

    fn section(&mut self, title: String) {
        self.end_paragraph();
        self.close();
        self.title = title;
    }

    fn end_paragraph(&mut self) {
        let paragraph = std::mem::take(&mut self.paragraph);
        let mut rest = paragraph.as_str();
        while !rest.is_empty() {
            let (sentence, after) = rest.split_at(sentence_end(rest));
            let overflows = |open: &Piece| {
                words(&open.text) + words(sentence) > MAX_WORDS
                    || open.text.len() + sentence.len() > MAX_BYTES
            };
            if self.open.as_ref().is_some_and(overflows) {
                self.close();
            }
            let fresh = || Piece {
                line: self.paragraph_line,
                title: self.title.clone(),
                text: String::new(),
            };
            self.open.get_or_insert_with(fresh).text.push_str(sentence);
            rest = after;
        }
        if self.open.as_ref().is_some_and(|open| words(&open.text) >= MIN_WORDS) {
            self.close();
        }
    }

    fn close(&mut self) {
        let open = self.open.take().map(|open| Piece { text: open.text.trim().to_owned(), ..open });
        self.pieces.extend(open.filter(|piece| !piece.text.is_empty()));
    }

    fn finish(mut self) -> Vec<Piece> {
        self.section(String::new());
        self.pieces
    }
}

fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// Where the first sentence ends, or where it must be broken to fit a passage.
fn sentence_end(text: &str) -> usize {
    let (mut word_start, mut words) = (0, 0);
    for (at, c) in text.char_indices() {
        let next = at + c.len_utf8();
        if next > MAX_BYTES {
            return if word_start == 0 || is_unspaced(c) { at } else { word_start };
        }
        if c == ' ' {
            words += 1;
            if words == MAX_WORDS || ends_sentence(&text[word_start..at], &text[next..]) {
                return next;
            }
            word_start = next;
        } else if matches!(c, '。' | '！' | '？') {
            return next;
        }
    }
    text.len()
}

fn ends_sentence(word: &str, following: &str) -> bool {
    let word = word.trim_end_matches(['"', '\'', '”', '’', ')', ']', '*']);
    let is_abbreviation = |stem: &str| {
        let last = stem.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        ABBREVIATIONS.contains(&last)
            || (last.chars().count() == 1 && last.starts_with(char::is_alphabetic))
    };
    let stops = word.ends_with(['!', '?'])
        || word.strip_suffix('.').is_some_and(|stem| !is_abbreviation(stem));
    stops && !following.starts_with(char::is_lowercase)
}

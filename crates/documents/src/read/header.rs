//! Whether a table's first row names its columns, where the file does not say.

/// What tables list, and what columns and a form's fields of words are called.
const SUBJECTS: &str = "address age answer author capital category city code colour color comment \
    company contact country currency date day deadline definition department dept description \
    detail email employee hour id item language location meaning model month name note number \
    owner person phone place position product quantity qty question reference region role size \
    source staff status task team term time title town type unit url week width year";
/// What columns and fields of figures are called.
const AMOUNTS: &str = "amount annual balance budget cost count deposit fee height length monthly \
    net population price rate rent revenue salary sale score seat tax total value weight";
/// What stands in for a missing value.
const BLANKS: &[&str] =
    &["", "-", "–", "—", "?", "n/a", "na", "nil", "none", "tbc", "tbd", "unknown"];
/// A form seldom has so many values of one kind.
pub(crate) const MANY_ROWS: usize = 10;
/// Or so many fields at all.
const MOST_FIELDS: usize = 30;
/// No figure, date or address is longer.
const LONGEST_VALUE_BYTES: usize = 100;

/// Of a table's first rows, none of which is empty. A wrong yes makes each row say what is false.
pub(crate) fn names_columns(rows: &[Vec<&str>]) -> bool {
    let [first, body @ ..] = rows else { return false };
    let column = |at: usize| {
        let cells = body.iter().filter(|row| *row != first).filter_map(|row| row.get(at).copied());
        Vec::from_iter(cells.filter(|cell| !is_blank(cell)))
    };
    let years = first.iter().filter(|cell| is_year(cell)).count();
    let is_sentence = |cell: &str| cell.ends_with('.') && cell.split(' ').count() > 4;
    let is_data = |(at, cell): (usize, &&str)| {
        let is_like = |it: &&str| are_alike(cell, it) || (is_sentence(cell) && is_sentence(it));
        match column(at) {
            below if is_year(cell) => years == 1 && all(&below, is_year),
            below => !is_figure(cell) && !is_field(cell) && below.iter().any(is_like),
        }
    };
    let is_name = |(at, cell): (usize, &&str)| {
        !is_blank(cell) && !has_digit(cell) && all(&column(at), is_figure)
    };
    let cells = || first.iter().enumerate();
    let is_plain = first.iter().filter(|it| is_field(it)).count() > 1 || cells().any(is_name);
    let is_pair = first.len() == 2 && !first[0].is_empty();
    are_names(first)
        && (is_plain || !cells().any(is_data))
        && (!is_pair || heads_pairs(first[1], &column(0), &column(1)))
}

fn all(cells: &[&str], test: fn(&str) -> bool) -> bool {
    !cells.is_empty() && cells.iter().all(|cell| test(cell))
}

/// Whether two columns are a list under a header, and not a form's labels and values.
fn heads_pairs(name: &str, labels: &[&str], values: &[&str]) -> bool {
    let is_of_one_kind = |cells: &[&str]| {
        let with_digits = cells.iter().filter(|cell| has_digit(cell)).count();
        5 * with_digits.min(cells.len() - with_digits) <= cells.len().saturating_sub(1)
    };
    let has_fields = count_fields(labels.iter().copied()) > labels.len() / 8;
    // A form's labels are words, and each comes once.
    let is_repeat = |at: usize| labels[..at].contains(&labels[at]);
    let are_keys = labels.iter().all(|it| has_digit(it)) || (1..labels.len()).any(is_repeat);
    if (are_keys && !has_fields) || labels.len() > MOST_FIELDS {
        return true;
    }
    if is_field(name) {
        return is_of_one_kind(values) || !has_fields;
    }
    let is_value = is_proper(name) || has_digit(name.split('(').next().unwrap_or(name));
    let is_over_figures = !is_value && values.iter().all(|it| has_digit(it));
    !has_fields && (is_over_figures || (values.len() >= MANY_ROWS && is_of_one_kind(values)))
}

/// How many of a first column's cells read as a form's labels. Any list may end in a total.
pub(crate) fn count_fields<'a>(labels: impl Iterator<Item = &'a str>) -> usize {
    labels.filter(|it| is_field(it) && !it.to_lowercase().contains("total")).count()
}

/// Whether a row could be a header: it has no label with its value and no figure.
/// Years are names, and so are rising steps that are said to be sizes or the like.
pub(crate) fn are_names(row: &[impl AsRef<str>]) -> bool {
    let row = Vec::from_iter(row.iter().map(AsRef::as_ref));
    let is_labelled = row.len() > 1 && row[0].ends_with(':') && !row[1].ends_with(':');
    let figures = Vec::from_iter(row.iter().filter(|it| !is_year(it)).filter_map(|it| figure(it)));
    let is_step = |it: &[f64]| (it[2] - 2.0 * it[1] + it[0]).abs() < 1e-9;
    let are_steps = || {
        let is_even = figures.len() > 4 && figures.windows(3).all(is_step) && !is_figure(row[0]);
        figures.len() > 2
            && figures.is_sorted_by(|a, b| a < b)
            && (is_even || row[0].is_empty() || words(row[0]).any(|it| is_among(SUBJECTS, it)))
    };
    !is_labelled && (figures.is_empty() || are_steps())
}

/// Whether it is what a column or a field is often called, as "Unit price (€)" and "Date of birth".
pub(crate) fn is_field(cell: &str) -> bool {
    let words = Vec::from_iter(words(cell).take(5));
    let head = words.split(|it| matches!(*it, "of" | "per" | "in")).next().unwrap_or_default();
    words.len() < 5 && head.last().is_some_and(|it| is_known(it)) && !is_proper(cell)
}

/// As "Tom Price".
fn is_proper(cell: &str) -> bool {
    let is_capital = |word: &str| word.starts_with(char::is_uppercase);
    words(cell).count() > 1 && words(cell).all(is_capital) && !words(cell).all(is_known)
}

fn words(cell: &str) -> impl Iterator<Item = &str> {
    let bare = cell.split(['(', '[']).next().unwrap_or(cell);
    bare.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_known(word: &str) -> bool {
    is_among(SUBJECTS, word) || is_among(AMOUNTS, word)
}

fn is_among(list: &str, word: &str) -> bool {
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word) || it.eq_ignore_ascii_case(singular))
}

/// Whether two cells differ only in their digits, as two dates do, or are both mail addresses.
pub(crate) fn are_alike(a: &str, b: &str) -> bool {
    if a.len().max(b.len()) > LONGEST_VALUE_BYTES {
        return false;
    }
    let shape = |cell| str::split(cell, char::is_numeric).filter(|it| !it.is_empty());
    let is_mail = |cell: &str| cell.contains('@') && !cell.contains(' ');
    (!a.is_empty() && has_digit(a) == has_digit(b) && shape(a).eq(shape(b)))
        || (is_mail(a) && is_mail(b))
}

pub(crate) fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|it| it.eq_ignore_ascii_case(cell))
}

pub(crate) fn has_digit(cell: &str) -> bool {
    cell.contains(char::is_numeric)
}

pub(crate) fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u32| (1800..2100).contains(&year))
}

/// Whether a cell is only a number, with any signs of currency or percentage.
pub(crate) fn is_figure(cell: &str) -> bool {
    figure(cell).is_some()
}

fn figure(cell: &str) -> Option<f64> {
    let cell = Some(cell).filter(|it| it.len() <= LONGEST_VALUE_BYTES)?;
    let bare = cell.trim_matches(|c: char| c.is_whitespace() || "$€£¥₹%()+-−".contains(c));
    if !bare.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || ".,'".contains(c)) {
        return None;
    }
    // The last mark is the decimal one, unless it is a comma before thousands.
    let point =
        bare.rfind(['.', ',']).filter(|&at| bare.len() - at != 4 || bare[at..].starts_with('.'));
    let (whole, part) = bare.split_at(point.unwrap_or(bare.len()));
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let size: f64 = format!("{}.{}", digits(whole), digits(part)).parse().ok()?;
    Some(if cell.starts_with(['-', '−']) { -size } else { size })
}

//! The methods of strings. Positions count characters.

use super::{Names, unknown};
use crate::error::{Result, exception};
use crate::eval::{Arguments, Machine, search_bounds};
use crate::value::Value;

pub(super) const METHODS: Names =
    &[&["format", "join", "replace"], SPLITS, SEARCHES, PADS, STRIPS, TESTS, CASE_TESTS, CASES];
const SPLITS: &[&str] = &["split", "rsplit", "splitlines", "partition", "rpartition"];
const SEARCHES: &[&str] = &["count", "find", "rfind", "index", "rindex", "startswith", "endswith"];
const PADS: &[&str] = &["center", "ljust", "rjust", "zfill"];
const STRIPS: &[&str] = &["strip", "lstrip", "rstrip", "removeprefix", "removesuffix"];
const TESTS: &[&str] =
    &["isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isnumeric", "isspace"];
const CASE_TESTS: &[&str] = &["islower", "isupper"];
const CASES: &[&str] = &["capitalize", "lower", "swapcase", "title", "upper"];

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn string_method(&mut self, text: &str, arguments: Arguments) -> Result<Value> {
        self.meter.scan(text)?;
        for argument in &arguments.positional {
            self.meter.scan(if let Value::Str(argument) = argument { argument } else { "" })?;
        }
        match arguments.callee {
            "join" => self.join(text, &arguments.one()?),
            "format" => self.string(&self.fill(text, &arguments, &mut 0)?),
            name if SPLITS.contains(&name) => self.split(text, arguments),
            name if SEARCHES.contains(&name) => self.search(text, arguments),
            name if PADS.contains(&name) => self.justify(text, arguments),
            name if STRIPS.contains(&name) => self.strip(text, arguments),
            "replace" => self.replace(text, arguments),
            name => {
                let [] = arguments.exactly()?;
                self.meter.step(text.len() as u64 / 2)?;
                match test(name, text) {
                    Some(holds) => Ok(Value::Bool(holds)),
                    None => self.string(&recase(name, text).ok_or_else(|| unknown(name))?),
                }
            }
        }
    }

    fn join(&mut self, separator: &str, items: &Value) -> Result<Value> {
        let mut text = String::new();
        for (at, item) in self.collect(items)?.iter().enumerate() {
            self.meter.push(&mut text, if at == 0 { "" } else { separator })?;
            self.meter.push(&mut text, item.text()?)?;
        }
        self.string(&text)
    }

    #[inline(never)]
    fn replace(&self, text: &str, arguments: Arguments) -> Result<Value> {
        let ([old, new], [count]) = arguments.take([""])?;
        let (old, new, count) = (old.text()?, new.text()?, most(count)?);
        let found = text.matches(old).take(count).count() as u64;
        self.meter.step(found)?;
        self.meter.allocate(found * new.len() as u64)?;
        self.string(&text.replacen(old, new, count))
    }

    #[inline(never)]
    fn strip(&self, text: &str, arguments: Arguments) -> Result<Value> {
        let name = arguments.callee;
        if name.starts_with("remove") {
            let affix = arguments.one()?;
            let (affix, is_prefix) = (affix.text()?, name == "removeprefix");
            let rest = if is_prefix { text.strip_prefix(affix) } else { text.strip_suffix(affix) };
            return self.string(rest.unwrap_or(text));
        }
        let characters = arguments.optional("")?.and_then(Value::unless_none);
        let characters = characters.as_ref().map(Value::text).transpose()?;
        self.meter.step(text.len() as u64 * characters.map_or(0, str::len) as u64 / 64)?;
        let unwanted =
            |c: char| characters.map_or(c.is_whitespace(), |characters| characters.contains(c));
        let text = if name == "rstrip" { text } else { text.trim_start_matches(unwanted) };
        self.string(if name == "lstrip" { text } else { text.trim_end_matches(unwanted) })
    }

    #[inline(never)]
    fn split(&mut self, text: &str, arguments: Arguments) -> Result<Value> {
        let name = arguments.callee;
        let backwards = name.starts_with('r');
        if name == "splitlines" {
            let keep_ends = arguments.optional("keepends")?.is_some_and(|keep| self.is_true(&keep));
            let lines = if keep_ends {
                self.strings(&mut text.split_inclusive('\n'))
            } else {
                self.strings(&mut text.lines())
            };
            return self.list(lines?);
        }
        let ([], [separator, count]) = arguments.take(["sep", "maxsplit"])?;
        let (separator, count) =
            (separator.and_then(Value::unless_none), most(count)?.saturating_add(1));
        let mut parts = match separator.as_ref().map(Value::text).transpose()? {
            Some("") => return Err(exception!(ValueError, "empty separator")),
            Some(separator) if name.ends_with("partition") => {
                let (halves, missing) = if backwards {
                    (text.rsplit_once(separator), ["", "", text])
                } else {
                    (text.split_once(separator), [text, "", ""])
                };
                let parts = halves.map_or(missing, |(before, after)| [before, separator, after]);
                return self.strings(&mut parts.into_iter()).and_then(|parts| self.tuple(parts));
            }
            None if name.ends_with("partition") => {
                return Err(exception!(TypeError, "{name}() needs a separator"));
            }
            Some(separator) if backwards => self.strings(&mut text.rsplitn(count, separator))?,
            Some(separator) => self.strings(&mut text.splitn(count, separator))?,
            None => self.strings(&mut words(text, count, backwards))?,
        };
        if backwards {
            parts.reverse();
        }
        self.list(parts)
    }

    fn strings(&self, parts: &mut dyn Iterator<Item = &str>) -> Result<Vec<Value>> {
        parts.map(|part| self.string(part)).collect()
    }

    #[inline(never)]
    fn search(&self, text: &str, arguments: Arguments) -> Result<Value> {
        let name = arguments.callee;
        let ([wanted], bounds) = arguments.take(["", ""])?;
        let (start, stop) = search_bounds(text.chars().count(), bounds)?;
        let offset = |at| text.char_indices().nth(at).map_or(text.len(), |(offset, _)| offset);
        let part = &text[offset(start)..offset(stop.max(start))];
        if name.ends_with("with") {
            let is_prefix = name == "startswith";
            for affix in self.one_or_tuple(&wanted) {
                let affix = affix.text()?;
                self.meter.step(1 + affix.len() as u64 / 16)?;
                if if is_prefix { part.starts_with(affix) } else { part.ends_with(affix) } {
                    return Ok(Value::Bool(true));
                }
            }
            return Ok(Value::Bool(false));
        }
        let wanted = wanted.text()?;
        if name == "count" {
            return Ok(part.matches(wanted).count().into());
        }
        match if name.starts_with('r') { part.rfind(wanted) } else { part.find(wanted) } {
            Some(at) => Ok((start + part[..at].chars().count()).into()),
            None if name.ends_with("find") => Ok(Value::Int(-1)),
            None => Err(exception!(ValueError, "substring not found")),
        }
    }

    #[inline(never)]
    fn justify(&self, text: &str, arguments: Arguments) -> Result<Value> {
        let name = arguments.callee;
        let ([width], [fill]) = arguments.take([""])?;
        let fill =
            fill.as_ref().map_or(Ok(if name == "zfill" { "0" } else { " " }), Value::text)?;
        if fill.chars().count() != 1 {
            return Err(exception!(
                TypeError,
                "The fill character must be exactly one character long"
            ));
        }
        let width = width.index()?.max(0) as u64;
        let missing = width.saturating_sub(text.chars().count() as u64);
        self.meter.allocate(missing.saturating_mul(fill.len() as u64))?;
        let before = match name {
            "ljust" => 0,
            // An odd character goes first when the width is odd too.
            "center" => missing / 2 + (missing & width & 1),
            _ => missing,
        };
        let (sign, text) =
            text.split_at(usize::from(name == "zfill" && text.starts_with(['+', '-'])));
        let [before, after] = [before, missing - before].map(|count| fill.repeat(count as usize));
        self.string(&[sign, &before, text, &after].concat())
    }
}

/// A count where a negative one, or none, means all.
fn most(count: Option<Value>) -> Result<usize> {
    Ok(count.map_or(Ok(-1), |count| count.index())?.try_into().unwrap_or(usize::MAX))
}

/// At most `count` parts that whitespace separates, from one end.
fn words(mut rest: &str, mut count: usize, backwards: bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let text = if backwards { rest.trim_end() } else { rest.trim_start() };
        count = count.saturating_sub(1);
        let halves = match (count, backwards) {
            (0, _) => None,
            (_, true) => text.rsplit_once(char::is_whitespace).map(|(rest, word)| (word, rest)),
            (_, false) => text.split_once(char::is_whitespace),
        };
        let word;
        (word, rest) = halves.unwrap_or((text, ""));
        (!word.is_empty()).then_some(word)
    })
}

fn test(name: &str, text: &str) -> Option<bool> {
    let all = |holds: fn(char) -> bool| !text.is_empty() && text.chars().all(holds);
    Some(match name {
        "isalnum" => all(char::is_alphanumeric),
        "isalpha" => all(char::is_alphabetic),
        "isascii" => text.is_ascii(),
        "isdecimal" | "isdigit" => all(|c| c.is_ascii_digit()),
        "isnumeric" => all(char::is_numeric),
        "isspace" => all(char::is_whitespace),
        "islower" => text.contains(char::is_lowercase) && !text.contains(char::is_uppercase),
        "isupper" => text.contains(char::is_uppercase) && !text.contains(char::is_lowercase),
        _ => return None,
    })
}

fn recase(name: &str, text: &str) -> Option<String> {
    let is_upper: fn(Option<char>, char) -> bool = match name {
        "lower" => return Some(text.to_lowercase()),
        "upper" => return Some(text.to_uppercase()),
        "capitalize" => |previous, _| previous.is_none(),
        "title" => |previous, _| !previous.is_some_and(|c| c.is_lowercase() || c.is_uppercase()),
        "swapcase" => |_, next| next.is_lowercase(),
        _ => return None,
    };
    let (mut result, mut previous) = (String::new(), None);
    for next in text.chars() {
        if is_upper(previous.replace(next), next) {
            result.extend(next.to_uppercase());
        } else {
            result.extend(next.to_lowercase());
        }
    }
    Some(result)
}

//! Whether a search found anything on its subject. A ranking always has a first place, so its
//! scores cannot say; this looks for the query's own words.

use hopscotch_agent::Passage;
use hopscotch_data::is_stop_word;

use crate::marks::words;

/// Words that say what kind of answer is wanted, and not about what.
const KINDS: &str = "out name named called year date place city town country first";
/// Words that agree in this many letters are one word, as "director" and "directed" are.
const STEM: usize = 5;

/// What `query` is about, if none of the passages `found` seems to be: a name that they all lack,
/// or else its content words, when no one passage has half of them.
pub fn missing(query: &str, found: &[Passage]) -> Option<String> {
    let stems = |passage: &Passage| -> Vec<_> {
        let all = [words(&passage.title), words(&passage.text)].concat();
        all.into_iter().map(|it| stem(it.1)).collect()
    };
    let passages: Vec<_> = found.iter().map(stems).collect();
    let has = |passage: &[Vec<char>], word: &str| passage.contains(&stem(word));
    let mut asked = words(query);
    asked.retain(|(_, word)| {
        let word = word.to_lowercase();
        !is_stop_word(&word) && !KINDS.split(' ').any(|kind| kind == word)
    });
    let is_nowhere = |word: &str| !passages.iter().any(|passage| has(passage, word));

    let is_name = |start: usize, word: &str| start > 0 && word.starts_with(char::is_uppercase);
    let names: Vec<_> = asked.iter().filter(|it| is_name(it.0.start, it.1)).collect();
    if names.iter().any(|name| is_nowhere(name.1)) {
        return Some(query[names[0].0.start..names[names.len() - 1].0.end].into());
    }
    let shared = |passage: &Vec<_>| asked.iter().filter(|it| has(passage, it.1)).count();
    let best = passages.iter().map(shared).max().unwrap_or(0);
    let subject = || asked.iter().map(|it| it.1).collect::<Vec<_>>().join(" ");
    (names.is_empty() && 2 * best <= asked.len() && best < asked.len()).then(subject)
}

fn stem(word: &str) -> Vec<char> {
    word.to_lowercase().trim_end_matches('s').chars().take(STEM).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_missing_only_if_the_passages_do_not_speak_of_it() {
        let found = [Passage::new("1", "Salt Harbour", "A film directed by Tomas Renn.")];
        for query in ["Who was the director of Salt Harbour?", "who directed salt harbour", "Why?"]
        {
            assert_eq!(missing(query, &found), None, "{query}");
        }
        assert_eq!(missing("Who directed Iron Harbour?", &found).unwrap(), "Iron Harbour");
        assert_eq!(missing("how do bees make honey", &found).unwrap(), "bees make honey");
        assert_eq!(missing("Who is Renn?", &[]).unwrap(), "Renn");
    }
}

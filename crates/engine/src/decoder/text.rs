//! Turns tokens' bytes into text that is safe to show as it comes.

/// Holds back an unfinished character, and whatever might become a stop string.
pub(super) struct TextStream {
    stops: Vec<String>,
    bytes: Vec<u8>,
    held: String,
}

impl TextStream {
    pub fn new(mut stops: Vec<String>) -> Self {
        stops.retain(|stop| !stop.is_empty());
        Self { stops, bytes: Vec::new(), held: String::new() }
    }

    /// The text that `bytes` make certain, and whether a stop string ended it.
    pub fn push(&mut self, bytes: &[u8]) -> (String, bool) {
        self.bytes.extend(bytes);
        let unfinished = self.bytes.utf8_chunks().last().map_or(0, |chunk| {
            let could_go_on =
                str::from_utf8(chunk.invalid()).is_err_and(|e| e.error_len().is_none());
            if could_go_on { chunk.invalid().len() } else { 0 }
        });
        let whole: Vec<u8> = self.bytes.drain(..self.bytes.len() - unfinished).collect();
        self.held += &String::from_utf8_lossy(&whole);

        if let Some(at) = self.stops.iter().filter_map(|stop| self.held.find(stop)).min() {
            self.held.truncate(at);
            return (self.flush(), true);
        }
        let may_stop =
            |&at: &usize| self.stops.iter().any(|stop| stop.starts_with(&self.held[at..]));
        let certain = self.held.char_indices().map(|(at, _)| at).find(may_stop);
        (self.held.drain(..certain.unwrap_or(self.held.len())).collect(), false)
    }

    /// The rest, once no more will come. An unfinished character is dropped.
    pub fn flush(&mut self) -> String {
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::TextStream;

    #[test]
    fn a_character_split_over_tokens_comes_out_whole() {
        let mut stream = TextStream::new(Vec::new());
        let crab = "🦀".as_bytes();
        assert_eq!(stream.push(&[b'a', crab[0]]).0, "a");
        assert_eq!(stream.push(&crab[1..3]).0, "");
        assert_eq!(stream.push(&crab[3..]).0, "🦀");
        assert_eq!(stream.push(&[0xff, b'b']).0, "\u{fffd}b");
    }

    #[test]
    fn a_reply_that_stops_inside_a_character_ends_before_it() {
        for cut in 1..4 {
            let mut stream = TextStream::new(Vec::new());
            assert_eq!(stream.push(&"a🦀".as_bytes()[..1 + cut]).0 + &stream.flush(), "a");
        }
    }

    #[test]
    fn any_split_gives_the_text_before_the_stop_string() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut word = |len| -> String {
                (0..len).map(|_| rng.choice(['a', 'b', 'é', '🦀']).unwrap()).collect()
            };
            let (text, stop) = (word(20), word(3));
            let mut stream = TextStream::new(vec![stop.clone(), String::new()]);
            let (mut shown, mut stopped) = (String::new(), false);
            for piece in text.as_bytes().chunks(rng.usize(1..6)) {
                let (more, stop) = stream.push(piece);
                shown += &more;
                stopped = stop;
                if stopped {
                    break;
                }
            }
            shown += &stream.flush();
            assert_eq!(shown, text.split(&stop).next().unwrap());
            assert_eq!(stopped, text.contains(&stop));
        }
    }
}

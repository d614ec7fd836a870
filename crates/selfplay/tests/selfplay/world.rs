//! An invented corpus, and helpers that show prompts as text. `synth` tests with it too.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use hopscotch_agent::{Pack, Passage, Prompt, Result, Retriever, Segment};
use hopscotch_data::{Question, read_questions};
use serde_json::{Value, json};

const CORPUS: [(&str, &str, &str); 6] = [
    ("dunmarsh", "Dunmarsh", "Dunmarsh is a town."),
    ("ostrel", "Ostrel", "Ostrel is a lake."),
    ("salt", "Salt Harbour (film)", "Salt Harbour is a drama directed by Tomas Renn."),
    ("ferry", "Night Ferry", "Night Ferry is a comedy directed by Lia Corvane."),
    ("renn", "Tomas Renn", "Tomas Renn (born 4 May 1902 in Kessling) was a director."),
    ("corvane", "Lia Corvane", "Lia Corvane (born 1871) was a director."),
];

/// Every search gives the corpus in order, up to `reach` passages. It answers only when polled again.
pub struct World {
    reach: usize,
    pub searches: RefCell<Vec<String>>,
}

impl World {
    pub fn reaching(reach: usize) -> Self {
        Self { reach, searches: RefCell::default() }
    }

    pub fn whole() -> Self {
        Self::reaching(CORPUS.len())
    }
}

pub fn corpus() -> impl Iterator<Item = Passage> {
    CORPUS.into_iter().map(|(id, title, text)| Passage::new(id, title, text))
}

/// Lets other futures run first.
pub async fn pause(mut polls: u32) {
    std::future::poll_fn(|context| {
        let Some(left) = polls.checked_sub(1) else { return std::task::Poll::Ready(()) };
        polls = left;
        context.waker().wake_by_ref();
        std::task::Poll::Pending
    })
    .await
}

impl Retriever for World {
    fn name(&self) -> String {
        "world".into()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        self.searches.borrow_mut().push(query.into());
        Box::pin(async move {
            pause(1).await;
            Ok(corpus().take(k.min(self.reach)).collect())
        })
    }
}

pub fn pack(name: &str) -> Pack {
    Pack::built_in(name).unwrap()
}

pub fn question(text: &str, answer: &str, metadata: Value) -> Question {
    let record = json!({"question": text, "golden_answers": [answer], "metadata": metadata});
    read_questions("set", record.to_string().as_bytes()).unwrap().remove(0)
}

/// Each turn, and then the begun reply, parted by "¶".
pub fn render(prompt: &Prompt) -> String {
    let text = |segment: &Segment| match segment {
        Segment::Template(text) | Segment::Text(text) => text.clone(),
        Segment::Ids(_) => unreachable!("these methods pass on no ids"),
    };
    let turns = prompt.turns.iter().map(|turn| &turn.segments).chain([&prompt.reply_start]);
    turns.map(|turn| turn.iter().map(text).collect()).collect::<Vec<String>>().join("¶")
}

//! What a column of a question sheet is for, told from its heading.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Id,
    Question,
    Answer,
    /// "Answer 2": one more accepted answer, or a choice if another column says which is right.
    NumberedAnswer(usize),
    /// "Option B", counted from 1.
    Choice(usize),
    Kind,
    Document,
    SupportingIds,
    SupportingTitles,
    Unnamed,
    Other,
}

const QUESTION: &str = "question questions q qn query prompt claim statement problem clue front \
    frage fragen pregunta preguntas domanda domande pergunta perguntas questão vraag vragen fråga \
    spørsmål spørgsmål pytanie вопрос 问题 問題";
const ANSWER: &str = "answer answers ans response responses solution solutions key correct accept \
    accepted acceptable alternative alternatives alternate aliases alias synonyms expected gold \
    truth label verdict back antwort antworten lösung réponse réponses reponse respuesta \
    respuestas risposta risposte resposta respostas antwoord antwoorden svar odpowiedź ответ 答案";
/// Words that may stand beside those without changing the meaning. "Wrong" and "student" may not.
const NEUTRAL: &str = "the text quiz exam test review study trivia stem short final main right \
    model sample suggested possible other also additional alt golden ground reference target \
    teacher valid true or and richtige bonne correcte correcta correta corretta";
const NUMBER: &str = "id no nr num number # n nº item qid uid";
const KIND: &str = "type kind category topic";
const DOCUMENT: &str = "document passage context reading";

pub fn fields(header: &[String]) -> Vec<Field> {
    let mut fields: Vec<_> = header.iter().map(|heading| field(heading)).collect();
    // With no "B" beside it, "A" is short for "Answer".
    if !fields.contains(&Field::Choice(2)) {
        let lone = fields.iter_mut().filter(|field| **field == Field::Choice(1));
        lone.for_each(|field| *field = Field::Answer);
    }
    fields
}

fn field(heading: &str) -> Field {
    let words = words(heading);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let among = |list: &str, word: &str| list.split_whitespace().any(|known| known == word);
    // Some word is in `list`, and every other is neutral or in `beside`.
    let names = |words: &[&str], list: &str, beside: &str| {
        words.iter().any(|word| among(list, word))
            && words.iter().all(|word| [list, beside, NEUTRAL].iter().any(|l| among(l, word)))
    };
    match words[..] {
        [] => Field::Unnamed,
        ["supporting", "id" | "ids"] => Field::SupportingIds,
        ["supporting", "title" | "titles"] | ["s", "wiki", "title"] => Field::SupportingTitles,
        ["true", "false"] | ["true", "or", "false"] => Field::Answer,
        ["correct", "option" | "choice"] => Field::Answer,
        // A bare "Correct?" is where a teacher ticks.
        ["correct"] if heading.ends_with('?') => Field::Other,
        _ if names(&words, NUMBER, QUESTION) => Field::Id,
        _ if names(&words, KIND, QUESTION) => Field::Kind,
        _ if names(&words, QUESTION, "") => Field::Question,
        _ if names(&words, ANSWER, "") => Field::Answer,
        _ if names(&words, DOCUMENT, "") => Field::Document,
        [ref rest @ .., last] => match (rest, ordinal(last)) {
            ([], Some(number)) if last.starts_with(char::is_alphabetic) => Field::Choice(number),
            (["option" | "choice"] | ["answer", "option" | "choice"], Some(number)) => {
                Field::Choice(number)
            }
            (["answer"], Some(number)) => Field::NumberedAnswer(number),
            (_, Some(_)) if names(rest, ANSWER, "") => Field::Answer,
            _ => Field::Other,
        },
    }
}

/// The place that "2" or "b" stands for.
pub fn ordinal(label: &str) -> Option<usize> {
    match label.as_bytes() {
        [digit @ b'1'..=b'9'] => Some(usize::from(digit - b'0')),
        [letter @ (b'a'..=b'h' | b'A'..=b'H')] => {
            Some(usize::from(letter.to_ascii_lowercase() - b'a') + 1)
        }
        _ => None,
    }
}

/// A heading's words in lower case, without a note that follows a bracket or a dash.
fn words(heading: &str) -> Vec<String> {
    let name = heading.split(['(', '（', '[', '–']).next().unwrap_or_default();
    let name = name.split(" - ").next().unwrap_or_default().replace("'s", "").replace("’s", "");
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        let humped = previous.is_lowercase() && c.is_uppercase();
        if humped || c == '#' || (c.is_ascii_digit() && !previous.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() || c == '#' { c } else { ' ' });
        previous = c;
    }
    spaced.to_lowercase().split_whitespace().map(str::to_owned).collect()
}

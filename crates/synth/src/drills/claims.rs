//! Claims, each split into questions whose made-up answers bear it out or do not.

use fastrand::Rng;
use hopscotch_data::Question;

use super::comparisons::{country, date, years};
use super::phrases::Sort::{self, Group, Person, Place, Work};
use super::plans::describe;
use super::slots::{fill, pick};
use super::worked;

#[derive(Clone, Copy)]
enum Value {
    Name,
    Year,
    Amount,
    Country,
    Nationality,
    /// One of a slot's words.
    Word(&'static str),
}

use Value::{Amount, Country, Name, Nationality, Word, Year};

/// What is said of `_`, with `@` for the part to check; and the question that finds that part.
#[rustfmt::skip]
const STATEMENTS: &[(Sort, Value, &str, &str)] = &[
    (Work, Name, "_ was {made:2} by @", "Who {made:1} _?"),
    (Work, Name, "_ was {made:2} by @", "Who {made:1} _?"),
    (Work, Name, "@ {made:1} _", "Who {made:1} _?"),
    (Work, Name, "@ {doer:1} _", "Who {doer:1} _?"),
    (Work, Name, "@ {did} _", "Who {did} _?"),
    (Work, Name, "_ is a {work} by @", "Who made the {work} _?"),
    (Work, Name, "@ {is} the {doer} of _", "Who {doer:1} _?"),
    (Work, Name, "the {role} of _ {is} @", "Who is the {role} of _?"),
    (Work, Name, "_ {placed} {placed:1} in @", "Where {placed} _ {placed:1}?"),
    (Work, Name, "_ {stands:1} in @", "Where does _ {stands}?"),
    (Work, Year, "_ was {made:2} in @", "When was _ {made:2}?"),
    (Work, Year, "_ {came out,appeared,premiered} in @", "When was _ released?"),
    (Work, Year, "_ is a @ {work}", "When was _ released?"),
    (Work, Amount, "_ is @ {metres,feet,kilometres} {tall,long,high}", "How {tall,long,high} is _?"),
    (Person, Name, "_ was born in @", "Where was _ born?"),
    (Person, Name, "_ {stayed:1} in @", "Where did _ {stayed}?"),
    (Person, Name, "_ {met:1} @", "Whom did _ {met}?"),
    (Person, Name, "_ {joined:1} @", "What did _ {joined}?"),
    (Person, Name, "@ {is} the {kin} of _", "Who is the {kin:1} of _?"),
    (Person, Year, "_ was born in @", "When was _ born?"),
    (Person, Year, "_ {stayed:1} in @", "When did _ {stayed}?"),
    (Person, Country, "_ was born in @", "In which country was _ born?"),
    (Person, Country, "_ {is,was,comes,came} from @", "Which country is _ from?"),
    (Person, Nationality, "_ {is} @", "What nationality is _?"),
    (Person, Nationality, "_ {is} a @ {person}", "What nationality is _?"),
    (Person, Word("{person}"), "_ {is} a @", "What was the profession of _?"),
    (Place, Name, "the {part} of _ is @", "What is the {part} of _?"),
    (Place, Name, "@ is the {part} of _", "What is the {part} of _?"),
    (Place, Name, "_ {is,lies,is located} in @", "Where is _ located?"),
    (Place, Name, "_ {stands:1} on the @", "Which river does _ {stands} on?"),
    (Place, Name, "the @ flows through _", "Which river flows through _?"),
    (Place, Country, "_ {is,lies,is located} in @", "Which country is _ in?"),
    (Place, Country, "_ is a {city,town,mountain,lake,island} in @", "Which country is _ in?"),
    (Place, Amount, "_ has @ {things}", "How many {things} does _ have?"),
    (Group, Name, "_ {placed} {placed:1} in @", "Where {placed} _ {placed:1}?"),
    (Group, Name, "the {detail} of _ is @", "What is the {detail} of _?"),
    (Group, Year, "_ was {founded,formed,opened} in @", "When was _ {founded,formed,opened}?"),
    (Group, Amount, "_ {has,had} @ {things}", "How many {things} does _ have?"),
];

/// That `_` is earlier than `@`, that it is later, and the question that dates each.
#[rustfmt::skip]
const ORDERS: &[[&str; 3]] = &[
    ["_ was born {before,earlier than} @", "_ was born {after,later than} @", "When was _ born?"],
    ["_ is older than @", "_ is younger than @", "When was _ born?"],
    ["_ died before @", "_ died after @", "When did _ die?"],
    ["_ {came out,was released} before @", "_ {came out,was released} after @", "When was _ released?"],
    ["_ was {made:2} before @", "_ was {made:2} after @", "When was _ {made:2}?"],
];

/// What a claim says, and what a search finds in its place.
struct Check {
    claimed: String,
    found: String,
    agrees: bool,
}

impl Check {
    fn reasoning(&self) -> String {
        let outcome = if self.agrees { "same" } else { "different" };
        format!("Claimed {}, found {}: {outcome}.", self.claimed, self.found)
    }
}

/// Gives a new name each time.
type NewName<'a> = &'a mut dyn FnMut(&mut Rng) -> String;

pub(super) fn draw(name: NewName, rng: &mut Rng) -> Question {
    let holds = rng.bool();
    let (claim, steps, reasoning) = match rng.u32(..100) {
        0..12 => order(holds, name, rng),
        12..24 => two_facts(holds, name, rng),
        24..34 => denial(holds, name, rng),
        share => one_fact(holds, share < 64, name, rng),
    };
    let steps = steps.into_iter().map(|(step, answer)| (step, Some(answer))).collect();
    let stop = if rng.u32(..8) == 0 { "" } else { "." };
    let answer = if holds { "supported" } else { "refuted" };
    let mut claim = worked(&(claim + stop), steps, answer);
    claim.metadata.insert("facts".into(), [reasoning].into());
    claim
}

type Parts = (String, Vec<(String, String)>, String);

fn one_fact(holds: bool, is_bridged: bool, name: NewName, rng: &mut Rng) -> Parts {
    let (mut sort, mut steps) = (pick(STATEMENTS, rng).0, Vec::new());
    let mut described = name(rng);
    let mut named = described.clone();
    if is_bridged {
        let (next, [description, step]) = describe(sort, true, rng);
        steps.push((step.replace('_', &named), name(rng)));
        (sort, described, named) = (next, description.replace('_', &described), "#1".into());
    }
    let (statement, step, check) = fact(|it| it.0 == sort, holds, name, rng);
    steps.push((step.replace('_', &named), check.found.clone()));
    (statement.replace('_', &described), steps, check.reasoning())
}

/// It holds if what is found is something else.
fn denial(holds: bool, name: NewName, rng: &mut Rng) -> Parts {
    let has_copula =
        |it: &Statement| [" is ", " was ", " {is} "].iter().any(|&verb| it.2.contains(verb));
    let (statement, step, check) = fact(has_copula, !holds, name, rng);
    let mut words: Vec<_> = statement.split(' ').collect();
    let verb = words.iter().position(|&word| word == "is" || word == "was");
    words.insert(verb.map_or(0, |at| at + 1), "not");
    let (subject, reasoning) = (name(rng), check.reasoning().replacen("Claimed", "Denied", 1));
    let steps = vec![(step.replace('_', &subject), check.found)];
    (words.join(" ").replace('_', &subject), steps, reasoning)
}

/// A false one errs in either half.
fn two_facts(holds: bool, name: NewName, rng: &mut Rng) -> Parts {
    let (subject, sort, errs_first) = (name(rng), pick(STATEMENTS, rng).0, rng.bool());
    let fits = |it: &Statement| it.0 == sort && it.2.starts_with("_ ");
    let first = fact(fits, holds || !errs_first, name, rng);
    let second = loop {
        let second = fact(fits, holds || errs_first, name, rng);
        if second.1 != first.1 {
            break second;
        }
    };
    let claim = format!("{} and{}", first.0.replace('_', &subject), second.0.replace('_', ""));
    let reasoning = format!("{} {}", first.2.reasoning(), second.2.reasoning());
    let steps = [first, second].map(|(_, step, check)| (step.replace('_', &subject), check.found));
    (claim, steps.into(), reasoning)
}

fn order(holds: bool, name: NewName, rng: &mut Rng) -> Parts {
    let (names, years) = ([name(rng), name(rng)], years(rng));
    let says_later = (years[0] > years[1]) == holds;
    let phrases = pick(ORDERS, rng);
    let [claim, step] = fill([phrases[usize::from(says_later)], phrases[2]], rng);
    let steps = [0, 1].map(|side| (step.replace('_', &names[side]), date(years[side], rng)));
    let (way, winner) = (if says_later { "Later" } else { "Earlier" }, usize::from(!holds));
    let [a, b] = &names;
    // As a question's comparison is worded, so that what is learnt for one serves the other.
    let compared =
        format!("{} for {a}, {} for {b}. {way}: {} for", years[0], years[1], years[winner]);
    let check = Check { claimed: a.clone(), found: names[winner].clone(), agrees: holds };
    let reasoning = format!("{compared} {}. {}", check.found, check.reasoning());
    (claim.replace('@', b).replace('_', a), steps.into(), reasoning)
}

type Statement = (Sort, Value, &'static str, &'static str);

/// A statement about `_`, its question, and how that comes out.
fn fact(
    fits: impl Fn(&Statement) -> bool,
    agrees: bool,
    name: NewName,
    rng: &mut Rng,
) -> (String, String, Check) {
    let fitting: Vec<_> = STATEMENTS.iter().filter(|it| fits(it)).collect();
    let &&(_, value, statement, step) = pick(&fitting, rng);
    let [statement, step] = fill([statement, step], rng);
    let [claimed, found] = values(value, agrees, name, rng);
    (statement.replace('@', &claimed), step, Check { claimed, found, agrees })
}

/// What is claimed and what is found. Two that agree are often worded differently.
fn values(value: Value, agrees: bool, name: NewName, rng: &mut Rng) -> [String; 2] {
    let second = usize::from(!agrees);
    match value {
        Name => {
            let names = differing(name, rng);
            let (claimed, found) = (names[0].clone(), names[second].clone());
            let surname = names[0].rsplit(' ').next().filter(|word| {
                word.starts_with(char::is_uppercase) && (agrees || !found.contains(word))
            });
            match rng.u32(..8) {
                0 => [claimed, format!("{found}, {}", country(rng)[1])],
                1 => [surname.map_or(claimed, str::to_owned), found],
                _ => [claimed, found],
            }
        }
        Year => {
            let years = years(rng);
            [years[0].to_string(), date(years[second], rng)]
        }
        Amount => {
            let most = *pick(&[12, 100, 9000], rng);
            let amounts = differing(&mut |rng| rng.u32(2..most), rng);
            [amounts[0], amounts[second]].map(|amount| amount.to_string())
        }
        Country | Nationality => {
            let countries = differing(&mut country, rng);
            let claimed = countries[0][usize::from(matches!(value, Country))];
            [claimed.into(), (*pick(&countries[second], rng)).into()]
        }
        Word(slot) => {
            let words = differing(&mut |rng| fill([slot], rng).concat(), rng);
            [words[0].clone(), words[second].clone()]
        }
    }
}

fn differing<T: PartialEq>(draw: &mut dyn FnMut(&mut Rng) -> T, rng: &mut Rng) -> [T; 2] {
    let first = draw(rng);
    loop {
        let second = draw(rng);
        if second != first {
            return [first, second];
        }
    }
}

//! Filling the `{slots}` of a drill's phrases. There are many words for each, so that a model must
//! learn to copy them and cannot learn them by heart.

use std::collections::HashMap;

use fastrand::Rng;
use itertools::Itertools;

/// Commas part a slot's choices, and slashes a choice's forms: `{made:1}` is the second form.
const SLOTS: &[(&str, &str)] = &[
    (
        "doer",
        "director/directed,composer/composed,author/wrote,writer/wrote,performer/performed,\
        producer/produced,creator/created,founder/founded,painter/painted,inventor/invented,\
        designer/designed,discoverer/discovered,sculptor/sculpted,singer/sang,developer/developed",
    ),
    (
        "maker",
        "director/directed,director/directed,director/directed,producer/produced,author/wrote",
    ),
    (
        "role",
        "architect,coach,president,editor,star,narrator,manager,mayor,governor,captain,\
        chairman,host,illustrator,translator,successor,predecessor,lead singer,drummer,conductor,\
        patron,owner,head,leader,ruler,first king,main character,screenwriter,cinematographer,\
        librettist,chief engineer,commander,winner,subject,namesake,guitarist,biographer",
    ),
    (
        "kin",
        "father/father,mother/mother,spouse/spouse,wife/spouse,husband/spouse,child/child,\
        son/son,daughter/daughter,brother/brother,sister/sister,teacher/teacher,teacher/teacher,\
        rival/rival,partner/partner,pupil/pupil",
    ),
    (
        "person",
        "artist,scientist,actor,actress,musician,poet,novelist,engineer,explorer,physicist,\
        chemist,painter,king,queen,general,politician,player,philosopher,architect,composer,singer,\
        mathematician,astronomer,director,author,emperor,athlete,doctor,playwright",
    ),
    ("anyone", "person,man,woman,one,individual"),
    (
        "made",
        "write/wrote/written,direct/directed/directed,build/built/built,\
        design/designed/designed,found/founded/founded,paint/painted/painted,\
        compose/composed/composed,discover/discovered/discovered,invent/invented/invented,\
        record/recorded/recorded,lead/led/led,make/made/made,develop/developed/developed,\
        publish/published/published,produce/produced/produced,create/created/created,\
        buy/bought/bought,release/released/released,own/owned/owned,win/won/won,\
        propose/proposed/proposed,establish/established/established,start/started/started,\
        launch/launched/launched,commission/commissioned/commissioned,name/named/named,\
        distribute/distributed/distributed,translate/translated/translated",
    ),
    (
        "did",
        "starred in,played the lead in,wrote the music for,wrote the score of,sang on,\
        first described,first climbed,first reached,gave a name to,ruled,conquered,coached,\
        wrote the lyrics of,played,voiced,came up with,worked on,drew,carved,proved,patented",
    ),
    (
        "met",
        "marry/married,succeed/succeeded,defeat/defeated,teach/taught,replace/replaced,\
        study under/studied under,work with/worked with,portray/portrayed",
    ),
    (
        "place",
        "city,city,city,town,town,country,country,country,state,county,region,province,\
        village,district,island,capital",
    ),
    ("feature", "river,sea,lake,mountain range,ocean,bay,desert,strait,valley,peninsula"),
    (
        "placed",
        "was/born,was/born,was/born,is/located,is/located,was/founded,is/buried,is/based,\
        is/set,was/filmed,was/formed,is/headquartered,was/built,is/kept,was/held,was/raised,\
        was/first performed,is/displayed,was/signed,was/discovered,is/found,was/made",
    ),
    (
        "stayed",
        "die/died,die/died,grow up/grew up,live/lived,work/worked,study/studied,\
        teach/taught,settle/settled,premiere/premiered,take place/took place,\
        originate/originated,open/opened,retire/retired",
    ),
    ("stands", "stand/stands,lie/lies,hang/hangs,rise/rises,live/lives,end/ends,play/plays"),
    ("holds", "contains,borders,hosts,surrounds,is home to,governs,includes,lies next to"),
    (
        "part",
        "capital,largest city,seat,source,setting,main port,highest point,home town,location,\
        birthplace,burial place,headquarters,country of origin",
    ),
    (
        "group",
        "company,band,studio,university,team,club,museum,party,label,publisher,school,\
        orchestra,network,organisation,airline,agency,college,gallery,institute,newspaper,firm",
    ),
    (
        "joined",
        "join/joined,found/founded,lead/led,attend/attended,play for/played for,\
        work for/worked for,belong to/belonged to,sing in/sang in,manage/managed,\
        graduate from/graduated from,sign with/signed with,co-found/co-founded",
    ),
    (
        "body",
        "publisher,owner,record label,manufacturer,parent company,operator,distributor,\
        employer,alma mater,sponsor,broadcaster",
    ),
    (
        "work",
        "film,novel,book,album,song,play,opera,painting,series,game,poem,symphony,ballet,\
        building,bridge,ship,story,musical,tower,statue,theory",
    ),
    (
        "detail",
        "population,area,currency,official language,nickname,motto,height,length,name,\
        real name,full name,symbol,genre,religion,occupation,main industry,elevation,capacity,\
        original title,mascot,former name,time zone,anthem,climate",
    ),
    (
        "things",
        "people,members,students,employees,awards,children,episodes,seats,floors,titles,\
        rooms,books,albums,bridges,districts,stations,species,pages,moons,medals",
    ),
    ("prize", "award,prize,medal,title,honour,trophy"),
    ("field", "instrument,sport,language,subject,position,style,genre,profession,disease,element"),
    (
        "when",
        "When,When,In what year,In what year,In which year,What year,On what date,\
        In which century,In what decade",
    ),
    ("which", "which,which,what"),
    ("is", "is,was"),
];

/// Phrases that are filled together get the same word for a slot.
pub(super) fn fill<const N: usize>(phrases: [&str; N], rng: &mut Rng) -> [String; N] {
    let mut chosen = HashMap::new();
    phrases.map(|phrase| {
        let mut pieces = phrase.split(['{', '}']);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        while let Some((slot, after)) = pieces.next().zip(pieces.next()) {
            let (name, form) = slot.split_once(':').unwrap_or((slot, "0"));
            let choice: &str = chosen.entry(name).or_insert_with(|| {
                let named = SLOTS.iter().find(|(own, _)| *own == name);
                // A slot with no entry lists its own choices.
                let choices = named.map_or(name, |(_, choices)| choices);
                *pick(&choices.split(',').collect::<Vec<_>>(), rng)
            });
            filled += choice.split('/').nth(form.parse().unwrap_or(0)).unwrap_or(choice);
            filled += after;
        }
        filled
    })
}

/// It is drawn as a `u64`, so that 32-bit targets draw the same.
pub(super) fn pick<'a, T>(choices: &'a [T], rng: &mut Rng) -> &'a T {
    &choices[rng.u64(..choices.len() as u64) as usize]
}

/// `text` with each word that is one of `letters` replaced, before any comma or question mark.
pub(super) fn with_words<const N: usize>(
    text: &str,
    letters: [&str; N],
    words: [&str; N],
) -> String {
    let mut filled = text.split(' ').map(|word| {
        let at = letters.iter().position(|&letter| letter == word.trim_end_matches([',', '?']));
        at.map_or(word.to_owned(), |at| word.replacen(letters[at], words[at], 1))
    });
    filled.join(" ")
}

/// They differ if there are two to be had.
pub(super) fn two_places(count: usize, rng: &mut Rng) -> [usize; 2] {
    let count = count as u64;
    let first = rng.u64(..count);
    [first, (first + rng.u64(1..count.max(2))) % count].map(|place| place as usize)
}

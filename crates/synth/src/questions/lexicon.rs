//! The English that the rules know. A list is its words, with spaces between.

pub(crate) const MONTHS: &str =
    "January February March April May June July August September October November December";
pub(super) const ARTICLES: &str = "a an the";
pub(super) const COPULAS: &str = "is was are were";
pub(super) const MODALS: &str = "can will must may should would could";
pub(super) const PREPOSITIONS: &str = "in on at by of for from to with as near into after before \
    during under over between since until through against about within along across without";
/// Words that begin another clause, which may have another subject.
pub(super) const JOINTS: &str = "and or but who whom whose which that when where while because \
    although though if unless so than whether not never no";
/// Words that lean on an earlier sentence.
pub(super) const POINTERS: &str = "he she it they we you i his her its their our your him them this \
    these those that there here such both another other others also however then one";
/// Adverbs that a question does without.
pub(super) const FILLERS: &str = "also then later currently now subsequently eventually";
pub(super) const HEDGES: &str = "about over around approximately nearly almost some only roughly";
pub(super) const NUMBERS: &str = "two three four five six seven eight nine ten eleven twelve";
/// Plurals and units with no final s.
pub(super) const PLURALS: &str = "people children men women feet km kg cm mm KB MB GB";
/// Small words inside a name.
pub(super) const PARTICLES: &str = "of de del della der den di da du la le van von al bin y &";
pub(super) const WRITINGS: &str = "novel book play poem story novella memoir essay";
pub(super) const RECORDINGS: &str = "song album single";
pub(super) const WORKS: &str =
    "film movie thriller drama comedy sequel song album single novel book game";
pub(super) const PLACES: &str = "town city village municipality commune district county suburb \
    island lake river mountain school university college museum airport station park castle \
    church stadium building bridge community township province region";
pub(super) const CALLINGS: &str = "actor actress director singer writer author poet novelist \
    composer painter politician player footballer producer musician scientist physicist chemist \
    mathematician engineer architect inventor philosopher historian journalist artist filmmaker \
    screenwriter songwriter lawyer businessman king queen son daughter";
pub(super) const NATIONALITIES: &str = "American British English Scottish Irish Welsh French German \
    Italian Spanish Portuguese Dutch Belgian Swiss Austrian Swedish Norwegian Danish Finnish Polish \
    Czech Hungarian Romanian Russian Greek Turkish Indian Chinese Japanese Canadian Mexican \
    Brazilian Argentine Australian Egyptian Iranian Israeli Nigerian";
/// Verbs after which "in" or "at" and a name is a place.
pub(super) const LOCATIVES: &str = "born died lived lives located situated based headquartered \
    buried educated studied raised held founded formed built established settled set filmed lies grew";

/// Verbs after which "in" and a name is a work or a contest.
pub(super) const ROLES_FOLLOW: &str = "appeared appears starred stars featured features competed \
    competes played plays fought role written used";
/// Words after which a name is a person's.
pub(super) const PEOPLE_FOLLOW: &str =
    "by stars starred succeeded wife husband father mother brother sister son daughter";

/// Each participle that "by" may follow, its past tense, and whoever does it.
pub(super) const AGENTS: &[[&str; 3]] = &[
    ["directed", "directed", "director"],
    ["written", "wrote", "writer"],
    ["produced", "produced", "producer"],
    ["composed", "composed", "composer"],
    ["founded", "founded", "founder"],
    ["published", "published", "publisher"],
    ["designed", "designed", "designer"],
    ["developed", "developed", "developer"],
    ["created", "created", "creator"],
    ["built", "built", "builder"],
    ["painted", "painted", "painter"],
    ["invented", "invented", "inventor"],
    ["discovered", "discovered", "discoverer"],
    ["performed", "performed", "performer"],
    ["distributed", "distributed", "distributor"],
    ["manufactured", "manufactured", "manufacturer"],
    ["edited", "edited", "editor"],
    ["owned", "owns", "owner"],
    ["operated", "operates", "operator"],
];

/// Participles that a date or a place may follow.
pub(super) const EVENTS: &str = "born released published founded established formed built opened \
    completed launched created recorded introduced discovered signed elected buried educated \
    located situated headquartered filmed";

/// Verbs whose past tense ends in -ed, or which are only met in the present.
const VERBS: &str = "accept add air allow appear attend attract border call carry change close \
    collect compete complete compose comprise connect consist contain cost cover create cross debut \
    default defeat depend describe design develop die direct discover earn employ end enter \
    establish feature finish flow follow form found graduate gross host include introduce invent \
    join last launch lie list live load marry measure move need occur offer open operate own paint \
    peak perform play premiere print produce provide publish reach read receive record release \
    remain replace represent require resign retire return rule score serve settle sign star start \
    stay store study succeed support train travel use visit weigh work";
const IRREGULAR: &str = "became:become began:begin built:build came:come drew:draw fell:fall \
    fought:fight gave:give grew:grow held:hold kept:keep led:lead left:leave lost:lose made:make \
    met:meet ran:run rose:rise sang:sing sent:send sold:sell spent:spend stood:stand took:take \
    taught:teach went:go won:win wrote:write had:have";

pub(super) fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

/// The auxiliary and the plain form that ask about `verb`: "did" and "win" for "won".
pub(super) fn conjugate(verb: &str) -> Option<(&'static str, &'static str)> {
    let irregular = || IRREGULAR.split(' ').filter_map(|pair| pair.split_once(':'));
    let with = |plain: &str, endings: [&str; 2], after_y: &str| {
        verb.strip_prefix(plain).is_some_and(|ending| endings.contains(&ending))
            || plain.strip_suffix('y').is_some_and(|stem| verb.strip_prefix(stem) == Some(after_y))
    };
    match verb {
        "has" => return Some(("does", "have")),
        "starred" => return Some(("did", "star")),
        "occurred" => return Some(("did", "occur")),
        _ if !verb.starts_with(char::is_lowercase) => return None,
        _ => {}
    }
    if let Some((_, plain)) = irregular().find(|(past, _)| *past == verb) {
        return Some(("did", plain));
    }
    let mut plains = VERBS.split(' ').chain(irregular().map(|(_, plain)| plain));
    match verb.chars().last()? {
        'd' => Some(("did", plains.find(|plain| with(plain, ["ed", "d"], "ied"))?)),
        's' => Some(("does", plains.find(|plain| with(plain, ["s", "es"], "ies"))?)),
        _ => None,
    }
}

//! The model-written phrases of the planning drills. `_` is what a phrase is about.

use Sort::{Group, Person, Place, Work};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Person,
    Place,
    Group,
    Work,
}

/// From one sort to another: a description, and the question that finds what it describes.
pub(super) type Description = (Sort, Sort, &'static str, &'static str);

#[rustfmt::skip]
pub(super) const DESCRIPTIONS: &[Description] = &[
    (Work, Person, "the {doer} of _", "Who {doer:1} _?"),
    (Work, Person, "the {doer} of _", "Who {doer:1} _?"),
    (Work, Person, "_'s {doer}", "Who {doer:1} _?"),
    (Work, Person, "the {role} of _", "Who is the {role} of _?"),
    (Group, Person, "the {role} of _", "Who is the {role} of _?"),
    (Group, Person, "the founder of _", "Who founded _?"),
    (Person, Person, "the {kin} of _", "Who is the {kin:1} of _?"),
    (Person, Person, "_'s {kin}", "Who is the {kin:1} of _?"),
    (Work, Person, "the {anyone} who {made:1} _", "Who {made:1} _?"),
    (Work, Person, "the {person} who {made:1} _", "Which {person} {made:1} _?"),
    (Work, Person, "the {anyone} who {did} _", "Who {did} _?"),
    (Work, Person, "the {person} who {did} _", "Which {person} {did} _?"),
    (Work, Person, "the {person} behind _", "Which {person} is behind _?"),
    (Place, Person, "the {person} _ is named {after,for}", "Who is _ named {after,for}?"),
    (Work, Person, "the {person} after whom _ {is} named", "Who {is} _ named after?"),
    (Person, Person, "the {person} {whom ,that ,}_ {met:1}", "Which {person} did _ {met}?"),
    (Person, Person, "the {person} who {met:1} _", "Which {person} {met:1} _?"),
    (Person, Place, "the {place} {where,in which} _ was born", "In which {place} was _ born?"),
    (Work, Place, "the {place} {where,in which} _ {placed} {placed:1}", "In which {place} {placed} _ {placed:1}?"),
    (Group, Place, "the {place} {where,in which} _ {placed} {placed:1}", "In which {place} {placed} _ {placed:1}?"),
    (Person, Place, "the {place} {where,in which} _ {stayed:1}", "In which {place} did _ {stayed}?"),
    (Work, Place, "the {place} {where,in which} _ {stands:1}", "In which {place} does _ {stands}?"),
    (Person, Place, "the {birthplace,place of birth} of _", "Where was _ born?"),
    (Person, Place, "_'s {birthplace,home town,native city,city of birth}", "Where was _ born?"),
    (Place, Place, "the {part} of _", "What is the {part} of _?"),
    (Place, Place, "the {place} {that,which} {holds} _", "Which {place} {holds} _?"),
    (Place, Place, "the {place} {of,containing,with} _", "Which {place} is _ in?"),
    (Person, Place, "the {place} _ {is} from", "Which {place} {is} _ from?"),
    (Place, Place, "the {place} whose {part} is _", "Which {place} has _ as its {part}?"),
    (Place, Place, "the {feature} that {flows through,runs past,borders,feeds} _", "Which {feature} {flows through,runs past,borders,feeds} _?"),
    (Place, Place, "the {feature} {on,by,in} which _ {stands:1}", "Which {feature} does _ {stands} {on,by,in}?"),
    (Work, Place, "the {feature} {that ,}_ {cross/crosses,overlook/overlooks,flow into/flows into:1}", "Which {feature} does _ {cross/crosses,overlook/overlooks,flow into/flows into}?"),
    (Work, Group, "the {group} {that,which} {made:1} _", "Which {group} {made:1} _?"),
    (Work, Group, "the {group} {that,which} {holds,houses,owns,runs,makes,publishes} _", "Which {group} {holds,houses,owns,runs,makes,publishes} _?"),
    (Work, Group, "the {group} behind _", "Which {group} is behind _?"),
    (Work, Group, "the {group} where _ {placed} {placed:1}", "In which {group} {placed} _ {placed:1}?"),
    (Work, Group, "the {body} of _", "What is the {body} of _?"),
    (Person, Group, "_'s {body}", "What is the {body} of _?"),
    (Person, Group, "the {group} {where,at which} _ {stayed:1}", "At which {group} did _ {stayed}?"),
    (Person, Group, "the {group} {that ,}_ {joined:1}", "Which {group} did _ {joined}?"),
    (Person, Group, "the {group} {made:2} by _", "Which {group} was {made:2} by _?"),
    (Person, Work, "the {work} {made:2} by _", "Which {work} was {made:2} by _?"),
    (Person, Work, "the {work} {that ,}_ {made:1}", "Which {work} did _ {made}?"),
    (Person, Work, "_'s {first,last,best-known,debut,only} {work}", "What is _'s {first,last,best-known,debut,only} {work}?"),
    (Person, Work, "the {work} in which _ {appear/appears,star/stars,feature/features:1}", "In which {work} does _ {appear/appears,star/stars,feature/features}?"),
    (Work, Work, "the {work} on which _ {is} based", "On which {work} {is} _ based?"),
    (Work, Work, "the {work} {that ,}_ {is} {based on,adapted from,taken from}", "Which {work} {is} _ {based on,adapted from,taken from}?"),
    (Work, Work, "the {work} that {inspired,followed,includes,features,replaced} _", "Which {work} {inspired,followed,includes,features,replaced} _?"),
    (Work, Work, "the {sequel to,remake of,original of} _", "What is the {sequel to,remake of,original of} _?"),
];

/// Questions whose answers lead nowhere further.
#[rustfmt::skip]
pub(super) const ENDS: &[(Sort, &str)] = &[
    (Person, "{when} was _ born?"),
    (Person, "{when} did _ {die,die,retire,marry,win a prize,graduate}?"),
    (Person, "Where {was/born,is/buried,was/educated,was/raised} _ {was/born,is/buried,was/educated,was/raised:1}?"),
    (Person, "Where did _ {stayed}?"),
    (Person, "In {which} {place} was _ born?"),
    (Person, "In {which} {place} did _ {stayed}?"),
    (Person, "What nationality {is} _?"),
    (Person, "{which} {prize} did _ {win,receive,share}?"),
    (Person, "{which} {field} {did,does} _ {play,study,use,teach,speak}?"),
    (Person, "What {is} _ {known for,famous for,called}?"),
    (Person, "What did _ {die of,study,invent,discover}?"),
    (Person, "How old was _ {at death,in 1900,on taking office}?"),
    (Person, "For {which} {work} did _ win {an Oscar,a prize,fame}?"),
    (Place, "{which} {feature} {flows through,runs through,borders,is near} _?"),
    (Place, "{On,By,Near} {which} {feature} {does/lie,does/stand,is/located} _ {does/lie,does/stand,is/located:1}?"),
    (Place, "Into {which} {feature} does _ {flow,empty,drain}?"),
    (Place, "{In,On} {which} {country,continent,state,region} is _{, located}?"),
    (Place, "{which} {place} is _ {in,part of,the capital of}?"),
    (Place, "{which} {language,currency,sport} is {used,common,official} in _?"),
    (Place, "How many {things} {live,are there,were counted} in _?"),
    (Place, "{when} did _ {become independent,join the union,host the games,fall}?"),
    (Place, "Who {founded,governs,ruled,conquered} _?"),
    (Place, "How {long,high,large,deep,old} is _?"),
    (Group, "{when} was _ {founded,founded,formed,established,dissolved,sold}?"),
    (Group, "{when} did _ {open,close,break up,begin,move}?"),
    (Group, "Where {placed} _ {placed:1}?"),
    (Group, "In {which} {place} {placed} _ {placed:1}?"),
    (Group, "In {which} {place} is _?"),
    (Group, "Who {made:1} _?"),
    (Group, "{which} {league,conference,alliance} {is} _ {in,part of}?"),
    (Work, "{when} was _ {made:2}?"),
    (Work, "{when} did _ {come out,open,premiere,appear}?"),
    (Work, "Who {made:1} _?"),
    (Work, "Who {did} _?"),
    (Work, "Where {placed} _ {placed:1}?"),
    (Work, "{which} {prize} did _ win?"),
    (Work, "How {tall,long,heavy} is _?"),
];

/// These can be asked of anything.
pub(super) const ANY_ENDS: &[&str] = &[
    "What {is} the {detail} of _?",
    "What {is} _'s {detail}?",
    "How many {things} {does,did} _ have?",
];

/// The first half of a question that is put as a statement, and its step.
#[rustfmt::skip]
pub(super) const OPENINGS: &[(Sort, &str, &str)] = &[
    (Person, "_ was {made:2} by {a,the} {person} who", "Who {made:1} _?"),
    (Person, "_ is a {work} {made:2} by {a,the} {person} who", "Who {made:1} _?"),
    (Person, "_ {met:1} {a,the} {person} who", "Which {person} did _ {met}?"),
    (Place, "_ {placed} {placed:1} in a {place} {that,which}", "In which {place} {placed} _ {placed:1}?"),
    (Group, "_ {joined:1} a {group} {that,which}", "Which {group} did _ {joined}?"),
    (Group, "_ is a {work} by a {group} {that,which}", "Which {group} made _?"),
    (Work, "_ {appear/appeared,star/starred:1} in a {work} {that,which}", "In which {work} did _ {appear/appeared,star/starred}?"),
    (Work, "_ is based on a {work} {that,which}", "On which {work} is _ based?"),
];

/// The second half, and its step.
#[rustfmt::skip]
pub(super) const CLOSINGS: &[(Sort, &str, &str)] = &[
    (Person, "was born in {which} {year,city,country}?", "In which {year,city,country} was _ born?"),
    (Person, "{stayed:1} in {which} {place}?", "In which {place} did _ {stayed}?"),
    (Person, "won {which} {prize}?", "Which {prize} did _ win?"),
    (Person, "{joined:1} {which} {group}?", "Which {group} did _ {joined}?"),
    (Person, "is {best known,famous} for what?", "What is _ {best known,famous} for?"),
    (Place, "has what {detail}?", "What is the {detail} of _?"),
    (Place, "is in {which} {place}?", "Which {place} is _ in?"),
    (Place, "lies on {which} {feature}?", "On which {feature} does _ lie?"),
    (Group, "was {founded,formed} in what year?", "In what year was _ {founded,formed}?"),
    (Group, "is {based,located} {where,in what city}?", "Where is _ {based,located}?"),
    (Group, "has how many {things}?", "How many {things} does _ have?"),
    (Work, "was {made:2} by {whom,who}?", "Who {made:1} _?"),
    (Work, "was {made:2} in what year?", "In what year was _ {made:2}?"),
];

/// A relative, as the two links that lead there.
pub(super) const RELATIVES: &[[&str; 3]] = &[
    ["paternal grandfather", "father", "father"],
    ["paternal grandmother", "father", "mother"],
    ["maternal grandfather", "mother", "father"],
    ["maternal grandmother", "mother", "mother"],
    ["father-in-law", "spouse", "father"],
    ["mother-in-law", "spouse", "mother"],
    ["sibling-in-law", "spouse", "sibling"],
    ["child-in-law", "child", "spouse"],
    ["grandchild", "child", "child"],
    ["uncle", "father", "sibling"],
    ["aunt", "father", "sibling"],
    ["stepfather", "mother", "spouse"],
    ["stepmother", "father", "spouse"],
];

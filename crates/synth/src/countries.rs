//! Countries, each under the names and adjectives that passages use for it.

/// Slashes part one country's names. Those that Wikipedia names most come first.
#[rustfmt::skip]
pub(crate) const COUNTRIES: &[&str] = &[
    "American/United States/America/USA", "British/United Kingdom/English/England/UK",
    "French/France", "Indian/India", "German/Germany", "Italian/Italy", "Canadian/Canada",
    "Iranian/Iran", "Australian/Australia", "Spanish/Spain", "Russian/Russia", "Polish/Poland",
    "Japanese/Japan", "Swedish/Sweden", "Mexican/Mexico", "Argentine/Argentina/Argentinian",
    "Chinese/China", "Dutch/Netherlands", "Danish/Denmark", "Norwegian/Norway", "Austrian/Austria",
    "Hungarian/Hungary", "Brazilian/Brazil", "Romanian/Romania", "Czech/Czech Republic",
    "Irish/Ireland", "Swiss/Switzerland", "Belgian/Belgium", "Finnish/Finland", "Greek/Greece",
    "Turkish/Turkey", "South Korean/South Korea", "Portuguese/Portugal", "Egyptian/Egypt",
    "Israeli/Israel", "Pakistani/Pakistan", "Filipino/Philippines", "Ukrainian/Ukraine",
    "Serbian/Serbia", "Croatian/Croatia", "Bulgarian/Bulgaria", "Chilean/Chile", "Peruvian/Peru",
    "Nigerian/Nigeria", "South African/South Africa", "Indonesian/Indonesia", "Thai/Thailand",
    "Bangladeshi/Bangladesh", "Colombian/Colombia", "Cuban/Cuba", "Estonian/Estonia",
    "Icelandic/Iceland", "Kenyan/Kenya", "Vietnamese/Vietnam", "Slovak/Slovakia",
];

/// Every name of the country that `name` is one of.
pub(crate) fn names_of(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let country = COUNTRIES.iter().find(|names| names.split('/').any(|own| own == name));
    country.into_iter().flat_map(|names| names.split('/'))
}

//! How the names of columns are compared, and what their words say.

use crate::levels::normalised;

/// What names are compared by: their words, in lower case.
pub(crate) fn key(name: &str) -> String {
    normalised(name).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The name of the list that a column is one place of, or else its own.
pub(crate) fn stem(name: &str) -> &str {
    let parts = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    parts
        .filter(|(_, place)| place.chars().all(|c| c.is_ascii_digit() || c == ','))
        .map_or(name, |(stem, _)| stem)
}

/// The name of each struct or list that a column such as `a.b[0]` may be in.
pub(crate) fn holders(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['.', '[']).map(|(at, _)| &name[..at])
}

/// Whether the name is that of a period, by which folders are often divided.
pub(crate) fn names_period(name: &str) -> bool {
    const PERIODS: [&str; 9] =
        ["year", "quarter", "month", "week", "day", "hour", "date", "dt", "ds"];
    words(name).last().is_some_and(|word| PERIODS.contains(&&**word))
}

/// The names of the places of a list of this `shape`, with the last index varying fastest: `a[0]` and
/// `a[1]`, or `a[0,0]` and `a[0,1]`. A list of one value keeps its name.
pub(crate) fn places(name: &str, shape: &[usize]) -> Vec<String> {
    if shape.iter().all(|&length| length == 1) {
        return vec![name.into()];
    }
    let starts = shape.iter().fold(vec![format!("{name}[")], |starts, &length| {
        starts.iter().flat_map(|start| (0..length).map(move |k| format!("{start}{k},"))).collect()
    });
    starts.iter().map(|start| format!("{}]", &start[..start.len() - 1])).collect()
}

/// The words of a name such as `user_id`, `User ID` or `userId`, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split([' ', '_', '-', '.']).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// What rows are commonly recorded about, several times each.
#[rustfmt::skip]
const ENTITIES: [&str; 16] = [
    "user", "customer", "client", "patient", "subject", "participant", "person", "member", "student", "household",
    "session", "visitor", "device", "sensor", "player", "account",
];

/// The words in the name of a column of times.
pub(crate) const TIME_WORDS: [&str; 10] =
    ["timestamp", "time", "datetime", "date", "ts", "at", "epoch", "created", "updated", "dt"];

/// How surely a name says that its column tells whose each row is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    /// It has a word such as `user` or `patient`, alone or before one such as `id`.
    Surely,
    /// It is the key of something, as `store_id` is.
    Perhaps,
}

impl Owner {
    pub fn of(name: &str) -> Option<Self> {
        let is_entity = |word: &str| ENTITIES.contains(&word.strip_suffix("id").unwrap_or(word));
        match &Vec::from_iter(words(name).iter().map(String::as_str))[..] {
            [.., what, "id" | "uuid" | "guid" | "key" | "name" | "number" | "no"] | [what]
                if is_entity(what) =>
            {
                Some(Self::Surely)
            }
            ["id", ..] | [.., "id" | "uuid" | "guid" | "key"] => Some(Self::Perhaps),
            _ => None,
        }
    }
}

/// Whether the name suggests an entity or a time, which bear on how the rows are resampled.
pub(crate) fn suggests_structure(name: &str) -> bool {
    Owner::of(name).is_some() || words(name).iter().any(|word| TIME_WORDS.contains(&&**word))
}

/// Whether the name says that its cells tell who somebody is, or are a secret.
pub(crate) fn names_personal_data(name: &str) -> bool {
    #[rustfmt::skip]
    const PERSONAL: [&str; 14] = [
        "email", "mail", "phone", "mobile", "address", "ip", "ssn", "iban", "password", "token", "surname", "username",
        "firstname", "lastname",
    ];
    let words = words(name);
    let words = Vec::from_iter(words.iter().map(String::as_str));
    words.iter().any(|word| {
        ["", "s", "es"]
            .iter()
            .any(|end| word.strip_suffix(end).is_some_and(|stem| PERSONAL.contains(&stem)))
    }) || matches!(words[..], [.., "first" | "last" | "full", "name"])
}

/// Whether the name says that its cells are versions or codes, even if they look like dates.
pub(crate) fn denies_dates(name: &str) -> bool {
    const CODES: [&str; 7] = ["version", "release", "build", "code", "sku", "zip", "postcode"];
    let words = words(name);
    words.iter().any(|word| CODES.contains(&&**word)) && !words.iter().any(|word| word == "date")
}

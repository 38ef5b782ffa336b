//! Lists that are written in one cell, as JSON, Python, NumPy and SQL write them.

use std::borrow::Cow;

/// Whether the text is in square brackets, unlike "[a] and [b]".
pub fn is_list(text: &str) -> bool {
    text.strip_circumfix('[', ']').is_some_and(|inner| {
        inner.split_once(']').is_none_or(|(start, _)| start.contains(['[', '"', '\'']))
    })
}

/// The items of a list, without their quotes. Lists within it are flattened.
///
/// Commas divide the items. If there is none, so does space between numbers or quoted items.
pub fn list_items(text: &str) -> Vec<Cow<'_, str>> {
    let (mut items, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "[],".contains(c));
        match rest.chars().next() {
            None => return items,
            Some(quote @ ('"' | '\'')) => {
                let (mut item, mut letters) = (String::new(), rest[1..].chars());
                while let Some(letter) = letters.next().filter(|&letter| letter != quote) {
                    item.extend(if letter == '\\' { escaped(&mut letters) } else { Some(letter) });
                }
                items.push(item.into());
                rest = letters.as_str();
            }
            Some(_) => {
                let (item, after) = rest.split_at(rest.find([',', ']']).unwrap_or(rest.len()));
                let words = item.split_whitespace();
                match words.clone().nth(1).is_some()
                    && words.clone().all(|w| list_number(w).is_some())
                {
                    true => items.extend(words.map(Cow::from)),
                    false => items.push(item.trim_end().into()),
                }
                rest = after;
            }
        }
    }
}

/// The letter that follows a backslash. JSON writes any letter as `u` and four digits, or as two of those.
fn escaped(letters: &mut std::str::Chars) -> Option<char> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix('u')?.get(..4)?, 16).ok();
    let text = letters.as_str();
    let Some(first) = unit(text) else { return letters.next() };
    let second = text[5..].strip_prefix('\\').and_then(unit);
    let letter = char::decode_utf16([first].into_iter().chain(second)).next()?.ok();
    *letters = text[if letter.is_some_and(|c| c.len_utf16() == 2) { 11 } else { 5 }..].chars();
    letter
}

/// An item's number, which is NaN if it is missing.
pub fn list_number(item: &str) -> Option<f64> {
    fast_float2::parse(item).ok().or_else(|| match item {
        "null" | "NULL" | "None" => Some(f64::NAN),
        "true" | "True" => Some(1.0),
        "false" | "False" => Some(0.0),
        // NumPy's numbers are written so within Python's lists.
        _ => fast_float2::parse(item.strip_circumfix("np.", ")")?.split_once('(')?.1).ok(),
    })
}

/// A list as [`list_items`] reads it. An empty one is a missing cell.
pub fn spell_list(items: impl Iterator<Item = Option<String>>) -> Option<String> {
    let quoted = |item: String| format!("\"{}\"", item.replace('\\', "\\\\").replace('"', "\\\""));
    let items = Vec::from_iter(items.map(|item| item.map_or_else(|| "null".into(), quoted)));
    (!items.is_empty()).then(|| format!("[{}]", items.join(",")))
}

#[test]
fn each_way_to_write_a_list_gives_its_items() {
    for text in
        [r#"["a, b", "c'\u00e9\ud83d\ude00"]"#, r#"['a, b' "c'é😀"]"#, r#"[["a, b"], [c'é😀 ]]"#]
    {
        assert_eq!(list_items(text), ["a, b", "c'é😀"], "{text}");
    }
    assert_eq!(list_items("[ 1.  -2e3\n 4]"), ["1.", "-2e3", "4"]);
    assert_eq!(list_items("[New York, 2]"), ["New York", "2"]);
    let items = ["a\\\"]", ""];
    assert_eq!(list_items(&spell_list(items.iter().map(|&i| Some(i.into()))).unwrap()), items);
}

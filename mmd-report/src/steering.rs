//! Characters that steer a terminal or turn the direction of text. None from a file may reach an output as it is.

fn is_steering(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replaced(text: &str, is_kept: fn(char) -> bool, escape: fn(char) -> String) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_steering(letter) && !is_kept(letter) {
            out += &escape(letter)
        } else {
            out.push(letter)
        }
    }
    out
}

/// The text with every character that could steer a terminal written as an escape, such as `\u{1b}`.
pub fn printable(text: &str) -> String {
    replaced(text, |_| false, |letter| letter.escape_default().to_string())
}

/// The same for a page, whose line breaks and tabs stay.
pub(crate) fn in_page(page: &str) -> String {
    replaced(
        page,
        |letter| matches!(letter, '\n' | '\t'),
        |letter| letter.escape_default().to_string(),
    )
}

/// The same for JSON, in which the escapes stand for the characters themselves.
pub(crate) fn in_json(json: &str) -> String {
    replaced(json, |_| false, |letter| format!("\\u{:04x}", u32::from(letter)))
}

//! Divides text into words, in any script.

use unicode_normalization::char::is_combining_mark;

/// Whether the letter is of a script that puts no spaces between words: Thai, Lao, Tibetan, Burmese, Khmer,
/// Japanese or Chinese.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Unspaced,
    Emoji,
    Other,
}

fn class(letter: char) -> Class {
    match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' => Class::Letter,
        '\0'..='\x7f' | '\u{fe0f}' => Class::Other,
        '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}' => Class::Emoji,
        _ if is_unspaced(letter) => Class::Unspaced,
        _ if letter.is_alphanumeric() || is_combining_mark(letter) => Class::Letter,
        _ => Class::Other,
    }
}

/// Gives `visit` each word. In a script without spaces, each two neighbouring letters are one, and so is each
/// emoji. A word with a digit in it is left out, since it is more often a number, a date or a code.
pub fn each_word<'t>(text: &'t str, mut visit: impl FnMut(&'t str)) {
    let mut rest = text;
    while let Some(kind) = rest.chars().next().map(class) {
        let (run, after) =
            rest.split_at(rest.find(|letter| class(letter) != kind).unwrap_or(rest.len()));
        let starts = || run.char_indices().map(|(at, _)| at).chain([run.len()]);
        match kind {
            Class::Letter if !run.contains(|letter: char| letter.is_ascii_digit()) => visit(run),
            Class::Unspaced if run.chars().nth(1).is_none() => visit(run),
            Class::Unspaced => {
                starts().zip(starts().skip(2)).for_each(|(from, to)| visit(&run[from..to]))
            }
            Class::Emoji => {
                starts().zip(starts().skip(1)).for_each(|(from, to)| visit(&run[from..to]))
            }
            _ => {}
        }
        rest = after;
    }
}

/// Whether the text has so many words between spaces, or twice as many letters of a script that has none.
pub fn has_words(text: &str, count: usize) -> bool {
    let is_word = |word: &&str| {
        word.contains(char::is_alphabetic) && !word.contains(|c: char| c.is_ascii_digit())
    };
    text.split_whitespace().filter(is_word).nth(count - 1).is_some()
        || !text.is_ascii()
            && text.chars().filter(|&letter| is_unspaced(letter)).nth(2 * count - 1).is_some()
}

#[test]
fn words_are_found_with_and_without_spaces() {
    let mut words = Vec::new();
    each_word("Très bon, A4! 很好吃。好 हिन्दी👍👍", |word| words.push(word));
    assert_eq!(words, ["Très", "bon", "很好", "好吃", "好", "हिन्दी", "👍", "👍"]);
}

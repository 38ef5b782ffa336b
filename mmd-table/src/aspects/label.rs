//! The form of an identifier: what is left of it without its value.

use foldhash::HashMap;

use crate::both::Both;
use crate::column::Column;
use crate::makeup::MANY_ROWS;
use crate::roles::RowLabel;

/// A label is tested only if so many rows lack its commonest form. Fewer could show nothing.
const FEWEST_ODD: usize = 3;

/// A shorter code may be a counter, which grows longer by itself.
const LONG_CODE: usize = 16;

/// The times that programs write for "unknown", in seconds: 1970 and 1900 at their start, and the years 1 and 9999.
fn is_unknown(time: f64) -> bool {
    time == 0.0 || time == -2_208_988_800.0 || !(-6e10..2.5e11).contains(&time)
}

/// The punctuation that is told apart.
const MARKS: &[u8] = b"-_.:/@#+ ";

/// The kinds of character in an identifier. It has no counts, since those of a counter's digits change with its value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Form {
    lower: bool,
    upper: bool,
    digits: bool,
    /// A bit for each of [`MARKS`], and one for all other characters.
    marks: u16,
    /// The length of a long code such as a hash, in which letters follow digits again and again.
    length: Option<u8>,
}

impl Form {
    fn of(text: &str) -> Self {
        let (mut form, mut turns, mut after_digit) = (Self::default(), 0, false);
        for letter in text.chars() {
            turns += usize::from(after_digit && letter.is_ascii_alphabetic());
            after_digit = letter.is_ascii_digit();
            match letter {
                _ if after_digit => form.digits = true,
                _ if letter.is_uppercase() => form.upper = true,
                _ if letter.is_alphabetic() => form.lower = true,
                _ => {
                    form.marks |= 1
                        << MARKS
                            .iter()
                            .position(|&mark| letter == mark.into())
                            .unwrap_or(MARKS.len())
                }
            }
        }
        Self {
            length: (turns > 1 && text.len() >= LONG_CODE).then(|| text.len().min(255) as u8),
            ..form
        }
    }

    /// The letters of a column of codes in which letters and digits take the same places, as in hexadecimal.
    fn of_codes(cells: Both) -> Option<Self> {
        const OFTEN: f64 = 0.1;
        let turns = |text: &str| {
            text.as_bytes()
                .array_windows()
                .any(|[a, b]| a.is_ascii_digit() && b.is_ascii_alphabetic())
        };
        cells.mostly(OFTEN, turns).then(|| {
            let lower = cells.mostly(OFTEN, |text| text.contains(char::is_lowercase));
            Self { lower, upper: !lower, ..Self::default() }
        })
    }

    /// Among such `codes`, one that happens to have only letters or only digits is of no other form. A counter
    /// passes through long runs of those.
    fn among(self, codes: Option<Self>) -> Self {
        match codes {
            Some(Self { lower, upper, .. }) if !self.lower && !self.upper => {
                Self { lower, upper, digits: true, ..self }
            }
            Some(_) => Self { digits: true, ..self },
            None => self,
        }
    }

    fn words(self) -> String {
        let letters = [[None, Some("capitals")], [Some("small letters"), Some("mixed case")]];
        let marks =
            (0..MARKS.len()).filter(|k| self.marks >> k & 1 == 1).map(|k| char::from(MARKS[k]));
        let marks = Some(String::from_iter(marks)).filter(|marks| !marks.is_empty());
        let words = [
            letters[usize::from(self.lower)][usize::from(self.upper)].map(String::from),
            self.digits.then(|| "digits".into()),
            marks.map(|marks| format!("{marks:?}")),
            (self.marks >> MARKS.len() == 1).then(|| "other signs".into()),
            self.length.map(|length| format!("length {length}")),
        ];
        let words = Vec::from_iter(words.into_iter().flatten());
        if words.is_empty() { "no characters".into() } else { words.join(", ") }
    }
}

/// What the forms of one column's cells depend on.
pub struct Forms {
    is_time: bool,
    placeholder: Option<Value<String>>,
    codes: Option<Form>,
}

impl Forms {
    pub fn fit(label: RowLabel, cells: Both) -> Self {
        let is_time = label == RowLabel::Timestamp;
        let placeholder =
            (!is_time && label != RowLabel::Counter).then(|| placeholder(cells)).flatten();
        Self { is_time, placeholder, codes: Form::of_codes(cells) }
    }

    /// Each cell's form, as a category.
    pub fn apply(&self, cells: &Column) -> Column<'static> {
        if !self.is_time {
            return of_cells(cells, self.placeholder.as_ref(), self.codes);
        }
        let form = |time: f64| {
            (!time.is_nan()).then(|| u32::from(cells.holds_times() && is_unknown(time)))
        };
        Column::coded(vec!["a time".to_owned(), "a placeholder".into()], cells.values().map(form))
            .expect("each form has a name")
    }
}

/// Each cell's form, as a category, unless nearly all are alike.
pub fn forms(label: RowLabel, both: [&Column; 2]) -> Option<[Column<'static>; 2]> {
    let fitted = label.has_a_form().then(|| Forms::fit(label, Both(both.map(Some))))?;
    let forms = both.map(|cells| fitted.apply(cells));
    let mut counts = HashMap::<Option<&str>, usize>::default();
    for cells in &forms {
        let (levels, mut own) =
            (cells.levels().unwrap_or_default(), vec![0; cells.levels().map_or(1, <[_]>::len)]);
        cells.present().for_each(|code| own[code as usize] += 1);
        *counts.entry(None).or_default() += cells.rows() - own.iter().sum::<usize>();
        for (code, count) in own.into_iter().enumerate() {
            *counts.entry(Some(levels.get(code).map_or("", |level| level))).or_default() += count;
        }
    }
    let odd = counts.values().sum::<usize>() - counts.values().max()?;
    (odd >= FEWEST_ODD).then_some(forms)
}

/// What an identifier's cell holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value<T> {
    Text(T),
    Number(u64),
}

fn of_cells(
    cells: &Column,
    placeholder: Option<&Value<String>>,
    of_codes: Option<Form>,
) -> Column<'static> {
    let mut names = vec!["a placeholder".to_owned(), "digits".into()];
    let mut known = HashMap::default();
    let mut code = |level: &String| match matches!(placeholder, Some(Value::Text(text)) if text == level)
    {
        true => 0,
        false => *known.entry(Form::of(level).among(of_codes)).or_insert_with_key(|form| {
            names.push(form.words());
            names.len() as u32 - 1
        }),
    };
    let of_levels = cells.levels().map(|levels| Vec::from_iter(levels.iter().map(&mut code)));
    let form = |value: f64| match &of_levels {
        _ if value.is_nan() => None,
        Some(of_levels) => Some(of_levels[value as usize]),
        None => Some(u32::from(placeholder != Some(&Value::Number(value.to_bits())))),
    };
    Column::coded(names, cells.values().map(form)).expect("each form has a name")
}

/// A value such as "unknown" or 0, which has many times the rows of any other.
fn placeholder(both: Both) -> Option<Value<String>> {
    let mut pooled = HashMap::<Value<&str>, usize>::default();
    for cells in both.each() {
        for value in cells.present() {
            let value = cells.levels().map_or(Value::Number(value.to_bits()), |levels| {
                Value::Text(&*levels[value as usize])
            });
            *pooled.entry(value).or_default() += 1;
        }
    }
    let (value, count) = pooled.iter().max_by_key(|&(value, count)| (count, value))?;
    let second = pooled.iter().filter(|(other, _)| *other != value).map(|(_, count)| *count).max();
    (*count >= MANY_ROWS * second.unwrap_or(1)).then(|| match *value {
        Value::Text(text) => Value::Text(text.into()),
        Value::Number(bits) => Value::Number(bits),
    })
}

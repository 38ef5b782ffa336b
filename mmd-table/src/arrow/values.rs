//! Gathers arrays of single values, of any of Arrow's types, into one column.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};
use mmd_core::kernels::Sample;

use crate::column::{Column, EXACT_BELOW, Kind, Long};
use crate::field::Field;
use crate::levels::{Levels, MISSING};

const DAY: f64 = 86_400.0;

/// SQL's intervals count a month as 30 days.
const MONTH: f64 = 30.0 * DAY;

/// The cells so far. Which of the lists they go to depends on their type.
pub struct Values {
    kind: DataType,
    /// Whether the type is a dictionary, which says that its cells are categories.
    pub is_categorical: bool,
    doubles: Vec<f64>,
    singles: Vec<f32>,
    long: Long,
    codes: Vec<u32>,
    levels: Levels,
    /// The last dictionary, with the code of each entry. Batches often share one.
    dictionary: Option<(ArrayRef, Vec<u32>)>,
    holds_uuids: bool,
    /// Whether a type turned up that has no values to test.
    is_unknown: bool,
}

fn is_text(kind: &DataType) -> bool {
    use DataType::*;
    matches!(
        kind,
        Utf8 | LargeUtf8
            | Utf8View
            | Binary
            | LargeBinary
            | BinaryView
            | FixedSizeBinary(_)
            | Struct(_)
    )
}

impl Values {
    /// Makes room for so many `rows` of this `kind`.
    pub fn new(kind: &DataType, rows: usize) -> Self {
        let (kind, is_categorical) = match kind {
            DataType::Dictionary(_, entries) => ((**entries).clone(), true),
            _ => (kind.clone(), false),
        };
        let is_single = matches!(kind, DataType::Float32 | DataType::Float16);
        let room = |is_used: bool| if is_used { rows } else { 0 };
        Self {
            doubles: Vec::with_capacity(room(!is_single && !is_text(&kind))),
            singles: Vec::with_capacity(room(is_single)),
            codes: Vec::with_capacity(room(is_text(&kind))),
            kind,
            is_categorical,
            long: Long::new(),
            levels: Levels::default(),
            dictionary: None,
            holds_uuids: false,
            is_unknown: false,
        }
    }

    fn is_single(&self) -> bool {
        matches!(self.kind, DataType::Float32 | DataType::Float16)
    }

    pub fn push_missing(&mut self, count: usize) {
        match is_text(&self.kind) {
            true => self.codes.resize(self.codes.len() + count, MISSING),
            false if self.is_single() => self.singles.resize(self.singles.len() + count, f32::NAN),
            false => self.doubles.resize(self.doubles.len() + count, f64::NAN),
        }
    }

    pub fn push(&mut self, array: &ArrayRef) {
        use TimeUnit::*;
        let (doubles, singles) = (&mut self.doubles, &mut self.singles);
        macro_rules! numbers {
            ($type:ty, $convert:expr) => {
                append::<$type, _>(doubles, array, f64::NAN, $convert)
            };
        }
        macro_rules! seconds {
            ($type:ty, $steps:expr) => {
                numbers!($type, |count| count as f64 / $steps)
            };
        }
        let power = |scale: &i8| 10_f64.powi((*scale).into());
        match array.data_type() {
            DataType::Null => self.push_missing(array.len()),
            DataType::Boolean => {
                doubles
                    .extend(array.as_boolean().iter().map(|cell| cell.map_or(f64::NAN, f64::from)));
            }
            DataType::Float16 => append::<Float16Type, _>(singles, array, f32::NAN, f32::from),
            DataType::Float32 => append::<Float32Type, _>(singles, array, f32::NAN, |value| value),
            DataType::Float64 => numbers!(Float64Type, |value| value),
            DataType::Int8 => numbers!(Int8Type, f64::from),
            DataType::Int16 => numbers!(Int16Type, f64::from),
            DataType::Int32 => numbers!(Int32Type, f64::from),
            DataType::UInt8 => numbers!(UInt8Type, f64::from),
            DataType::UInt16 => numbers!(UInt16Type, f64::from),
            DataType::UInt32 => numbers!(UInt32Type, f64::from),
            DataType::Int64 => self.push_integers::<Int64Type>(array, |value| value as f64),
            DataType::UInt64 => self.push_integers::<UInt64Type>(array, |value| value as f64),
            DataType::Decimal64(_, 0) => {
                self.push_integers::<Decimal64Type>(array, |value| value as f64)
            }
            DataType::Decimal128(_, 0) => {
                self.push_integers::<Decimal128Type>(array, |value| value as f64)
            }
            DataType::Decimal32(_, scale) => {
                numbers!(Decimal32Type, |value| f64::from(value) / power(scale))
            }
            DataType::Decimal64(_, scale) => {
                numbers!(Decimal64Type, |value| decimal(value.into(), *scale))
            }
            DataType::Decimal128(_, scale) => {
                numbers!(Decimal128Type, |value| decimal(value, *scale))
            }
            DataType::Decimal256(_, scale) => {
                numbers!(Decimal256Type, |value| match value.to_i128() {
                    Some(digits) => decimal(digits, *scale),
                    None => format!("{value}e{}", -i16::from(*scale)).parse().unwrap_or(f64::NAN),
                })
            }
            DataType::Date32 => numbers!(Date32Type, |days| f64::from(days) * DAY),
            DataType::Date64 => seconds!(Date64Type, 1e3),
            DataType::Timestamp(Second, _) => seconds!(TimestampSecondType, 1.0),
            DataType::Timestamp(Millisecond, _) => seconds!(TimestampMillisecondType, 1e3),
            DataType::Timestamp(Microsecond, _) => seconds!(TimestampMicrosecondType, 1e6),
            // A double holds today's times to about a microsecond, so every unit is rounded alike.
            DataType::Timestamp(Nanosecond, _) => {
                numbers!(TimestampNanosecondType, |count| count.div_euclid(1000) as f64 / 1e6);
            }
            DataType::Time32(Second) => seconds!(Time32SecondType, 1.0),
            DataType::Time32(_) => seconds!(Time32MillisecondType, 1e3),
            DataType::Time64(Microsecond) => seconds!(Time64MicrosecondType, 1e6),
            DataType::Time64(_) => seconds!(Time64NanosecondType, 1e9),
            DataType::Duration(Second) => seconds!(DurationSecondType, 1.0),
            DataType::Duration(Millisecond) => seconds!(DurationMillisecondType, 1e3),
            DataType::Duration(Microsecond) => seconds!(DurationMicrosecondType, 1e6),
            DataType::Duration(Nanosecond) => seconds!(DurationNanosecondType, 1e9),
            DataType::Interval(IntervalUnit::YearMonth) => {
                numbers!(IntervalYearMonthType, |months| f64::from(months) * MONTH);
            }
            DataType::Interval(IntervalUnit::DayTime) => numbers!(IntervalDayTimeType, |span| {
                (f64::from(span.days) * DAY * 1e3 + f64::from(span.milliseconds)) / 1e3
            }),
            DataType::Interval(IntervalUnit::MonthDayNano) => {
                numbers!(IntervalMonthDayNanoType, |span| {
                    let days = f64::from(span.months) * MONTH + f64::from(span.days) * DAY;
                    (days * 1e9 + span.nanoseconds as f64) / 1e9
                })
            }
            DataType::Utf8 => self.push_text(array.as_string::<i32>()),
            DataType::LargeUtf8 => self.push_text(array.as_string::<i64>()),
            DataType::Utf8View => self.push_text(array.as_string_view()),
            DataType::Binary => self.push_bytes(array.as_binary::<i32>(), false),
            DataType::LargeBinary => self.push_bytes(array.as_binary::<i64>(), false),
            DataType::BinaryView => self.push_bytes(array.as_binary_view(), false),
            DataType::FixedSizeBinary(_) => self.push_bytes(array.as_fixed_size_binary(), true),
            DataType::Struct(_) => self.push_records(array),
            DataType::Dictionary(..) => self.push_dictionary(array),
            _ => {
                self.is_unknown = true;
                self.push_missing(array.len());
            }
        }
    }

    fn push_integers<T>(&mut self, array: &ArrayRef, convert: impl Fn(T::Native) -> f64)
    where
        T: ArrowPrimitiveType<Native: Into<i128>>,
    {
        let start = self.doubles.len();
        append::<T, _>(&mut self.doubles, array, f64::NAN, convert);
        let is_long = |value: &f64| value.abs() >= EXACT_BELOW;
        // A sweep that cannot stop early vectorises.
        if self.doubles[start..].iter().fold(false, |any, value| any | is_long(value)) {
            let cells = (start..).zip(array.as_primitive::<T>().values());
            let long = cells.filter(|(row, _)| is_long(&self.doubles[*row]));
            self.long.extend(long.map(|(row, &exact)| (row, exact.into())));
        }
    }

    fn push_text<'t>(&mut self, cells: impl IntoIterator<Item = Option<&'t str>>) {
        self.codes.extend(
            cells.into_iter().map(|cell| cell.map_or(MISSING, |text| self.levels.code(text))),
        );
    }

    /// Bytes are text if they can be, but 16 of a fixed length are a UUID. The rest are spelt in hexadecimal.
    fn push_bytes<'t>(
        &mut self,
        cells: impl IntoIterator<Item = Option<&'t [u8]>>,
        is_fixed: bool,
    ) {
        let mut code = |bytes: &[u8]| match (str::from_utf8(bytes), <[u8; 16]>::try_from(bytes)) {
            (text, Ok(uuid))
                if is_fixed || !text.is_ok_and(|text| !text.contains(char::is_control)) =>
            {
                let mut text = format!("{:032x}", u128::from_be_bytes(uuid));
                [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
                self.holds_uuids = true;
                self.levels.code(&text)
            }
            (Ok(text), _) => self.levels.code(text),
            _ => {
                let digits = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
                self.levels.code(&format!("0x{digits}"))
            }
        };
        self.codes.extend(cells.into_iter().map(|cell| cell.map_or(MISSING, &mut code)));
    }

    /// Only a dictionary's entries get here as structs. They are spelt as the intervals of pandas' `cut` are.
    fn push_records(&mut self, array: &ArrayRef) {
        let fields = Vec::from_iter(array.as_struct().columns().iter().map(|column| {
            let mut values = Self::new(column.data_type(), 0);
            values.push(column);
            let field = values.finish();
            field.words.unwrap_or(field.values)
        }));
        self.codes.extend((0..array.len()).map(|row| {
            let cells =
                Vec::from_iter(fields.iter().map(|cells| cells.text(row).unwrap_or_default()));
            if array.is_valid(row) {
                self.levels.code(&format!("({}]", cells.join(", ")))
            } else {
                MISSING
            }
        }));
    }

    fn push_dictionary(&mut self, array: &ArrayRef) {
        let (array, start) = (array.as_any_dictionary(), self.codes.len());
        let (entries, keys) = (array.values(), array.keys());
        if entries.is_empty() {
            return self.push_missing(keys.len());
        } else if !is_text(&self.kind) {
            for (row, key) in array.normalized_keys().into_iter().enumerate() {
                if keys.is_valid(row) {
                    self.push(&entries.slice(key, 1))
                } else {
                    self.push_missing(1)
                }
            }
            return;
        }
        let is_same = |(last, _): &(ArrayRef, _)| last.to_data().ptr_eq(&entries.to_data());
        let (_, new) = self.dictionary.take().filter(is_same).unwrap_or_else(|| {
            self.push(entries);
            (entries.clone(), self.codes.split_off(start))
        });
        let code = |key: usize| new.get(key).copied().unwrap_or(MISSING);
        match keys.data_type() {
            DataType::Int32 => {
                append::<Int32Type, _>(&mut self.codes, keys, MISSING, |key| code(key as usize))
            }
            _ => {
                let cells = array.normalized_keys().into_iter().enumerate();
                self.codes.extend(
                    cells.map(|(row, key)| if keys.is_valid(row) { code(key) } else { MISSING }),
                );
            }
        }
        self.dictionary = Some((entries.clone(), new));
    }

    pub fn finish(mut self) -> Field<'static> {
        use DataType::*;
        let Self { is_categorical, holds_uuids, .. } = self;
        let kind = match self.kind {
            Map(..) => {
                let problem = "a map cannot be tested; save each of its keys as a column";
                return Field::unreadable(self.doubles.len(), problem);
            }
            _ if self.is_unknown => {
                let problem = format!("its type is {}, which cannot be tested", self.kind);
                return Field::unreadable(self.doubles.len(), problem);
            }
            _ if is_text(&self.kind) => {
                let words = Column::of_used_codes(self.levels.into_vec(), self.codes);
                return Field { is_categorical, holds_uuids, ..words.into() };
            }
            Boolean => Kind::Truths,
            Date32 | Date64 | Timestamp(..) => Kind::Times,
            Time32(_) | Time64(_) | Duration(_) | Interval(_) => Kind::Durations,
            _ => Kind::Numbers,
        };
        let long = std::mem::take(&mut self.long);
        let cells = Column::each_of(self.finish_as_rows(1).expect("they are numbers")).remove(0);
        Field { is_categorical, ..cells.of_kind(kind).with_long(long).into() }
    }

    /// The values as rows of this `width`, if they are numbers.
    pub fn finish_as_rows(self, width: usize) -> Option<Sample<'static>> {
        match self.is_single() {
            _ if self.is_unknown || is_text(&self.kind) => None,
            true => Sample::from_vec(self.singles, width).ok(),
            false => Sample::from_vec(self.doubles, width).ok(),
        }
    }
}

/// The double nearest to `digits` × 10^−`scale`.
fn decimal(digits: i128, scale: i8) -> f64 {
    // One division rounds rightly while both of its numbers are exact.
    match digits.unsigned_abs() < 1 << 53 && (0..=22).contains(&scale) {
        true => digits as f64 / 10_f64.powi(scale.into()),
        false => format!("{digits}e{}", -i16::from(scale)).parse().unwrap_or(f64::NAN),
    }
}

/// Appends each cell of an array of the type `T`, with `missing` for a null.
fn append<T: ArrowPrimitiveType, V: Copy>(
    out: &mut Vec<V>,
    array: &dyn Array,
    missing: V,
    convert: impl Fn(T::Native) -> V,
) {
    let (array, start) = (array.as_primitive::<T>(), out.len());
    out.extend(array.values().iter().map(|&value| convert(value)));
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| out[start + row] = missing);
    }
}

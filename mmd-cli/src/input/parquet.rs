//! Parquet. A field of a struct is a column, and so is each place of a list whose length never varies.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use mmd_drift::Column;
use npyz::half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::field::Reader;
use super::{Field, Flaw, Reading, Table, check_size};

/// The records that are decoded at a time.
const BATCH: usize = 8192;

pub fn read(bytes: Vec<u8>, reading: &Reading) -> Result<Table> {
    let file = SerializedFileReader::new(Bytes::from(bytes))
        .context("the Parquet file is damaged or cut short")?;
    let metadata = file.metadata().file_metadata();
    let (rows, schema) = (usize::try_from(metadata.num_rows())?, metadata.schema_descr());
    check_size(rows, schema.num_columns())?;

    let durations = durations(metadata).unwrap_or_default();
    let (mut names, mut fields) = (Vec::new(), Vec::new());
    for (index, column) in schema.columns().iter().enumerate() {
        // Within a list, some parts of the path only say that it is one.
        let is_filler = |part: &str| {
            column.max_rep_level() > 0
                && ["list", "element", "item", "array", "bag"].contains(&part)
        };
        let parts = column
            .path()
            .parts()
            .iter()
            .enumerate()
            .filter(|(k, part)| *k == 0 || !is_filler(part));
        let name = Vec::from_iter(parts.map(|(_, part)| &**part)).join(".");
        let mut leaf = Leaf {
            file: &file,
            index,
            column,
            lists: Vec::new(),
            room: rows,
            duration: durations.get(&name).copied(),
        };
        let found =
            leaf.fields(reading).with_context(|| format!("column {name:?} cannot be read"))?;
        ensure!(
            found.iter().all(|field| field.cells.rows() == rows),
            "column {name:?} does not have the file's {rows} rows"
        );
        match found.len() {
            1 => names.push(name),
            length => names.extend((0..length).map(|k| format!("{name}[{k}]"))),
        }
        fields.extend(found);
        check_size(rows, fields.len())?;
    }
    Ok(Table { rows, names: Some(names), fields, ..Table::default() })
}

/// Parquet has no type for durations, but pandas notes which columns hold them. Each comes with its
/// steps to a second.
fn durations(metadata: &FileMetaData) -> Option<HashMap<String, f64>> {
    let note = metadata.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
    let note: serde_json::Value = serde_json::from_str(note.value.as_ref()?).ok()?;
    let duration = |column: &serde_json::Value| {
        let unit = column["numpy_type"].as_str()?.strip_prefix("timedelta64")?;
        let power = ["[s]", "[ms]", "[us]", "[ns]"].iter().position(|known| *known == unit)?;
        Some((column["field_name"].as_str()?.to_owned(), 1e3_f64.powi(power as i32)))
    };
    Some(note["columns"].as_array()?.iter().filter_map(duration).collect())
}

/// One column as it is stored.
struct Leaf<'f> {
    file: &'f SerializedFileReader<Bytes>,
    index: usize,
    column: &'f ColumnDescriptor,
    /// If it holds lists, the place of each row's first value.
    lists: Vec<usize>,
    /// The rows that the file says it has.
    room: usize,
    /// If it holds durations, their steps to a second.
    duration: Option<f64>,
}

impl Leaf<'_> {
    /// Each stored value as a number, and NaN for a null. `convert` is also given the value's place.
    fn values<T: DataType>(
        &mut self,
        mut convert: impl FnMut(&T::T, usize) -> f64,
    ) -> Result<Vec<f64>> {
        let (mut values, mut rows) = (Vec::new(), 0);
        let (mut defined, mut repeated, mut stored) = (Vec::new(), Vec::new(), Vec::new());
        for group in 0..self.file.num_row_groups() {
            let mut reader = get_typed_column_reader::<T>(
                self.file.get_row_group(group)?.get_column_reader(self.index)?,
            );
            while let (records @ 1.., _, levels) =
                reader.read_records(BATCH, Some(&mut defined), Some(&mut repeated), &mut stored)?
            {
                rows += records;
                ensure!(rows <= self.room, "it has more rows than the file");
                check_size(values.len() + levels, 1)?;
                self.lists.extend(
                    (values.len()..)
                        .zip(repeated.drain(..))
                        .filter(|&(_, level)| level == 0)
                        .map(|(place, _)| place),
                );
                let mut present = stored.drain(..);
                for k in 0..levels {
                    let is_null =
                        defined.get(k).is_some_and(|&level| level < self.column.max_def_level());
                    let value = if is_null { None } else { present.next() };
                    values.push(value.map_or(f64::NAN, |value| convert(&value, values.len())));
                }
                defined.clear();
            }
        }
        Ok(values)
    }

    fn fields(&mut self, reading: &Reading) -> Result<Vec<Field>> {
        let (logical, converted) = (self.column.logical_type_ref(), self.column.converted_type());
        let is_decimal =
            converted == ConvertedType::DECIMAL || matches!(logical, Some(LogicalType::Decimal(_)));
        let is_unsigned = matches!(converted, ConvertedType::UINT_32 | ConvertedType::UINT_64)
            || matches!(logical, Some(LogicalType::Integer(kind)) if !kind.is_signed);
        let is_half = logical == Some(&LogicalType::Float16);
        let (steps, are_times) = self.steps();
        let divisor = if is_decimal { 10_f64.powi(self.column.type_scale()) } else { steps };
        let whole = |value: f64| {
            if converted == ConvertedType::DATE { 86_400.0 * value } else { value / divisor }
        };

        // Text follows the rules of CSV, so that a table is read alike in either format.
        let (mut reader, is_list) = (Reader::default(), self.column.max_rep_level() > 0);
        let mut of_bytes = |bytes: &[u8], place: usize| match (bytes, std::str::from_utf8(bytes)) {
            _ if is_decimal => whole(big_endian(bytes)),
            (&[low, high], _) if is_half => f16::from_le_bytes([low, high]).into(),
            (_, Ok(text)) if reading.missing.iter().any(|mark| mark.trim() == text.trim()) => {
                f64::NAN
            }
            (_, Ok(text)) => reader.read(text.trim(), place),
            _ => reader.read(
                &format!("0x{}", String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")))),
                place,
            ),
        };
        let physical = self.column.physical_type();
        let mut values = match physical {
            Type::BOOLEAN => self.values::<BoolType>(|&value, _| value.into()),
            Type::INT32 => self.values::<Int32Type>(|&value, _| {
                whole(if is_unsigned { (value as u32).into() } else { value.into() })
            }),
            Type::INT64 => self.values::<Int64Type>(|&value, _| {
                whole(if is_unsigned { value as u64 as f64 } else { value as f64 })
            }),
            Type::INT96 => self.values::<Int96Type>(|value, _| value.to_micros() as f64 / 1e6),
            Type::FLOAT => self.values::<FloatType>(|&value, _| value.into()),
            Type::DOUBLE => self.values::<DoubleType>(|&value, _| value),
            Type::BYTE_ARRAY => {
                self.values::<ByteArrayType>(|value, place| of_bytes(value.data(), place))
            }
            Type::FIXED_LEN_BYTE_ARRAY => {
                self.values::<FixedLenByteArrayType>(|value, place| of_bytes(value.data(), place))
            }
        }?;
        let marks = Vec::from_iter(
            reading.missing.iter().filter_map(|mark| mark.trim().parse::<f64>().ok()),
        );
        values.iter_mut().filter(|value| marks.contains(value)).for_each(|value| *value = f64::NAN);

        let cells = if are_times { Column::times(values) } else { Column::numbers(values) };
        let mut field = reader.finish(cells, Default::default(), false);
        field.is_truth |= physical == Type::BOOLEAN;
        Ok(if is_list { self.spread(&field) } else { vec![with_flaws(field)] })
    }

    /// For any kind of time, its steps to a second, and whether it is a point in the calendar.
    fn steps(&self) -> (f64, bool) {
        let steps = |unit| match unit {
            TimeUnit::MILLIS => 1e3,
            TimeUnit::MICROS => 1e6,
            TimeUnit::NANOS => 1e9,
        };
        match (self.column.logical_type_ref(), self.column.converted_type()) {
            (Some(LogicalType::Timestamp(kind)), _) => (steps(kind.unit), true),
            (Some(LogicalType::Time(kind)), _) => (steps(kind.unit), false),
            (_, old @ (ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIME_MILLIS)) => {
                (1e3, old == ConvertedType::TIMESTAMP_MILLIS)
            }
            (_, old @ (ConvertedType::TIMESTAMP_MICROS | ConvertedType::TIME_MICROS)) => {
                (1e6, old == ConvertedType::TIMESTAMP_MICROS)
            }
            (_, old) => (
                self.duration.unwrap_or(1.0),
                old == ConvertedType::DATE || self.column.physical_type() == Type::INT96,
            ),
        }
    }

    /// A column for each place of the lists. A list that is null or empty is missing in all.
    fn spread(&self, all: &Field) -> Vec<Field> {
        let ends = self.lists.iter().skip(1).copied().chain([all.cells.rows()]);
        let lists = Vec::from_iter(self.lists.iter().zip(ends).map(|(&start, end)| start..end));
        let is_null = |list: &std::ops::Range<usize>| {
            list.len() == 1 && all.cells.number(list.start).is_nan()
        };
        let length = lists.iter().find(|list| !is_null(list)).map_or(1, |list| list.len());
        let odd = lists.iter().position(|list| list.len() != length && !is_null(list));
        if let Some(row) = odd.or(all.word.as_ref().map(|_| 0)) {
            let fault = Some(Flaw::new(
                row,
                "lists can be tested only if they hold numbers and all have one length".into(),
            ));
            return vec![Field {
                fault,
                ..Field::new(Column::numbers(vec![f64::NAN; lists.len()]))
            }];
        }
        let place = |k: usize| {
            lists.iter().map(move |list| all.cells.number(list.start + k.min(list.len() - 1)))
        };
        (0..length)
            .map(|k| with_flaws(Field::new(Column::numbers(Vec::from_iter(place(k))))))
            .collect()
    }
}

/// Adds the first null and the first infinite number.
fn with_flaws(mut field: Field) -> Field {
    let is_word = |row: usize| {
        field.words.as_ref().is_some_and(|words| words.codes.get(row).is_some_and(Option::is_some))
    };
    let cells = (0..field.cells.rows()).map(|row| (row, field.cells.number(row)));
    let null = cells.clone().find(|&(row, value)| value.is_nan() && !is_word(row));
    let infinite = cells
        .filter(|(_, value)| !value.is_nan())
        .find_map(|(row, value)| Flaw::of_number(row, value));
    field.missing = null.map(|(row, _)| Flaw::new(row, "the value is missing".into()));
    field.fault = field.fault.or(infinite);
    field
}

/// A signed whole number of any length.
fn big_endian(bytes: &[u8]) -> f64 {
    let is_negative = bytes.first().is_some_and(|first| first & 0x80 != 0);
    let size = bytes
        .iter()
        .fold(0.0, |size, &byte| 256.0 * size + f64::from(if is_negative { !byte } else { byte }));
    if is_negative { -size - 1.0 } else { size }
}

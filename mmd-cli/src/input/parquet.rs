//! Parquet. A field of a struct is a column, and so is each place of a list whose length never varies.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use half::f16;
use mmd_drift::Column;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{ColumnDescriptor, Type as Node};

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
        let (name, is_in_map) = describe(schema.get_column_root(index), column.path().parts());
        if is_in_map && names.last() == Some(&name) {
            continue;
        }
        let mut leaf = Leaf {
            file: &file,
            index,
            column,
            is_in_map,
            repeats: Vec::new(),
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

/// The name of the column at this path from `node`, without the parts that only wrap a list's values, and
/// whether it is within a map, whose name it then has.
fn describe(mut node: &Node, path: &[String]) -> (String, bool) {
    let (mut parts, mut wrappers) = (vec![node.name()], 0_u8);
    for part in &path[1..] {
        let converted = node.get_basic_info().converted_type();
        if matches!(converted, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE) {
            return (parts.join("."), true);
        }
        let Some(child) = node.get_fields().iter().find(|child| child.name() == part) else {
            break;
        };
        if converted == ConvertedType::LIST {
            // In the older form, the repeated field is itself the value.
            let is_older = child.is_primitive() || child.get_fields().len() > 1 || part == "array";
            wrappers = if is_older { 1 } else { 2 };
        }
        parts.extend((wrappers == 0).then_some(&**part));
        (node, wrappers) = (child, wrappers.saturating_sub(1));
    }
    (parts.join("."), false)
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
    is_in_map: bool,
    /// If it holds lists, the depth of the list that each value continues. A row starts at 0.
    repeats: Vec<i16>,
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
                self.repeats.append(&mut repeated);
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
            (_, Ok(text)) if reading.missing.has_text(text.trim()) => f64::NAN,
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
        if physical != Type::BOOLEAN {
            let marks = reading.missing.numbers(physical == Type::FLOAT);
            values
                .iter_mut()
                .filter(|value| marks.contains(value))
                .for_each(|value| *value = f64::NAN);
        }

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
        let starts = (0..self.repeats.len()).filter(|&place| self.repeats[place] == 0);
        let ends = starts.clone().skip(1).chain([all.cells.rows()]);
        let lists = Vec::from_iter(starts.zip(ends).map(|(start, end)| start..end));
        let is_null = |list: &std::ops::Range<usize>| {
            list.len() == 1 && all.cells.number(list.start).is_nan()
        };
        let shape = lists
            .iter()
            .find(|list| !is_null(list))
            .map_or(&[0][..], |list| &self.repeats[list.clone()]);
        let odd =
            lists.iter().position(|list| self.repeats[list.clone()] != *shape && !is_null(list));
        if let Some(row) = odd.or((all.word.is_some() || self.is_in_map).then_some(0)) {
            let problem = match self.is_in_map {
                true => "a map cannot be tested; save each of its keys as a column",
                false => "lists can be tested only if they hold numbers and all have one length",
            };
            let fault = Some(Flaw::new(row, problem.into()));
            return vec![Field {
                fault,
                ..Field::new(Column::numbers(vec![f64::NAN; lists.len()]))
            }];
        }
        let place = |k: usize| {
            lists.iter().map(move |list| all.cells.number(list.start + k.min(list.len() - 1)))
        };
        (0..shape.len())
            .map(|k| with_flaws(Field::new(Column::numbers(Vec::from_iter(place(k))))))
            .collect()
    }
}

fn with_flaws(field: Field) -> Field {
    field.with_flaws(|row| Some(Flaw::new(row, "the value is missing".into())))
}

/// A signed whole number of any length.
fn big_endian(bytes: &[u8]) -> f64 {
    let is_negative = bytes.first().is_some_and(|first| first & 0x80 != 0);
    let size = bytes
        .iter()
        .fold(0.0, |size, &byte| 256.0 * size + f64::from(if is_negative { !byte } else { byte }));
    if is_negative { -size - 1.0 } else { size }
}

//! Tables of mixed types, made from rows of numbers.

use mmd_drift::prelude::*;

/// In turn, a column becomes numbers, numbers with missing cells, or categories with missing cells.
/// Each cell depends on its own number alone, so exchangeable rows stay so.
pub fn mixed(rows: &mmd_testkit::Table) -> Table<'static> {
    let column = |k: usize| {
        let values = rows.rows().map(move |row| row[k]);
        let digit = |value: f64| (value.abs() * 1e3 % 10.0) as u8;
        let cells = match k % 3 {
            0 => Column::numbers(Vec::from_iter(values)),
            1 => Column::numbers(Vec::from_iter(
                values.map(|v| if digit(v) == 7 { f64::NAN } else { v }),
            )),
            _ => Column::categories(
                values.map(|v| (digit(v) != 3).then(|| format!("L{}", (1.5 * v).round() + 0.0))),
            ),
        };
        (format!("c{k}"), cells)
    };
    Table::new((0..rows.columns).map(column)).unwrap()
}

/// With every column, even one that looks like a row label.
pub fn comparison(x: &Table<'static>, y: &Table<'static>) -> Comparison<'static> {
    Comparison::new(x, y, &Selection { columns: x.names().into(), ..Selection::default() }).unwrap()
}

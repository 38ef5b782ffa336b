//! What a cell of text stands for: a number, a time, a missing value or a word.

mod list;
mod missing;
mod number;
mod reader;
mod time;

pub(crate) use list::{is_list, list_items, list_number, spell_list};
pub(crate) use missing::Missing;
pub(crate) use number::{Cell, Mark};
pub use reader::Decimal;
pub(crate) use reader::{Decimals, Read, Reader};
pub(crate) use time::{Order, compact_date, is_date, parse_clock, parse_time};

//! Turns a library's panic on a damaged file into an error.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

use anyhow::{Result, anyhow};

thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });

/// The libraries for Parquet, xlsx, NPY and images panic on some damaged files. While `read` runs, a panic on
/// this thread prints nothing. Other panics still go to the hook that was there before.
pub fn without_panics<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = take_hook();
        set_hook(Box::new(move |panic| {
            if !IS_READING.get() {
                usual(panic);
            }
        }));
    });
    let was_reading = IS_READING.replace(true);
    let found = catch_unwind(AssertUnwindSafe(read));
    IS_READING.set(was_reading);
    found.unwrap_or_else(|_| Err(anyhow!("the file is damaged")))
}

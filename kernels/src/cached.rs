//! Values that are built on first use, by parallel code.

use std::sync::OnceLock;

/// Like `get_or_init`, but `build` runs outside the lock: a rayon thread that waits inside it may
/// take up a task that needs the same value, and would wait for itself.
pub(crate) fn cached<T>(cell: &OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = build();
        cell.get_or_init(|| value)
    })
}

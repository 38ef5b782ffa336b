//! A progress bar that appears only on long runs, and only on a terminal.

use std::ops::ControlFlow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use mmdkit::Progress;

const QUIET_FOR: Duration = Duration::from_millis(500);

/// The bar is erased when the returned function is dropped.
pub fn bar() -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync {
    let style = ProgressStyle::with_template("Testing {wide_bar} {percent:>3}%, {eta} left");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    move |progress| {
        if bar.elapsed() > QUIET_FOR {
            bar.update(|state| {
                state.set_len(progress.total);
                state.set_pos(progress.done);
            });
        }
        ControlFlow::Continue(())
    }
}

//! Each page with a Rust example, so that `cargo test` runs it.
#![cfg_attr(
    doctest,
    doc = concat!(
        include_str!("../README.md"),
        include_str!("dependence.md"),
        include_str!("extending.md"),
        include_str!("methods/incomplete.md"),
        include_str!("methods/toolbox.md"),
    )
)]

//! Unpacks gzip files, of one member or several.

use std::io::{Read, Write, copy, sink};

use anyhow::{Context, Result};
use flate2::bufread::GzDecoder;

use super::limits::{MOST_UNPACKED, check_unpacked};

/// A file that unpacks to more than this is measured first, so that it takes no more memory than it
/// needs, and none if it is refused.
const SMALL: u64 = 1 << 28;

pub fn unpack(gzip: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if unpack_to(gzip, &mut bytes, SMALL)? == SMALL {
        bytes = Vec::new();
        let size = unpack_to(gzip, &mut sink(), MOST_UNPACKED + 1)?;
        check_unpacked(size)?;
        bytes
            .try_reserve_exact(usize::try_from(size)?)
            .context("there is no memory to unpack it")?;
        unpack_to(gzip, &mut bytes, size + 1)?;
    }
    Ok(bytes)
}

/// Writes up to `most` bytes, and returns their number. Tapes and block devices pad a file with zeros.
fn unpack_to(mut gzip: &[u8], out: &mut dyn Write, most: u64) -> Result<u64> {
    let mut written = 0;
    while written < most && gzip.iter().any(|&byte| byte != 0) {
        let mut member = GzDecoder::new(&mut gzip).take(most - written);
        written += copy(&mut member, out).context("the gzip file is damaged or cut short")?;
    }
    Ok(written)
}

//! A folder of checked files, which downloads what it lacks.

use std::fmt;
use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::Digest;

use crate::output::write_whole;

/// The largest download is 170 MB.
const MOST_BYTES: u64 = 400_000_000;

/// One file of a data set.
pub struct Source<'a> {
    /// Its place in the folder.
    pub path: &'a str,
    /// The official address of the file, or of a `.zip` or `.tar.gz` archive that holds it.
    pub url: &'a str,
    pub checksum: Checksum<'a>,
}

pub enum Checksum<'a> {
    Sha256(&'a str),
    /// The git blob id of each version that is known.
    GitBlob(&'a [&'a str]),
}

impl Checksum<'_> {
    fn matches(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Sha256(expected) => hex::encode(sha2::Sha256::digest(bytes)) == *expected,
            Self::GitBlob(known) => {
                let blob = sha1::Sha1::new().chain_update(format!("blob {}\0", bytes.len()));
                known.contains(&&*hex::encode(blob.chain_update(bytes).finalize()))
            }
        }
    }
}

/// A file is not in the folder, and downloads are off.
#[derive(Debug)]
pub struct Missing(PathBuf);

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not there and --quick downloads nothing", self.0.display())
    }
}

impl std::error::Error for Missing {}

pub struct Store {
    pub folder: PathBuf,
    /// What replaces an address up to its file name.
    pub mirror: Option<String>,
    pub downloads: bool,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Store {
    pub fn read(&self, source: &Source) -> Result<Vec<u8>> {
        let (path, name) = (self.folder.join(source.path), file_name(source.path));
        if path.exists() {
            let bytes =
                std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(
                source.checksum.matches(&bytes),
                "{} does not match its checksum; remove it, or replace it with {name} from {}",
                path.display(),
                source.url
            );
            return Ok(bytes);
        }
        ensure!(self.downloads, Missing(path));
        let bytes = self.fetch(source).with_context(|| {
            format!(
                "get {name} from {} and put it at {}, since it could not be downloaded",
                source.url,
                path.display()
            )
        })?;
        write_whole(&path, &bytes)?;
        Ok(bytes)
    }

    fn fetch(&self, source: &Source) -> Result<Vec<u8>> {
        let mirrored =
            |mirror: &String| format!("{}/{}", mirror.trim_end_matches('/'), file_name(source.url));
        let url = self.mirror.as_ref().map_or(source.url.into(), mirrored);
        let bytes = download(&url)
            .and_then(|bytes| unpack(bytes, &url, file_name(source.path)))
            .context(url)?;
        ensure!(source.checksum.matches(&bytes), "what arrived does not match its checksum");
        Ok(bytes)
    }
}

fn download(url: &str) -> Result<Vec<u8>> {
    eprintln!("Downloading {url}");
    let minute = Some(Duration::from_secs(60));
    let request = ureq::get(url).config().timeout_connect(minute).timeout_recv_response(minute);
    let body =
        request.timeout_recv_body(Some(Duration::from_secs(3600))).build().call()?.into_body();
    let bar = ProgressBar::new(body.content_length().unwrap_or(0));
    let bar = bar.with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?);
    read_all(bar.wrap_read(body.into_reader()))
}

fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than {MOST_BYTES} bytes");
    Ok(bytes)
}

/// The file called `name`, if `url` is that of an archive.
fn unpack(bytes: Vec<u8>, url: &str, name: &str) -> Result<Vec<u8>> {
    if url.ends_with(".zip") {
        return read_all(zip::ZipArchive::new(Cursor::new(bytes))?.by_name(name)?);
    } else if !url.ends_with(".tar.gz") {
        return Ok(bytes);
    }
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..])).entries()? {
        let entry = entry?;
        if entry.path()?.ends_with(name) {
            return read_all(entry);
        }
    }
    anyhow::bail!("the archive holds no {name}")
}

#[cfg(test)]
mod tests;

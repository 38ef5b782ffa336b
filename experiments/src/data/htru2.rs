//! HTRU2, a survey's pulsar candidates (Lyon, Stappers, Cooper, Brooke and Knowles, 2016).

use anyhow::Result;
use mmd_testkit::Table;

use super::store::{Checksum, Source, Store};

const SOURCE: Source = Source {
    path: "htru2/HTRU_2.csv",
    url: "https://archive.ics.uci.edu/static/public/372/htru2.zip",
    checksum: Checksum::Sha256("b13b4d8929e96ecd196e464c1c8a454c3ac2ffa631015f6388957531a9923f59"),
};

/// The eight features of the pulsars, and of the other candidates.
pub fn load(store: &Store) -> Result<[Table; 2]> {
    let bytes = store.read(&SOURCE)?;
    let mut classes = [(); 2].map(|()| Table { values: Vec::new(), columns: 8 });
    for row in csv::ReaderBuilder::new().has_headers(false).from_reader(&bytes[..]).deserialize() {
        let (features, class): ([f64; 8], u8) = row?;
        classes[usize::from(class == 0)].values.extend(features);
    }
    Ok(classes)
}

//! Downloads from a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;

/// The checksums of the three bytes `abc`, from `sha256sum` and `git hash-object`.
const SHA256: Checksum =
    Checksum::Sha256("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
const BLOB: Checksum = Checksum::GitBlob(&["0", "f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f"]);

/// Answers one request, claiming `missing` more bytes than it sends, and returns its address.
fn serve_once(status: u16, body: Vec<u8>, missing: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n", body.len() + missing)
            .unwrap();
        stream.write_all(&body).unwrap();
    });
    address
}

fn store(folder: &tempfile::TempDir) -> Store {
    Store { folder: folder.path().into(), mirror: None, downloads: true }
}

fn zipped() -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("Readme.txt", b"xyz"), ("rows.bin", b"abc")] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tarred() -> Vec<u8> {
    let mut archive =
        tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    for (name, bytes) in [("batches/other_rows.bin", b"xyz"), ("batches/rows.bin", b"abc")] {
        let mut header = tar::Header::new_gnu();
        header.set_size(3);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_file_is_downloaded_once_and_unpacked() {
    for (name, body, checksum) in [
        ("rows.bin", b"abc".to_vec(), BLOB),
        ("set.zip", zipped(), SHA256),
        ("set.tar.gz", tarred(), SHA256),
    ] {
        let (folder, url) =
            (tempfile::tempdir().unwrap(), format!("{}/{name}", serve_once(200, body, 0)));
        let source = Source { path: "set/rows.bin", url: &url, checksum };
        for _ in 0..2 {
            assert_eq!(store(&folder).read(&source).unwrap(), b"abc");
        }
    }
}

#[test]
fn a_mirror_replaces_the_official_address() {
    let (folder, url) =
        (tempfile::tempdir().unwrap(), format!("{}/set.zip", serve_once(404, Vec::new(), 0)));
    let store = Store { mirror: Some(serve_once(200, zipped(), 0)), ..store(&folder) };
    assert_eq!(
        store.read(&Source { path: "rows.bin", url: &url, checksum: SHA256 }).unwrap(),
        b"abc"
    );
}

#[test]
fn a_failure_says_what_to_put_where_and_leaves_nothing() {
    for (status, body, missing, cause) in
        [(404, "", 0, "404"), (200, "abd", 0, "checksum"), (200, "ab", 1, "rows.bin")]
    {
        let url = format!("{}/rows.bin", serve_once(status, body.into(), missing));
        let folder = tempfile::tempdir().unwrap();
        let error = store(&folder)
            .read(&Source { path: "rows.bin", url: &url, checksum: SHA256 })
            .unwrap_err();
        let advice = format!(
            "get rows.bin from {url} and put it at {}",
            folder.path().join("rows.bin").display()
        );
        assert!(
            error.to_string().contains(&advice) && format!("{error:#}").contains(cause),
            "{error:#}"
        );
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_damaged_file_is_refused_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rows.bin"), "ab").unwrap();
    let error = store(&folder)
        .read(&Source { path: "rows.bin", url: "nowhere", checksum: SHA256 })
        .unwrap_err();
    assert!(error.to_string().contains("does not match its checksum"));
    assert_eq!(std::fs::read(folder.path().join("rows.bin")).unwrap(), b"ab");
}

//! Reads the files and the data URIs that a glTF file names. It never touches the network.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::Result;

/// All that a GLB header can count.
const MAX_FILE_BYTES: u64 = u32::MAX as u64;

/// Reads a regular file: a device or a pipe could never end.
pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path).map_err(|why| why.to_string())?;
    if !metadata.is_file() {
        return Err("it is not a regular file".into());
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(format!("its {} bytes are past the limit of 4 GiB", metadata.len()));
    }
    let bytes = std::fs::read(path).map_err(|why| why.to_string())?;
    match bytes.starts_with(b"version https://git-lfs") {
        true => Err("it is a Git LFS pointer, not the file itself. Run `git lfs pull`".into()),
        false => Ok(bytes),
    }
}

/// The bytes that `uri` names, relative to the file `from`.
pub(super) fn fetch(from: &Path, uri: &str) -> Result<Vec<u8>> {
    // One letter before a colon is a Windows drive.
    let is_scheme = |name: &str| name.len() > 1 && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    match uri.split_once(':') {
        Some((scheme, data)) if scheme.eq_ignore_ascii_case("data") => return decode(data),
        Some((scheme, _)) if is_scheme(scheme) => return Err(format!("{uri}: only paths and data URIs are read")),
        _ => {}
    }
    // Exporters differ on whether they escape names, so both readings are tried.
    let folder = from.parent().unwrap_or(Path::new(""));
    let [decoded, literal] = [&*percent_decode_str(uri).decode_utf8_lossy(), uri].map(|name| name.replace('\\', "/"));
    let path = locate(folder, &decoded)?.or(locate(folder, &literal)?).unwrap_or_else(|| folder.join(&decoded));
    read_file(&path).map_err(|cause| format!("{decoded}: {cause}"))
}

fn decode(data: &str) -> Result<Vec<u8>> {
    const PADDED_OR_NOT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let (kind, payload) = data.split_once(',').ok_or("its data URI has no comma")?;
    let payload: std::borrow::Cow<'_, [u8]> = percent_decode_str(payload).into();
    if !kind.to_ascii_lowercase().ends_with(";base64") {
        return Ok(payload.into_owned());
    }
    let base64 = GeneralPurpose::new(&base64::alphabet::STANDARD, PADDED_OR_NOT);
    base64.decode(payload).map_err(|why| format!("its data URI is not base64: {why}"))
}

/// Finds a path as Windows and macOS would, where letter case and the composition of accents do not count.
fn locate(folder: &Path, relative: &str) -> Result<Option<PathBuf>> {
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase().nfc().collect::<String>();
    let mut path = Path::new(".").join(folder);
    for part in Path::new(relative).components() {
        let exact = path.join(part);
        path = match part {
            Component::Normal(name) if !exact.exists() => {
                let entries = std::fs::read_dir(&path).into_iter().flatten().flatten();
                let mut alike = entries.filter(|entry| folded(&entry.file_name()) == folded(name));
                match (alike.next(), alike.next()) {
                    (Some(only), None) => only.path(),
                    (None, _) => return Ok(None),
                    _ => return Err(format!("{relative}: several names differ from it only in letter case")),
                }
            }
            _ => exact,
        };
    }
    Ok(Some(path))
}

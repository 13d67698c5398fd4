//! Reads the files and the data URIs that a glTF file names. It never touches the network.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::Result;
use crate::asset::{Context, locate};

/// The bytes that `uri` names.
pub(super) fn fetch(context: &Context<'_>, uri: &str) -> Result<Vec<u8>> {
    match scheme(uri) {
        Some((scheme, data)) if scheme.eq_ignore_ascii_case("data") => decode(data),
        Some(_) => Err(format!("{uri}: only paths and data URIs are read")),
        None => context
            .read(&path_of(context, uri)?)
            .map_err(|cause| format!("{}: {cause}", percent_decode_str(uri).decode_utf8_lossy())),
    }
}

/// Whether `uri` is a path at which there is nothing. A reload follows if the file appears.
pub(super) fn is_missing(context: &Context<'_>, uri: &str) -> bool {
    scheme(uri).is_none() && path_of(context, uri).is_ok_and(|path| !path.exists() && context.read(&path).is_err())
}

/// One letter before a colon is a Windows drive.
fn scheme(uri: &str) -> Option<(&str, &str)> {
    uri.split_once(':')
        .filter(|(name, _)| name.len() > 1 && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)))
}

/// Exporters differ on whether they escape names, so both readings are tried.
fn path_of(context: &Context<'_>, uri: &str) -> Result<PathBuf> {
    let folder = context.path.parent().unwrap_or(Path::new(""));
    let [decoded, literal] = [&*percent_decode_str(uri).decode_utf8_lossy(), uri].map(|name| name.replace('\\', "/"));
    Ok(locate(folder, &decoded)?.or(locate(folder, &literal)?).unwrap_or_else(|| folder.join(&decoded)))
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

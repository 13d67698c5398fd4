//! Height maps and splat maps from files.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::heights::HeightMap;
use super::splat::SplatMap;
use crate::asset::{Assets, Handle, Source};
use crate::graphics::{Pixels, Purpose};
use crate::reflect::{AssetKind, FileEntry, FindFile, saved_asset};

fn read_heights(path: &Path, bytes: &[u8]) -> Result<HeightMap, String> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let unit = |code: u16| f32::from(code) / f32::from(u16::MAX);
    let (size, heights): ([u32; 2], Vec<f32>) = match extension.as_str() {
        "raw" | "r16" => {
            (raw_size(path, bytes, 2)?, bytes.as_chunks().0.iter().map(|&it| unit(u16::from_le_bytes(it))).collect())
        }
        "r32" => (raw_size(path, bytes, 4)?, bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect()),
        _ => {
            let check = |size: [u32; 2]| HeightMap::check_size(size).map(drop);
            let pixels = Pixels::read(bytes, Purpose::Heights, check)?;
            (pixels.size, pixels.values().map(|it| it.x).collect())
        }
    };
    HeightMap::new(size, heights).map_err(|why| why.to_string())
}

/// A raw file is square, unless its name has a size such as `1025x513` that fits its length.
fn raw_size(path: &Path, bytes: &[u8], width: usize) -> Result<[u32; 2], String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let named = name.match_indices('x').filter_map(|(at, _)| {
        let is_other = |it: char| !it.is_ascii_digit();
        Some([name[..at].rsplit(is_other).next()?.parse().ok()?, name[at + 1..].split(is_other).next()?.parse().ok()?])
    });
    let fits = |size: &[u32; 2]| u128::from(size[0]) * u128::from(size[1]) * width as u128 == bytes.len() as u128;
    named.chain([[(bytes.len() / width).isqrt() as u32; 2]]).find(fits).ok_or_else(|| {
        let (length, bits) = (bytes.len(), 8 * width);
        format!(
            "its {length} bytes are no square of {bits}-bit heights. Put its size into its name, as in hills_1025x513"
        )
    })
}

fn read_splat(bytes: &[u8]) -> Result<SplatMap, String> {
    let pixels = Pixels::read(bytes, Purpose::Data, |it| SplatMap::check_size(it).map(drop))?;
    let (size, has_color, rgba) = (pixels.size, pixels.has_color(), pixels.into_rgba8());
    let texels = rgba.as_chunks::<4>().0;
    // A picture that is opaque all over has no fourth layer, whether or not it was saved with alpha.
    let layers = if texels.iter().all(|it| it[3] == u8::MAX) { 3 } else { 4 };
    let weights = |at: glam::Vec2| {
        let texel = texels[at.y as usize * size[0] as usize + at.x as usize].map(f32::from);
        (0..layers).zip(if has_color { texel } else { [255.0 - texel[0], texel[0], 0.0, 0.0] })
    };
    SplatMap::from_fn(size, weights).map_err(|why| why.to_string())
}

impl Assets {
    /// Heights from 0 to 1, in a PNG of 16 or 8 bits or a little-endian `.r16` or `.raw`; or as they are, in an OpenEXR
    /// file or an `.r32`. A raw file that is not square has its size in its name, as `hills_1025x513.r16` does.
    pub fn height_map(&self, source: impl Into<Source>) -> Handle<HeightMap> {
        self.load_by(source.into(), |context, bytes| read_heights(context.path, bytes))
    }

    /// An image whose channels are the weights of the first four layers. A grey one goes from the first to the second.
    pub fn splat_map(&self, source: impl Into<Source>) -> Handle<SplatMap> {
        self.load_by(source.into(), |_, bytes| read_splat(bytes))
    }
}

saved_asset!(Handle<HeightMap>, AssetKind::part::<HeightMap>("HeightMap").with_file::<HeightEntry>());
saved_asset!(Handle<SplatMap>, AssetKind::part::<SplatMap>("SplatMap").with_file::<SplatEntry>());

#[derive(Serialize, Deserialize)]
struct HeightEntry {
    path: String,
}

impl FileEntry for HeightEntry {
    const NAME: &str = "HeightFile";
    type Asset = Handle<HeightMap>;

    fn new(path: String, _: &Self::Asset) -> Self {
        Self { path }
    }

    fn open(self, assets: &Assets, find: FindFile<'_>) -> std::result::Result<Self::Asset, String> {
        Ok(assets.height_map(find(&self.path)?))
    }
}

#[derive(Serialize, Deserialize)]
struct SplatEntry {
    path: String,
}

impl FileEntry for SplatEntry {
    const NAME: &str = "SplatFile";
    type Asset = Handle<SplatMap>;

    fn new(path: String, _: &Self::Asset) -> Self {
        Self { path }
    }

    fn open(self, assets: &Assets, find: FindFile<'_>) -> std::result::Result<Self::Asset, String> {
        Ok(assets.splat_map(find(&self.path)?))
    }
}

//! A texture in a scene file: its levels as the GPU gets them.

use std::sync::Arc;

use ktx2::Format;
use ktx2::dfd::Basic;
use serde::{Deserialize, Serialize};

use super::decode::blocks;
use super::{Encoding, Shape, Texture, check_size, level_size};
use crate::asset::{Assets, Handle};
use crate::base::{Error, Packed, Result};
use crate::graphics::fingerprint::Conditions;
use crate::reflect::{AssetKind, FileEntry, FindFile, saved_asset};

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    size: [u32; 2],
    shape: Shape,
    /// As Vulkan numbers it.
    format: u32,
    scale: f32,
    levels: Vec<Packed<u8>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    conditions: Option<Arc<Conditions>>,
}

impl From<Texture> for Stored {
    fn from(Texture { size, shape, format, scale, levels, conditions, .. }: Texture) -> Self {
        Self {
            size,
            shape,
            format: format.value(),
            scale,
            levels: levels.into_vecs().into_iter().map(Packed).collect(),
            conditions,
        }
    }
}

impl TryFrom<Stored> for Texture {
    type Error = Error;

    fn try_from(Stored { size, shape, format, scale, levels, conditions }: Stored) -> Result<Self> {
        if size == [0; 2] {
            return Ok(Self::default());
        }
        check_size(size)?;
        let plain = [Format::R8G8B8A8_SRGB, Format::R8G8B8A8_UNORM, Format::R16G16B16A16_SFLOAT];
        let known = Format::new(format).filter(|it| plain.contains(it) || blocks::is_known(*it));
        let known = known.and_then(|it| Some((it, blocks::block_shape(&Basic::from_format(it).ok()?.0))));
        let (format, ([across, down], bytes)) =
            known.ok_or_else(|| Error::Asset(format!("the format {format} is not supported")))?;
        let longest = size[0].max(size[1]).max(if let Shape::Volume(depth) = shape { depth } else { 1 });
        let fits = |(index, level): (usize, &Packed<u8>)| {
            let [width, height] = level_size(size, index);
            level.0.len() == width.div_ceil(across) * height.div_ceil(down) * shape.images(index) as usize * bytes
        };
        let is_whole = (1..=super::decode::MAX_IMAGES).contains(&shape.images(0))
            && shape != Shape::Volume(0)
            && (size[0] == size[1] || !matches!(shape, Shape::Cube(_)));
        match is_whole
            && (1..=longest.ilog2() as usize + 1).contains(&levels.len())
            && levels.iter().enumerate().all(fits)
        {
            true => {
                let levels = levels.into_iter().map(|it| it.0).collect();
                Ok(Self { size, shape, format, scale, levels, conditions, ..Self::default() })
            }
            false => Err(Error::Asset("its levels do not fit its size and shape".into())),
        }
    }
}

saved_asset!(Handle<Texture>, AssetKind::part::<Texture>("Texture").with_file::<ImageEntry>());

#[derive(Serialize, Deserialize)]
struct ImageEntry {
    path: String,
    #[serde(default = "srgb")]
    encoding: Encoding,
}

impl FileEntry for ImageEntry {
    const NAME: &str = "Image";
    type Asset = Handle<Texture>;

    fn new(path: String, asset: &Self::Asset) -> Self {
        let is_linear = asset.origin().is_some_and(|it| it.1 == Encoding::Linear as u8);
        Self { path, encoding: if is_linear { Encoding::Linear } else { Encoding::Srgb } }
    }

    fn open(self, assets: &Assets, find: FindFile<'_>) -> std::result::Result<Self::Asset, String> {
        Ok(assets.texture(find(&self.path)?, self.encoding))
    }
}

fn srgb() -> Encoding {
    Encoding::Srgb
}

//! Which layers a terrain shows where.

use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::edits::{Area, Edits, Grid};
use super::heights::HeightMap;
use crate::base::{Error, Packed, Result};

/// The numbers of four layers, and then their weights, which add up to about 255.
type Texel = [u32; 2];

/// A grid of up to four of a terrain's layers at each point. Whatever its size, its corners lie on the terrain's. The
/// default is blank, and shows the first layer.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct SplatMap {
    size: UVec2,
    texels: Vec<Texel>,
    edits: Edits,
}

impl SplatMap {
    /// From a function of the column and the row, which runs on all cores. It gives layers by number, each with a
    /// weight. The four heaviest are kept.
    pub fn from_fn<W: IntoIterator<Item = (u8, f32)>>(
        size: [u32; 2],
        weights: impl Fn(Vec2) -> W + Sync,
    ) -> Result<Self> {
        let size = Self::check_size(size)?;
        Ok(Self { size, texels: super::fill(size, |at| heaviest(weights(at))), edits: Edits::default() })
    }

    /// Its columns and rows, which are zero if it is blank.
    pub fn size(&self) -> [u32; 2] {
        self.size.into()
    }

    /// The layers at one point, the heaviest first, with weights that add up to 1.
    pub fn layers(&self, column: u32, row: u32) -> impl Iterator<Item = (u8, f32)> + use<> {
        let texel =
            (column < self.size.x && row < self.size.y).then(|| self.texels[(row * self.size.x + column) as usize]);
        shares(texel.unwrap_or_else(|| heaviest([])))
    }

    /// Two for each point.
    #[doc(hidden)]
    pub fn words(&self) -> &[u32] {
        self.texels.as_flattened()
    }

    #[doc(hidden)]
    pub fn edits(&self) -> &Edits {
        &self.edits
    }

    pub(super) fn check_size([width, depth]: [u32; 2]) -> Result<UVec2> {
        let limit = HeightMap::MAX_SIDE;
        match width.min(depth) > 0 && width.max(depth) <= limit {
            true => Ok(UVec2::new(width, depth)),
            false => Err(Error::Asset(format!(
                "a splat map of {width}x{depth} is outside the limit of 1 to {limit} points a side"
            ))),
        }
    }

    /// Mixes in each point's `share` of a layer.
    pub(super) fn paint(&mut self, area: Area, layer: u8, share: impl Fn(UVec2) -> f32) {
        for (at, share) in area.points().map(|it| (it, share(it).clamp(0.0, 1.0))).filter(|it| it.1 > 0.0) {
            let texel = &mut self.texels[(at.y * self.size.x + at.x) as usize];
            let own: f32 = shares(*texel).filter(|it| it.0 == layer).map(|it| it.1).sum();
            let others = shares(*texel).filter(|it| it.0 != layer).map(|(id, weight)| (id, weight * (1.0 - share)));
            *texel = heaviest(others.chain([(layer, own + (1.0 - own) * share)]));
        }
        self.edits.add(area);
    }
}

fn shares(texel: Texel) -> impl Iterator<Item = (u8, f32)> {
    let [layers, weights] = texel.map(u32::to_le_bytes);
    let total: f32 = weights.map(f32::from).iter().sum();
    layers.into_iter().zip(weights).filter(|it| it.1 > 0).map(move |(layer, weight)| (layer, f32::from(weight) / total))
}

/// With no weight at all, it is the first layer.
fn heaviest(weights: impl IntoIterator<Item = (u8, f32)>) -> Texel {
    let mut kept = [(0, 1e-30), (0, 0.0), (0, 0.0), (0, 0.0)];
    for new in weights.into_iter().filter(|it| it.1.is_finite()) {
        if let Some(rank) = kept.iter().position(|it| it.1 < new.1) {
            kept[rank..].rotate_right(1);
            kept[rank] = new;
        }
    }
    let total: f32 = kept.iter().map(|it| it.1).sum();
    [kept.map(|it| it.0), kept.map(|it| (it.1 / total * 255.0).round() as u8)].map(u32::from_le_bytes)
}

impl Grid for SplatMap {
    type Point = Texel;

    fn points(&self) -> UVec2 {
        self.size
    }

    fn point(&self, at: UVec2) -> Texel {
        self.texels[(at.y * self.size.x + at.x) as usize]
    }

    fn exchange(&mut self, area: Area, points: &mut [Texel]) {
        for (at, point) in area.points().zip(points) {
            std::mem::swap(&mut self.texels[(at.y * self.size.x + at.x) as usize], point);
        }
        self.edits.add(area);
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    size: [u32; 2],
    texels: Packed<Texel>,
}

impl From<SplatMap> for Stored {
    fn from(SplatMap { size, texels, .. }: SplatMap) -> Self {
        Self { size: size.into(), texels: Packed(texels) }
    }
}

impl TryFrom<Stored> for SplatMap {
    type Error = Error;

    fn try_from(Stored { size, texels }: Stored) -> Result<Self> {
        let size = if size == [0; 2] { UVec2::ZERO } else { Self::check_size(size)? };
        match texels.0.len() == size.element_product() as usize {
            true => Ok(Self { size, texels: texels.0, edits: Edits::default() }),
            false => Err(Error::Asset("its texels do not fit its size".into())),
        }
    }
}

crate::impl_debug!(SplatMap);

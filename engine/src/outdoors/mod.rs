//! Terrain, water, foliage and impostors.

mod impostor;
mod scatter;
mod terrain;
mod water;

pub use impostor::{ImpostorData, bake_impostor};
pub use prelude::*;
pub use scatter::{Cells, ScatterPoints};
pub use terrain::{Area, CHUNK_CELLS};
pub(crate) use terrain::{Grid, TerrainInstance, TerrainInstances, brush};

pub(crate) mod prelude {
    pub use super::impostor::{Impostor, ImpostorForm, ImpostorSettings};
    pub use super::scatter::Scatter;
    pub use super::terrain::{Grounded, HeightMap, SplatMap, Terrain, TerrainLayer};
    pub use super::water::Water;
}

//! Light binning, shadow maps, image-based lighting, the atmosphere, fog, SSAO and SSR.

mod atmosphere;
pub(crate) mod fog;
pub(crate) mod light;
pub(crate) mod shadow;
pub(crate) mod sky;
pub(crate) mod ssao;
pub(crate) mod ssr;

pub(crate) use fog::Fogs;
pub(crate) use light::{BinnedLights, Bins, planes};
pub(crate) use shadow::Shadows;
pub(crate) use sky::{Cubes, SkyLight};

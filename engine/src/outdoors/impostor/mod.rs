//! Impostors: pictures of a model that stand in for it where it looks small. After Brucks, "Octahedral Impostors", 2018.

mod bake;
mod cache;
mod texels;

use std::path::PathBuf;

pub use bake::bake_impostor;
use glam::{Mat3, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::asset::Handle;
use crate::base::{Aabb, Error, Result, defaults};
use crate::ecs::Scope;
use crate::ecs::{Scene, UpdatePhase, register_plugin};
use crate::graphics::{Shape, Texture};
use crate::reflect::{AssetKind, Trust, saved_asset};

/// Stands in for all the meshes at and under its entity, as their last level of detail: once one of its texels is no
/// larger than the error that levels may have. The two fade into each other just before that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Impostor {
    /// Baked of those meshes.
    pub data: Handle<ImpostorData>,
    /// As for a [`MeshInstance`](crate::MeshInstance). Infinite by default.
    #[serde(default = "defaults::infinite")]
    pub draw_distance: f32,
    /// On by default.
    #[serde(default = "defaults::yes")]
    pub casts_shadows: bool,
}

impl Impostor {
    /// Takes a bake, or a handle to share one.
    pub fn new(data: impl Into<Handle<ImpostorData>>) -> Self {
        Self { data: data.into(), draw_distance: f32::INFINITY, casts_shadows: true }
    }
}

/// What an impostor is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ImpostorForm {
    /// Pictures from all round.
    #[default]
    Sphere,
    /// Pictures from level and above, which lie closer for the same memory. It suits what stands on the ground.
    Hemisphere,
    /// A volume, for what has holes and depth that pictures flatten badly. It is slower to draw.
    Voxels,
}

/// How an impostor is baked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ImpostorSettings {
    /// A sphere by default.
    pub form: ImpostorForm,
    /// The model is seen from this many directions squared: from 2 to 32, and 16 by default.
    pub views: u32,
    /// The texels across the model, and so the pixels at which it takes over: a power of two from 8 to 256, or to 128
    /// for voxels. 64 by default.
    pub side: u32,
    /// The folder in which bakes are kept between runs. By default `scoria/impostors` in the user's cache.
    pub cache: Option<PathBuf>,
}

impl Default for ImpostorSettings {
    fn default() -> Self {
        let cache = dirs::cache_dir().map(|it| it.join("scoria").join("impostors"));
        Self { form: ImpostorForm::default(), views: 16, side: 64, cache }
    }
}

/// A baked impostor.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct ImpostorData {
    pub(crate) layout: ImpostorLayout,
    pub(crate) maps: Vec<Handle<Texture>>,
    /// A hash of what it was baked of. One from format 1 has none.
    pub(crate) subject: Option<u64>,
}

/// How an impostor's maps lie in its model's space.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ImpostorLayout {
    pub form: ImpostorForm,
    pub views: u32,
    pub side: u32,
    /// The box that it stays within.
    pub centre: Vec3,
    pub half_size: Vec3,
    /// Half the side of a picture, or of the volume.
    pub radius: f32,
    /// Multiplies the emission map.
    pub brightness: f32,
}

impl ImpostorData {
    /// In order: depth, roughness, metalness and coverage; the base colour and the specular weight; the mean normal in
    /// the model's space, which is shorter where normals differ, and occlusion; and emission, if there is any.
    #[doc(hidden)]
    pub fn maps(&self) -> &[Handle<Texture>] {
        &self.maps
    }

    #[doc(hidden)]
    pub fn layout(&self) -> &ImpostorLayout {
        &self.layout
    }
}

impl ImpostorLayout {
    /// The box that it stays within.
    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.centre - self.half_size, max: self.centre + self.half_size }
    }

    /// The right, the up and the direction to the eye of one picture. `shaders/outdoors/impostor/records.glsl` has the same.
    pub(crate) fn axes(&self, view: u32) -> Mat3 {
        let square =
            Vec2::new((view % self.views) as f32, (view / self.views) as f32) * 2.0 / (self.views - 1) as f32 - 1.0;
        let flat = match self.form {
            ImpostorForm::Hemisphere => Vec2::new(square.x + square.y, square.x - square.y) / 2.0,
            _ => square,
        };
        let height = 1.0 - flat.abs().element_sum();
        let flat = flat - flat.signum() * (-height).max(0.0);
        let back = Vec3::new(flat.x, height, flat.y).normalize();
        let right = if back.y.abs() > 0.99999 { Vec3::X } else { Vec3::Y.cross(back).normalize() };
        Mat3::from_cols(right, back.cross(right), back)
    }

    /// The size and the shape of each map.
    pub(crate) fn maps(&self) -> ([u32; 2], Shape) {
        match self.form {
            ImpostorForm::Voxels => ([self.side; 2], Shape::Volume(self.side)),
            _ => ([self.side * self.views; 2], Shape::Flat),
        }
    }
}

pub(crate) fn check(form: ImpostorForm, views: u32, side: u32) -> Result<()> {
    let largest = if form == ImpostorForm::Voxels { 128 } else { 256 };
    if !(2..=32).contains(&views) {
        return Err(Error::Asset(format!("an impostor's views must be from 2 to 32, not {views}")));
    }
    match side.is_power_of_two() && (8..=largest).contains(&side) {
        true => Ok(()),
        false => {
            Err(Error::Asset(format!("this impostor's side must be a power of two from 8 to {largest}, not {side}")))
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    layout: ImpostorLayout,
    maps: Vec<Texture>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<u64>,
}

impl From<ImpostorData> for Stored {
    fn from(ImpostorData { layout, maps, subject }: ImpostorData) -> Self {
        Self { layout, maps: maps.iter().map(|it| it.read().clone()).collect(), subject }
    }
}

impl TryFrom<Stored> for ImpostorData {
    type Error = Error;

    fn try_from(Stored { layout, maps, subject }: Stored) -> Result<Self> {
        check(layout.form, layout.views, layout.side)?;
        let is_placed = layout.radius > 0.0 && (layout.centre + layout.half_size + layout.radius).is_finite();
        match is_placed
            && (3..=4).contains(&maps.len())
            && maps.iter().all(|it| (it.size(), it.shape()) == layout.maps())
        {
            true => Ok(Self { layout, maps: maps.into_iter().map(Handle::new).collect(), subject }),
            false => Err(Error::Asset("its maps do not fit its layout".into())),
        }
    }
}

crate::impl_with!(Impostor ImpostorSettings);
crate::impl_bundle!(Impostor);
crate::impl_debug!(ImpostorData);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Impostor>("Impostor", Trust::Validated);
    scene.feed.track::<Impostor>();
    scene.add_update_step(UpdatePhase::Compare, |Scene { world, feed, hierarchy, .. }| {
        feed.preview::<Impostor>(world, |node, value, _| hierarchy.set_scope(node, Scope::StandIn, value.is_some()));
    });
}

saved_asset!(Handle<ImpostorData>, AssetKind::whole::<ImpostorData>("Impostor"));

//! Decals on the GPU. See `shaders/vfx/decal/records.glsl`.

pub(crate) mod cull;

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec2, Vec3};
use scoria_engine::{Decal, Layers, SceneChanges, SceneReader};
use scoria_vk::{BufferHandle, Device, Graph};

use crate::error::{Error, Result};
use crate::render::common::{Stats, Table};
use crate::render::gpu_scene::{Materials, RenderFeature, UploadContext, register_feature};
use crate::render::shaders;

pub(crate) struct Decals {
    records: Table<shaders::Decal>,
    /// Apart, since culling reads nothing else of most.
    spheres: Table<[f32; 4]>,
    handles: Option<DecalHandles>,
}

pub(crate) struct DecalHandles {
    pub(crate) records: BufferHandle<shaders::Decal>,
    pub(crate) spheres: BufferHandle<[f32; 4]>,
    pub(crate) slots: u32,
}

impl Decals {
    /// In the frame being built.
    pub(crate) fn handles(&self) -> &DecalHandles {
        self.handles.as_ref().expect("a frame starts with an upload")
    }
}

register_feature!(Decals);

impl RenderFeature for Decals {
    fn new(device: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Decal>();
        Ok(Self {
            records: Table::new(device, "decals")?,
            spheres: Table::new(device, "decal spheres")?,
            handles: None,
        })
    }

    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result<()> {
        let (decals, materials) = (changes.of::<Decal>(), &mut *cx.materials);
        let slots = decals.slots();
        if slots > Decal::MAX_COUNT {
            return Err(Error::Limit("the decals are past the limit of 8,388,608".into()));
        }
        // A flat box holds nothing.
        let usable = |slot: usize| decals.get(slot).filter(|it| it.1.is_finite() && it.1.inverse().is_finite());
        let ((count, touched), (_, again)) = (decals.changed_or_moved(), decals.changed_or_moved());
        let records = touched.map(|slot| (slot, usable(slot).map_or(Zeroable::zeroed(), |it| record(it, materials))));
        let spheres = again.map(|slot| (slot, usable(slot).map_or([0.0, 0.0, 0.0, -1.0], |it| sphere(it.1))));
        let records = self.records.update(graph, slots, count, records)?;
        self.handles = Some(DecalHandles {
            records,
            spheres: self.spheres.update(graph, slots, count, spheres)?,
            slots: slots as u32,
        });
        cx.switch_on(shaders::HAS_DECALS, slots > 0);
        Ok(())
    }

    fn report(&self, counters: &[u32], stats: &mut Stats) {
        stats.decals_visible = counters[shaders::DECALS_VISIBLE] as usize;
    }
}

/// A time as a sum of two floats, which stays exact for years.
pub(crate) fn split(seconds: f64) -> Vec2 {
    Vec2::new(seconds as f32, (seconds - f64::from(seconds as f32)) as f32)
}

fn record((decal, placed, layers): (&Decal, &Affine3A, Layers), materials: &mut Materials) -> shaders::Decal {
    let (rows, [from, to]) = (placed.matrix3.inverse().transpose(), decal.angles.map(f32::cos));
    let [start, end] = decal.lifetime.unwrap_or([1e30; 2]).map(|it| it.min(1e30));
    shaders::Decal {
        origin: placed.translation.into(),
        x: rows.x_axis.into(),
        y: rows.y_axis.into(),
        z: rows.z_axis.into(),
        material: materials.decal_slot(&decal.material),
        layers: layers.0,
        priority: (i32::from(decal.priority) + 128) as u32,
        strengths: Vec3::new(decal.color, decal.normal, decal.finish) * decal.opacity,
        angle_fade: Vec2::new(1.0, -to) / (from - to).max(1e-4),
        end: split(end),
        fade_rate: (end - start).max(1e-6).recip() as f32,
    }
}

fn sphere(placed: &Affine3A) -> [f32; 4] {
    let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]]
        .map(|[x, y]| placed.transform_vector3(Vec3::new(x, y, 1.0)).length());
    placed.translation.extend(0.501 * corners.into_iter().fold(0.0, f32::max)).into()
}

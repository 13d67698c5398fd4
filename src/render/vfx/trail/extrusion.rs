//! What each trail and each stroke of a path holds on the GPU. See `shaders/vfx/trail/records.glsl`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Weak};

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;
use scoria_engine::legion::Entity;
use scoria_engine::{Handle, Layers, Material, Mesh, Section, Stroke, Template};
use scoria_vk::{BufferHandle, Device, Graph};

use crate::error::Result;
use crate::render::common::{Heap, Table, curve};
use crate::render::gpu_scene::{Meshes, Region, UploadContext, instance_transform};
use crate::render::shaders::{
    Extrusion, Instance, InstanceTransform, Key, Knot, NONE, SECTION_FACING, SECTION_FIXED, SECTION_TUBE, SHADOWLESS,
    Spine,
};

/// A position, a normal, a UV and a colour.
const VERTEX_WORDS: usize = 8;

pub(crate) struct Extrusions {
    /// The last is always occupied, as of the last upload.
    all: Vec<Option<GpuExtrusion>>,
    free: BTreeSet<usize>,
    /// By the bits of the section's corners, and the room for knots.
    shapes: FxHashMap<(Vec<u32>, u32), Weak<Shape>>,
    records: Table<Extrusion>,
    transforms: Table<InstanceTransform>,
    spines: Table<Spine>,
    pub(crate) knots: Heap<Knot>,
    keys: Heap<Key>,
    /// What the next upload writes.
    outdated: Vec<usize>,
    moved: Vec<(usize, InstanceTransform)>,
}

struct Shape {
    mesh: Handle<Mesh>,
    vertices: usize,
    around: u32,
    cap_rings: u32,
    reach: f32,
}

struct GpuExtrusion {
    entity: Entity,
    record: Extrusion,
    /// These keep what the record names alive.
    assets: (Arc<Shape>, Handle<Material>),
    geometry: Range<usize>,
    knots: Range<usize>,
    keys: Range<usize>,
}

pub(crate) struct ExtrusionHandles {
    pub(crate) records: BufferHandle<Extrusion>,
    /// Of their entities.
    pub(crate) transforms: BufferHandle<InstanceTransform>,
    pub(crate) spines: BufferHandle<Spine>,
    pub(crate) knots: BufferHandle<Knot>,
    pub(crate) keys: BufferHandle<Key>,
    pub(crate) count: u32,
    /// In their region.
    pub(crate) first: u32,
}

impl Extrusions {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        let (all, free, shapes, outdated, moved) = Default::default();
        let (records, transforms) = (Table::new(device, "extrusions")?, Table::new(device, "extrusions' entities")?);
        let (spines, knots, keys) =
            (Table::new(device, "spines")?, Heap::new(device, "knots")?, Heap::new(device, "extrusions' keys")?);
        Ok(Self { all, free, shapes, records, transforms, spines, knots, keys, outdated, moved })
    }

    pub(crate) fn entity(&self, place: usize) -> Option<Entity> {
        Some(self.all.get(place)?.as_ref()?.entity)
    }

    pub(crate) fn entities(&self) -> impl Iterator<Item = Option<Entity>> {
        self.all.iter().map(|it| Some(it.as_ref()?.entity))
    }

    pub(crate) fn capacity(&self, place: usize) -> u32 {
        self.all[place].as_ref().map_or(0, |it| it.record.capacity)
    }

    /// The next upload writes it.
    pub(crate) fn record(&mut self, place: usize) -> &mut Extrusion {
        self.outdated.push(place);
        &mut self.all[place].as_mut().expect("the place was given out").record
    }

    /// At most once for each between uploads.
    pub(crate) fn place(&mut self, place: usize, world: &Affine3A) {
        self.moved.push((place, instance_transform(world)));
    }

    /// Sets a stroke up with room for so many knots, in the place of `old`, whose knots it keeps if the room is the
    /// same. At most once for each between uploads. The owner comes with its tint. None if its section has no area.
    pub(crate) fn hold(
        &mut self,
        old: Option<usize>,
        (entity, layers, tint): (Entity, Layers, u32),
        stroke: &Stroke,
        capacity: u32,
        cx: &mut UploadContext<'_>,
    ) -> Result<Option<usize>> {
        let Some(shape) = self.shape(&stroke.section, capacity) else {
            old.into_iter().for_each(|it| self.release(it, cx.meshes));
            return Ok(None);
        };
        let place = old.or_else(|| self.free.pop_first()).unwrap_or(self.all.len());
        self.all.resize_with(self.all.len().max(place + 1), || None);
        let (mut record, mut knots) = (Extrusion { cleared: cx.clock.frame, ..Zeroable::zeroed() }, None);
        if let Some(old) = self.all[place].take() {
            cx.meshes.ranges.free(old.geometry);
            self.keys.ranges.free(old.keys);
            match (old.record.capacity, old.record.cap_rings) == (capacity, shape.cap_rings) {
                true => (record, knots) = (old.record, Some(old.knots)),
                false => self.knots.ranges.free(old.knots),
            }
        }
        let knots = knots.map_or_else(|| self.knots.ranges.take(capacity as usize), Ok)?;
        let geometry = cx.meshes.ranges.take((VERTEX_WORDS * shape.vertices).next_multiple_of(3))?;
        let keys = curve::keys(&stroke.width, &stroke.color, &stroke.opacity);
        let (reach, keys) = (shape.reach * keys.iter().map(|it| it.size).fold(0.0, f32::max), self.keys.insert(keys)?);
        let (section, axis) = match stroke.section {
            Section::Tube(_) => (SECTION_TUBE, Vec3::X),
            Section::Fixed(axis) => (SECTION_FIXED, axis.normalize_or(Vec3::X)),
            _ => (SECTION_FACING, Vec3::X),
        };
        let instance = Instance {
            stand_in: NONE,
            lightmap: 0,
            tint,
            mesh: cx.meshes.slot(&shape.mesh),
            material: cx.materials.mesh_slot(&stroke.material, tint),
            layers: layers.0,
            draw_distance: f32::INFINITY,
            flags: if stroke.casts_shadows && section != SECTION_FACING { 0 } else { SHADOWLESS },
        };
        let record = Extrusion {
            section,
            instance,
            axis,
            reach,
            capacity,
            around: shape.around,
            cap_rings: shape.cap_rings,
            lead: if section == SECTION_TUBE { shape.cap_rings } else { 0 },
            vertices: geometry.start as u32,
            knots: knots.start as u32,
            keys: curve::ends(&keys),
            tile: stroke.tile.filter(|it| it.is_normal()).map_or(0.0, f32::abs),
            changed: cx.clock.frame,
            ..record
        };
        self.all[place] =
            Some(GpuExtrusion { entity, record, assets: (shape, stroke.material.clone()), geometry, knots, keys });
        self.outdated.push(place);
        Ok(Some(place))
    }

    pub(crate) fn release(&mut self, place: usize, meshes: &mut Meshes) {
        let Some(GpuExtrusion { geometry, knots, keys, assets, .. }) = self.all[place].take() else { return };
        meshes.ranges.free(geometry);
        self.knots.ranges.free(knots);
        self.keys.ranges.free(keys);
        drop(assets);
        self.free.insert(place);
        self.outdated.push(place);
    }

    pub(crate) fn upload(&mut self, graph: &mut Graph, cx: &mut UploadContext<'_>) -> Result<ExtrusionHandles> {
        while self.all.pop_if(|last| last.is_none()).is_some() {
            self.free.pop_last();
        }
        if !self.outdated.is_empty() {
            self.shapes.retain(|_, it| it.strong_count() > 0);
        }
        let count = self.all.len();
        self.outdated.retain(|&it| it < count);
        self.outdated.sort_unstable();
        self.outdated.dedup();
        let record = |place: usize| (place, self.all[place].as_ref().map_or(Extrusion::zeroed(), |it| it.record));
        Ok(ExtrusionHandles {
            records: self.records.update(graph, count, self.outdated.len(), self.outdated.drain(..).map(record))?,
            transforms: self.transforms.update(graph, count, self.moved.len(), self.moved.drain(..))?,
            spines: self.spines.fit(graph, count)?,
            knots: self.knots.update(graph)?,
            keys: self.keys.update(graph)?,
            count: count as u32,
            first: cx.reserve(Region::Extrusions, count),
        })
    }

    /// Extrusions of one shape are drawn by one command.
    fn shape(&mut self, section: &Section, capacity: u32) -> Option<Arc<Shape>> {
        let corners: Vec<u32> = if let Section::Tube(corners) = section {
            [bytemuck::cast_slice(corners), &[0]].concat()
        } else {
            Vec::new()
        };
        let known = self.shapes.entry((corners, capacity)).or_default();
        known.upgrade().or_else(|| {
            let Template { mesh, around, cap_rings, reach } = section.template(capacity)?;
            let shape =
                Arc::new(Shape { vertices: mesh.positions().len(), mesh: mesh.into(), around, cap_rings, reach });
            *known = Arc::downgrade(&shape);
            Some(shape)
        })
    }
}

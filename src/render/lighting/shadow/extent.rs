//! A box around the entities' meshes, which tells which cascades can have anything in them.

use glam::{Vec3, Vec3A};
use scoria_engine::{Aabb, MeshInstance, Scene, SceneReader, SlotChanges};

/// The box grows at once. It shrinks when a sweep, of so many slots a frame, has seen all since the last change.
const SWEEP: usize = 1024;

#[derive(Default)]
pub(super) struct Extent {
    /// By slot: how far its mesh reaches from its origin.
    radii: Vec<f32>,
    whole: Reach,
    /// What the sweep has seen, and its next slot.
    sweep: Option<(Reach, usize)>,
    is_stale: bool,
}

#[derive(Clone, Copy)]
struct Reach {
    min: Vec3A,
    max: Vec3A,
    /// The greatest of any instance.
    scale: f32,
}

impl Default for Reach {
    fn default() -> Self {
        Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY, scale: 0.0 }
    }
}

impl Reach {
    fn of(instances: &SlotChanges<'_, MeshInstance>, radii: &[f32], slots: impl Iterator<Item = usize>) -> Self {
        let own = |slot: usize| {
            let it = instances.transform(slot);
            let scale = (it.x_axis * it.x_axis + it.y_axis * it.y_axis + it.z_axis * it.z_axis).map(f32::sqrt);
            let half_size = scale * radii[slot];
            Self { min: it.translation - half_size, max: it.translation + half_size, scale: scale.max_element() }
        };
        let slots = slots.filter(|&it| radii[it] >= 0.0);
        slots.map(own).filter(|it| (it.max - it.min).is_finite()).fold(Self::default(), Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), scale: self.scale.max(other.scale) }
    }
}

/// How far a mesh with these bounds reaches from its origin.
fn radius(bounds: Aabb) -> f32 {
    bounds.min.abs().max(bounds.max.abs()).length()
}

impl Extent {
    pub(super) fn new(scene: &Scene) -> Self {
        let (mut this, mut reader) = (Self::default(), SceneReader::default());
        reader.watch::<MeshInstance>();
        this.follow(&reader.read(scene).of());
        this
    }

    pub(super) fn follow(&mut self, instances: &SlotChanges<'_, MeshInstance>) {
        let (slots, known) = (instances.slots(), self.radii.len());
        self.radii.resize(slots, -1.0);
        let (new, mut last) = (known.min(slots)..slots, (u64::MAX, -1.0));
        for slot in instances.changed().1.filter(|&it| it < known).chain(new.clone()) {
            if let Some(mesh) = instances.get(slot).map(|it| &it.0.mesh).filter(|it| it.id() != last.0) {
                last = (mesh.id(), mesh.read().bounds().map_or(0.0, radius));
            }
            self.radii[slot] = instances.get(slot).map_or(-1.0, |_| last.1);
        }
        let (count, stirred) = instances.changed_or_moved();
        let grown = Reach::of(instances, &self.radii, stirred.filter(|&it| it < known).chain(new));
        self.whole = self.whole.union(grown);
        self.is_stale |= known > 0 && (count > 0 || slots < known);
        let begun = self.sweep.take().or_else(|| std::mem::take(&mut self.is_stale).then(Default::default));
        if let Some((seen, first)) = begun {
            let seen = seen.union(grown).union(Reach::of(instances, &self.radii, first..slots.min(first + SWEEP)));
            if first + SWEEP >= slots { self.whole = seen } else { self.sweep = Some((seen, first + SWEEP)) }
        }
    }

    /// A mesh may have been edited since its instances were read, to reach as far as `edited`.
    pub(super) fn bounds(&self, edited: Option<Aabb>) -> Option<Aabb> {
        let Reach { min, max, scale } = self.whole;
        let margin = scale * edited.map_or(0.0, radius);
        (min.x <= max.x).then(|| Aabb { min: Vec3::from(min) - margin, max: Vec3::from(max) + margin })
    }
}

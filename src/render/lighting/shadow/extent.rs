//! A box around the entities' meshes, which tells which cascades can have anything in them.

use glam::{Vec3, Vec3A};
use scoria_engine::{Aabb, MeshInstance, Scene, SceneReader, SlotChanges};

/// The box grows at once. It shrinks when a sweep, of so many slots a frame, has seen all since the last change.
const SWEEP: usize = 1024;
/// That of a slot which shows nothing.
const NO_BOX: Aabb = Aabb { min: Vec3::NAN, max: Vec3::NAN };

#[derive(Default)]
pub(super) struct Extent {
    /// By slot: the box of its mesh, as it is posed.
    boxes: Vec<Aabb>,
    whole: Reach,
    /// What the sweep has seen, and its next slot.
    sweep: Option<(Reach, usize)>,
    is_stale: bool,
    /// The furthest that any box has been from its origin.
    farthest: f32,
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
    fn of(instances: &SlotChanges<'_, MeshInstance>, boxes: &[Aabb], slots: impl Iterator<Item = usize>) -> Self {
        let own = |slot: usize| {
            let (it, own) = (instances.transform(slot), boxes[slot]);
            let scale = (it.x_axis * it.x_axis + it.y_axis * it.y_axis + it.z_axis * it.z_axis).max_element().sqrt();
            let (centre, half_size) =
                (it.transform_point3a(own.centre().into()), it.matrix3.abs() * Vec3A::from(own.half_size()));
            Self { min: centre - half_size, max: centre + half_size, scale }
        };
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
        let instances = reader.read(scene).of::<MeshInstance>();
        this.follow(&instances, |slot| {
            scene.skin_poses().get(slot)?.apply(&instances.value(slot)?.mesh.read(), &mut Vec::new())
        });
        this
    }

    /// `posed` gives the box of a slot that is not rigid.
    pub(super) fn follow(&mut self, instances: &SlotChanges<'_, MeshInstance>, posed: impl Fn(usize) -> Option<Aabb>) {
        let (slots, known) = (instances.slots(), self.boxes.len());
        self.boxes.resize(slots, NO_BOX);
        let (new, mut last) = (known.min(slots)..slots, (u64::MAX, NO_BOX));
        for slot in instances.changed().1.filter(|&it| it < known).chain(new.clone()) {
            if let Some(mesh) = instances.get(slot).map(|it| &it.0.mesh).filter(|it| it.id() != last.0) {
                last = (mesh.id(), mesh.read().bounds().unwrap_or(Aabb { min: Vec3::ZERO, max: Vec3::ZERO }));
                self.farthest = self.farthest.max(Vec3::ZERO.clamp(last.1.min, last.1.max).length());
            }
            self.boxes[slot] = instances.get(slot).map_or(NO_BOX, |_| posed(slot).unwrap_or(last.1));
        }
        for slot in instances.posed().filter(|&it| instances.get(it).is_some()) {
            self.boxes[slot] = posed(slot).unwrap_or(self.boxes[slot]);
        }
        let (count, stirred) = instances.changed_or_moved();
        let grown =
            Reach::of(instances, &self.boxes, stirred.chain(instances.posed()).filter(|&it| it < known).chain(new));
        self.whole = self.whole.union(grown);
        self.is_stale |= known > 0 && (count > 0 || slots < known || instances.posed().next().is_some());
        let begun = self.sweep.take().or_else(|| std::mem::take(&mut self.is_stale).then(Default::default));
        if let Some((seen, first)) = begun {
            let seen = seen.union(grown).union(Reach::of(instances, &self.boxes, first..slots.min(first + SWEEP)));
            if first + SWEEP >= slots { self.whole = seen } else { self.sweep = Some((seen, first + SWEEP)) }
        }
    }

    /// A mesh may have been edited since its instances were read, to reach as far as `edited`.
    pub(super) fn bounds(&self, edited: Option<Aabb>) -> Option<Aabb> {
        let Reach { min, max, scale } = self.whole;
        // An instance's origin may lie outside the box of its mesh.
        let margin = scale * edited.map_or(0.0, |it| radius(it) + self.farthest);
        (min.x <= max.x).then(|| Aabb { min: Vec3::from(min) - margin, max: Vec3::from(max) + margin })
    }
}

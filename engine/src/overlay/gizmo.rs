//! Lines for debugging.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3};
use parking_lot::Mutex;

use crate::base::Aabb;
use crate::ecs::{Layers, Scene, UpdatePhase, register_plugin};
use crate::gi::ProbeVolume;
use crate::graphics::{Camera, Projection};
use crate::model::Pose;

const CIRCLE_STEPS: u8 = 48;

/// A resource of the [`Scene`](crate::Scene), which any number of systems may share. What is added shows in the next
/// frame that is drawn, over the tone mapped picture. What a fixed step adds shows until the next fixed step.
#[derive(Default)]
pub struct Gizmos(Mutex<Vec<([Vec3; 2], Pen)>>);

/// How a gizmo is drawn. A linear colour converts to one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pen {
    /// Linear RGB.
    pub color: Vec3,
    /// In pixels. 1.5 by default.
    pub width: f32,
    /// Its opacity behind opaque surfaces. 0 by default.
    pub hidden: f32,
    /// Cameras that share one see it.
    pub layers: Layers,
}

impl Pen {
    /// Of this colour.
    pub fn new(color: impl Into<Vec3>) -> Self {
        Self { color: color.into(), width: 1.5, hidden: 0.0, layers: Layers::DEFAULT }
    }

    /// With this width.
    pub fn with_width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    /// Without the depth test.
    pub fn on_top(self) -> Self {
        Self { hidden: 1.0, ..self }
    }
}

impl<T: Into<Vec3>> From<T> for Pen {
    fn from(color: T) -> Self {
        Self::new(color)
    }
}

impl Gizmos {
    /// Any number of lines, each from one point of the world to another.
    pub fn lines(&self, ends: impl IntoIterator<Item = [Vec3; 2]>, pen: impl Into<Pen>) {
        // The caller's iterator runs before the lock is taken, so it may draw too.
        let (ends, pen) = (Vec::from_iter(ends), pen.into());
        self.0.lock().extend(ends.into_iter().map(|it| (it, pen)));
    }

    /// One line.
    pub fn line(&self, from: Vec3, to: Vec3, pen: impl Into<Pen>) {
        let pen = pen.into();
        self.0.lock().push(([from, to], pen));
    }

    /// A line with a head at `to`.
    pub fn arrow(&self, from: Vec3, to: Vec3, pen: impl Into<Pen>) {
        let (right, up) = (to - from).normalize_or(Vec3::Z).any_orthonormal_pair();
        let barbs = [right, up, -right, -up].map(|it| [to.lerp(from, 0.2) + it * 0.07 * from.distance(to), to]);
        self.lines(barbs.into_iter().chain([[from, to]]), pen);
    }

    /// The edges of a box, under a transform.
    pub fn cuboid(&self, bounds: Aabb, placed: &Affine3A, pen: impl Into<Pen>) {
        self.edges(|share| placed.transform_point3(bounds.min + (bounds.max - bounds.min) * share), pen);
    }

    /// A circle about an axis.
    pub fn circle(&self, centre: Vec3, axis: Vec3, radius: f32, pen: impl Into<Pen>) {
        let (right, up) = axis.normalize_or(Vec3::Y).any_orthonormal_pair();
        let at = |step: u8| {
            let flat = Vec2::from_angle(TAU * f32::from(step) / f32::from(CIRCLE_STEPS)) * radius;
            centre + right * flat.x + up * flat.y
        };
        self.lines((0..CIRCLE_STEPS).map(|step| [at(step), at(step + 1)]), pen);
    }

    /// Three circles.
    pub fn sphere(&self, centre: Vec3, radius: f32, pen: impl Into<Pen>) {
        let pen = pen.into();
        Vec3::AXES.into_iter().for_each(|axis| self.circle(centre, axis, radius, pen));
    }

    /// What a camera sees of a picture of this size, at most `depth` metres deep.
    pub fn frustum(&self, camera: &Camera, placed: &Affine3A, size: [u32; 2], depth: f32, pen: impl Into<Pen>) {
        let (Projection::Perspective { near, far, .. } | Projection::Orthographic { near, far, .. }) =
            camera.projection;
        let (forward, eye) = (-camera.axes(placed).z_axis, Vec3::from(placed.translation));
        let corner = |share: Vec3| {
            let (start, way) =
                camera.screen_to_ray(placed, size, share.truncate() * Vec2::from(size.map(|it| it as f32)));
            start + way * (near + (far.min(depth) - near) * share.z - (start - eye).dot(forward)) / way.dot(forward)
        };
        self.edges(corner, pen);
    }

    /// A line from each joint to its parent.
    pub fn skeleton(&self, pose: &Pose, pen: impl Into<Pen>) {
        let mut joints = Vec::new();
        pose.rig.place(&pose.values, &mut joints);
        let at = |row: usize| pose.origin.transform_point3(joints[row].translation.into());
        let mut skinning = vec![false; joints.len()];
        pose.rig.skins.iter().flat_map(|it| &it.rows).for_each(|&row| skinning[row as usize] = true);
        let bones = (0..joints.len()).filter_map(|row| Some([pose.rig.rows[row].parent? as usize, row]));
        self.lines(bones.filter(|it| skinning[it[0]]).map(|it| it.map(at)), pen);
    }

    /// A cross at each probe, and the edges of the tetrahedra between them. `placed` is the volume's world transform.
    pub fn probes(&self, volume: &ProbeVolume, placed: &Affine3A, pen: impl Into<Pen>) {
        let arms = Vec3::AXES.map(|it| it * 0.05 * volume.probes().spacing);
        let crosses = volume.positions().flat_map(|at| arms.map(|arm| [at - arm, at + arm]));
        let pairs = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];
        let edges = volume.tetrahedra().flat_map(|corners| pairs.map(|it| it.map(|end| corners[end])));
        self.lines(crosses.chain(edges).map(|ends| ends.map(|it| placed.transform_point3(it))), pen);
    }

    /// Removes and returns all the lines.
    #[doc(hidden)]
    pub fn take(&self) -> Vec<([Vec3; 2], Pen)> {
        std::mem::take(&mut self.0.lock())
    }

    /// `corner` maps the unit cube.
    fn edges(&self, corner: impl Fn(Vec3) -> Vec3, pen: impl Into<Pen>) {
        let corners: [Vec3; 8] =
            std::array::from_fn(|it| corner(Vec3::from([1, 2, 4].map(|bit| f32::from(it & bit != 0)))));
        let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|bit| [from, from | bit])).filter(|it| it[0] != it[1]);
        self.lines(pairs.map(|it| it.map(|end| corners[end])), pen);
    }
}

crate::impl_with!(Pen);
crate::impl_debug!(Gizmos);

impl Scene {
    /// Lines for debugging.
    pub fn gizmos(&mut self) -> impl std::ops::Deref<Target = Gizmos> {
        self.resources.get_or_default::<Gizmos>()
    }
}

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.resources.insert(Gizmos::default());
    scene.add_update_step(UpdatePhase::Cleared, |scene| _ = scene.gizmos().take());
}

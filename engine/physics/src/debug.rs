//! The debug drawings `"colliders"` and `"joints"`.

use glam::Vec3;
use rapier3d::parry::bounding_volume::{Aabb as Bounds, BoundingVolume};
use rapier3d::prelude::{Collider, Pose, SharedShape, Vector};
use rustc_hash::FxHashMap;
use scoria_engine::{Pen, Scene};

use crate::facets::triangles;
use crate::place::Across;
use crate::queries::is_hollow;
use crate::simulation::shared_space;
use crate::space::Space;

/// The metres around the camera in which colliders are drawn, and in which triangles and terrains are.
const REACH: f32 = 200.0;
const REACH_OF_TRIANGLES: f32 = 25.0;
const MOST_LINES: usize = 500_000;

pub(crate) fn add(scene: &mut Scene) {
    scene.debug_draw().add("colliders", draw_colliders);
    scene.debug_draw().add("joints", draw_joints);
}

fn draw_colliders(scene: &mut Scene) {
    let eye = scene.active_camera().map_or(Vector::ZERO, |it| Vec3::from(it.1.translation).across());
    let (space, mut left) = (shared_space(scene), MOST_LINES);
    let space = space.read();
    for (handle, collider) in space.rapier.colliders.iter().filter(|it| it.1.is_enabled()) {
        let reach = if is_hollow(collider.shape()) { REACH_OF_TRIANGLES } else { REACH };
        let near = Bounds::from_half_extents(eye, Vector::splat(reach));
        if left > 0 && collider.compute_aabb().intersects(&near) {
            let lines = edges(space.surface(handle), collider.position(), &near);
            left = left.saturating_sub(lines.len());
            scene.gizmos().lines(lines, Pen::new(color(&space, collider)).with_width(1.0));
        }
    }
}

fn color(space: &Space, collider: &Collider) -> [f32; 3] {
    match collider.parent().map(|it| &space.rapier.bodies[it]) {
        _ if collider.is_sensor() => [1.0, 0.1, 0.8],
        Some(body) if body.is_kinematic() => [0.1, 0.5, 1.0],
        Some(body) if body.is_dynamic() && body.is_sleeping() => [0.35, 0.2, 0.05],
        Some(body) if body.is_dynamic() => [1.0, 0.6, 0.0],
        _ => [0.1, 0.9, 0.2],
    }
}

/// Its ends, and the normal of a triangle at it unless it lies within a flat face.
type Edge = ([Vec3; 2], Option<Vec3>);

/// Each once, without those that lie within a flat face.
fn edges(surface: &SharedShape, pose: &Pose, within: &Bounds) -> Vec<[Vec3; 2]> {
    let mut all: FxHashMap<[[u32; 3]; 2], Edge> = FxHashMap::default();
    triangles(&**surface, pose, within, &mut |[a, b, c]| {
        let normal = (b - a).cross(c - a).normalize_or_zero();
        for ends in [[a, b], [b, c], [c, a]] {
            let mut key = ends.map(|it| it.to_array().map(f32::to_bits));
            key.sort_unstable();
            let hide_if_flat = |it: &mut Edge| _ = it.1.take_if(|other| other.dot(normal) > 0.999_99);
            all.entry(key).and_modify(hide_if_flat).or_insert((ends, Some(normal)));
        }
    });
    all.into_values().filter(|it| it.1.is_some()).map(|it| it.0).collect()
}

fn draw_joints(scene: &mut Scene) {
    let (space, pen) = (shared_space(scene), Pen::new([1.0, 1.0, 0.1]).on_top());
    let (space, gizmos) = (space.read(), scene.gizmos());
    for (_, joint) in space.rapier.impulse_joints() {
        let [anchor, body] = [joint.body1(), joint.body2()].map(|it| space.rapier.bodies[it].position());
        let (held, frame) = (anchor * joint.data.local_frame1, body * joint.data.local_frame2);
        let pivot = frame.translation.across();
        gizmos.lines([[held.translation.across(), pivot], [pivot, body.translation.across()]], pen);
        gizmos.arrow(pivot, (frame * (Vector::X * 0.2)).across(), pen);
        gizmos.sphere(pivot, 0.03, pen);
    }
}

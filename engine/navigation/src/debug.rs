//! The debug drawing `"navigation"`: the meshes near the camera, their links, and the agents' paths.

use glam::Vec3;
use scoria_engine::{Pen, Scene};

use crate::navigation::Navigation;

const REACH: f32 = 150.0;
const LIFT: Vec3 = Vec3::new(0.0, 0.08, 0.0);

pub(crate) fn draw(scene: &mut Scene) {
    let navigation = scene.resources.get_or_default::<Navigation>().clone();
    let paths = crate::crowd::paths(scene);
    let eye = scene.active_camera().map_or(Vec3::ZERO, |it| it.1.translation.into());
    let gizmos = scene.gizmos();
    for mesh in &navigation.meshes {
        for (is_rim, pen) in [(false, Pen::new([0.0, 0.2, 0.5]).with_width(1.0)), (true, Pen::new([0.0, 0.8, 1.0]))] {
            gizmos
                .lines(mesh.edges_near(eye, REACH).filter(|it| it.1 == is_rim).map(|it| it.0.map(|it| it + LIFT)), pen);
        }
        mesh.link_ends().for_each(|[from, to]| gizmos.arrow(from + LIFT, to + LIFT, [1.0, 0.2, 0.8]));
    }
    gizmos.lines(paths.into_iter().map(|it| it.map(|it| it + LIFT)), Pen::new([1.0, 0.8, 0.0]).with_width(1.0));
}

//! Shows what draws nothing: an icon for each light, camera, collider and sound, and the shapes of those that are selected.

use egui::{Align2, Color32, FontId, Painter, Pos2};
use glam::{Affine3A, Vec3};
use scoria_engine::legion::{Entity, IntoQuery, component};
use scoria_engine::{
    Camera, Gizmos, Light, LightKind, MeshInstance, Model, Pen, Pose, Prefab, Scene, Terrain, Transform,
};

use super::camera::Lens;
use crate::editor::session::{self, Session};
use crate::editor::theme::{self, Icon};

/// Only the nearest show.
const MOST_SHOWN: usize = 128;
const MOST_SHAPES: usize = 64;
const RADIUS: f32 = 11.0;
/// The metres that the camera moves before the nearest are sought again.
const SLACK: f32 = 4.0;

#[derive(Default)]
pub(super) struct Markers {
    /// Each with where it was when it was listed. The nearest come first.
    all: Vec<(Entity, Vec3)>,
    icons: Vec<Icon>,
    generation: u64,
    sorted_from: Option<Vec3>,
}

impl Markers {
    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.all.iter().map(|it| it.0)
    }

    /// Returns the one under the pointer.
    pub(super) fn show(
        &mut self,
        painter: &Painter,
        lens: &Lens,
        scene: &mut Scene,
        session: &Session,
        pointer: Option<Pos2>,
    ) -> Option<Entity> {
        self.follow(scene, session, lens.placed.translation.into());
        let mut hovered = None;
        for (&(entity, _), &(glyph, color)) in self.all.iter().zip(&self.icons).rev() {
            let Some(placed) =
                scene.hierarchy().world_transform(entity).filter(|_| scene.hierarchy().is_visible(entity))
            else {
                continue;
            };
            #[cfg(feature = "physics")]
            collider(scene, entity, &placed, Pen::new([0.1, 0.6, 0.2]).with_width(1.0));
            let Some(at) = lens.project(placed.translation.into()).filter(|it| lens.area.contains(*it)) else {
                continue;
            };
            let is_hovered = pointer.is_some_and(|it| it.distance(at) < RADIUS);
            let rim = if session.selection.has(entity) {
                theme::ACCENT
            } else {
                Color32::from_white_alpha(if is_hovered { 200 } else { 0 })
            };
            painter.circle(at, RADIUS, Color32::from_black_alpha(150), (1.5, rim));
            painter.text(at, Align2::CENTER_CENTER, glyph, FontId::proportional(14.0), color);
            hovered = is_hovered.then_some(entity).or(hovered);
        }
        for &entity in session.selection.all().iter().rev().take(MOST_SHAPES) {
            scene
                .hierarchy()
                .world_transform(entity)
                .into_iter()
                .for_each(|placed| shapes(scene, entity, &placed, lens));
        }
        hovered
    }

    fn follow(&mut self, scene: &Scene, session: &Session, eye: Vec3) {
        if std::mem::replace(&mut self.generation, session.generation) != session.generation {
            let is_drawn =
                component::<MeshInstance>() | component::<Model>() | component::<Prefab>() | component::<Terrain>();
            let mut unseen = Entity::query().filter(component::<Transform>() & !is_drawn);
            let is_empty = |entity: Entity| {
                !session.roots.contains_key(&entity) && scene.hierarchy().children(entity).next().is_none()
            };
            let wanted =
                unseen.iter(&scene.world).filter(|&&it| is_empty(it) || session::icon(scene, it) != theme::icon(""));
            self.all = wanted
                .filter_map(|&it| Some((it, scene.hierarchy().world_transform(it)?.translation.into())))
                .collect();
            self.sorted_from = None;
        }
        let is_capped = self.all.len() > MOST_SHOWN;
        if self.sorted_from.is_none_or(|it| is_capped && it.distance(eye) > SLACK) {
            is_capped.then(|| {
                self.all
                    .select_nth_unstable_by(MOST_SHOWN, |a, b| {
                        a.1.distance_squared(eye).total_cmp(&b.1.distance_squared(eye))
                    })
                    .1
            });
            self.icons = self.all.iter().take(MOST_SHOWN).map(|it| session::icon(scene, it.0)).collect();
            self.sorted_from = Some(eye);
        }
    }
}

fn shapes(scene: &Scene, entity: Entity, placed: &Affine3A, lens: &Lens) {
    let Some(gizmos) = scene.resources.get::<Gizmos>() else { return };
    let (at, mut pen) = (Vec3::from(placed.translation), Pen::new([1.0, 0.6, 0.15]).with_width(1.5));
    pen.hidden = 0.3;
    let length = 120.0 * lens.metres_per_point(at);
    scene.get::<Light>(entity).into_iter().for_each(|it| light(&gizmos, it, placed, length, pen));
    scene.get::<Camera>(entity).into_iter().for_each(|it| gizmos.frustum(it, placed, [16, 9], length, pen));
    scene
        .get::<Pose>(entity)
        .into_iter()
        .for_each(|it| gizmos.skeleton(it, Pen::new(Vec3::ONE).with_width(1.0).on_top()));
    #[cfg(feature = "physics")]
    collider(scene, entity, placed, Pen::new([0.2, 1.0, 0.4]).with_width(1.0).on_top());
    #[cfg(feature = "audio")]
    if let Some(source) = scene.get::<scoria_audio::AudioSource>(entity).filter(|it| it.is_spatial) {
        [source.near, source.range].into_iter().filter(|it| it.is_finite()).for_each(|it| gizmos.sphere(at, it, pen));
    }
}

fn light(gizmos: &Gizmos, light: &Light, placed: &Affine3A, length: f32, pen: Pen) {
    let (at, [right, up, back]) =
        (Vec3::from(placed.translation), Vec3::AXES.map(|it| placed.transform_vector3(it).normalize_or(it)));
    match light.kind {
        LightKind::Sun => gizmos.arrow(at, at - back * length, pen),
        LightKind::Spot { outer, .. } => {
            let (middle, radius) = (at - back * length * outer.cos(), length * outer.sin());
            gizmos.circle(middle, back, radius, pen);
            gizmos.lines([right, up, -right, -up].map(|it| [at, middle + it * radius]), pen);
        }
        LightKind::Rectangle { width, height } => {
            let corner = |[x, y]: [f32; 2]| at + 0.5 * (x * width * right + y * height * up);
            gizmos.lines(
                [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| [corner([x, y]), corner([-y, x])]),
                pen,
            );
            gizmos.arrow(at, at - back * 0.5 * length, pen);
        }
        _ if light.range.is_finite() => gizmos.sphere(at, light.range, pen),
        _ => {}
    }
}

/// One of triangles is the mesh that shows.
#[cfg(feature = "physics")]
fn collider(scene: &Scene, entity: Entity, placed: &Affine3A, pen: Pen) {
    use scoria_physics::{CharacterController, Collider, ColliderShape};
    let Some(gizmos) = scene.resources.get::<Gizmos>() else { return };
    let of_character = |it: &CharacterController| {
        Collider::new(ColliderShape::Capsule {
            ends: [it.radius, it.height - it.radius].map(|it| Vec3::Y * it),
            radius: it.radius,
        })
    };
    let Some(own) = scene.get::<Collider>(entity).cloned().or_else(|| scene.get(entity).map(of_character)) else {
        return;
    };
    let placed = *placed * Affine3A::from_translation(own.offset);
    let scale = placed.matrix3.x_axis.length();
    let tube = |ends: [Vec3; 2], radius: f32, is_round: bool| {
        let [a, b] = ends.map(|it| placed.transform_point3(it));
        let (axis, radius) = ((b - a).normalize_or(Vec3::Y), radius * scale);
        [a, b].into_iter().for_each(|it| {
            if is_round { gizmos.sphere(it, radius, pen) } else { gizmos.circle(it, axis, radius, pen) }
        });
        let (right, up) = axis.any_orthonormal_pair();
        gizmos.lines([right, up, -right, -up].map(|it| [a + it * radius, b + it * radius]), pen);
    };
    match own.shape {
        ColliderShape::Cuboid { size } => {
            gizmos.cuboid(scoria_engine::Aabb { min: -0.5 * size, max: 0.5 * size }, &placed, pen)
        }
        ColliderShape::Sphere { radius } => gizmos.sphere(placed.translation.into(), radius * scale, pen),
        ColliderShape::Capsule { ends, radius } => tube(ends, radius, true),
        ColliderShape::Cylinder { radius, height } => tube([-0.5, 0.5].map(|it| Vec3::Y * it * height), radius, false),
        _ => {}
    }
}

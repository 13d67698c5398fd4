//! Which lights get shadow maps, how large, and what each map sees.

use std::f32::consts::FRAC_PI_3;
use std::ops::Range;

use bytemuck::Zeroable;
use glam::{DVec3, I64Vec2, Mat3, Mat4, Vec3, Vec4};
use scoria_engine::{Aabb, Projection};

use crate::render::common::RenderView;
use crate::render::gpu_scene::longer_axis;
use crate::render::shaders::{Light, SHADOW_MARGIN, SHADOW_PAGES, ShadowMap};

/// Four cascades reach this far, in metres; or to the shadows' very end, if that is within the second figure.
const NEAR_CASCADES: i32 = 4;
const NEAR_REACH: [f32; 2] = [100.0, 250.0];
/// Each of those ends this many times further away than the one before, and each that follows them the second many.
const CASCADE_RATIOS: [f32; 2] = [2.5, 3.0];
const MOST_CASCADES: i32 = 10;
/// A cascade's depth spans this many of its widths. Casters nearer to the sun are flattened onto its front.
const CASCADE_DEPTH: f64 = 12.0;
/// Floating-point reversed depth is as exact at any distance, so this is merely small.
const NEAR: f32 = 1e-5;
/// A shadow is full once its light matters this much more than the first that has none.
const FADE: f32 = 0.3;

/// What a map sees. While all but `page` stays the same, what was drawn in it holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ShadowView {
    pub(super) axes: Mat3,
    /// A cascade's width, or the tangent of a cone's half angle.
    pub(super) width: f32,
    /// A light's place. A cascade has the middle of its depth in `z`.
    pub(super) anchor: DVec3,
    /// Around what a light reaches, from its place.
    pub(super) sphere: Vec4,
    /// See `ShadowMap`.
    pub(super) source: Vec3,
    pub(super) faces: u32,
    pub(super) layers: u32,
    /// A cascade's middle, in pages from the world's origin.
    pub(super) page: I64Vec2,
}

impl ShadowView {
    /// `serves` is a cascade's sphere in the world.
    pub(super) fn map(&self, size: u32, serves: Vec4) -> ShadowMap {
        let turn = Mat4::from_mat3(self.axes.transpose());
        let map = ShadowMap { source: self.source, faces: self.faces, layers: self.layers, size, ..Zeroable::zeroed() };
        if self.faces > 0 {
            let slope = self.width * size as f32 / (size - 2 * SHADOW_MARGIN) as f32;
            let shadow_view = Mat4::from_cols(Vec4::X / slope, Vec4::Y / slope, Vec4::NEG_W, Vec4::Z * NEAR);
            let (to_clip, origin) = ((shadow_view * turn).to_cols_array_2d(), self.anchor.as_vec3());
            return ShadowMap { to_clip, origin, sphere: self.sphere.into(), texel: 2.0 * slope / size as f32, ..map };
        }
        // The origin is rounded to floats, and the matrix takes up the difference.
        let (axes, width) = (self.axes.as_dmat3(), f64::from(self.width));
        let middle = (self.page.as_dvec2() * width / f64::from(SHADOW_PAGES)).extend(self.anchor.z);
        let origin = (axes * middle).as_vec3();
        let scale = DVec3::new(2.0, 2.0, 1.0 / CASCADE_DEPTH) / width;
        let offset = (axes.transpose() * origin.as_dvec3() - middle) * scale + DVec3::Z * 0.5;
        let to_clip = Mat4::from_translation(offset.as_vec3()) * Mat4::from_scale(scale.as_vec3()) * turn;
        let sphere = (serves - origin.extend(0.0)).into();
        ShadowMap { to_clip: to_clip.to_cols_array_2d(), origin, sphere, texel: self.width / size as f32, ..map }
    }
}

fn axes_facing(direction: Vec3) -> Mat3 {
    let (right, up) = (-direction).any_orthonormal_pair();
    Mat3::from_cols(right, up, -direction)
}

/// The least and the greatest distance from a camera of anything that has to do with shadows.
pub(super) fn distances(eye: Vec3, bounds: Option<Aabb>) -> Range<f32> {
    let Some(Aabb { min, max }) = bounds else { return 0.0..0.0 };
    eye.distance(eye.clamp(min, max))..(eye - min).abs().max((eye - max).abs()).length()
}

/// Each with its number and the sphere that it serves. A sphere's size follows from the lens alone, so it never changes as
/// the camera moves or turns. Those that cannot have anything in them are left out, which changes no pixel.
pub(super) fn cascades(
    sun: &Light,
    render_view: &RenderView,
    occupied: Range<f32>,
) -> impl Iterator<Item = (usize, ShadowView, Vec4)> {
    let (camera, view, axes, layers) = (render_view.camera, render_view.view, axes_facing(sun.direction), sun.layers);
    let (Projection::Perspective { near, far, .. } | Projection::Orthographic { near, far, .. }) = camera.projection
    else {
        unreachable!("there is no other lens")
    };
    let (parallel, forward) = (view.parallel != Vec3::ZERO, render_view.forward);
    let depth = (far - near).min(camera.shadow_distance);
    let near_reach = if depth <= NEAR_REACH[1] { depth } else { NEAR_REACH[0] };
    let corner = (view.size.as_vec2() * (1.0 + 2.0 * camera.shift.abs())).length() / (2.0 * view.focal_length);
    let end = move |count: i32| match count - NEAR_CASCADES {
        _ if count == 0 => near,
        further @ 1.. => near + (near_reach * CASCADE_RATIOS[1].powi(further)).min(depth),
        _ if parallel => near + near_reach * count as f32 / NEAR_CASCADES as f32,
        nearer => near + near_reach * CASCADE_RATIOS[0].powi(nearer),
    };
    let is_needed = move |&cascade: &i32| end(cascade) < end(cascade + 1).min(occupied.end);
    (0..MOST_CASCADES).take_while(is_needed).filter_map(move |cascade| {
        let (from, to) = (end(cascade), end(cascade + 1));
        let [inner, outer] = [from, to].map(|it| if parallel { corner } else { corner * it });
        let ahead = (from.midpoint(to) + (outer * outer - inner * inner) / (2.0 * (to - from))).min(to);
        // Rounded up to an eighth of an octave, so that a zoom seldom redraws it; and the border comes on top.
        let radius = ((outer.hypot(to - ahead) / 0.9).log2() * 8.0).ceil() / 8.0;
        let sphere = (view.eye + forward * ahead).extend(radius.exp2());
        let width = 2.0 * sphere.w * SHADOW_PAGES as f32 / (SHADOW_PAGES - 2) as f32;
        let middle = axes.as_dmat3().transpose() * sphere.truncate().as_dvec3() / f64::from(width);
        let anchor = DVec3::Z * (middle.z / 8.0).round() * 8.0 * f64::from(width);
        let page = (middle.truncate() * f64::from(SHADOW_PAGES)).round().as_i64vec2();
        let shadow_view =
            ShadowView { axes, width, anchor, sphere: Vec4::ZERO, source: Vec3::ZERO, faces: 0, layers, page };
        (ahead.abs() + sphere.w >= occupied.start).then_some((cascade as usize, shadow_view, sphere))
    })
}

/// One for a spot, or for a point light or a wide spot one for each of +X, -X, +Y, -Y, +Z and -Z.
pub(super) fn faces(light: &Light) -> impl ExactSizeIterator<Item = ShadowView> {
    let (cosine, light) = (cone_cosine(light), *light);
    let (faces, anchor, sphere) =
        (if cosine > FRAC_PI_3.cos() { 1 } else { 6 }, light.position.as_dvec3(), reach(&light));
    (0..faces).map(move |face| {
        let (direction, width) = match faces {
            1 => (light.direction, cosine.acos().tan().max(1e-3)),
            _ => (Vec3::AXES[face as usize / 2] * if face % 2 == 0 { 1.0 } else { -1.0 }, 1.0),
        };
        ShadowView {
            axes: axes_facing(direction),
            width,
            anchor,
            sphere,
            source: longer_axis(&light),
            faces,
            layers: light.layers,
            page: I64Vec2::ZERO,
        }
    })
}

fn cone_cosine(light: &Light) -> f32 {
    if light.cone.x > 0.0 { (-light.cone.y / light.cone.x).min(1.0) } else { -1.0 }
}

/// A sphere around all that it lights, from its place.
fn reach(light: &Light) -> Vec4 {
    let (ahead, radius) = match cone_cosine(light) {
        cosine if cosine > 0.7 && light.range < 1e9 => (0.5 / cosine, 0.5 / cosine),
        _ => (0.0, 1.0),
    };
    (light.direction * ahead).extend(radius * 1.001) * light.range
}

pub(super) struct Candidate {
    pub(super) slot: usize,
    /// How much it matters; and once chosen, how dark its shadows are.
    pub(super) weight: f32,
    /// The most pixels that it spans in any view.
    pub(super) pixels: f32,
}

/// Fills `chosen` with at most `budget` spots and point lights, and returns how many more are in view.
///
/// A light matters by how bright it is at the eye, and not at all once it leaves the frustum. That is continuous, and
/// so is a shadow's darkness, which falls to nothing as its light nears the first that misses the budget.
pub(super) fn choose(
    lights: &[Light],
    render_views: &[RenderView],
    budget: usize,
    chosen: &mut Vec<Candidate>,
) -> usize {
    let rate = |light: &Light, render_view: &RenderView| {
        let (sphere, view, offset) = (reach(light), &render_view.view, light.position - render_view.view.eye);
        let centre = offset + sphere.truncate();
        let inside = render_view.planes.iter().map(|it| 1.0 + it.distance(centre) / sphere.w).fold(1.0, f32::min);
        let weight = inside * light.intensity.abs().max_element()
            / (offset.length_squared() + (0.1 * light.range.min(10.0)).powi(2));
        let distance = if view.parallel == Vec3::ZERO { centre.length().max(sphere.w) } else { 1.0 };
        (weight > 0.0 && light.layers & view.layers != 0)
            .then(|| (weight, 2.0 * sphere.w * view.focal_length / distance))
    };
    chosen.clear();
    for (slot, light) in lights.iter().enumerate().filter(|it| it.1.w > 0.0) {
        let rates = render_views.iter().filter(|it| it.sees).filter_map(|it| rate(light, it));
        chosen.extend(rates.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).map(|(weight, pixels)| Candidate {
            slot,
            weight,
            pixels,
        }));
    }
    let (left_out, mut least) = (chosen.len().saturating_sub(budget), 0.0);
    if left_out > 0 {
        least = chosen.select_nth_unstable_by(budget, |a, b| b.weight.total_cmp(&a.weight)).1.weight;
        chosen.truncate(budget);
    }
    chosen.iter_mut().for_each(|it| it.weight = ((it.weight / least - 1.0) / FADE).min(1.0));
    left_out
}

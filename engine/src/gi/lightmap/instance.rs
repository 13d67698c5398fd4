//! One instance's lightmap while it is baked: where its texels take their light, and what becomes of that.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Mat2, Mat3, UVec2, Vec2, Vec3, Vec4};
use half::f16;
use rustc_hash::FxHashMap;

use super::charts::{blend, flat_area, nearest, points_near};
use super::unwrap::{Patch, Unwrapped, unwrap};
use super::{Lightmap, LightmapSettings, Texels};
use crate::base::{Error, Packed, Result};
use crate::gi::static_geometry::{StaticGeometry, StaticMesh};
use crate::graphics::{AlphaMode, Mesh, Topology};
use crate::reflect::Shared;

const USUAL_TEXELS: f32 = 200_000.0;
const MOST_TEXELS: f32 = (1 << 24) as f32;
/// Walls often stand exactly on a row of texels, which would then see both their sides.
const ASIDE: Vec2 = Vec2::new(0.013, 0.017);
/// In texels: how far sensors keep from their triangle's edges.
const INSET: f32 = 0.1;
const NONE: u32 = u32::MAX;

/// Where a texel takes its light. See `shaders/gi/lightmap/sensor.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TexelSample {
    position: Vec3,
    face: Vec3,
    normal: Vec3,
    steps: [Vec3; 2],
    offset: Vec2,
    bulge: f32,
    layers: u32,
}

/// The lightmap of one instance.
pub struct InstanceLightmap {
    pub(crate) static_mesh: StaticMesh,
    pub(super) unwrapped: Arc<Unwrapped>,
    /// 2 if its back is drawn.
    pub(super) sides: u32,
    /// One for each texel that filtering may read.
    pub sensors: Vec<TexelSample>,
    /// The texel of each.
    homes: Vec<u32>,
    /// The rest are for each texel.
    pub(super) light: Vec<Vec3>,
    slopes: Vec<Vec3>,
    direct: Vec<f32>,
    walls: Vec<UVec2>,
}

/// A triangle in the world.
pub(super) struct Placed {
    pub(super) corners: [Vec3; 3],
    pub(super) normals: [Vec3; 3],
    face: Vec3,
}

fn luminance(light: Vec3) -> f32 {
    light.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

fn refuse<T>(cause: String) -> Result<T> {
    Err(Error::Asset(format!("lightmaps cannot be baked: {cause}")))
}

impl StaticMesh {
    /// None if it takes no lightmap.
    fn sides(&self) -> Option<u32> {
        let material = self.instance.material.read();
        let is_displaced = material.custom.as_ref().is_some_and(|it| it.shader().read().displacement() > 0.0);
        let takes = !material.unlit && !is_displaced && self.instance.mesh.read().topology() == Topology::Triangles;
        (takes && self.placed.inverse().is_finite()).then_some(1 + u32::from(material.double_sided))
    }

    fn area(&self) -> f32 {
        let mesh = self.instance.mesh.read();
        let corners = mesh
            .indices()
            .as_chunks()
            .0
            .iter()
            .map(|it: &[u32; 3]| it.map(|it| self.placed.transform_vector3(mesh.positions()[it as usize])));
        corners.map(|[a, b, c]| f64::from((b - a).cross(c - a).length()) / 2.0).filter(|it| it.is_finite()).sum::<f64>()
            as f32
    }

    /// Relative to `origin`.
    pub(super) fn place(&self, mesh: &Mesh, patch: &Patch, origin: Vec3) -> Placed {
        let (axes, shift) = (Mat3::from(self.placed.matrix3), Vec3::from(self.placed.translation) - origin);
        let ([a, b, c], turn) =
            (patch.vertices.map(|it| axes * mesh.positions()[it as usize]), axes.inverse().transpose());
        let face = (b - a).cross(c - a).normalize_or(Vec3::Y) * axes.determinant().signum();
        let normals =
            patch.vertices.map(|it| mesh.normals().get(it as usize).map_or(face, |&it| (turn * it).normalize_or(face)));
        Placed { corners: [a, b, c].map(|it| it + shift), normals, face }
    }
}

impl InstanceLightmap {
    /// One for each mesh that takes a lightmap, with sensors that are relative to `origin`.
    pub fn lay_out(static_geometry: &StaticGeometry, settings: &LightmapSettings, origin: Vec3) -> Result<Vec<Self>> {
        let all: Vec<(&StaticMesh, u32)> =
            static_geometry.meshes.iter().filter_map(|it| Some((it, it.sides()?))).collect();
        let area: f32 = all.iter().map(|it| it.0.area() * it.1 as f32).sum();
        let density = settings.density.unwrap_or((USUAL_TEXELS / area).sqrt());
        let too_many = || {
            refuse(format!(
                "at {density} to the metre, the texels are past the limit of 16 million. Use a lower density"
            ))
        };
        if area == 0.0 {
            return refuse("the scene has no lit triangles that stand still".into());
        } else if !(density > 0.0 && density.is_finite()) {
            return refuse(format!("a density of {density} makes no sense"));
        }
        let (mut known, mut all_baked, mut texels) = (FxHashMap::default(), Vec::new(), 0.0);
        for (static_mesh, sides) in all {
            let (mesh, axes) = (static_mesh.instance.mesh.read(), static_mesh.placed.matrix3);
            // Instances whose sizes differ by a few per cent share their UVs.
            let steps =
                Vec3::from([axes.x_axis, axes.y_axis, axes.z_axis].map(|it| (it.length().log2() * 16.0).round()));
            let (scale, is_blended) = (
                (steps / 16.0).exp2() * density,
                static_mesh.instance.material.read().effective_alpha_mode() == AlphaMode::Blend,
            );
            // Sparse meshes cost more than their area, to unwrap too.
            if area * density * density > MOST_TEXELS
                || mesh.bounds().is_some_and(|it| (it.half_size() * scale).length() > MOST_TEXELS / 512.0)
            {
                return too_many();
            }
            let unwrapped = known.entry((static_mesh.instance.mesh.id(), steps.as_ivec3(), is_blended));
            let Some(unwrapped) =
                unwrapped.or_insert_with(|| unwrap(&mesh, scale, settings.uv_set, is_blended).map(Arc::new))
            else {
                continue;
            };
            texels += unwrapped.size.as_vec2().element_product() * sides as f32;
            if texels > MOST_TEXELS {
                return too_many();
            }
            all_baked.push(Self::new(static_mesh, &mesh, unwrapped.clone(), sides, origin));
        }
        Ok(all_baked)
    }

    fn new(static_mesh: &StaticMesh, mesh: &Mesh, unwrapped: Arc<Unwrapped>, sides: u32, origin: Vec3) -> Self {
        let (size, len) = (unwrapped.size, unwrapped.size.element_product() as usize);
        let mut best: Vec<Option<(f32, &Patch, Vec3)>> = vec![None; len];
        for patch in unwrapped.patches.iter().filter(|it| flat_area(it.flat) != 0.0) {
            let ([first, last], flat) = (unwrapped.areas[patch.chart].map(|it| it.as_ivec2()), patch.flat);
            let heights = Vec3::from(
                [0, 1, 2].map(|it| 2.0 * flat_area(flat).abs() / flat[(it + 1) % 3].distance(flat[(it + 2) % 3])),
            );
            for texel in points_near(flat, 1.0).filter(|it| it.clamp(first, last) == *it) {
                let weights = nearest(flat, texel.as_vec2() + ASIDE);
                let (distance, own) = (
                    blend(flat, weights).distance(texel.as_vec2() + ASIDE),
                    &mut best[(texel.y * size.x as i32 + texel.x) as usize],
                );
                if distance < own.map_or(1.45, |it| it.0) {
                    let inside = weights.max((INSET / heights).min(Vec3::splat(0.03)));
                    *own = Some((distance, patch, inside / inside.element_sum()));
                }
            }
        }
        let (mut sensors, mut homes) = (Vec::new(), Vec::new());
        for (side, (texel, (_, patch, weights))) in
            (0..sides).flat_map(|side| (0..).zip(&best).filter_map(move |it| Some((side, (it.0, (*it.1)?)))))
        {
            let (Placed { corners, normals, face }, [a, b, c]) = (static_mesh.place(mesh, patch, origin), patch.flat);
            let (position, sign, to_weights) =
                (blend(corners, weights), 1.0 - 2.0 * side as f32, Mat2::from_cols(b - a, c - a).inverse());
            let normal = blend(normals, weights).normalize_or(face);
            sensors.push(TexelSample {
                position,
                face: face * sign,
                normal: normal * sign * normal.dot(face).signum(),
                steps: [to_weights.x_axis, to_weights.y_axis]
                    .map(|it| (corners[1] - corners[0]) * it.x + (corners[2] - corners[0]) * it.y),
                offset: blend(patch.flat, weights) - UVec2::new(texel % size.x, texel / size.x).as_vec2(),
                bulge: blend([0, 1, 2].map(|it| ((corners[it] - position).dot(normals[it]) * sign).max(0.0)), weights),
                layers: static_mesh.layers.0,
            });
            homes.push(texel + side * len as u32);
        }
        let len = len * sides as usize;
        let (light, slopes, direct, walls) = (vec![Vec3::ZERO; len], vec![Vec3::ZERO; len], vec![0.0; len], Vec::new());
        Self { static_mesh: static_mesh.clone(), unwrapped, sides, sensors, homes, light, slopes, direct, walls }
    }

    /// The texels across and down, with the back's below the front's.
    pub fn grid(&self) -> UVec2 {
        self.unwrapped.size * UVec2::new(1, self.sides)
    }

    /// From a value for each sensor to one for each texel.
    pub fn spread<T: Clone>(&self, blank: T, values: impl Iterator<Item = T>) -> Vec<T> {
        let mut all = vec![blank; self.light.len()];
        self.homes.iter().zip(values).for_each(|(&home, value)| all[home as usize] = value);
        all
    }

    /// How many texels from its nearest wall a place is, which lies this far from a texel. Negative behind one.
    pub(super) fn clearance(&self, texel: usize, offset: Vec2) -> f32 {
        let lines = self.walls[texel].to_array().map(|it| bytemuck::cast::<u32, [f16; 2]>(it).map(f32::from));
        lines
            .map(|[angle, distance]| distance - Vec2::from_angle(angle).dot(offset))
            .into_iter()
            .fold(f32::MAX, f32::min)
    }

    /// The texels beside one, within its chart.
    fn neighbours<'a>(&self, texel: usize, charts: &'a [u32]) -> impl Iterator<Item = (usize, Vec2)> + use<'a> {
        let size = self.grid().as_ivec2();
        IVec2::AXES.into_iter().flat_map(|it| [it, -it]).filter_map(move |step| {
            let at = IVec2::new(texel as i32 % size.x, texel as i32 / size.x) + step;
            let other = (at.clamp(IVec2::ZERO, size - 1) == at).then(|| (at.y * size.x + at.x) as usize)?;
            (charts[other] == charts[texel]).then_some((other, step.as_vec2()))
        })
    }

    /// For each texel, a number for its chart and side.
    fn charts(&self) -> Vec<u32> {
        let (Unwrapped { size, areas, .. }, mut charts) = (&*self.unwrapped, vec![NONE; self.light.len()]);
        for (chart, (side, [first, last])) in
            (0..).zip((0..self.sides).flat_map(|side| areas.iter().map(move |it| (side, it))))
        {
            (first.y..=last.y).for_each(|y| {
                charts[((side * size.y + y) * size.x) as usize..][first.x as usize..=last.x as usize].fill(chart)
            });
        }
        charts
    }

    /// Takes the walls beside each sensor. Returns a number for each, which those share that no wall parts.
    pub fn fence(&mut self, walls: &[UVec2]) -> Vec<u32> {
        self.walls = self.spread(UVec2::splat(bytemuck::cast([f16::ZERO, f16::MAX])), walls.iter().copied());
        let (charts, offsets) = (self.charts(), self.spread(None, self.sensors.iter().map(|it| Some(it.offset))));
        let (mut regions, mut open) = (vec![NONE; charts.len()], Vec::new());
        for &home in &self.homes {
            open.push(home as usize);
            while let Some(texel) = open.pop() {
                let Some(own) = offsets[texel].filter(|_| regions[texel] == NONE) else { continue };
                regions[texel] = home;
                let sees = |&(other, step): &(usize, Vec2)| {
                    offsets[other].is_some_and(|theirs| {
                        self.clearance(texel, step + theirs).min(self.clearance(other, own - step)) > 0.0
                    })
                };
                open.extend(self.neighbours(texel, &charts).filter(sees).map(|it| it.0));
            }
        }
        self.homes.iter().map(|&it| regions[it as usize]).collect()
    }

    /// Adds to each texel's light, and to how that changes as its normal leans.
    pub fn add(&mut self, light: &[Vec4], slopes: &[Vec4], is_direct: bool) {
        for (texel, (light, slope)) in light.iter().zip(slopes).enumerate() {
            self.light[texel] += light.truncate();
            self.slopes[texel] += slope.truncate();
            self.direct[texel] += if is_direct { luminance(light.truncate()) } else { 0.0 };
        }
    }

    pub(crate) fn finish(&self, has_direct: bool) -> Lightmap {
        let scale = self.light.iter().map(|it| it.max_element()).fold(1e-30, f32::max) / 60_000.0;
        let to_local = self.static_mesh.placed.matrix3.inverse();
        let pack = |texel: usize| {
            let (light, whole) = (self.light[texel].max(Vec3::ZERO), luminance(self.light[texel]).max(1e-30));
            let slope = (to_local * self.slopes[texel]).normalize_or_zero()
                * (self.slopes[texel].length() / whole / 4.0).min(1.0);
            let direct = if has_direct { (self.direct[texel] / whole).clamp(1.0 / 127.0, 1.0) } else { 0.0 };
            let bytes = slope.extend(direct).to_array().map(|it| (it * 127.0).round() as i8);
            [shared_exponent(light / scale), bytemuck::cast(bytes), self.walls[texel].x, self.walls[texel].y]
        };
        // Simpler levels of detail reach a little past their charts, so the light spreads over the rest of each rectangle.
        let (charts, mut sources) = (self.charts(), self.spread(None, self.homes.iter().map(|&it| Some(it as usize))));
        let mut open: std::collections::VecDeque<usize> = self.homes.iter().map(|&it| it as usize).collect();
        while let Some(texel) = open.pop_front() {
            for (other, _) in self.neighbours(texel, &charts) {
                if sources[other].is_none() {
                    sources[other] = sources[texel];
                    open.push_back(other);
                }
            }
        }
        let words = Packed(sources.iter().map(|it| it.map_or([0; 4], pack)).collect());
        let texels = Shared(Arc::new(Texels { size: self.unwrapped.size, scale, words }));
        Lightmap {
            mesh: self.unwrapped.mesh.clone(),
            stamp: self.static_mesh.stamp,
            texels,
            attributes: None,
            conditions: None,
        }
    }
}

/// Vulkan's `E5B9G9R9_UFLOAT_PACK32`.
fn shared_exponent(light: Vec3) -> u32 {
    let exponent = ((light.max_element() * 1.001).log2().floor() + 16.0).clamp(0.0, 31.0);
    let codes = (light / (exponent - 24.0).exp2()).round().min(Vec3::splat(511.0)).as_uvec3();
    codes.x | codes.y << 9 | codes.z << 18 | (exponent as u32) << 27
}

//! Meshes of dry stone walls, laid block by block.

use std::f32::consts::TAU;

use fastrand::Rng;
use scoria::prelude::*;

use crate::land::picture;
use crate::noise::{fractal, noise, ramp};

/// The height of a row of blocks.
const COURSE: f32 = 0.36;

/// Its meshes share one material.
pub(crate) struct Masonry(Handle<Material>);

struct Blocks {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    indices: Vec<u32>,
    rng: Rng,
}

impl Masonry {
    pub(crate) fn new() -> scoria::Result<Self> {
        let grain = |index: usize| fractal(vec2((index % 128) as f32, (index / 128 % 128) as f32) / 128.0, 4, 5, 0.65);
        let colors = picture(128, Encoding::Srgb, |it| Vec3::splat(0.82 + 0.2 * grain(it)).extend(1.0))?;
        let slope = |it: usize| vec3(grain(it) - grain(it + 1), grain(it + 128) - grain(it), 0.45).normalize();
        let normals = picture(128, Encoding::Linear, |it| (slope(it) * 0.5 + 0.5).extend(1.0))?;
        let stone = Material::new([0.5, 0.47, 0.42]).with_roughness(0.9).with_map(MapKind::BaseColor, Map::new(colors));
        Ok(Self(stone.with_map(MapKind::Normal, Map::new(normals)).into()))
    }

    /// Along X. It starts below the ground, and some of its top has fallen.
    pub(crate) fn wall(&self, size: Vec3, seed: u64) -> scoria::Result<MeshInstance> {
        let mut blocks = Blocks::new(seed);
        for row in -1..(size.y / COURSE) as i32 + 1 {
            let (height, mut from) = ((row as f32 + 0.5) * COURSE, -0.5 * size.x);
            while from < 0.5 * size.x {
                let end = from + 0.5 + 0.55 * blocks.rng.f32();
                let to = if end > 0.5 * size.x - 0.3 { 0.5 * size.x } else { end };
                if height < size.y || noise(vec2(0.45 * from, seed as f32 + 0.5), 64) > 0.0 {
                    blocks.lay(Transform::at(0.5 * (from + to), height, 0.0), vec3(to - from, COURSE, size.z), 0.06);
                }
                from = to;
            }
        }
        blocks.finish(&self.0)
    }

    pub(crate) fn pillar(&self) -> scoria::Result<MeshInstance> {
        let mut blocks = Blocks::new(4);
        for row in -1..5i8 {
            for side in [-0.3, 0.3] {
                let turn = Quat::from_rotation_y(f32::from(row) * TAU / 4.0);
                let place = Transform::from_translation(turn * vec3(side, (f32::from(row) + 0.5) * COURSE, 0.0));
                blocks.lay(place.with_rotation(turn), vec3(0.6, COURSE, 1.2), 0.06);
            }
        }
        blocks.lay(Transform::at(0.0, 5.0 * COURSE + 0.1, 0.0), vec3(1.4, 0.22, 1.4), 0.06);
        blocks.ring(5.0 * COURSE + 0.3, 0.42, 0.18, 0.22);
        blocks.finish(&self.0)
    }

    /// Two steps, a round tower and a hearth.
    pub(crate) fn beacon(&self, radius: f32) -> scoria::Result<MeshInstance> {
        let mut blocks = Blocks::new(5);
        let radii = [radius, 0.72 * radius, 0.68, 0.64, 0.62, 0.64, 0.95];
        for (row, radius) in (0..).map(|it: u8| f32::from(it)).zip(radii) {
            blocks.ring(row * COURSE + 0.08, radius, 0.6, COURSE);
        }
        blocks.lay(Transform::at(0.0, 6.0 * COURSE, 0.0), vec3(0.9, 0.3, 0.9), 0.06);
        blocks.finish(&self.0)
    }

    pub(crate) fn menhir(&self) -> scoria::Result<MeshInstance> {
        let mut blocks = Blocks::new(6);
        blocks.lay(Transform::at(0.0, 1.2, 0.0), vec3(1.8, 4.0, 1.0), 0.4);
        blocks.positions.iter_mut().for_each(|it| it.x *= 1.0 - 0.12 * it.y);
        blocks.finish(&self.0)
    }
}

impl Blocks {
    fn new(seed: u64) -> Self {
        let (positions, normals, uvs, colors, indices) = Default::default();
        Self { positions, normals, uvs, colors, indices, rng: Rng::with_seed(seed) }
    }

    fn ring(&mut self, height: f32, radius: f32, depth: f32, thickness: f32) {
        let (count, first) = ((TAU * radius / 0.7).round().max(6.0), TAU * self.rng.f32());
        for turn in (0..count as u8).map(|it| Quat::from_rotation_y(first + f32::from(it) * TAU / count)) {
            let place = Transform::from_translation(turn * vec3(0.0, height, radius - 0.5 * depth)).with_rotation(turn);
            self.lay(place, vec3(TAU * radius / count, thickness, depth), 0.06);
        }
    }

    /// A box with rounded edges, a little askew. Those near the ground are mossy.
    fn lay(&mut self, place: Transform, size: Vec3, rounding: f32) {
        let [a, b] = [(); 2].map(|()| vec3(self.rng.f32(), self.rng.f32(), self.rng.f32()) - 0.5);
        let (turn, inner) =
            (place.rotation * Quat::from_scaled_axis(a * vec3(0.07, 0.09, 0.03)), 0.5 * size - rounding);
        let color = vec3(1.0, 0.96, 0.9).lerp(vec3(0.88, 0.92, 1.0), b.x + 0.5) * (0.78 + 0.4 * b.y);
        for face in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
            let (across, first) = (vec3(face.z, face.x, face.y), self.positions.len() as u32);
            let up = face.cross(across);
            for point in 0..16 {
                let steps = vec2((point % 4) as f32, (point / 4) as f32) - 1.5;
                let normal = (face + across * steps.x.trunc() + up * steps.y.trunc()).normalize();
                let own = (face + across * steps.x.signum() + up * steps.y.signum()) * inner + normal * rounding;
                let position = place.translation + turn * (own + Vec3::Z * 0.08 * b.z);
                let moss = Vec3::ONE.lerp(vec3(0.5, 0.66, 0.32), ramp(0.7, -0.1, position.y + b.x));
                self.positions.push(position);
                self.normals.push(turn * normal);
                self.uvs.push(vec2(own.dot(across), own.dot(up)) * 0.6 + a.truncate());
                self.colors.push((color * moss).extend(1.0));
            }
            for corner in [0, 1, 2, 4, 5, 6, 8, 9, 10] {
                self.indices.extend([0, 1, 4, 4, 1, 5].map(|it| first + corner + it));
            }
        }
    }

    fn finish(self, material: &Handle<Material>) -> scoria::Result<MeshInstance> {
        let mesh = Mesh::new(self.positions, self.indices)?.with_normals(self.normals)?.with_uvs(self.uvs)?;
        Ok(MeshInstance::new(mesh.with_colors(self.colors)?.optimized(), material))
    }
}

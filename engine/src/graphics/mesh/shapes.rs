//! Primitive meshes, centred on the origin, with normals and UVs.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec2, Vec3};

use super::Mesh;
use crate::base::Aabb;

/// Segments around a round shape.
const SIDES: u32 = 32;

impl Mesh {
    /// A box.
    pub fn cuboid(size: Vec3) -> Self {
        let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
        let faces = [(z, x), (-z, -x), (x, -z), (-x, z), (y, x), (-y, x)];
        faces.into_iter().fold(Self::default(), |mesh, (normal, right)| {
            let down = right.cross(normal);
            mesh.with_sheet([1, 1], |uv| ((normal * 0.5 + right * (uv.x - 0.5) + down * (uv.y - 0.5)) * size, normal))
        })
    }

    /// A rectangle that faces +Y, with these lengths along X and Z.
    pub fn plane(size: Vec2) -> Self {
        Self::default().with_sheet([1, 1], |uv| (Vec3::new((uv.x - 0.5) * size.x, 0.0, (uv.y - 0.5) * size.y), Vec3::Y))
    }

    /// A sphere.
    pub fn sphere(radius: f32) -> Self {
        Self::default().with_lathe(SIDES / 2, |v| (arc(v * PI) * radius, arc(v * PI)))
    }

    /// A closed cylinder along Y.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        let top = height / 2.0;
        Self::default()
            .with_lathe(1, |v| (Vec2::new(radius * v, top), Vec2::Y))
            .with_lathe(1, |v| (Vec2::new(radius, top - height * v), Vec2::X))
            .with_lathe(1, |v| (Vec2::new(radius * (1.0 - v), -top), Vec2::NEG_Y))
    }

    /// A closed cone that points up.
    pub fn cone(radius: f32, height: f32) -> Self {
        let top = height / 2.0;
        Self::default()
            .with_lathe(4, |v| (Vec2::new(radius * v, top - height * v), Vec2::new(height, radius).normalize_or_zero()))
            .with_lathe(1, |v| (Vec2::new(radius * (1.0 - v), -top), Vec2::NEG_Y))
    }

    /// A cylinder along Y with round ends, whose centres are `length` apart.
    pub fn capsule(radius: f32, length: f32) -> Self {
        let cap = |angle: f32, side: f32| (arc(angle) * radius + Vec2::Y * side * length / 2.0, arc(angle));
        Self::default()
            .with_lathe(SIDES / 4, |v| cap(v * FRAC_PI_2, 1.0))
            .with_lathe(1, |v| cap(FRAC_PI_2, 1.0 - 2.0 * v))
            .with_lathe(SIDES / 4, |v| cap((1.0 + v) * FRAC_PI_2, -1.0))
    }

    /// A ring about Y, whose tube of radius `tube` runs at `radius` from the axis.
    pub fn torus(radius: f32, tube: f32) -> Self {
        Self::default()
            .with_lathe(SIDES / 2, |v| (Vec2::X * radius + arc(v.fract() * TAU) * tube, arc(v.fract() * TAU)))
    }

    /// Adds a profile turned about Y. `profile` gives a point and a normal, each as (outward, up), from top to bottom.
    fn with_lathe(self, rows: u32, profile: impl Fn(f32) -> (Vec2, Vec2)) -> Self {
        self.with_sheet([SIDES, rows], |uv| {
            // The seam's two columns must be equal to the last bit, or it cracks.
            let ((point, normal), around) = (profile(uv.y), arc(uv.x.fract() * TAU));
            let turn = |flat: Vec2| Vec3::new(flat.x * around.x, flat.y, flat.x * around.y);
            (turn(point), turn(normal))
        })
    }

    /// Adds a grid of quads. `at` gives a position and a normal; seen from the front, U runs right and V down.
    fn with_sheet(mut self, [columns, rows]: [u32; 2], at: impl Fn(Vec2) -> (Vec3, Vec3)) -> Self {
        self.uv_sets.resize(1, Default::default());
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let (here, below) = (self.positions.len() as u32, self.positions.len() as u32 + columns + 1);
            if row < rows && column < columns {
                self.indices.to_mut().extend([here, below, here + 1, here + 1, below, below + 1]);
            }
            let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = at(uv);
            self.positions.to_mut().push(position);
            self.normals.to_mut().push(normal);
            self.uv_sets[0].to_mut().push(uv);
        }
        self.bounds = Aabb::around(self.positions.iter().copied());
        self
    }
}

/// The point of the unit circle at `angle` clockwise from the top.
fn arc(angle: f32) -> Vec2 {
    angle.sin_cos().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_enclose_their_volume_and_their_normals_face_out() {
        let shapes = [
            (Mesh::cuboid(Vec3::new(1.0, 2.0, 3.0)), 6.0),
            (Mesh::plane(Vec2::ONE), 0.0),
            (Mesh::sphere(2.0), 32.0 * PI / 3.0),
            (Mesh::cylinder(2.0, 3.0), 12.0 * PI),
            (Mesh::cone(2.0, 3.0), 4.0 * PI),
            (Mesh::capsule(1.0, 2.0), 2.0 * PI + 4.0 * PI / 3.0),
            (Mesh::torus(2.0, 0.5), PI * PI),
        ];
        for (mesh, wanted) in shapes {
            let mut volume = 0.0;
            for corners in mesh.indices().as_chunks::<3>().0 {
                let [a, b, c] = corners.map(|index| mesh.positions()[index as usize]);
                volume += a.dot(b.cross(c)) / 6.0;
                let face = (b - a).cross(c - a);
                assert!(face.length() < 1e-5 || face.normalize().dot(mesh.normals()[corners[0] as usize]) > 0.9);
            }
            assert!((volume - wanted).abs() <= 0.04 * wanted, "{volume} is not {wanted}");
        }
    }
}

//! Two trees, each a trunk and a crown of masked cards.

use std::f32::consts::TAU;

use fastrand::Rng;
use scoria::prelude::*;

use crate::land::picture;

#[derive(Default)]
struct Builder {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    indices: Vec<u32>,
}

impl Builder {
    /// Both sides have the same normals, which `light` gives with a shade, so that a crown is lit as a whole.
    fn card(&mut self, base: Vec3, across: Vec3, along: Vec3, light: impl Fn(Vec3) -> (Vec3, Vec3)) {
        let first = self.positions.len() as u32;
        self.indices.extend([0, 1, 2, 2, 1, 3, 2, 1, 0, 3, 1, 2].map(|it| first + it));
        for uv in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
            let position = base + across * (uv.x - 0.5) + along * uv.y;
            self.vertex(position, light(position), uv);
        }
    }

    fn limb(&mut self, ends: [Vec3; 2], radii: [f32; 2]) {
        let (first, (right, front)) =
            (self.positions.len() as u32, (ends[1] - ends[0]).normalize().any_orthonormal_pair());
        for side in 0..6 {
            let (sin, cos) = (side as f32 * TAU / 6.0).sin_cos();
            let (outward, next) = (right * cos + front * sin, (side + 1) % 6);
            [0, 1]
                .into_iter()
                .for_each(|end| self.vertex(ends[end] + outward * radii[end], (outward, Vec3::ONE), Vec2::ZERO));
            self.indices
                .extend([2 * side, 2 * next, 2 * side + 1, 2 * side + 1, 2 * next, 2 * next + 1].map(|it| first + it));
        }
    }

    fn vertex(&mut self, position: Vec3, (normal, shade): (Vec3, Vec3), uv: Vec2) {
        self.positions.push(position);
        self.normals.push(normal.normalize());
        self.colors.push(shade.extend(1.0));
        self.uvs.push(uv);
    }

    fn finish(self, material: Material) -> scoria::Result<MeshInstance> {
        let mesh = Mesh::new(self.positions, self.indices)?.with_normals(self.normals)?;
        Ok(MeshInstance::new(mesh.with_uvs(self.uvs)?.with_colors(self.colors)?, material))
    }
}

/// Each leaf is an ellipse: its middle, its half length as a vector, and its half width.
fn foliage(color: [f32; 3], leaves: &[(Vec2, Vec2, f32)]) -> scoria::Result<Material> {
    let texture = picture(128, Encoding::Srgb, |index| {
        let at = vec2((index % 128) as f32, (index / 128) as f32) / 127.0;
        let covers = |&(middle, reach, width): &(Vec2, Vec2, f32)| {
            vec2((at - middle).dot(reach) / reach.length_squared(), (at - middle).perp_dot(reach.normalize()) / width)
                .length()
                < 1.0
        };
        leaves
            .iter()
            .position(covers)
            .map_or(Vec3::splat(0.88).extend(0.0), |it| Vec3::splat(0.76 + 0.04 * (it % 7) as f32).extend(1.0))
    })?;
    let material = Material::new(color).with_roughness(0.9).with_map(MapKind::BaseColor, Map::new(texture));
    Ok(material.with(|it| it.alpha_mode = AlphaMode::Mask(0.4)))
}

fn bark() -> Material {
    Material::new([0.11, 0.075, 0.05]).with_roughness(0.95)
}

fn direction(rng: &mut Rng) -> Vec3 {
    let up = 2.0 * rng.f32() - 1.0;
    vec3((1.0 - up * up).sqrt(), up, 0.0).rotate_y(rng.f32() * TAU)
}

fn pine() -> scoria::Result<Vec<MeshInstance>> {
    let (mut wood, mut crown, mut rng) = (Builder::default(), Builder::default(), Rng::with_seed(1));
    wood.limb([Vec3::NEG_Y, Vec3::Y * 14.0], [0.28, 0.03]);
    for branch in 0..130 {
        let share = branch as f32 / 130.0;
        let (length, turn) = ((3.3 - 2.7 * share) * (0.8 + 0.4 * rng.f32()), branch as f32 * 2.4);
        let along = vec3(1.0, -0.75 + 0.3 * share + 0.25 * rng.f32(), 0.0).rotate_y(turn) * length;
        let across = vec3(0.0, rng.f32() - 0.5, 1.0).rotate_y(turn) * length * 0.7;
        let light = |at: Vec3| {
            (at.with_y(0.0) + Vec3::Y * 0.5 * length, Vec3::splat(0.4 + 0.7 * at.with_y(0.0).length() / length))
        };
        crown.card(Vec3::Y * (4.0 + 10.6 * share), across, along, light);
    }
    let twig = |it: u32| {
        let share = (it / 2) as f32 / 20.0;
        let reach = vec2(if it.is_multiple_of(2) { 1.0 } else { -1.0 }, 0.9)
            * (0.25 - 0.21 * share)
            * (0.75 + 0.25 * rng.f32());
        (vec2(0.5, 0.05 + 0.87 * share) + reach, reach, 0.022)
    };
    Ok(vec![
        wood.finish(bark())?,
        crown.finish(foliage([0.05, 0.125, 0.045], &(0..42).map(twig).collect::<Vec<_>>())?)?,
    ])
}

fn broadleaf() -> scoria::Result<Vec<MeshInstance>> {
    let (mut wood, mut crown, mut rng) = (Builder::default(), Builder::default(), Rng::with_seed(4));
    let (fork, middle) = (vec3(0.15, 3.2, 0.0), Vec3::Y * 6.5);
    wood.limb([Vec3::NEG_Y, fork + Vec3::Y * 0.3], [0.38, 0.24]);
    for bough in 0..9 {
        let share = bough as f32 / 8.0;
        let end = vec3(3.0 * (1.0 - share * share).sqrt(), 5.2 + 3.9 * share, 0.0).rotate_y(bough as f32 * 2.4);
        let tint = vec3(0.8 + 0.5 * rng.f32(), 0.9 + 0.2 * rng.f32(), 1.0);
        let light = |at: Vec3| (at - end + (at - middle) * 0.4 + Vec3::Y, tint * (0.3 + 0.17 * at.distance(middle)));
        wood.limb([fork, end], [0.17, 0.04]);
        for _ in 0..20 {
            let outward = direction(&mut rng);
            let (across, along) = (outward + direction(&mut rng) * 0.8).normalize().any_orthonormal_pair();
            crown.card(end + outward * vec3(1.3, 0.95, 1.3) - along, across * 2.0, along * 2.0, light);
        }
    }
    let leaf = |it: u32| {
        let middle = Vec2::from_angle(it as f32 * 2.4) * 0.42 * (it as f32 / 70.0).sqrt() + 0.5;
        (middle, Vec2::from_angle(rng.f32() * TAU) * 0.065, 0.034)
    };
    Ok(vec![wood.finish(bark())?, crown.finish(foliage([0.12, 0.22, 0.035], &(0..70).map(leaf).collect::<Vec<_>>())?)?])
}

pub(crate) fn woods(ground: Entity, forest: Texture) -> scoria::Result<Vec<Scatter>> {
    let (mut baker, forest) = (Renderer::new(&DeviceOptions::default())?, Handle::new(forest));
    let settings = ImpostorSettings::default().with(|it| (it.form, it.views) = (ImpostorForm::Hemisphere, 10));
    let kinds = [(broadleaf()?, 0.009, [4.5, 45.0]), (pine()?, 0.003, [8.0, 40.0]), (pine()?, 0.018, [40.0, 170.0])];
    let mut woods = Vec::new();
    for (seed, (tree, density, heights)) in (0..).zip(kinds) {
        let impostor = baker.bake_impostor(tree.clone(), &settings, |_| {})?;
        woods.push(Scatter::new(ground, tree, density).with(|it| {
            (it.impostor, it.density_map, it.seed) = (Some(impostor), Some(forest.clone()), seed);
            (it.altitudes, it.slopes, it.scales) = (heights, [0.0, 0.68], [0.6, 1.25]);
        }));
    }
    baker.close().map(|()| woods)
}

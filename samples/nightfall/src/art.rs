//! What things look like. A game with artists would load all this from files.

use std::f32::consts::TAU;

use scoria::prelude::*;

use crate::figure::{Figure, Turns, gait};
use crate::land::picture;
use crate::noise::{fractal, ramp};
use crate::round::STEPS_A_SECOND;
use crate::{crates, standing_at};

/// The hero's bolts, and those of the foes.
const COLORS: [Vec3; 2] = [vec3(0.15, 0.6, 1.0), vec3(1.0, 0.12, 0.3)];

/// The steps for which an effect has yet to last.
pub(crate) struct Fleeting(u32);

pub(crate) struct Art {
    pub(crate) hero: Model,
    pub(crate) sword: (MeshInstance, Trail),
    pub(crate) foe: Model,
    pub(crate) eyes: MeshInstance,
    pub(crate) fire: [Emitter; 2],
    pub(crate) planks: MeshInstance,
    bolts: [(MeshInstance, Trail); 2],
    scorch: Decal,
    sparks: Emitter,
    flash: Emitter,
}

impl Art {
    pub(crate) fn new() -> scoria::Result<Self> {
        let puff = Handle::new(
            Material::glow(Vec3::ONE)
                .with_map(MapKind::BaseColor, mask(|it| (1.0 - it.length_squared()).max(0.0).powi(3))?),
        );
        let streak = Handle::new(
            Material::glow(Vec3::splat(3.0)).with_map(MapKind::BaseColor, mask(|it| (1.0 - it.y * it.y).powi(4))?),
        );
        let edge = Material::glow([0.9, 1.8, 3.0])
            .with_map(MapKind::BaseColor, mask(|it| ramp(-1.0, 0.9, it.y).powi(3) * ramp(1.0, 0.9, it.y))?);
        let soot = mask(|it| ramp(1.0, 0.25, it.length() + 0.45 * fractal(it * 0.5 + 0.5, 6, 3, 0.7).abs()) * 0.85)?;
        let glowing = |color: Vec3| Material::new(Vec3::ZERO).with_emissive(color);
        let bolt = |color: Vec3| {
            let tail = Stroke::ribbon(&streak)
                .with_width([0.42, 0.25, 0.0])
                .with_color([color + 0.3, color])
                .with_opacity([1.0, 0.0]);
            let head =
                MeshInstance::new(Mesh::sphere(0.12), glowing(14.0 * color + 4.0)).with(|it| it.casts_shadows = false);
            (head, Trail::new(tail, 0.4).with(|it| it.lingers = true))
        };

        let knight = Figure { color: vec3(0.05, 0.22, 0.75), girth: 1.12, ..Figure::default() };
        let mut file = knight.document();
        knight.add_clip(&mut file, "Spin", 0.4, 0.0, spin);
        let arc = Stroke::new(Section::Fixed(Vec3::Y), edge).with_width(1.7).with_opacity([1.0, 0.4, 0.0]);
        let blade = MeshInstance::new(
            Mesh::cuboid(vec3(0.02, 1.3, 0.08)),
            Material::new([0.9; 3]).with_emissive([0.5, 1.2, 2.0]),
        );
        let ghoul =
            Figure { leg: 0.7, arm: 0.78, trunk: 0.56, girth: 1.15, color: vec3(0.6, 0.5, 0.8), ..Figure::default() };

        let sparks = Emitter::new(&puff, 40).with(|it| {
            (it.bursts, it.lifetime, it.speed, it.spread) = (vec![Burst::new(40)], [0.35, 0.9], [3.0, 9.0], 1.5);
            (it.gravity, it.drag, it.streak, it.size) = (Vec3::Y * -9.8, 1.5, 0.05, [0.11, 0.02].into());
        });
        let flash = Emitter::new(&puff, 12).with(|it| {
            (it.bursts, it.lifetime, it.speed, it.spread) = (vec![Burst::new(12)], [0.2, 0.45], [2.0, 7.0], 1.7);
            (it.drag, it.size, it.opacity, it.softness) = (5.0, [1.2, 2.8].into(), [0.5, 0.0].into(), 0.4);
        });
        let flames = Emitter::new(&puff, 160).with(|it| {
            (it.rate, it.lifetime, it.origin, it.speed) = (150.0, [0.45, 0.9], Origin::Disc([0.0, 0.5]), [1.2, 2.4]);
            (it.gravity, it.attraction, it.turbulence, it.size) =
                (Vec3::Y * 5.0, 2.5, [3.0, 0.6], [0.8, 0.9, 0.3].into());
            it.color = [vec3(2.0, 1.0, 0.25), vec3(1.6, 0.4, 0.04), vec3(0.9, 0.08, 0.01)].into();
            it.opacity = [0.0, 0.8, 0.5, 0.0].into();
        });
        let embers = flames.clone().with(|it| {
            (it.rate, it.lifetime, it.spread, it.gravity, it.attraction) = (35.0, [1.5, 4.0], 0.5, Vec3::Y * 0.4, 0.0);
            (it.size, it.color, it.streak) = (0.07.into(), vec3(9.0, 2.8, 0.4).into(), 0.04);
        });
        Ok(Self {
            hero: Model::new(file.load()?),
            sword: (blade, Trail::new(arc, 0.3).with(|it| it.offset = Vec3::Y * -0.2)),
            foe: Model::new(ghoul.load()?).with_override(None, Material::new([0.13, 0.1, 0.16]).with_roughness(0.42)),
            eyes: MeshInstance::new(Mesh::cuboid(vec3(0.16, 0.035, 0.06)), glowing(vec3(14.0, 0.5, 0.6)))
                .with(|it| it.casts_shadows = false),
            fire: [flames, embers],
            planks: MeshInstance::new(Mesh::cuboid(Vec3::splat(crates::SIDE)), planks()?),
            bolts: COLORS.map(bolt),
            scorch: Decal::new(Material::new([0.012; 3]).with_roughness(1.0).with_map(MapKind::BaseColor, soot)),
            sparks,
            flash,
        })
    }

    pub(crate) fn bolt(&self, is_hostile: bool) -> (MeshInstance, Trail, Light) {
        let ((head, trail), color) = (self.bolts[usize::from(is_hostile)].clone(), COLORS[usize::from(is_hostile)]);
        (head, trail, Light::point(9.0).with_color(color + 0.05).with_range(11.0))
    }

    /// Where a bolt has struck.
    pub(crate) fn blast(&self, commands: &mut CommandBuffer, at: Vec2, is_hostile: bool, now: f64) {
        let (color, width) = (COLORS[usize::from(is_hostile)], if is_hostile { 1.6 } else { 4.2 });
        let place = standing_at(at)
            .with_rotation(Quat::from_rotation_y(9.0 * at.x) * Quat::from_rotation_x(-TAU / 4.0))
            .with_scale(vec3(width, width, 0.6));
        let scorch = self.scorch.clone().with(|it| it.lifetime = Some([now + 12.0, now + 16.0]));
        commands.push((place, scorch, Grounded::default(), Fleeting(16 * STEPS_A_SECOND)));
        let flash = self.flash.clone().with(|it| (it.color, it.scale) = ((2.0 * color + 0.2).into(), [width / 4.2; 2]));
        commands.push((standing_at(at), flash, Grounded::new(0.9, 0.0), Fleeting(STEPS_A_SECOND / 2)));
        commands.push((
            standing_at(at),
            Light::point(8.0 * width).with_color(color).with_range(14.0),
            Grounded::new(1.6, 0.0),
            Fleeting(7),
        ));
        self.scatter_sparks(commands, at, color + 0.2);
    }

    pub(crate) fn scatter_sparks(&self, commands: &mut CommandBuffer, at: Vec2, color: Vec3) {
        let sparks = self.sparks.clone().with(|it| (it.color, it.seed) = ((7.0 * color).into(), at.x.to_bits()));
        commands.push((standing_at(at), sparks, Grounded::new(1.0, 0.0), Fleeting(STEPS_A_SECOND)));
    }
}

#[system(for_each)]
pub(crate) fn expire(entity: &Entity, fleeting: &mut Fleeting, commands: &mut CommandBuffer) {
    fleeting.0 = fleeting.0.saturating_sub(1);
    if fleeting.0 == 0 {
        commands.remove(*entity);
    }
}

/// Plays walks on the spot, as the rules do the moving.
pub(crate) fn on_the_spot(play: Play) -> Animator {
    Animator::playing(play).with(|it| it.set_root_motion(Some(RootMotion::default().with(|it| it.applied = false))))
}

/// White, with an alpha for each place from -1 to 1.
fn mask(alpha: impl Fn(Vec2) -> f32) -> scoria::Result<Map> {
    let texel = |it: usize| Vec3::ONE.extend(alpha((vec2((it % 64) as f32, (it / 64) as f32) - 31.5) / 31.5));
    Ok(Map::new(picture(64, Encoding::Srgb, texel)?).with(|it| it.sampler.wrap = [scoria::Wrap::Clamp; 2]))
}

/// A side of a crate: boards in a frame, with a brace across.
fn planks() -> scoria::Result<Material> {
    let texel = |index: usize| {
        let at = (vec2((index % 128) as f32, (index / 128) as f32) + 0.5) / 128.0;
        let batten = (0.13 - at.min(1.0 - at).min_element()).max(0.09 - (at.x - at.y).abs());
        let boards = 0.55 + 0.25 * ramp(0.0, 0.1, 0.5 - ((at.x * 5.0).fract() - 0.5).abs());
        let shade = if batten > 0.0 { 1.0 } else { boards * (0.6 + 0.4 * ramp(0.0, -0.04, batten)) };
        (vec3(0.62, 0.45, 0.27) * shade * (1.0 + 0.2 * fractal(at * vec2(1.0, 0.1), 32, 2, 0.6))).extend(1.0)
    };
    let colors = Map::new(picture(128, Encoding::Srgb, texel)?);
    Ok(Material::new(Vec3::ONE).with_roughness(0.8).with_map(MapKind::BaseColor, colors))
}

/// One whole turn, low, with the right arm out.
fn spin(phase: f32) -> Turns {
    let mut turns = gait(1.2, 0.5);
    (turns[0], turns[5]) = (Quat::from_rotation_y(phase), Quat::from_rotation_z(0.9));
    (turns[11], turns[12]) = (Quat::from_rotation_z(-1.6 - 0.2 * phase.sin()), Quat::IDENTITY);
    turns
}

//! Masks and normal maps from afar, against the same from near.

use scoria::prelude::*;

use crate::support::*;

const SIDE: u32 = 256;

/// A sheet that fills the chart, on which the texture spans so many pixels.
fn sheet(chart: &mut Chart, material: Material, kind: MapKind, texture: Texture, pixels: f32) -> Entity {
    let map =
        Map::new(texture).with(|it| it.transform = scoria::glam::Affine2::from_scale(Vec2::splat(160.0 / pixels)));
    chart.scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(4.0)), material.with_map(kind, map))))
}

#[test]
fn a_mask_covers_as_much_from_afar_whatever_its_pattern_and_its_cutoff() {
    type Pattern = fn(Vec2) -> f32;
    let patterns: [(&str, Pattern); 4] = [
        ("a fence", |at| f32::from(at.x % 16.0 < 2.0 || at.y % 16.0 < 2.0)),
        ("leaves", |at| f32::from((at.x * 0.31).sin() + (at.y * 0.23 + (at.x * 0.07).sin() * 3.0).sin() > 0.8)),
        ("soft blots", |at| 0.5 + 0.5 * (at.x * 0.2945).sin() * (at.y * 0.1963).sin()),
        ("an even grey", |_| 0.6),
    ];
    let mut chart = Chart::new();
    for ((what, pattern), cutoff) in patterns.into_iter().flat_map(|it| [0.15, 0.5, 0.9].map(|cutoff| (it, cutoff))) {
        let alphas = (0..SIDE * SIDE).map(|it| pattern(vec2((it % SIDE) as f32, (it / SIDE) as f32)));
        let texels = alphas.flat_map(|it| [255, 255, 255, (it * 255.0).round() as u8]).collect();
        let texture = Texture::new([SIDE; 2], Encoding::Srgb, texels).unwrap();
        let [near, far @ ..] = [259.0, 31.0, 11.3, 3.1].map(|pixels| {
            let material = unlit(Vec3::ONE).with(|it| it.alpha_mode = AlphaMode::Mask(cutoff));
            let entity = sheet(&mut chart, material, MapKind::BaseColor, texture.clone(), pixels);
            let covered = chart.lit().len() as f32 / (160.0 * 160.0);
            chart.scene.despawn(entity);
            covered
        });
        assert!(near > 0.03 || (what, cutoff) == ("an even grey", 0.9));
        assert!(far.iter().all(|it| (it - near).abs() < 0.07), "{what} at {cutoff}: {far:?} are not {near}");
    }
}

#[test]
fn bumps_smaller_than_a_pixel_are_roughness_and_a_smooth_map_adds_none() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut radiance = |spread: f32, pixels: f32| {
        let mut chart = Chart::new();
        // The mirror direction is 0.2 radians from the sun.
        chart.scene.spawn((Transform::at(0.2, 0.0, 1.0).looking_at(Vec3::ZERO), Light::sun(0.1)));
        let mut slope = || (0..4).map(|_| rng.f32() - 0.5).sum::<f32>() * 3f32.sqrt() * spread;
        let cells: Vec<Vec3> = (0..32 * 32).map(|_| vec3(slope(), slope(), 1.0).normalize()).collect();
        let normals = (0..SIDE * SIDE).map(|it| cells[(it / SIDE / 8 * 32 + it % SIDE / 8) as usize]);
        let texels = normals.flat_map(|it| (it * 127.0 + 128.0).round().extend(255.0).to_array().map(|it| it as u8));
        let texture = Texture::new([SIDE; 2], Encoding::Linear, texels.collect()).unwrap();
        let metal = Material::new(Vec3::ONE).with_metallic(1.0).with_roughness(0.2);
        sheet(&mut chart, metal, MapKind::Normal, texture, pixels);
        chart.all().iter().map(|it| it.1.x).sum::<f32>()
    };
    let ratio = radiance(0.13, 2.0) / radiance(0.13, 160.0);
    assert!((0.75..1.25).contains(&ratio), "{ratio}");
    assert!((radiance(0.0, 2.0) / radiance(0.0, 160.0) - 1.0).abs() < 1e-3);
}

#[test]
fn clear_texels_lend_no_colour_near_or_far_unless_alpha_means_something_else() {
    let texel =
        |it: u32| if (it % SIDE / 3 + it / SIDE / 5).is_multiple_of(3) { [0, 255, 0, 255] } else { [255, 0, 0, 0] };
    let (mut chart, texture) =
        (Chart::new(), Texture::new([SIDE; 2], Encoding::Srgb, (0..SIDE * SIDE).flat_map(texel).collect()).unwrap());
    for (mode, wanted) in [
        (AlphaMode::Blend, Vec3::Y / 3.0),
        (AlphaMode::Mask(0.5), Vec3::Y / 3.0),
        (AlphaMode::Opaque, vec3(2.0, 1.0, 0.0) / 3.0),
    ] {
        for pixels in [1900.0, 190.0, 19.0] {
            let material = unlit(Vec3::ONE).with(|it| it.alpha_mode = mode);
            let entity = sheet(&mut chart, material, MapKind::BaseColor, texture.clone(), pixels);
            let mean = chart.all().iter().map(|it| it.1).sum::<Vec3>() / (160.0 * 160.0);
            assert!(mean.distance(wanted) < 0.06 && (mean.x < 1e-3) == (wanted.x == 0.0), "{mode:?}, {pixels}: {mean}");
            chart.scene.despawn(entity);
        }
    }
}

#[test]
fn an_edit_of_a_texture_reaches_a_material_that_is_cut_out() {
    let flag = |color: [u8; 4]| Texture::new([2, 1], Encoding::Srgb, [color, [9, 9, 9, 0]].concat()).unwrap();
    let (mut chart, texture) = (Chart::new(), Handle::new(Texture::default()));
    let material = unlit(Vec3::ONE)
        .with_map(MapKind::BaseColor, Map::new(&texture))
        .with(|it| it.alpha_mode = AlphaMode::Mask(0.5));
    chart.scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(4.0)), material)));
    assert_near(chart.all()[40].1, Vec3::ONE, 1e-3);
    for (color, wanted) in [([255, 0, 0, 255], Vec3::X), ([0, 0, 255, 255], Vec3::Z)] {
        texture.set(flag(color));
        assert_near(chart.all()[40].1, wanted, 1e-3);
    }
}

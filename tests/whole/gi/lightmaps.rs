use scoria::Lightmap;
use scoria::prelude::*;

use super::baking::bake_lightmaps;
use crate::cornell::{diffuse, wall};
use crate::figure::Figure;
use crate::support::*;

/// Rectangles of the XY plane that share no vertices, each an island of the second UVs.
fn tiles(all: &[[f32; 4]]) -> Mesh {
    let corners = |&[x, y, right, top]: &[f32; 4]| {
        [vec3(x, y, 0.0), vec3(right, y, 0.0), vec3(right, top, 0.0), vec3(x, top, 0.0)]
    };
    let positions: Vec<Vec3> = all.iter().flat_map(corners).collect();
    let islands =
        (0..).zip(&positions).map(|(index, it)| Vec2::from_angle((index / 4) as f32).rotate(it.truncate())).collect();
    let indices = (0..all.len() as u32).flat_map(|it| [0, 1, 2, 0, 2, 3].map(|corner| 4 * it + corner)).collect();
    Mesh::new(positions.clone(), indices)
        .unwrap()
        .with_uvs(vec![Vec2::ZERO; positions.len()])
        .unwrap()
        .with_uvs(islands)
        .unwrap()
}

#[test]
fn no_seam_shows_at_t_junctions_islands_or_between_instances() {
    let mut chart = Chart::new();
    let left =
        tiles(&[[-2.0, -2.0, -0.9, 2.0], [-0.9, -2.0, 0.3, -0.35], [-0.9, -0.35, 0.3, 0.6], [-0.9, 0.6, 0.3, 2.0]]);
    chart.scene.spawn((MeshInstance::new(left, matte()),));
    chart.scene.spawn((Transform::at(0.3, 0.0, 0.0), MeshInstance::new(tiles(&[[0.0, -2.0, 1.7, 2.0]]), matte())));
    for (x, y) in [(-3.0, 0.0), (0.0, 3.0)] {
        wall(
            &mut chart.scene,
            vec3(x, y, 1.5),
            vec3(-x, -y, 0.0) / 3.0,
            2.5,
            diffuse(Vec3::ZERO).with_emissive([3.0; 3]),
        );
    }
    for uv_set in [Some(1), None] {
        // Few samples and no denoising make neighbours differ.
        let settings = LightmapSettings::default().with(|it| {
            (it.density, it.uv_set, it.tracing) = (Some(2.5), uv_set, Tracing::new(4).with(|it| it.denoise = false))
        });
        chart.renderer.bake_lightmaps(&mut chart.scene, &settings, |_| {}).unwrap();
        let all: Vec<f32> = chart.all().iter().map(|it| it.1.x).collect();
        let step = |first: usize, stride: usize, along: usize| {
            (0..48).map(|it| first + it * along).map(|at| (all[at] - all[at + stride]).abs() / all[at]).sum::<f32>()
                / 48.0
        };
        let seams = [step(43, 1, 480), step(91, 1, 480), step(55 * 160 + 44, 160, 1), step(93 * 160 + 44, 160, 1)];
        let inside = [20, 60, 75, 110].map(|it| step(it, 1, 480)).into_iter().fold(0.0, f32::max);
        println!("{seams:?}, {inside}");
        assert!(seams.iter().all(|&it| it < 1.5 * inside), "{seams:?} against {inside}");
    }
}

#[test]
fn light_follows_smooth_normals_normal_maps_and_the_side_that_is_seen() {
    let mut chart = Chart::new();
    let sun = chart.scene.spawn((Transform::at(1.0, 0.3, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0)));
    let bumps = Map::new(Texture::new([2, 1], Encoding::Linear, vec![190, 128, 238, 255, 66, 128, 238, 255]).unwrap());
    let (tile, dark) = (Handle::new(Mesh::plane(Vec2::splat(1.5))), || diffuse([0.02; 3]));
    let bumpy = Handle::new(dark().with_map(MapKind::Normal, bumps).with(|it| it.double_sided = true));
    let turned = [Quat::IDENTITY, Quat::from_rotation_z(2.5), Quat::from_rotation_y(std::f32::consts::PI)];
    for (turn, at) in turned.into_iter().zip([vec2(-1.0, 1.0), vec2(1.0, 0.9), vec2(1.0, -1.0)]) {
        chart.scene.spawn((
            Transform::from_translation(at.extend(0.0)).with_rotation(turn * upright().rotation),
            MeshInstance::new(&tile, &bumpy),
        ));
    }
    chart.scene.spawn((
        Transform::at(-1.0, -1.0, 3.0).with_scale(vec3(-1.0, 1.1, 1.0)),
        MeshInstance::new(Mesh::sphere(0.7), dark()),
    ));
    let (scene, renderer) = (&mut chart.scene, &mut chart.renderer);
    let wanted = renderer.capture_linear(scene, Chart::SIZE).unwrap();
    let check = |renderer: &mut Renderer, scene: &mut Scene| {
        let error = relative_error(&renderer.capture_linear(scene, Chart::SIZE).unwrap(), &wanted);
        assert!(error < 0.03, "{error}");
    };
    // No light counts twice, and none is lost when the lightmaps are made again without it.
    for direct in [true, false, true] {
        bake_lightmaps(renderer, scene, 12.0, 16, direct);
        check(renderer, scene);
    }
    scene.despawn(sun);
    check(renderer, scene);
    scene.spawn((Transform::at(1.0, 0.3, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0)));
    assert!(
        (mean_luminance(&renderer.capture_linear(scene, Chart::SIZE).unwrap()) / mean_luminance(&wanted) - 2.0).abs()
            < 0.05
    );
}

#[test]
fn the_turns_of_a_ramp_do_not_share_texels_and_each_instance_has_its_own() {
    let (mut renderer, mut scene) = (renderer(), Scene::new());
    let point =
        |index: u32| vec3(1.0 + (index % 2) as f32, 0.04 * (index / 2) as f32, 0.0).rotate_y(0.2 * (index / 2) as f32);
    let ramp = Mesh::new(
        (0..130).map(point).collect(),
        (0..64).flat_map(|it| [0, 1, 3, 0, 3, 2].map(|corner| 2 * it + corner)).collect(),
    )
    .unwrap();
    let (ramp, material) = (Handle::new(ramp), Handle::new(matte()));
    let both = [(-2.3, 1.0), (2.3, 0.5)].map(|(x, size)| {
        scene.spawn((Transform::at(x, 0.0, 0.0).with_scale(Vec3::splat(size)), MeshInstance::new(&ramp, &material)))
    });
    scene.spawn((Transform::at(0.0, 1.0, 0.01).looking_at(Vec3::ZERO), Light::sun(3.0)));
    scene.environment().ambient = Vec3::splat(0.3);
    let camera = scene.spawn((Transform::at(0.0, 5.0, 9.0).looking_at(Vec3::Y), Camera::perspective(0.65)));
    bake_lightmaps(&mut renderer, &mut scene, 12.0, 32, true);
    let truth = traced(&mut renderer, (&mut scene, camera), [144, 96], 32);
    let error = relative_error(&rasterised(&mut renderer, (&mut scene, camera), [144, 96]), &truth);
    assert!(error < 0.1, "{error}");
    let [large, small] =
        both.map(|it| edit(&mut scene, it, |it: &mut Lightmap| it.size().into_iter().product::<u32>()));
    assert!((3 * small..5 * small).contains(&large), "{large} and {small} texels");
}

#[test]
fn what_animation_moves_is_left_out_and_an_edited_mesh_drops_its_lightmap_and_its_memory() {
    let (mut renderer, mut scene) = (renderer(), Scene::new());
    scene.spawn(overhead(Vec3::Y * 5.0, 1.0));
    let ground = floor(&mut scene, 4.0);
    let walker = scene.spawn((Model::new(Figure::default().load().unwrap()), Animator::playing("Walk")));
    scene.environment().ambient = Vec3::ONE;
    bake_lightmaps(&mut renderer, &mut scene, 8.0, 8, false);
    assert_eq!(<&Lightmap>::query().iter(&scene.world).count(), 1);
    scene.despawn(walker);
    scene.environment().ambient = Vec3::splat(0.5);
    let mut assert_shows = |scene: &mut Scene, wanted: f32| {
        assert!(
            renderer.capture_linear(scene, [16; 2]).unwrap().pixels().iter().all(|it| (it[0] - wanted).abs() < 0.01)
        );
        memory_when_settled(&mut renderer, scene)
    };
    let held = assert_shows(&mut scene, 0.8);
    let mesh = edit(&mut scene, ground, |it: &mut MeshInstance| it.mesh.clone());
    for (side, wanted) in [(5.0, 0.4), (4.0, 0.8)].repeat(3) {
        mesh.edit(|it| *it = Mesh::plane(Vec2::splat(side)));
        assert!(assert_shows(&mut scene, wanted) <= held);
    }
    scene.world.entry(ground).unwrap().remove_component::<Lightmap>();
    assert!(assert_shows(&mut scene, 0.4) < held);
}

#[test]
fn a_lightmap_finer_than_a_pixel_shows_its_mean() {
    let mut chart = Chart::new();
    chart.scene.spawn((MeshInstance::new(tiles(&[[-2.5, -2.5, 2.5, 2.5]]), matte()),));
    // Slats on the floor, which hide the sky from half of it, and are then taken away.
    let slats: Vec<[f32; 4]> = (-25..25).map(|it| [it as f32 / 10.0, -3.0, it as f32 / 10.0 + 0.05, 3.0]).collect();
    let slats = chart.scene.spawn((
        Transform::at(0.0, 0.0, 0.005),
        MeshInstance::new(tiles(&slats), diffuse(Vec3::ZERO).with(|it| it.double_sided = true)),
    ));
    chart.scene.environment().ambient = Vec3::ONE;
    let settings = LightmapSettings::default()
        .with(|it| (it.density, it.tracing) = (Some(60.0), Tracing::new(2).with(|it| it.denoise = false)));
    chart.renderer.bake_lightmaps(&mut chart.scene, &settings, |_| {}).unwrap();
    set(&mut chart.scene, slats, Visibility::Hidden);
    let mut spread = |side: u32| {
        let picture = chart.renderer.capture_linear(&mut chart.scene, [side; 2]).unwrap();
        let mean = mean_luminance(&picture);
        picture.pixels().iter().map(|it| (luminance(it) - mean).abs()).sum::<f32>() / (side * side) as f32 / mean
    };
    let [near, far] = [400, 23].map(&mut spread);
    assert!(near > 0.4 && far < 0.3 * near, "{near} and {far}");
}

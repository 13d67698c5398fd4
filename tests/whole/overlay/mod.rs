//! Outlines, gizmos, text, and the debug views of surfaces.

mod picking;
mod spatial;
#[cfg(feature = "text")]
mod text;

use scoria::Picture;
use scoria::prelude::*;

use crate::figure::Figure;
use crate::support::*;

const SIZE: [u32; 2] = [160, 120];

fn where_it(picture: &Picture<u8>, test: impl Fn([u8; 4]) -> bool) -> Vec<Vec2> {
    let [width, height] = picture.size();
    (0..width * height)
        .filter(|it| test(picture.pixel(it % width, it / width)))
        .map(|it| vec2((it % width) as f32, (it / width) as f32))
        .collect()
}

/// The line is red, and the meshes have no red.
#[track_caller]
fn assert_hugs(picture: &Picture<u8>, width: f32) {
    let (body, line) = (where_it(picture, |it| it[1] > 0), where_it(picture, |it| it[0] == 255));
    let near =
        where_it(picture, |it| it[1] == 0).into_iter().filter(|at| body.iter().any(|it| it.distance(*at) <= width));
    assert!(body.len() > 100 && line == near.collect::<Vec<_>>());
    assert!(where_it(picture, |it| it[0] > 0).iter().all(|at| body.iter().any(|it| it.distance(*at) < width + 1.0)));
}

/// Invariant 30.
#[test]
fn an_outline_hugs_the_level_the_pose_and_the_mesh_that_are_drawn() {
    let ((mut scene, _), mut renderer, green) = (stage(), renderer(), Handle::new(unlit(Vec3::Y)));
    let ball =
        scene.spawn((MeshInstance::new(Mesh::sphere(1.5).optimized_in_order(), &green), Outline::new(Vec3::X, 4.0)));
    let pictures = [0.0, 30.0].map(|error| {
        renderer.settings.lod_error = error;
        renderer.capture(&mut scene, SIZE).unwrap()
    });
    pictures.iter().for_each(|it| assert_hugs(it, 4.0));
    assert!(differing(pictures[0].pixels(), pictures[1].pixels(), 200) > 100);
    set(&mut scene, ball, MeshInstance::new(Mesh::cone(1.0, 2.0), &green));
    assert_hugs(&renderer.capture(&mut scene, SIZE).unwrap(), 4.0);

    scene.despawn(ball);
    let model =
        Model::new(Figure::default().load().unwrap()).with_override(None, unlit(Vec3::Y).with_emissive(Vec3::Y));
    scene.spawn((
        Transform::at(0.0, -1.8, 0.0).with_scale(Vec3::splat(2.0)),
        model,
        Animator::playing("Wave"),
        Outline::new(Vec3::X, 2.0),
    ));
    renderer.settings.lod_error = 1.0;
    for _ in 0..3 {
        scene.time().advance(0.2);
        assert_hugs(&renderer.capture(&mut scene, SIZE).unwrap(), 2.0);
    }
}

#[test]
fn outlines_have_their_own_colours_and_show_hidden_parts_only_if_asked() {
    for anti_aliasing in [AntiAliasing::None, AntiAliasing::Temporal, AntiAliasing::Msaa4] {
        let mut chart = Chart::new();
        set(
            &mut chart.scene,
            chart.camera,
            Effects::NONE.with(|it| (it.anti_aliasing, it.render_scale) = (anti_aliasing, 0.6)),
        );
        let cube = MeshInstance::new(Mesh::cuboid(Vec3::ONE), unlit(Vec3::ZERO));
        let near = chart.scene.spawn((Transform::at(-1.0, 0.0, 2.0), cube.clone(), Outline::new(Vec3::X, 4.0)));
        chart.scene.spawn((Parent(near), Transform::at(0.5, 0.5, -2.0), cube.clone(), Outline::new(Vec3::Y, 2.0)));
        let hidden = chart.scene.spawn((
            Transform::at(1.2, 0.0, 0.0).with_scale(Vec3::splat(0.5)),
            cube.clone(),
            Outline::new(Vec3::Z, 2.0).with(|it| it.fill = 0.5),
        ));
        chart.scene.spawn((Transform::at(1.2, 0.0, 3.0), cube));
        let colors = |chart: &mut Chart, places: &[[u32; 2]]| {
            let picture =
                (0..3).map(|_| chart.renderer.capture(&mut chart.scene, Chart::SIZE).unwrap()).last().unwrap();
            places.iter().map(|&[x, y]| picture.pixel(x, y)[..3].to_vec()).collect::<Vec<_>>()
        };
        // Beside each; the nearer line over the further cube; the further line behind the nearer; and the hidden cube.
        let places = [[17, 90], [81, 50], [62, 70], [50, 81], [128, 80], [139, 80]];
        assert_eq!(colors(&mut chart, &places), [[255, 0, 0], [0, 255, 0], [255, 0, 0], [0; 3], [0; 3], [0; 3]]);
        edit(&mut chart.scene, hidden, |it: &mut Outline| it.hidden = 1.0);
        assert_eq!(colors(&mut chart, &places[4..]), [[0, 0, 188], [0, 0, 255]]);
    }
}

/// Invariant 29.
#[test]
fn each_gizmo_line_is_drawn_once_in_one_call_and_growth_frees_the_old_memory() {
    let mut chart = Chart::new();
    let (empty, mut calls) = (memory_when_settled(&mut chart.renderer, &mut chart.scene), Vec::new());
    for count in [1u8, 10, 0] {
        (0..count).map(|it| f32::from(it) * 0.3 - 1.5).for_each(|y| {
            chart.scene.gizmos().line(vec3(-1.0, y, 0.0), vec3(1.0, y, 0.0), Pen::new(Vec3::ONE).with_width(2.0))
        });
        let picture = chart.renderer.capture(&mut chart.scene, Chart::SIZE).unwrap();
        assert_eq!((0..160).filter(|&y| picture.pixel(80, y)[0] > 0).count(), 2 * usize::from(count));
        calls.extend((count > 0).then(|| chart.renderer.stats().unwrap().draw_calls));
    }
    chart.scene.gizmos().lines(vec![[Vec3::ZERO, Vec3::X * 0.01]; 100_000], Vec3::ONE);
    chart.step(0.0);
    assert_eq!(calls, [chart.renderer.stats().unwrap().draw_calls; 2]);
    assert_eq!(memory_when_settled(&mut chart.renderer, &mut chart.scene), empty);
}

#[test]
fn gizmo_lines_are_smooth_tested_for_depth_and_clipped() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    scene.spawn((
        Transform::at(-5.0, 0.0, 0.0),
        MeshInstance::new(Mesh::cuboid(vec3(10.0, 10.0, 1.0)), unlit(Vec3::ZERO)),
    ));
    let gizmos = scene.gizmos();
    gizmos.line(vec3(-9.0, -1.0, -1.0), vec3(9.0, 1.0, -1.0), Vec3::X);
    gizmos.line(vec3(-9.0, 1.0, -1.0), vec3(9.0, 2.0, -1.0), Pen::new(Vec3::Y).on_top());
    gizmos.line(vec3(-9.0, -1.5, 0.5), vec3(9.0, -1.0, 0.5), Vec3::Z);
    gizmos.lines([[Vec3::NAN, Vec3::ZERO], [Vec3::Z * 6.0, Vec3::ONE * 9.0], [Vec3::INFINITY, Vec3::X]], Vec3::ONE);
    drop(gizmos);
    let picture = renderer.capture(&mut scene, SIZE).unwrap();
    let linear = |code: u8| ((f32::from(code) / 255.0 + 0.055) / 1.055).powf(2.4);
    for x in (0..76).chain(84..160) {
        let sums = (0..120).map(|y| Vec3::from([0, 1, 2].map(|it| linear(picture.pixel(x, y)[it])))).sum::<Vec3>();
        assert_near(sums - 120.0 * linear(0), vec3(if x < 80 { 0.0 } else { 1.5 }, 1.5, 1.5), 0.05);
    }
    // From ahead to far behind the eye.
    scene.gizmos().line(vec3(1.0, 0.0, -1e3), vec3(1.0, 0.0, 1e3), Vec3::ONE);
    let picture = renderer.capture(&mut scene, SIZE).unwrap();
    assert!((82..160).all(|x| picture.pixel(x, 60)[0] > 200) && lit_pixels(&picture) < 170);
}

#[test]
fn gizmo_shapes_lie_where_they_should() {
    let (mut scene, placed) = (Scene::new(), Transform::at(1.0, 2.0, 3.0).looking_at(Vec3::ZERO).to_affine());
    let figure = scene.spawn((Transform::at(5.0, 0.0, 0.0), Model::new(Figure::default().load().unwrap())));
    scene.update();
    let gizmos = Gizmos::default();
    let ends = |count: usize| {
        Some(gizmos.take())
            .filter(|it| it.len() == count)
            .unwrap()
            .into_iter()
            .flat_map(|it| it.0)
            .collect::<Vec<Vec3>>()
    };
    gizmos.sphere(Vec3::X, 2.0, Vec3::ONE);
    assert!(ends(144).iter().all(|it| (it.distance(Vec3::X) - 2.0).abs() < 1e-5));
    gizmos.cuboid(scoria::Aabb { min: -Vec3::ONE, max: Vec3::ONE }, &placed, Vec3::ONE);
    assert!(ends(12).chunks(2).all(|it| (it[0].distance(it[1]) - 2.0).abs() < 1e-5));
    gizmos.frustum(&Camera::default(), &placed, SIZE, 9.0, Vec3::ONE);
    let corners = ends(12).into_iter().map(|it| Camera::default().world_to_screen(&placed, SIZE, it).unwrap());
    corners.for_each(|it| assert!((it - vec2(80.0, 60.0)).abs().abs_diff_eq(vec2(80.0, 60.0), 0.01)));
    edit(&mut scene, figure, |pose: &mut Pose| gizmos.skeleton(pose, Vec3::ONE));
    assert!(ends(16).contains(&joint_place(&mut scene, figure, "LeftHand")));
}

#[test]
fn a_frozen_culling_camera_leaves_out_what_it_did_not_see() {
    let mut chart = Chart::new();
    for (x, z, side) in [(0.0, 0.0, 1.0), (0.0, -2.0, 0.4), (3.0, 0.0, 1.0)] {
        chart
            .scene
            .spawn((Transform::at(x, 0.0, z), MeshInstance::new(Mesh::cuboid(Vec3::splat(side)), unlit(Vec3::ONE))));
    }
    chart.renderer.settings.freeze_culling = true;
    (0..2).for_each(|_| _ = chart.all());
    set(&mut chart.scene, chart.camera, overhead(vec3(1.5, 10.0, -1.0), 4.0).0);
    chart.assert_shape(0.005, |at| in_rectangle(at, [-2.0, -1.5], [-1.0, -0.5]));
    chart.renderer.settings.freeze_culling = false;
    assert_eq!(chart.lit().len(), 2 * 1600 + 256);
}

#[test]
fn surfaces_show_their_normals_levels_and_cascades() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    set(&mut scene, camera, Transform::at(0.0, 2.0, 5.0));
    scene.spawn((Transform::at(1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(1.0).with_shadows()));
    floor(&mut scene, 900.0);
    let ball = MeshInstance::new(Mesh::sphere(1.0).optimized_in_order(), matte());
    [-1.5, 1.5]
        .into_iter()
        .zip([0.0, -40.0])
        .for_each(|(x, z)| _ = scene.spawn((Transform::at(x, 2.0, z), ball.clone())));
    let mut show = |view: DebugView| {
        renderer.settings.debug_view = view;
        renderer.capture_linear(&mut scene, SIZE).unwrap()
    };
    assert_near(rgb(&show(DebugView::Normals), 80, 110).powf(1.0 / 2.2), vec3(0.5, 1.0, 0.5), 0.01);
    let hue = |picture: &Picture<f32>, x: u32, y: u32| (rgb(picture, x, y) / rgb(picture, x, y).max_element()).round();
    let (levels, cascades) = (show(DebugView::Lods), show(DebugView::Cascades));
    assert!(hue(&levels, 80, 110) == Vec3::X && hue(&levels, 84, 60) != hue(&levels, 42, 60));
    let mut bands: Vec<Vec3> = (61..120).rev().map(|y| hue(&cascades, 100, y)).collect();
    bands.dedup();
    assert_eq!(bands, [Vec3::X, vec3(1.0, 1.0, 0.0), Vec3::Y, vec3(0.0, 1.0, 1.0)]);
}

#[test]
fn gizmos_may_be_drawn_while_a_list_of_lines_is_made() {
    let gizmos = Gizmos::default();
    let lines = Vec3::AXES.into_iter().inspect(|it| gizmos.line(*it, *it * 2.0, Vec3::X)).map(|it| [Vec3::ZERO, it]);
    gizmos.lines(lines, Vec3::Y);
    assert_eq!(gizmos.take().len(), 6);
}

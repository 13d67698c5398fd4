//! Temporal anti-aliasing and multisampling, against supersampled pictures.

use scoria::Picture;
use scoria::prelude::*;

use crate::figure::Figure;
use crate::support::*;

const SIZE: [u32; 2] = [128, 96];

fn clutter() -> (Scene, Entity) {
    let ((mut scene, camera), mut rng) = (sunlit_stage(), fastrand::Rng::with_seed(1));
    scene.environment().ambient = Vec3::splat(0.2);
    let meshes =
        [Mesh::torus(0.5, 0.1), Mesh::cuboid(vec3(1.5, 0.06, 0.3)), Mesh::cuboid(Vec3::splat(0.5))].map(Handle::new);
    for index in 0..45 {
        let place = Transform::from_translation(within(&mut rng, vec3(3.0, 2.0, 2.0)) - Vec3::Z)
            .looking_at(within(&mut rng, Vec3::splat(9.0)));
        scene.spawn((
            place,
            MeshInstance::new(
                &meshes[index % 3],
                Material::new(within(&mut rng, Vec3::splat(0.4)) + 0.5).with_roughness(0.8),
            ),
        ));
    }
    (scene, camera)
}

/// With 16 samples a pixel.
fn supersampled(scene: &mut Scene, camera: Entity) -> Vec<Vec3> {
    set(scene, camera, Effects::NONE);
    let large = renderer().capture_linear(scene, SIZE.map(|it| 4 * it)).unwrap();
    let mean = |x: u32, y: u32| (0..16).map(|it| rgb(&large, 4 * x + it % 4, 4 * y + it / 4)).sum::<Vec3>() / 16.0;
    (0..SIZE[0] * SIZE[1]).map(|it| mean(it % SIZE[0], it / SIZE[0])).collect()
}

fn error(picture: &Picture<f32>, wanted: &[Vec3]) -> f32 {
    (picture.pixels().iter().zip(wanted).map(|(a, b)| Vec3::from_slice(a).distance_squared(*b)).sum::<f32>()
        / wanted.len() as f32)
        .sqrt()
}

fn settled(scene: &mut Scene, camera: Entity, effects: Effects, frames: u32) -> Picture<f32> {
    let mut renderer = renderer();
    set(scene, camera, effects);
    (1..frames).for_each(|_| _ = renderer.draw(scene, SIZE).unwrap());
    renderer.capture_linear(scene, SIZE).unwrap()
}

#[test]
fn each_kind_at_least_halves_the_error_of_a_still_picture() {
    let (mut scene, camera) = clutter();
    let wanted = supersampled(&mut scene, camera);
    let kinds = [
        (Effects::NONE, 1),
        (Effects::default(), 16),
        (Effects::NONE.with(|it| it.anti_aliasing = AntiAliasing::Msaa4), 1),
        (Effects::default().with(|it| it.render_scale = 0.67), 36),
    ];
    let [none, temporal, multisampled, upsampled] =
        kinds.map(|(effects, frames)| error(&settled(&mut scene, camera, effects, frames), &wanted));
    println!("errors: {none} without, {temporal} temporal, {multisampled} multisampled, {upsampled} upsampled");
    assert!(temporal < 0.5 * none && multisampled < 0.5 * none && upsampled < 0.75 * none);
}

/// Invariant 21.
#[test]
fn it_settles_alike_whatever_the_shadow_distance_and_places_pixels_through_the_jitter() {
    let [near, far] = [60.0, f32::INFINITY].map(|distance| {
        let (mut scene, camera) = clutter();
        edit(&mut scene, camera, |it: &mut Camera| it.shadow_distance = distance);
        <&mut Light>::query().for_each_mut(&mut scene.world, |it| it.casts_shadows = true);
        // The cascades differ, so each picture is measured against its own later self.
        let later: Vec<Vec3> = settled(&mut scene, camera, Effects::default(), 48)
            .pixels()
            .iter()
            .map(|it| Vec3::from_slice(it))
            .collect();
        let [first, sixteenth] = [1, 16].map(|it| error(&settled(&mut scene, camera, Effects::default(), it), &later));
        <&mut MeshInstance>::query().for_each_mut(&mut scene.world, |it| it.receives_shadows = false);
        (sixteenth / first, settled(&mut scene, camera, Effects::default(), 16))
    });
    assert!(near.0 < 0.3 && (near.0 - far.0).abs() < 0.05, "{} and {}", near.0, far.0);
    assert_eq!(near.1.pixels(), far.1.pixels());

    // A decal's edge exists only through the inverse projection, and is smoothed only if that has the jitter.
    let (mut scene, camera) = stage();
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(20.0)), unlit(Vec3::ZERO))));
    scene.spawn((
        Transform::IDENTITY.with_rotation(Quat::from_rotation_z(0.3)).with_scale(Vec3::splat(3.0)),
        Decal::new(Material::new(Vec3::ONE)),
    ));
    let wanted = supersampled(&mut scene, camera);
    let [none, temporal] = [(Effects::NONE, 1), (Effects::default(), 16)]
        .map(|it| error(&settled(&mut scene, camera, it.0, it.1), &wanted));
    assert!(temporal < 0.5 * none, "{temporal} and {none}");
}

/// What moves is red, and the wall behind it has every shade of green and blue, but no red.
#[test]
fn a_fast_object_and_a_running_character_leave_no_ghost() {
    let ((mut scene, camera), mut renderer, mut rng) = (stage(), renderer(), fastrand::Rng::with_seed(2));
    let speckles =
        Texture::new([96, 96], Encoding::Srgb, (0..96 * 96).flat_map(|_| [0, rng.u8(..), rng.u8(..), 255]).collect())
            .unwrap();
    let wall = MeshInstance::new(
        Mesh::plane(Vec2::splat(9.0)),
        unlit(Vec3::ONE).with_map(MapKind::BaseColor, Map::new(speckles)),
    );
    scene.spawn((Transform::at(0.0, 0.0, -1.0).with_rotation(upright().rotation), wall));
    let ball = scene.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::sphere(0.4), glowing(Vec3::X))));
    let sideways = Transform::at(-1.5, -1.6, 1.0).with_rotation(Quat::from_rotation_y(1.57));
    let runner = Animator::playing("Run").with(|it| it.set_root_motion(Some(RootMotion::default())));
    scene.spawn((
        sideways,
        Model::new(Figure::default().load().unwrap()).with_override(None, glowing(Vec3::X)),
        runner,
    ));
    set(&mut scene, camera, Effects::default());
    for frame in 0..30 {
        set(&mut scene, ball, Transform::at(0.17 * frame as f32 - 3.0, 1.4, 0.0));
        pass(&mut scene, 1.0 / 60.0);
        renderer.draw(&mut scene, SIZE).unwrap();
    }
    set(&mut scene, ball, Transform::at(2.1, 1.4, 0.0));
    pass(&mut scene, 1.0 / 60.0);
    let got = renderer.capture_linear(&mut scene, SIZE).unwrap();
    let wanted = supersampled(&mut scene, camera);
    let around = |x: u32, y: u32| {
        (0..25).map(|it| wanted[((y + it / 5 - 2) * SIZE[0] + x + it % 5 - 2) as usize].x).collect::<Vec<_>>()
    };
    let (mut ghost, mut through) = (0f32, 0f32);
    for (x, y) in (2..SIZE[0] - 2).flat_map(|x| (2..SIZE[1] - 2).map(move |y| (x, y))) {
        ghost = ghost.max(if around(x, y).iter().all(|&it| it < 0.05) { got.pixel(x, y)[0] } else { 0.0 });
        through = through.max(if around(x, y).iter().all(|&it| it > 0.95) { got.pixel(x, y)[1] } else { 0.0 });
    }
    println!("the worst ghost is {ghost}, and the worst of the wall that shows through {through}");
    assert!(ghost < 0.02 && through < 0.02);
}

#[test]
fn a_cut_forgets_the_frames_before() {
    let ((mut scene, camera), mut renderer) = (clutter(), renderer());
    set(&mut scene, camera, Effects::default());
    (0..5).for_each(|_| _ = renderer.draw(&mut scene, SIZE).unwrap());
    edit(&mut scene, camera, |it: &mut Camera| it.shot += 1);
    assert_eq!(
        renderer.capture_linear(&mut scene, SIZE).unwrap().pixels(),
        settled(&mut scene, camera, Effects::default(), 1).pixels()
    );
}

#[test]
fn with_multisampling_culling_and_binning_still_change_no_pixel() {
    let ((mut scene, camera), mut rng) = (clutter(), fastrand::Rng::with_seed(4));
    set(&mut scene, camera, Effects::NONE.with(|it| it.anti_aliasing = AntiAliasing::Msaa4));
    let speck = MeshInstance::new(Mesh::cuboid(Vec3::splat(0.04)), glowing(Vec3::ONE));
    scene.world.extend(
        (0..3000).map(|_| {
            (Transform::from_translation(within(&mut rng, vec3(4.0, 3.0, 2.0)) - Vec3::Z * 3.0), speck.clone())
        }),
    );
    scene.world.extend(
        (0..200).map(|_| {
            (Transform::from_translation(within(&mut rng, Vec3::splat(3.0))), Light::point(0.3).with_range(0.7))
        }),
    );
    let [mut fast, mut plain] = [renderer(), renderer()];
    (plain.settings.culling, plain.settings.binning) = (false, false);
    for step in 0..3 {
        set(&mut scene, camera, Transform::at(0.3 * step as f32, 0.0, 5.0));
        assert_alike(&fast.capture(&mut scene, SIZE).unwrap(), &plain.capture(&mut scene, SIZE).unwrap(), 0, 0);
    }
    assert!(fast.stats().unwrap().instances_drawn < 2900);
}

/// Before a black wall.
fn backed_stage() -> (Scene, Entity) {
    let (mut scene, camera) = stage();
    let wall = Transform { translation: Vec3::NEG_Z, ..upright() };
    scene.spawn((wall, MeshInstance::new(Mesh::plane(Vec2::splat(20.0)), unlit(Vec3::ZERO))));
    (scene, camera)
}

fn rolled(angle: f32) -> Transform {
    Transform::IDENTITY.with_rotation(Quat::from_rotation_z(angle) * upright().rotation)
}

#[test]
fn a_wire_thinner_than_a_pixel_stays_whole_and_goes_when_it_is_gone() {
    let ((mut scene, camera), mut renderer) = (backed_stage(), renderer());
    let wire = scene.spawn((rolled(0.02), MeshInstance::new(Mesh::plane(vec2(20.0, 0.015)), unlit(Vec3::ONE))));
    let wanted = supersampled(&mut scene, camera).iter().map(|it| it.x).sum::<f32>() / SIZE[0] as f32;
    set(&mut scene, camera, Effects::default());
    let mut columns = |scene: &mut Scene, frames: u32| {
        (1..frames).for_each(|_| _ = renderer.draw(scene, SIZE).unwrap());
        let picture = renderer.capture_linear(scene, SIZE).unwrap();
        (0..SIZE[0]).map(|x| (0..SIZE[1]).map(|y| picture.pixel(x, y)[0]).sum()).collect::<Vec<f32>>()
    };
    let got = columns(&mut scene, 40);
    assert!(wanted < 0.4 && (got.iter().sum::<f32>() / SIZE[0] as f32 / wanted - 1.0).abs() < 0.15);
    // The jitter has few places, so it meets the wire more often in some columns.
    assert!(got.iter().all(|it| (0.5..2.0).contains(&(it / wanted))), "{got:?} are not {wanted}");
    let cover = Transform { translation: Vec3::Z * 2.0, ..upright() };
    let cover = scene.spawn((cover, MeshInstance::new(Mesh::plane(Vec2::splat(20.0)), unlit(Vec3::ZERO))));
    assert!(columns(&mut scene, 1).iter().all(|it| *it == 0.0));
    scene.despawn(cover);
    assert!(columns(&mut scene, 20).iter().all(|it| *it > 0.0));
    scene.despawn(wire);
    assert!(columns(&mut scene, 1).iter().all(|it| *it == 0.0));
}

#[test]
fn what_appears_or_goes_before_sloping_ground_does_so_at_once() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let squares = (0..256 * 256).flat_map(|it| if (it + it / 256) % 2 == 0 { [0, 0, 0, 255] } else { [255; 4] });
    let board = Map::new(Texture::new([256, 256], Encoding::Srgb, squares.collect()).unwrap());
    scene.spawn((MeshInstance::new(
        Mesh::plane(Vec2::splat(200.0)),
        unlit(Vec3::ONE).with_map(MapKind::BaseColor, board),
    ),));
    set(&mut scene, camera, Transform::at(0.0, 1.5, 5.0).looking_at(Vec3::Y));
    set(&mut scene, camera, Effects::default());
    let mut reds = |scene: &mut Scene, frames: u32| {
        (1..frames).for_each(|_| _ = renderer.draw(scene, SIZE).unwrap());
        renderer.capture_linear(scene, SIZE).unwrap().pixels().iter().map(|it| it[0] - it[1]).sum::<f32>()
    };
    reds(&mut scene, 16);
    let ball = scene.spawn((Transform::at(0.0, 1.0, 0.0), MeshInstance::new(Mesh::sphere(1.0), unlit(Vec3::X))));
    let (first, settled) = (reds(&mut scene, 1), reds(&mut scene, 16));
    scene.despawn(ball);
    let left = reds(&mut scene, 1);
    assert!(first > 0.9 * settled && left < 0.01 * settled, "{first} and {left} of {settled}");
}

#[test]
fn the_edges_of_a_still_blended_sheet_are_smooth() {
    let (mut scene, camera) = backed_stage();
    scene.spawn((
        rolled(0.2),
        MeshInstance::new(Mesh::plane(Vec2::splat(2.5)), unlit(Vec3::ONE).with(|it| it.alpha = 0.7)),
    ));
    let wanted = supersampled(&mut scene, camera);
    let [none, temporal] = [(Effects::NONE, 1), (Effects::default(), 24)]
        .map(|it| error(&settled(&mut scene, camera, it.0, it.1), &wanted));
    assert!(temporal < 0.5 * none, "{temporal} and {none}");
}

#[test]
fn a_scrolling_texture_is_as_sharp_as_one_whose_mesh_moves() {
    let errors = [true, false].map(|scrolls| {
        let ((mut scene, camera), mut renderer, mut rng) = (stage(), renderer(), fastrand::Rng::with_seed(2));
        let texels = (0..48 * 48).flat_map(|_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]).collect();
        let map = Map::new(Texture::new([48, 48], Encoding::Srgb, texels).unwrap());
        let material = Handle::new(unlit(Vec3::ONE).with_map(MapKind::BaseColor, map));
        let belt = scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(10.0)), &material)));
        set(&mut scene, camera, Effects::default());
        let frames = (0..24).map(|frame| {
            let moved = 0.037 * frame as f32;
            match scrolls {
                // It wraps on the way.
                true => material.edit(|it| {
                    it.maps.get_mut(&MapKind::BaseColor).unwrap().transform.translation.x =
                        (0.92 + moved / 10.0).fract()
                }),
                false => set(&mut scene, belt, Transform { translation: Vec3::X * moved, ..upright() }),
            }
            renderer.capture_linear(&mut scene, SIZE).unwrap()
        });
        let last = frames.collect::<Vec<_>>().pop().unwrap();
        error(&last, &supersampled(&mut scene, camera))
    });
    assert!(errors[0] < 1.15 * errors[1], "{errors:?}");
}

#[test]
fn multisampling_smooths_the_edges_of_a_mask() {
    let (mut scene, camera) = backed_stage();
    let alpha = |it: u32| (127.5 + 127.5 * ((it % 32) as f32 * 0.785).sin() * ((it / 32) as f32 * 0.589).sin()) as u8;
    let map = Map::new(
        Texture::new([32, 32], Encoding::Srgb, (0..1024).flat_map(|it| [255, 255, 255, alpha(it)]).collect()).unwrap(),
    );
    let leaves = unlit(Vec3::ONE).with_map(MapKind::BaseColor, map).with(|it| it.alpha_mode = AlphaMode::Mask(0.6));
    scene.spawn((rolled(0.2), MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), leaves)));
    let wanted = supersampled(&mut scene, camera);
    let [none, multisampled] = [AntiAliasing::None, AntiAliasing::Msaa4]
        .map(|kind| error(&settled(&mut scene, camera, Effects::NONE.with(|it| it.anti_aliasing = kind), 1), &wanted));
    assert!(multisampled < 0.5 * none, "{multisampled} and {none}");
}

fn speckled(seed: u64) -> Map {
    let mut rng = fastrand::Rng::with_seed(seed);
    Map::new(
        Texture::new(
            [48, 48],
            Encoding::Srgb,
            (0..48 * 48).flat_map(|_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]).collect(),
        )
        .unwrap(),
    )
}

#[test]
fn a_distant_texture_is_sharper_with_taa_than_without() {
    let (mut scene, camera) = stage();
    let pattern = unlit(Vec3::ONE).with_map(MapKind::BaseColor, speckled(2));
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(1.5)), pattern)));
    let wanted = supersampled(&mut scene, camera);
    let [none, temporal] =
        [Effects::NONE, Effects::default()].map(|it| error(&settled(&mut scene, camera, it, 32), &wanted));
    assert!(temporal < 0.5 * none, "{temporal} against {none}");
}

/// The error after 24 frames in which `slide` is given the metres to move by.
fn error_in_motion(scene: &mut Scene, camera: Entity, slide: impl Fn(&mut Scene, f32)) -> f32 {
    let mut renderer = renderer();
    set(scene, camera, Effects::default());
    let frame = |frame: u32| {
        slide(scene, 0.037 * frame as f32);
        renderer.capture_linear(scene, SIZE).unwrap()
    };
    let last = (0..24).map(frame).collect::<Vec<_>>().pop().unwrap();
    error(&last, &supersampled(scene, camera))
}

#[test]
fn a_pattern_in_motion_is_as_sharp_on_glass_behind_glass_on_a_terrain_scattered_and_displaced_as_on_a_mesh() {
    let sheet = |material: Material| MeshInstance::new(Mesh::plane(Vec2::splat(10.0)), material);
    let at = |x: f32, z: f32| Transform { translation: vec3(x, 0.0, z), ..upright() };
    let (pattern, clear) =
        (unlit(Vec3::ONE).with_map(MapKind::BaseColor, speckled(2)), crate::lighting::transparency::glass(Vec3::ONE));
    let sliding = |moving: MeshInstance, still: Option<(f32, Material)>| {
        let (mut scene, camera) = stage();
        still.into_iter().for_each(|(z, it)| _ = scene.spawn((at(0.0, z), sheet(it))));
        let entity = scene.spawn((moving,));
        error_in_motion(&mut scene, camera, |scene, x| set(scene, entity, at(x, 0.0)))
    };
    let wanted = sliding(sheet(pattern.clone()), None);
    let mut errors = vec![
        sliding(sheet(clear.clone().with_map(MapKind::BaseColor, speckled(2))), Some((-0.2, unlit(Vec3::ONE)))),
        sliding(sheet(pattern.clone()), Some((0.2, clear))),
    ];

    let (mut scene, camera) = stage();
    scene.environment().ambient = Vec3::ONE;
    let layer = TerrainLayer::new(matte().with_map(MapKind::BaseColor, speckled(2)), 10.0);
    let ground =
        Terrain::new(HeightMap::from_fn([3, 3], |_| 0.0).unwrap(), 5.0, 1.0).with_layers([layer], SplatMap::default());
    let entity = scene.spawn((ground,));
    errors.push(error_in_motion(&mut scene, camera, |scene, x| set(scene, entity, at(x, 0.0))));
    let copy = MeshInstance::new(Mesh::cuboid(vec3(10.0, 0.02, 10.0)), pattern.clone());
    scene.spawn((Scatter::new(entity, vec![copy], 0.05).with(|it| it.scales = [1.0, 1.5]),));
    errors.push(error_in_motion(&mut scene, camera, |scene, x| set(scene, entity, at(x, 0.0))));
    #[cfg(feature = "shaders")]
    {
        let shader = Shader::default().with_code("slide", "vec3 displace(Vertex at) { return vec3(at.time, 0, 0); }");
        let (mut scene, camera) = stage();
        scene.spawn((
            upright(),
            sheet(pattern.with(|it| it.custom = Some(ShaderInstance::new(shader.with_displacement(1.0))))),
        ));
        errors.push(error_in_motion(&mut scene, camera, |scene, x| scene.time().elapsed = x.into()));
    }
    assert!(errors.iter().all(|it| *it < 1.3 * wanted), "{errors:?} against {wanted}");
}

//! Terrains: their shape and levels, queries, layers, occlusion, edits and files.

use fastrand::Rng;
use scoria::prelude::*;
use scoria::{Picture, Source};

use crate::support::*;

/// Hills with noise at every point, a cliff, a lone spike and a flat, so that neighbours differ by several levels.
pub(crate) fn rough(size: [u32; 2]) -> Terrain {
    let height = |at: Vec2| {
        let noise = Rng::with_seed((at.x + 9999.0 * at.y) as u64).f32();
        let hills =
            9.0 * (at.x * 0.05).sin() * (at.y * 0.07).cos() + 2.0 * (at.x * 0.31 + at.y * 0.2).sin() + 0.4 * noise;
        let flat = if at == vec2(200.0, 30.0) { 25.0 } else { 0.0 };
        if at.x > 150.0 && at.y < 70.0 { flat } else { hills + if at.x + at.y < 77.0 { 12.0 } else { 0.0 } }
    };
    Terrain::new(HeightMap::from_fn(size, height).unwrap(), 1.5, 1.0)
}

pub(crate) fn flat(size: [u32; 2], spacing: f32) -> Terrain {
    Terrain::new(HeightMap::from_fn(size, |_| 0.0).unwrap(), spacing, 1.0)
}

fn painted(terrain: Terrain, layers: impl IntoIterator<Item = Material>, splat: SplatMap) -> Terrain {
    terrain.with_layers(layers.into_iter().map(|it| TerrainLayer::new(it, 1.0)), splat)
}

fn light(color: impl Into<Vec3>) -> Material {
    matte().with(|it| it.base_color = Vec3::ZERO).with_emissive(color)
}

/// From above, at a pixel a metre and under an ambient light of 1.
fn from_above(terrain: Terrain, side: u32) -> (Scene, Entity) {
    let mut scene = Scene::new();
    scene.spawn(overhead(Vec3::Y * 100.0, side as f32));
    scene.environment().ambient = Vec3::ONE;
    let entity = scene.spawn((terrain,));
    (scene, entity)
}

fn any_view(rng: &mut Rng, terrain: &Terrain) -> Transform {
    let at = (vec2(rng.f32(), rng.f32()) - 0.5) * terrain.size();
    let eye = vec3(at.x, terrain.height(at).unwrap() + 7.0 + 500.0 * rng.f32().powi(4), at.y);
    Transform::from_translation(eye).looking_at(within(rng, vec3(150.0, 10.0, 100.0)))
}

#[test]
fn no_background_shows_through_the_ground_and_culling_changes_nothing() {
    let ((mut scene, camera), mut renderer, mut rng) = (sunlit_stage(), renderer(), Rng::with_seed(1));
    let (terrain, size) = (rough([300, 203]), [128, 96]);
    scene.spawn((terrain.clone(),));
    scene.environment().background = Background::Transparent;
    let (mut checked, mut culled) = (0, 0);
    for view in 0..200 {
        let (eye, lens) =
            (any_view(&mut rng, &terrain), if view % 8 == 7 { Camera::orthographic(200.0) } else { Camera::default() });
        set(&mut scene, camera, eye);
        set(&mut scene, camera, lens);
        (renderer.settings.culling, renderer.settings.lod_error) = (true, [1.0, 2.0, 6.0][view % 3]);
        let picture = renderer.capture(&mut scene, size).unwrap();
        let drawn = renderer.stats().unwrap().instances_drawn;
        renderer.settings.culling = false;
        assert_eq!(
            differing(renderer.capture(&mut scene, size).unwrap().pixels(), picture.pixels(), 0),
            0,
            "view {view}"
        );
        culled += renderer.stats().unwrap().instances_drawn - drawn;
        // A ray that starts over the terrain and passes under all of it must have crossed it, at any level.
        for (index, pixel) in (0..).zip(picture.pixels()) {
            let centre = vec2((index % size[0]) as f32, (index / size[0]) as f32) + 0.5;
            let (start, way) = lens.screen_to_ray(&eye.to_affine(), size, centre);
            let is_over = |at: Vec3| vec2(at.x, at.z).abs().cmplt(terrain.size() / 2.0 - 1.0).all();
            let is_above = view % 8 != 7 || start.y > 26.0;
            if way.y < 0.0 && is_above && is_over(start) && is_over(start + way * (start.y + 12.0) / -way.y) {
                assert_eq!(pixel[3], 255, "view {view} at {centre}");
                checked += 1;
            }
        }
    }
    assert!(checked > 600_000 && culled > 1000, "{checked} {culled}");
}

/// Each pixel's hit.
fn picks(renderer: &mut Renderer, scene: &mut Scene, size: [u32; 2]) -> Vec<Option<scoria::Hit>> {
    let centre = |it: u32| vec2((it % size[0]) as f32, (it / size[0]) as f32) + 0.5;
    let asked: Vec<Pick> = (0..size[0] * size[1]).map(|it| scene.picker().at(centre(it))).collect();
    renderer.capture(scene, size).unwrap();
    asked.iter().map(|it| it.hit()).collect()
}

#[test]
fn queries_agree_with_what_is_drawn_at_full_detail_and_levels_stay_within_their_error() {
    let ((mut scene, camera), mut renderer, mut rng) = (stage(), renderer(), Rng::with_seed(2));
    let (terrain, size) = (rough([300, 203]).with(|it| it.height_scale = 0.7), [64, 48]);
    let place = Transform::at(900.0, -30.0, 20.0).with_rotation(Quat::from_rotation_y(0.7));
    let entity = scene.spawn((terrain.clone(), place));
    let mut triangles = [0; 2];
    for view in 0..12 {
        let eye = any_view(&mut rng, &terrain);
        let eye = Transform::from_translation(place.to_affine().transform_point3(eye.translation))
            .with_rotation(place.rotation * eye.rotation);
        set(&mut scene, camera, eye);
        for lod_error in [0, 1] {
            renderer.settings.lod_error = lod_error as f32;
            for hit in picks(&mut renderer, &mut scene, size).into_iter().flatten() {
                let own = place.to_affine().inverse().transform_point3(hit.point);
                let Some((height, normal)) = terrain.height(vec2(own.x, own.z)).zip(terrain.normal(vec2(own.x, own.z)))
                else {
                    continue;
                };
                let Projection::Perspective { fov_y, .. } = Camera::default().projection else { panic!() };
                let pixel = hit.distance * 2.0 * (fov_y / 2.0).tan() / size[1] as f32;
                let allowed = if lod_error == 0 { 0.02 * pixel + 1e-3 } else { 1.3 * pixel };
                assert!((own.y - height).abs() * normal.y <= allowed, "view {view}: {own} against {height}, {allowed}");
                assert_eq!(hit.entity, entity);
            }
            triangles[lod_error] += renderer.stats().unwrap().triangles_drawn;
        }
    }
    assert!(triangles[1] * 2 < triangles[0], "{triangles:?}");
}

#[test]
fn rays_and_sweeps_meet_a_terrain_where_they_meet_a_mesh_of_its_triangles() {
    let (terrain, mut rng, mut scene) = (rough([70, 45]), Rng::with_seed(3), Scene::new());
    let point = |it: u32| vec2((it % 70) as f32, (it / 70) as f32) * 1.5 - terrain.size() / 2.0;
    let positions =
        (0..70 * 45).map(|it| vec3(point(it).x, terrain.heights.read().heights()[it as usize], point(it).y));
    let indices = (0..70 * 44).filter(|it| it % 70 < 69).flat_map(|it| [it, it + 70, it + 71, it, it + 71, it + 1]);
    let place = Transform::at(5.0, 2.0, 1.0).looking_at(vec3(9.0, 3.0, 9.0)).with_scale(vec3(1.0, 2.0, 0.7));
    scene.spawn((
        place,
        MeshInstance::new(Mesh::new(positions.collect(), indices.collect()).unwrap(), matte()),
        Layers(2),
    ));
    let entity = scene.spawn((place, terrain.clone()));
    scene.update();
    let mut met = 0;
    for round in 0..600 {
        let (start, way) = (within(&mut rng, Vec3::splat(70.0)), within(&mut rng, Vec3::splat(20.0)));
        let shape = Capsule::sphere(start, [0.0, 0.8][round % 2]);
        let [got, wanted] = [1, 2].map(|it| scene.spatial().sweep(shape, way - start, 500.0, Layers(it)));
        assert_eq!(got.map(|it| it.entity), wanted.map(|_| entity));
        for (got, wanted) in got.into_iter().zip(wanted) {
            assert!((got.distance - wanted.distance).abs() < 1e-2);
            met += 1;
        }
    }
    assert!(met > 300);
    let slope = Terrain::new(HeightMap::from_fn([9, 5], |at| at.x + 2.0 * at.y).unwrap(), 2.0, 3.0);
    assert_eq!(
        (slope.height(Vec2::ZERO), slope.height(vec2(8.1, 0.0)), slope.height(Vec2::NAN)),
        (Some(24.0), None, None)
    );
    assert_near(slope.normal(vec2(1.0, 0.3)).unwrap(), vec3(-1.5, 1.0, -3.0).normalize(), 1e-6);
}

#[test]
fn no_level_pops_as_the_allowed_error_grows() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    scene.spawn((rough([257, 257]),));
    set(&mut scene, camera, Transform::at(10.0, 400.0, 20.0).looking_at(Vec3::ZERO));
    let (mut last, mut counts) = (Vec::new(), Vec::new());
    for step in 0..240 {
        renderer.settings.lod_error = 0.1 * 1.01f32.powi(step);
        let heights: Vec<f32> =
            picks(&mut renderer, &mut scene, [48, 48]).iter().map(|it| it.map_or(f32::NAN, |it| it.point.y)).collect();
        // A pop would move whole chunks by their error. Only the pixels on the cliff may jump.
        let allowed = renderer.settings.lod_error * 7.0 * 0.1;
        let jumps =
            heights.iter().zip(&last).filter(|(now, then): &(&f32, &f32)| (*now - *then).abs() > allowed).count();
        assert!(jumps <= 6, "{jumps} pixels jump at step {step}");
        last = heights;
        counts.push(renderer.stats().unwrap().instances_drawn);
    }
    assert!(counts[0] > 2 * counts[239], "{counts:?}");
}

#[test]
fn a_ridge_hides_what_is_behind_it_and_casts_the_shadow_of_its_height() {
    let ridge = HeightMap::from_fn([129, 129], |at| (20.0 - 4.0 * (at.x - 64.0).abs()).max(0.0)).unwrap();
    let ((mut scene, _), mut renderer) = (from_above(Terrain::new(ridge, 1.0, 1.0), 128), renderer());
    scene.environment().ambient = Vec3::ZERO;
    scene.spawn((Transform::at(-3.0, 2.0, 0.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
    let picture = renderer.capture_linear(&mut scene, [128; 2]).unwrap();
    let lit = rgb(&picture, 20, 64).x;
    for (x, y) in (0..128).filter(|x| !(58..=65).contains(x) && !(92..=95).contains(x)).flat_map(|x| [(x, 9), (x, 70)])
    {
        assert!((rgb(&picture, x, y).x - if (65..94).contains(&x) { 0.0 } else { lit }).abs() < 0.01 * lit, "{x} {y}");
    }

    let mut camera = Camera::default();
    camera.priority = 1;
    scene.spawn((Transform::at(-30.0, 2.0, 0.0).looking_at(Vec3::Y * 2.0), camera));
    let cube = MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte());
    scene.world.extend(
        (0..500).map(|it| (Transform::at(20.0 + (it / 20) as f32, 1.0, (it % 20) as f32 - 10.0), cube.clone())),
    );
    (0..3).for_each(|_| _ = renderer.capture(&mut scene, SIZE).unwrap());
    assert!(renderer.stats().unwrap().instances_drawn <= 16);
}

#[test]
fn each_of_256_layers_shows_where_the_splat_map_has_it_and_each_terrain_has_its_own() {
    // The splat map has another size and shape than the heights.
    let splat =
        SplatMap::from_fn([65, 33], |at| [((at.x / 4.0).min(15.0) as u8 + 16 * (at.y / 2.0).min(15.0) as u8, 1.0)])
            .unwrap();
    let color = |it: u32| vec3((it % 16) as f32, (it / 16) as f32, 1.0) / 16.0;
    let (mut scene, _) =
        from_above(painted(flat([40, 40], 64.0 / 39.0), (0..256).map(|it| light(color(it))), splat), 64);
    let half = SplatMap::from_fn([1, 1], |_| [(0, 1.0), (9, 1.0)]).unwrap();
    scene.spawn((painted(flat([2, 2], 64.0), [light(Vec3::X), light(Vec3::Z)], half), Transform::at(64.0, 0.0, 0.0)));
    let picture = renderer().capture_linear(&mut scene, [128, 64]).unwrap();
    for layer in 0..256 {
        let [x, y] = [32 + layer % 16 * 4 + 1, layer / 16 * 4];
        assert_near(rgb(&picture, x, y), color(layer), 2e-3);
    }
    assert_near(rgb(&picture, 110, 30), vec3(0.5, 0.0, 0.5), 2e-3);
}

#[test]
fn the_higher_layer_wins_where_they_mix_and_an_overlay_covers_by_its_tinted_alpha() {
    let layers = [light(Vec3::X).with(|it| it.alpha = 0.8), light(Vec3::Y).with(|it| it.alpha = 0.3)];
    let terrain = painted(flat([9, 9], 1.0), layers, SplatMap::from_fn([2, 2], |_| [(0, 1.0), (1, 1.0)]).unwrap());
    let ((mut scene, entity), mut renderer) = (from_above(terrain, 8), renderer());
    assert_near(rgb(&renderer.capture_linear(&mut scene, [8; 2]).unwrap(), 4, 4), vec3(64.0, 1.0, 0.0) / 65.0, 2e-3);
    edit(&mut scene, entity, |it: &mut Terrain| it.height_blend = 0.0);
    assert_near(rgb(&renderer.capture_linear(&mut scene, [8; 2]).unwrap(), 4, 4), vec3(0.5, 0.5, 0.0), 2e-3);

    let overlay = Some(stripes(&[[0; 3], [255; 3]]));
    set(
        &mut scene,
        entity,
        flat([9, 9], 1.0).with(|it| (it.overlay, it.overlay_tint) = (overlay, Vec4::new(1.0, 0.0, 0.0, 0.5))),
    );
    let picture = renderer.capture_linear(&mut scene, [8; 2]).unwrap();
    assert_near(rgb(&picture, 6, 4) - rgb(&picture, 1, 4), Vec3::X * 0.5, 0.03);
}

#[test]
fn a_cliff_shows_its_texture_unstretched_and_a_normal_map_tilts_as_on_a_mesh() {
    let bands = Texture::new([1, 8], Encoding::Srgb, [[255; 16], [0; 16]].concat()).unwrap();
    let layer = TerrainLayer::new(matte().with_map(MapKind::BaseColor, Map::new(bands)), 1.0);
    let cliff = Terrain::new(HeightMap::from_fn([9, 9], |at| 40.0 - 10.0 * at.y).unwrap(), 1.0, 1.0);
    let mut chart = Chart::new();
    chart.scene.environment().ambient = Vec3::ONE;
    chart.scene.spawn((cliff.with_layers([layer], SplatMap::default()),));
    for (at, color) in chart.all().into_iter().filter(|it| ((it.0.y * 2.0).rem_euclid(1.0) - 0.5).abs() < 0.2) {
        assert_eq!(color.x > 0.4, (-at.y).rem_euclid(1.0) < 0.5, "{at}");
    }

    let tilt = Map::new(Texture::new([1, 1], Encoding::Linear, vec![180, 90, 238, 255]).unwrap());
    let (material, mut renderer) = (matte().with_map(MapKind::Normal, tilt), renderer());
    let (mut scene, entity) = from_above(painted(flat([9, 9], 1.0), [material.clone()], SplatMap::default()), 8);
    renderer.settings.debug_view = DebugView::Normals;
    let got = renderer.capture(&mut scene, [8; 2]).unwrap();
    scene.despawn(entity);
    scene.spawn((MeshInstance::new(Mesh::plane(Vec2::splat(8.0)), material),));
    assert_alike(&got, &renderer.capture(&mut scene, [8; 2]).unwrap(), 1, 0);
}

#[test]
fn a_brush_reads_the_terrain_as_it_was_and_strokes_that_overlap_in_time_add_up() {
    let land = Terrain::new(HeightMap::from_fn([17, 17], |at| at.x).unwrap(), 1.0, 2.0);
    land.sculpt(Vec2::ZERO, 3.0, |_, _| land.height(vec2(-1.0, -1.0)).unwrap() + 5.0);
    assert_eq!([-2.0, 2.0, 4.0].map(|x| land.height(vec2(x, 1.0))), [Some(19.0), Some(19.0), Some(24.0)]);
    land.sculpt(Vec2::ZERO, 0.5, |height, _| {
        land.sculpt(Vec2::ZERO, 0.5, |height, _| height + 2.0);
        height + 1.0
    });
    assert_eq!(land.height(Vec2::ZERO), Some(22.0));
}

#[test]
fn a_hole_lets_sight_light_and_rays_through() {
    let ((mut scene, entity), mut renderer, terrain) =
        (from_above(flat([2, 2], 1.0), 64), renderer(), flat([65, 65], 1.0));
    set(&mut scene, entity, terrain.clone());
    scene.environment().ambient = Vec3::ZERO;
    let under = scene.spawn((
        Transform::at(0.0, -3.0, 0.0),
        MeshInstance::new(Mesh::plane(Vec2::splat(64.0)), matte().with(|it| it.base_color = Vec3::X)),
    ));
    scene.spawn((Transform::at(0.0, 1.0, 0.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
    renderer.capture(&mut scene, [64; 2]).unwrap();
    terrain.set_hole(vec2(10.0, -5.0), 9.0, true);
    terrain.set_hole(vec2(10.0, -5.0), 2.0, false);
    let picture = renderer.capture_linear(&mut scene, [64; 2]).unwrap();
    for (x, y) in (0..64 * 64).map(|it| (it % 64, it / 64)) {
        let at = vec2(x as f32, y as f32) - 31.5;
        let is_open = (2.0..9.0).contains(&at.distance(vec2(10.0, -5.0)));
        assert_eq!((rgb(&picture, x, y).y == 0.0, terrain.height(at).is_none()), (is_open, is_open), "{at}");
        let met = scene.spatial().ray(vec3(at.x, 9.0, at.y), Vec3::NEG_Y, 99.0, Layers::ALL).unwrap();
        assert_eq!(met.entity, if is_open { under } else { entity });
    }
    assert!(rgb(&picture, 47, 27).x > 0.5);
}

#[test]
fn occlusion_is_that_of_a_wedge_and_its_blur_keeps_a_step_sharp_within_its_range() {
    let row = |height: fn(f32) -> f32, range: f32| {
        let terrain = Terrain::new(HeightMap::from_fn([129, 129], |at| height(at.x)).unwrap(), 1.0, 1.0);
        let terrain = painted(terrain, [matte().with(|it| it.base_color = Vec3::ONE)], SplatMap::default());
        let (mut scene, _) = from_above(terrain.with(|it| it.occlusion_range = range), 129);
        let picture: Picture<f32> = renderer().capture_linear(&mut scene, [129; 2]).unwrap();
        (0..129).map(|x| rgb(&picture, x, 64).x).collect::<Vec<f32>>()
    };
    assert!(row(|x| 0.7 * x - 40.0, 1.0)[1..128].iter().all(|it| (it - 1.0).abs() < 0.01));
    // In a groove of 45° each side, the wedge along an angle t closes by 2 atan(cos t), and leaves 1 / (1 + cos² t).
    let groove = row(|x| (x - 64.0).abs(), 0.01)[64];
    assert!((groove - 0.5f32.sqrt()).abs() < 0.04, "{groove}");

    let [sharp, soft] = [1.0, 1000.0].map(|range| row(|x| if x > 64.0 { 50.0 } else { 0.0 }, range));
    assert!(sharp[65] > 0.99 && sharp[64] < 0.62, "{:?}", &sharp[60..70]);
    assert!(soft[65] < 0.88 && soft[64] > sharp[64] + 0.08, "{:?}", &soft[60..70]);
}

#[test]
fn edits_upload_only_their_region_and_look_as_they_do_to_a_fresh_renderer() {
    let ((mut scene, camera), mut renderer, mut rng) = (stage(), renderer(), Rng::with_seed(4));
    let terrain =
        painted(rough([513, 400]), [matte(), Material::new(Vec3::X), Material::new(Vec3::Y)], SplatMap::default());
    let ground = scene.spawn((terrain.clone(),));
    let posts = Scatter::new(ground, MeshInstance::new(Mesh::cuboid(vec3(2.0, 9.0, 2.0)), matte()), 0.004);
    scene.spawn((posts.with(|it| it.altitudes = [0.5, 30.0]),));
    scene.environment().ambient = Vec3::splat(0.3);
    scene.spawn((Transform::at(1.0, 0.4, 0.3).looking_at(Vec3::ZERO), Light::sun(2.0).with_shadows()));
    scene.spawn((
        Transform::at(0.0, 60.0, 30.0).looking_at(Vec3::ZERO),
        Light::spot(3000.0, 0.8, 0.9).with_range(200.0).with_shadows(),
    ));
    set(&mut scene, camera, Transform::at(0.0, 120.0, 190.0).looking_at(Vec3::ZERO));
    edit(&mut scene, camera, |it: &mut Camera| it.shadow_distance = 900.0);
    terrain.paint(Vec2::ZERO, 9.0, 1, 1.0);
    let mut last = renderer.capture(&mut scene, [160, 120]).unwrap();
    assert!(renderer.stats().unwrap().uploaded_bytes > 2_000_000);
    for round in 0..14 {
        let (at, rise) =
            ((vec2(rng.f32(), rng.f32()) - 0.5) * 150.0, if round == 9 { 90.0 } else { 30.0 * rng.f32() - 9.0 });
        terrain.sculpt(at, 18.0, |height, weight| height + rise * weight);
        terrain.paint(at, 20.0, 1 + round % 2, 0.9);
        let picture = renderer.capture(&mut scene, [160, 120]).unwrap();
        let uploaded = renderer.stats().unwrap().uploaded_bytes;
        assert!(uploaded < 100_000, "{uploaded} in round {round}");
        assert!(differing(picture.pixels(), last.pixels(), 9) > 2);
        assert_alike(&picture, &self::renderer().capture(&mut scene, [160, 120]).unwrap(), 1, 0);
        last = picture;
    }
    (0..10).for_each(|_| _ = renderer.capture(&mut scene, [160, 120]).unwrap());
    assert_eq!(renderer.stats().unwrap().shadows_redrawn, 0);

    // A map that is swapped is taken whole, and the edited tree is the one that the same heights build.
    let heights = terrain.heights.read().heights().to_vec();
    terrain.heights.edit(|it| *it = HeightMap::new([513, 400], heights).unwrap());
    assert_alike(&renderer.capture(&mut scene, [160, 120]).unwrap(), &last, 1, 0);
}

#[test]
fn a_grounded_entity_stays_on_the_ground_as_either_moves() {
    let (mut scene, terrain) =
        (Scene::new(), Terrain::new(HeightMap::from_fn([21, 21], |at| 0.5 * at.x).unwrap(), 1.0, 1.0));
    let ground = scene.spawn((terrain.clone(), Transform::at(0.0, 100.0, 0.0)));
    let parent =
        scene.spawn((Transform::at(1.0, 3.0, 0.0).looking_at(vec3(4.0, 5.0, 3.0)).with_scale(Vec3::splat(2.0)),));
    let walker = scene.spawn((Transform::IDENTITY, Parent(parent), Grounded::new(0.25, 1.0)));
    let placed = |scene: &mut Scene| {
        scene.update();
        scene.hierarchy().world_transform(walker).unwrap()
    };
    assert_near(placed(&mut scene).translation.into(), vec3(1.0, 105.75, 0.0), 1e-3);
    assert_near(placed(&mut scene).y_axis.into(), vec3(-1.0, 2.0, 0.0).normalize() * 2.0, 1e-3);
    let rider = scene.spawn((Transform::at(0.0, 0.0, 1.0), Parent(walker), Grounded::new(1.0, 0.0)));
    edit(&mut scene, parent, |it: &mut Transform| it.translation.x = 4.0);
    scene.update();
    let at = scene.hierarchy().world_transform(rider).unwrap().translation;
    assert!((at.y - (106.0 + 0.5 * at.x)).abs() < 1e-3, "{at}");
    assert_near(placed(&mut scene).translation.into(), vec3(4.0, 107.25, 0.0), 1e-3);
    terrain.sculpt(Vec2::ZERO, 99.0, |_, _| 3.0);
    assert_near(placed(&mut scene).translation.into(), vec3(4.0, 103.25, 0.0), 1e-3);
    set(&mut scene, ground, Transform::at(0.0, -7.0, 0.0));
    assert_near(placed(&mut scene).translation.into(), vec3(4.0, -3.75, 0.0), 1e-3);
    set(&mut scene, ground, Transform::at(500.0, 0.0, 0.0));
    assert_near(placed(&mut scene).translation.into(), vec3(4.0, -3.75, 0.0), 1e-3);
}

#[test]
fn every_kind_of_file_gives_the_same_heights_and_a_bad_one_its_cause() {
    let (folder, assets) = (tempfile::tempdir().unwrap(), Assets::default());
    let codes: Vec<u16> = (0..15).map(|it| it * 4001 + 7).collect();
    let (wanted, path) =
        (codes.iter().map(|&it| f32::from(it) / 65535.0).collect::<Vec<f32>>(), |name: &str| folder.path().join(name));
    image::ImageBuffer::<image::Luma<u16>, _>::from_raw(5, 3, codes.clone()).unwrap().save(path("grey.png")).unwrap();
    image::Rgb32FImage::from_fn(5, 3, |x, y| [wanted[(5 * y + x) as usize], 9.0, 9.0].into())
        .save(path("rgb.exr"))
        .unwrap();
    let channel = exr::prelude::SpecificChannels::build()
        .with_channel("Y")
        .with_pixel_fn(|at: exr::math::Vec2<usize>| (wanted[5 * at.1 + at.0],));
    exr::prelude::WritableImage::write(&exr::prelude::Image::from_channels((5, 3), channel))
        .to_file(path("one.exr"))
        .unwrap();
    std::fs::write(path("Hügel 2 5X3.R16"), bytemuck::cast_slice(&codes)).unwrap();
    std::fs::write(path("tile_x0_5x3.r32"), bytemuck::cast_slice(&wanted)).unwrap();
    for name in ["grey.png", "rgb.exr", "one.exr", "Hügel 2 5X3.R16", "tile_x0_5x3.r32"] {
        let map = assets.height_map(path(name)).wait().unwrap();
        assert_eq!((map.read().size(), map.read().heights()), ([5, 3], &wanted[..]), "{name}");
    }

    image::GrayImage::new(1, 1).save(path("dot.png")).unwrap();
    let bad: [(Source, &str); 5] = [
        (path("dot.png").into(), "dot.png: a height map of 1x1 is outside the limit of 2 to 16385"),
        (
            Source::bytes("gap.r32", bytemuck::cast_slice(&[0.0, 1.0, f32::NAN, 0.0]).to_vec()),
            "gap.r32: the height in column 0 of row 1 is NaN",
        ),
        (Source::bytes("odd.raw", vec![0; 30]), "odd.raw: its 30 bytes are no square of 16-bit heights"),
        (Source::bytes("none.raw", vec![]), "none.raw: a height map of 0x0"),
        (Source::bytes("cut.exr", std::fs::read(path("one.exr")).unwrap()[..300].to_vec()), "cut.exr: "),
    ];
    for (source, cause) in bad {
        let why = assets.height_map(source).wait().unwrap_err().to_string();
        assert!(why.contains(cause), "{why}");
    }
    assert!(HeightMap::from_fn([20_000, 20_000], |_| 0.0).is_err() && HeightMap::new([2, 2], vec![0.0; 3]).is_err());

    // A typed scene names both maps by path.
    image::RgbImage::from_fn(2, 1, |x, _| [0, 60 * x as u8, 180].into()).save(path("splat.png")).unwrap();
    let text =
        r#"{"scoria": 1, "entities": [{"Terrain": {"heights": "GREY.png", "splat": "splat.png", "height_scale": 3}}]}"#;
    std::fs::write(path("land.scene.json"), text).unwrap();
    let mut scene = Scene::new();
    scene.load(path("land.scene.json")).unwrap();
    scene.settle();
    let terrain = <&Terrain>::query().iter(&scene.world).next().unwrap().clone();
    assert_eq!(terrain.height(Vec2::ZERO), Some(3.0 * wanted[7]));
    let layers: Vec<(u8, u32)> =
        terrain.splat.read().layers(1, 0).map(|it| (it.0, (100.0 * it.1).round() as u32)).collect();
    assert_eq!(layers, [(2, 75), (1, 25)]);
    let saved = |scene: &mut Scene| String::from_utf8(scene.encode(path("again.scene.json"), None).unwrap()).unwrap();
    assert!(saved(&mut scene).contains("grey.png"));
    terrain.sculpt(Vec2::ZERO, 1.0, |_, _| 1.0);
    assert!(!saved(&mut scene).contains("grey.png"));
}

#[test]
fn values_that_make_no_sense_draw_nothing_wrong() {
    let ((mut scene, camera), mut renderer) = (sunlit_stage(), renderer());
    set(&mut scene, camera, Transform::at(0.0, 30.0, 30.0).looking_at(Vec3::ZERO));
    scene.spawn((Transform::at(1.0, 1.0, 0.0).looking_at(Vec3::ZERO), Light::sun(1.0).with_shadows()));
    let ground = scene.spawn((Terrain::new(HeightMap::default(), 1.0, 1.0),));
    let posts = scene.spawn((Transform::IDENTITY,));
    scene.spawn((Grounded::default(),));
    for odd in [0.0, -1.0, f32::NAN, f32::INFINITY, 1e30] {
        for field in 0..5 {
            let mut terrain = rough([40, 3]);
            *[
                &mut terrain.spacing,
                &mut terrain.height_scale,
                &mut terrain.occlusion_radius,
                &mut terrain.occlusion_range,
                &mut terrain.height_blend,
            ][field] = odd;
            terrain.sculpt(Vec2::splat(odd), 5.0, |_, _| odd);
            terrain.sculpt(Vec2::ZERO, odd, |height, _| height * odd);
            terrain.paint(Vec2::ZERO, odd, 200, odd);
            terrain.set_hole(Vec2::splat(odd), odd, true);
            set(&mut scene, ground, terrain);
            set(
                &mut scene,
                posts,
                Scatter::new(ground, MeshInstance::new(Mesh::sphere(1.0), matte()), 0.1)
                    .with(|it| (it.scales[0], it.lean) = (odd, odd)),
            );
            set(
                &mut scene,
                posts,
                Water::default().with(|it| {
                    *[&mut it.wave_height, &mut it.wave_length, &mut it.foam, &mut it.size.x, &mut it.roughness]
                        [field] = odd
                }),
            );
            match renderer.capture_linear(&mut scene, [24, 16]) {
                Ok(picture) => {
                    assert!(picture.pixels().as_flattened().iter().all(|it| it.is_finite()), "{odd} {field}")
                }
                Err(why) => assert!(why.to_string().contains("a scatter of density 0.1 is past the limit"), "{why}"),
            }
            scene.spatial().ray(Vec3::Y * 50.0, Vec3::NEG_Y, 99.0, Layers::ALL);
        }
    }
    set(&mut scene, ground, flat([2, 2], 1.0).with(|it| it.layers = vec![TerrainLayer::new(matte(), 1.0); 257]));
    assert!(renderer.capture(&mut scene, SIZE).err().unwrap().to_string().contains("256 layers"));
}

#[test]
fn no_background_shows_between_terrains_that_meet() {
    let ((mut scene, camera), mut renderer, mut rng) = (sunlit_stage(), renderer(), Rng::with_seed(2));
    // One is rough further in, so the two take different levels.
    for (first, roughness) in [(-128.0, 0.0), (0.0, 3.0)] {
        let height = |at: Vec2| {
            (at.y * 0.9).sin() + 2.0 * (at.y * 0.21).sin() + roughness * (at.x / 8.0).min(1.0) * (at.x * 1.3).sin()
        };
        let tile = Terrain::new(HeightMap::from_fn([129, 129], height).unwrap(), 1.0, 1.0);
        scene.spawn((Transform::at(first + 64.0, 0.0, 0.0), tile));
    }
    (scene.environment().background, renderer.settings.lod_error) = (Background::Transparent, 4.0);
    for view in 0..24 {
        let way = vec3(if view % 2 == 0 { 1.0 } else { -1.0 }, 0.8 + rng.f32(), rng.f32() - 0.5);
        set(&mut scene, camera, Transform::from_translation(way * (40.0 + 200.0 * rng.f32())).looking_at(Vec3::ZERO));
        let picture = renderer.capture(&mut scene, [128, 128]).unwrap();
        assert!((56..72).all(|y| (56..72).all(|x| picture.pixel(x, y)[3] == 255)), "view {view}");
    }
}

#[test]
fn a_splat_map_finer_than_a_pixel_shows_its_mean_and_follows_a_stroke() {
    let splat = SplatMap::from_fn([1025, 1025], |at| [(u8::from(at.x % 5.0 < 2.0), 1.0)]).unwrap();
    let (mut scene, entity) = from_above(painted(flat([3, 3], 32.0), [light(Vec3::X), light(Vec3::Y)], splat), 60);
    let mut renderer = renderer();
    let picture = renderer.capture_linear(&mut scene, [60, 60]).unwrap();
    (0..60).for_each(|x| assert_near(rgb(&picture, x, 30), vec3(0.6, 0.4, 0.0), 0.03));
    edit(&mut scene, entity, |it: &mut Terrain| it.paint(Vec2::ZERO, 10.0, 1, 1.0));
    let picture = renderer.capture_linear(&mut scene, [60, 60]).unwrap();
    assert_near(rgb(&picture, 30, 30), Vec3::Y, 0.05);
    assert_near(rgb(&picture, 5, 30), vec3(0.6, 0.4, 0.0), 0.03);
}

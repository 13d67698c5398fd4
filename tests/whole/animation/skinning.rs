//! Skinning and morphing on the GPU.

use scoria::glam::{Mat3, Mat4};
use scoria::prelude::*;
use serde_json::json;

use crate::figure::Figure;
use crate::glb::Doc;
use crate::support::*;

fn random_transform(rng: &mut fastrand::Rng, amount: f32) -> Transform {
    Transform::from_translation(within(rng, Vec3::splat(amount)))
        .with_rotation(Quat::from_scaled_axis(within(rng, Vec3::splat(amount))))
        .with_scale(1.0 + within(rng, Vec3::splat(0.4 * amount)))
}

/// A torus on a random rig, and the same posed by the letter of the glTF specification.
fn random_rig(rng: &mut fastrand::Rng, joints: usize, sets: usize, targets: usize, mirror: f32) -> (Doc, Mesh) {
    let (mut doc, torus) = (Doc::cube(), Mesh::torus(1.1, 0.5));
    let (count, turn) = (torus.positions().len(), Mat4::from_rotation_x(1.0));
    let tangents: Vec<Vec4> = torus.positions().iter().map(|it| Vec3::Y.cross(*it).normalize().extend(-1.0)).collect();
    doc.json["nodes"][0] = json!({"mesh": doc.mesh(&torus, 0), "skin": 0, "translation": [50, 0, 0]});
    let top = doc.root(json!({"scale": [mirror, 1, 1]}));
    let (mut globals, mut palette, mut unbinds) = (vec![Mat4::from_scale(vec3(mirror, 1.0, 1.0))], vec![], vec![]);
    for joint in 0..joints {
        let (parent, rest, posed) = (rng.usize(..=joint), random_transform(rng, 0.1), random_transform(rng, 0.25));
        let node = doc.child(top + parent, json!({"translation": rest.translation.to_array()}));
        // One rig is turned inside out by its pose alone.
        let posed = posed.with_scale(posed.scale * if (joints, sets) == (1, 3) { -1.0 } else { 1.0 });
        doc.clip("pose", node, "translation", "STEP", &[0.0], &[posed.translation]);
        doc.clip("pose", node, "rotation", "LINEAR", &[0.0], &[posed.rotation]);
        doc.clip("pose", node, "scale", "LINEAR", &[0.0], &[posed.scale]);
        globals.push(globals[parent] * Mat4::from(posed.to_affine()));
        unbinds.push(turn * Mat4::from(random_transform(rng, 0.1).to_affine()));
        palette.push(globals[joint + 1] * unbinds[joint]);
    }
    let matrices = doc.floats(&unbinds);
    doc.add("skins", json!({"joints": (top + 1..=top + joints).collect::<Vec<_>>(), "inverseBindMatrices": matrices}));

    let mut primitive = doc.json["meshes"][1]["primitives"][0].take();
    primitive["attributes"]["TANGENT"] = doc.floats(&tangents).into();
    let mut blends = vec![(Mat4::ZERO, 0.0); count];
    for set in 0..sets {
        let owners: Vec<[u16; 4]> = (0..count).map(|_| [0; 4].map(|_| rng.u16(..joints as u16))).collect();
        let weights: Vec<[f32; 4]> =
            (0..count).map(|_| [0, 1, 2, 3].map(|it| (3.0 * rng.f32() - it as f32).max(0.0))).collect();
        for ((blend, owners), weights) in blends.iter_mut().zip(&owners).zip(&weights) {
            (0..4)
                .for_each(|it| *blend = (blend.0 + palette[owners[it] as usize] * weights[it], blend.1 + weights[it]));
        }
        primitive["attributes"][format!("JOINTS_{set}")] = doc.accessor(&owners, "VEC4", 5123).into();
        primitive["attributes"][format!("WEIGHTS_{set}")] = doc.floats(&weights).into();
    }
    let mut streams =
        [torus.positions().to_vec(), torus.normals().to_vec(), tangents.iter().map(|it| it.truncate()).collect()];
    let weights: Vec<f32> = (0..targets).map(|it| if it % 7 == 0 { 2.0 * rng.f32() - 1.0 } else { 0.0 }).collect();
    let mut target = |weight: &f32| {
        let [position, normal, tangent] = streams.each_mut().map(|stream| {
            let offsets: Vec<Vec3> =
                (0..count).map(|_| within(rng, Vec3::splat(0.3)) * f32::from(rng.u8(..8) == 0)).collect();
            stream.iter_mut().zip(&offsets).for_each(|(it, offset)| *it += offset * weight);
            doc.floats(&offsets)
        });
        json!({"POSITION": position, "NORMAL": normal, "TANGENT": tangent})
    };
    primitive["targets"] = weights.iter().map(&mut target).collect();
    doc.json["meshes"][1] = json!({"primitives": [primitive], "weights": weights});

    let matrices = || blends.iter().map(|it| it.0 / it.1);
    let positions = matrices().zip(&streams[0]).map(|(by, it)| by.transform_point3(*it)).collect();
    let normals =
        matrices().zip(&streams[1]).map(|(by, it)| (Mat3::from_mat4(by).inverse().transpose() * it).normalize());
    let tangents = matrices().zip(&streams[2]).map(|(by, it)| by.transform_vector3(*it).normalize().extend(-mirror));
    let indices = torus
        .indices()
        .chunks(3)
        .flat_map(|it| if mirror < 0.0 { [it[0], it[2], it[1]] } else { [it[0], it[1], it[2]] });
    let mesh = Mesh::new(positions, indices.collect())
        .and_then(|it| it.with_normals(normals.collect())?.with_tangents(tangents.collect()));
    (doc, mesh.unwrap().with_uvs(torus.uv_sets().next().unwrap().to_vec()).unwrap())
}

#[test]
fn random_rigs_are_posed_as_the_host_poses_them() {
    let (mut renderer, mut rng) = (renderer(), fastrand::Rng::with_seed(4));
    renderer.settings.lod_error = 0.0;
    let leaning = Map::new(Texture::new([1, 1], Encoding::Linear, vec![190, 170, 230, 255]).unwrap());
    for case in 0..12 {
        let (joints, targets) = ([1, 7, 40, 400][case % 4], [0, 3, 200][case % 3]);
        let (mut doc, mesh) =
            random_rig(&mut rng, joints, 1 + case / 4, targets, if case % 5 == 4 { -1.0 } else { 1.0 });
        let mode = [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend][case / 2 % 3];
        let material =
            Material::new([0.8, 0.6, 0.4]).with_map(MapKind::Normal, leaning.clone()).with(|it| it.alpha_mode = mode);
        let (material, place) = (Handle::new(material), random_transform(&mut rng, 0.5));
        let [(mut posed, _), (mut baked, _)] = [sunlit_stage(), sunlit_stage()];
        // Blended triangles keep their order.
        doc.json["materials"][0]["alphaMode"] = "BLEND".into();
        posed.spawn((place, Model::new(doc.load().unwrap()).with_override(None, &material), Animator::playing("pose")));
        baked.spawn((place, MeshInstance::new(mesh, material)));
        [&mut posed, &mut baked].into_iter().for_each(|it| _ = it.spawn((upright(), Light::sun(1.0))));
        renderer.settings.occlusion_culling = case < 8;
        let [got, wanted] = [posed, baked].map(|mut it| renderer.capture(&mut it, [160, 120]).unwrap());
        assert_alike(&got, &wanted, 2, 12);
    }
    renderer.close().unwrap();
}

fn figure_at(scene: &mut Scene, place: Vec3, clip: &str) -> Entity {
    scene.spawn((
        Transform::from_translation(place),
        Model::new(Figure::default().load().unwrap()),
        Animator::playing(clip),
    ))
}

#[test]
fn only_vertices_that_are_seen_and_out_of_date_are_posed() {
    let ((mut scene, _), mut renderer) = (sunlit_stage(), renderer());
    let figure = figure_at(&mut scene, Vec3::NEG_Y, "Wave");
    let mut posed = |scene: &mut Scene, seconds: f64| {
        scene.time().advance(seconds);
        renderer.draw(scene, [800, 800]).unwrap();
        renderer.stats().unwrap().vertices_deformed
    };
    set(&mut scene, figure, Transform::at(0.0, -1.0, 4.0));
    let all = posed(&mut scene, 0.1);
    assert_eq!([posed(&mut scene, 0.0), posed(&mut scene, 0.1)], [0, all]);
    set(&mut scene, figure, Transform::at(0.0, 0.0, -300.0));
    let few = posed(&mut scene, 0.1);
    assert!(few > 0 && few * 2 < all, "{few} of {all}");
    set(&mut scene, figure, Transform::at(0.0, -1.0, 4.0));
    assert_eq!(posed(&mut scene, 0.0), all - few);
    set(&mut scene, figure, Transform::at(0.0, 0.0, 9.0));
    assert_eq!(posed(&mut scene, 0.1), 0);
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(20.0)), Material::default())));
    set(&mut scene, figure, Transform::at(0.0, 0.0, -3.0));
    assert_eq!([posed(&mut scene, 0.1), posed(&mut scene, 0.1)][1], 0);
}

#[test]
fn a_changing_crowd_looks_as_it_does_to_a_new_renderer_without_culling() {
    let ((mut scene, _), mut renderer, mut rng) = (sunlit_stage(), renderer(), fastrand::Rng::with_seed(8));
    let files = [1.0, 1.6].map(|girth| Figure { girth, ..Figure::default() }.load().unwrap());
    scene.spawn((Transform::at(1.0, 0.0, 1.0), MeshInstance::new(Mesh::cuboid(Vec3::splat(1.5)), Material::default())));
    let (empty, mut figures) = (memory_when_settled(&mut renderer, &mut scene), Vec::new());
    for frame in 0..24 {
        for _ in 0..rng.u8(..6) {
            let place = Transform::from_translation(within(&mut rng, vec3(5.0, 2.0, 4.0)) - Vec3::Z * 3.0);
            let place = place.with_rotation(Quat::from_rotation_y(rng.f32() * 7.0));
            figures.push(scene.spawn((place, Model::new(&files[rng.usize(..2)]), Animator::playing(rng.usize(..4)))));
        }
        figures.retain(|&it| rng.u8(..12) > 0 || !scene.despawn(it));
        for &figure in &figures {
            match rng.u8(..12) {
                0 => set(&mut scene, figure, Visibility::Hidden),
                1..4 => set(&mut scene, figure, Visibility::Visible),
                4 => set(&mut scene, figure, Animator::default()),
                _ => {}
            }
        }
        if frame == 10 {
            <&MeshInstance>::query().for_each(&scene.world, |it| it.mesh.edit(|_| {}));
        }
        scene.time().advance(0.13);
        let got = renderer.capture(&mut scene, SIZE).unwrap();
        if frame % 8 == 7 {
            let mut plain = self::renderer();
            plain.settings.culling = false;
            assert_alike(&got, &plain.capture(&mut scene, SIZE).unwrap(), 0, 0);
        }
    }
    figures.into_iter().for_each(|it| _ = scene.despawn(it));
    drop(files);
    assert_eq!(memory_when_settled(&mut renderer, &mut scene), empty);
    renderer.close().unwrap();
}

/// A straight rod needs few triangles at rest, and many once it bends.
#[test]
fn simpler_levels_keep_the_vertices_at_which_a_mesh_bends() {
    let (mut doc, rings) = (Doc::cube(), 41);
    let positions: Vec<Vec3> = (0..rings * 8)
        .map(|it| vec3(0.1, (it / 8) as f32 * 0.05, 0.0).rotate_y((it % 8) as f32 * std::f32::consts::FRAC_PI_4))
        .collect();
    let indices: Vec<u32> = (0..(rings - 1) * 8)
        .flat_map(|it| [(it, it / 8 * 8 + (it + 1) % 8)])
        .flat_map(|(a, b)| [a, b, a + 8, b, b + 8, a + 8])
        .collect();
    let weights: Vec<Vec4> = positions
        .iter()
        .map(|it| (it.y * 4.0 - 3.5).clamp(0.0, 1.0))
        .map(|it| Vec4::new(1.0 - it, it, 0.0, 0.0))
        .collect();
    let owners = doc.accessor(&vec![[0u8, 1, 0, 0]; positions.len()], "VEC4", 5121);
    let attributes = json!({"POSITION": doc.floats(&positions), "JOINTS_0": owners, "WEIGHTS_0": doc.floats(&weights)});
    doc.json["meshes"][0] =
        json!({"primitives": [{"attributes": attributes, "indices": doc.accessor(&indices, "SCALAR", 5125)}]});
    doc.json["nodes"][0]["skin"] = 0.into();
    let base = doc.root(json!({}));
    let knee = doc.child(base, json!({"translation": [0, 1, 0], "rotation": Quat::from_rotation_z(1.4).to_array()}));
    let matrices = doc.floats(&[Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Y)]);
    doc.add("skins", json!({"joints": [base, knee], "inverseBindMatrices": matrices}));

    let ((mut scene, _), mut renderer, data) = (stage(), renderer(), doc.load().unwrap());
    for step in 0..12 {
        let place = vec3(step as f32 * 0.1 - 0.5, 0.0, -1.0) * 6.0 * 1.3f32.powi(step) + Vec3::Z * 5.0;
        scene.spawn((Transform::from_translation(place), Model::new(&data).with_override(None, glowing(Vec3::ONE))));
    }
    let [(simple, few), (full, many)] = [1.0, 0.0].map(|error| {
        renderer.settings.lod_error = error;
        (renderer.capture(&mut scene, [900, 600]).unwrap(), renderer.stats().unwrap().triangles_drawn)
    });
    assert!(few * 3 < many, "{few} of {many}");
    for (x, y) in (1..599).flat_map(|y| (1..899).map(move |x| (x, y))) {
        let mut near = (0..9).map(|at| full.pixel(x + at % 3 - 1, y + at / 3 - 1));
        assert!(near.any(|it| it == simple.pixel(x, y)), "{x}, {y}");
    }
}

/// A cube on one joint, with a morph target `shift` that moves it up a metre.
pub(crate) fn jointed_cube() -> Doc {
    let mut doc = Doc::cube();
    let joint = doc.root(json!({"name": "joint"}));
    doc.add("skins", json!({"joints": [joint]}));
    doc.json["nodes"][0]["skin"] = 0.into();
    let (owners, weights, up) =
        (doc.accessor(&[[0u8; 4]; 24], "VEC4", 5121), doc.floats(&[Vec4::X; 24]), doc.floats(&[Vec3::Y; 24]));
    doc.json["meshes"][0]["extras"] = json!({"targetNames": ["shift"]});
    let primitive = &mut doc.json["meshes"][0]["primitives"][0];
    (primitive["attributes"]["JOINTS_0"], primitive["attributes"]["WEIGHTS_0"]) = (owners.into(), weights.into());
    primitive["targets"] = json!([{"POSITION": up}]);
    doc
}

#[test]
fn motion_vectors_add_up_pose_transform_and_camera_and_last_one_frame() {
    let (mut scene, mut renderer) = (Scene::new(), renderer());
    renderer.settings.debug_view = DebugView::Motion;
    // Ten pixels to a metre.
    let camera = scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::orthographic(6.4)));
    let cube = scene.spawn((Transform::IDENTITY, Model::new(jointed_cube().load().unwrap())));
    let mut check = |scene: &mut Scene, at: [u32; 2], wanted: [f32; 2]| {
        let [x, y, ..] = renderer.capture_linear(scene, SIZE).unwrap().pixel(at[0], at[1]);
        assert!(
            ((vec2(x, y) - 0.5) * 32.0).abs_diff_eq(wanted.into(), 0.03),
            "{} for {wanted:?}",
            (vec2(x, y) - 0.5) * 32.0
        );
    };
    check(&mut scene, [48, 32], [0.0, 0.0]);
    edit(&mut scene, cube, |it: &mut Pose| {
        it.set_local("joint", Transform::at(0.3, 0.0, 0.0)).and(it.set_morph("shift", 0.2))
    })
    .unwrap();
    check(&mut scene, [51, 30], [3.0, -2.0]);
    check(&mut scene, [51, 30], [0.0, 0.0]);
    edit(&mut scene, cube, |it: &mut Pose| it.set_morph("shift", -0.5)).unwrap();
    set(&mut scene, cube, Transform::at(0.4, 0.0, 0.0));
    set(&mut scene, camera, Transform::at(1.0, 0.0, 5.0));
    check(&mut scene, [45, 37], [-6.0, 7.0]);

    // A pose that was never drawn still counts as the one before.
    edit(&mut scene, cube, |it: &mut Pose| it.set_morph("shift", 4.0)).unwrap();
    check(&mut scene, [45, 37], [0.0, 0.0]);
    edit(&mut scene, cube, |it: &mut Pose| it.set_morph("shift", 2.5)).unwrap();
    check(&mut scene, [45, 7], [0.0, 15.0]);
}

#[test]
fn bad_skins_and_morph_targets_are_refused() {
    type Damage = fn(&mut Doc);
    let cases: [(&str, Damage); 4] = [
        ("joint 3, which is out of range", |doc| {
            doc.json["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] =
                doc.accessor(&[[3u8; 4]; 24], "VEC4", 5121).into();
        }),
        ("skin 4", |doc| doc.json["nodes"][0]["skin"] = 4.into()),
        ("node 9", |doc| doc.json["skins"][0]["joints"][0] = 9.into()),
        ("do not match", |doc| {
            doc.json["meshes"][0]["primitives"][0]["targets"][0]["POSITION"] = doc.floats(&[Vec3::Y]).into()
        }),
    ];
    for (words, damage) in cases {
        let mut doc = jointed_cube();
        damage(&mut doc);
        let message = doc.load().unwrap_err().to_string();
        assert!(message.starts_with("model.glb: ") && message.contains(words), "{message}");
    }
}

#[test]
fn a_morph_target_moves_uvs_and_changes_colours() {
    let (mut doc, mut chart) = (Doc::new(), Chart::new());
    let mesh = doc.mesh(&Mesh::plane(Vec2::splat(4.0)), 0);
    doc.add("materials", json!({}));
    doc.root(json!({"mesh": mesh, "name": "sheet"}));
    let (colors, shift, tint) =
        (doc.floats(&[Vec4::ONE; 4]), doc.floats(&[Vec2::X * 0.5; 4]), doc.floats(&[Vec3::NEG_Z; 4]));
    doc.json["meshes"][0]["extras"] = json!({"targetNames": ["shift", "tint"]});
    let primitive = &mut doc.json["meshes"][0]["primitives"][0];
    (primitive["attributes"]["COLOR_0"], primitive["targets"]) =
        (colors.into(), json!([{"TEXCOORD_0": shift}, {"COLOR_0": tint}]));
    let entity = chart.scene.spawn((upright(), Model::new(doc.load().unwrap())));
    chart.scene.update();
    let flag = unlit(Vec3::ONE).with_map(MapKind::BaseColor, stripes(&[[255, 0, 255], [0, 255, 255]]));
    <&MeshInstance>::query().for_each(&chart.scene.world, |it| it.material.set(flag.clone()));
    assert_near(chart.all()[40].1, vec3(1.0, 0.0, 1.0), 1e-3);
    edit(&mut chart.scene, entity, |it: &mut Pose| it.set_morph("shift", 1.0).and(it.set_morph("tint", 0.75))).unwrap();
    assert_near(chart.all()[40].1, vec3(0.0, 1.0, 0.25), 1e-3);
}

//! Surfaces that lie close over one another keep their order at every level of detail.

use scoria::glam::Mat4;
use scoria::prelude::*;
use scoria_engine::{Layering, SceneReader};
use serde_json::json;

use crate::glb::Doc;
use crate::support::*;

/// Unlit spheres of these radii, no two with the same corners. The last is green, and the others are red.
fn shells(radii: &[f32]) -> Vec<Mesh> {
    let ball = Mesh::sphere(1.0);
    let shell = |(index, radius): (usize, &f32)| {
        let normals: Vec<Vec3> = ball.positions().iter().map(|it| it.rotate_x(0.7 * index as f32)).collect();
        let color = if index + 1 == radii.len() { Vec3::Y } else { Vec3::X }.extend(1.0);
        let mesh = Mesh::new(normals.iter().map(|it| it * radius).collect(), ball.indices().to_vec()).unwrap();
        mesh.with_colors(vec![color; normals.len()]).unwrap().with_normals(normals).unwrap()
    };
    radii.iter().enumerate().map(shell).collect()
}

fn joined(meshes: &[Mesh]) -> Mesh {
    let count = meshes[0].positions().len() as u32;
    let indices = (0..).zip(meshes).flat_map(|(place, it)| it.indices().iter().map(move |it| it + place * count));
    let mesh = Mesh::new(meshes.iter().flat_map(Mesh::positions).copied().collect(), indices.collect()).unwrap();
    let mesh = mesh.with_colors(meshes.iter().flat_map(Mesh::colors).copied().collect()).unwrap();
    mesh.with_normals(meshes.iter().flat_map(Mesh::normals).copied().collect()).unwrap()
}

fn file_of(meshes: &[Mesh]) -> Model {
    Model::new(document_of(meshes).load().unwrap())
}

fn document_of(meshes: &[Mesh]) -> Doc {
    let mut doc = Doc::new();
    doc.add("materials", json!({"extensions": {"KHR_materials_unlit": {}}}));
    for it in meshes {
        let attributes = json!({
            "POSITION": doc.floats(it.positions()), "NORMAL": doc.floats(it.normals()), "COLOR_0": doc.floats(it.colors()),
        });
        let primitive =
            json!({"attributes": attributes, "indices": doc.accessor(it.indices(), "SCALAR", 5125), "material": 0});
        let mesh = doc.add("meshes", json!({"primitives": [primitive]}));
        doc.root(json!({"mesh": mesh}));
    }
    doc
}

fn is_covered(picture: &scoria::Picture<u8>) -> bool {
    picture.pixels().iter().filter(|it| it[0] > 128).count() * 200 <= lit_pixels(picture)
}

fn made(mesh: &Mesh) -> (MeshInstance,) {
    (MeshInstance::new(mesh.clone().optimized(), unlit(Vec3::ONE)),)
}

#[test]
fn a_body_stays_under_its_clothes_wherever_they_come_from() {
    let (mut renderer, two, three) = (renderer(), shells(&[1.0, 1.012]), shells(&[1.0, 1.008, 1.018]));
    for case in 0..7 {
        let (mut scene, camera) = stage();
        match case {
            0 => _ = scene.spawn((file_of(&two),)),
            1 => _ = scene.spawn((file_of(&[joined(&two)]),)),
            2 => two.chunks(1).for_each(|it| _ = scene.spawn((file_of(it),))),
            3 => two.iter().for_each(|it| _ = scene.spawn(made(it))),
            4 => _ = scene.spawn(made(&joined(&two))),
            5 => _ = scene.spawn((file_of(&three),)),
            _ => three.iter().for_each(|it| _ = scene.spawn(made(it))),
        }
        for distance in [3.0, 5.0, 8.0, 12.0, 18.0] {
            set(&mut scene, camera, Transform::at(0.0, 0.0, distance));
            assert!(is_covered(&renderer.capture(&mut scene, [128, 128]).unwrap()), "case {case} at {distance} m");
        }
        let triangles = renderer.stats().unwrap().triangles_drawn;
        assert!(triangles <= two[0].indices().len() as u64 / 3, "{triangles} are over half of the full detail");
    }
}

#[test]
fn clothes_cover_the_body_once_they_are_put_on_moved_on_or_edited() {
    let (mut renderer, layers) = (renderer(), shells(&[1.0, 1.012]));
    let mut is_dressed = |scene: &mut Scene| {
        renderer.draw(scene, [128, 128]).unwrap();
        is_covered(&renderer.capture(scene, [128, 128]).unwrap())
    };
    for case in 0..3 {
        let ((mut scene, camera), (shirt,), (body,)) = (stage(), made(&layers[1]), made(&layers[0]));
        set(&mut scene, camera, Transform::at(0.0, 0.0, 8.0));
        scene.spawn((body.clone(),));
        (0..5000).for_each(|it| _ = scene.spawn((Transform::at(3.0 * it as f32, 0.0, 100.0), body.clone())));
        let spare = scene.spawn((Transform::at(40.0, 0.0, 0.0), shirt.clone()));
        assert!(!is_dressed(&mut scene));
        match case {
            0 => _ = scene.spawn((shirt.clone(),)),
            _ => set(&mut scene, spare, Transform::IDENTITY),
        }
        assert!(is_dressed(&mut scene), "case {case}");
        [shirt, body][case / 2].mesh.edit(|_| ());
        assert!(is_dressed(&mut scene), "case {case}, edited");
    }
}

/// The part of a sphere within an angle of +Z, about its own middle.
fn cap(radius: f32, angle: f32, cells: u32, color: Vec3) -> Mesh {
    let normal = |it: u32| {
        let at = (scoria::glam::uvec2(it % (cells + 1), it / (cells + 1)).as_vec2() / cells as f32 * 2.0 - 1.0) * angle;
        (at.normalize_or_zero() * at.abs().max_element().sin()).extend(at.abs().max_element().cos())
    };
    let normals: Vec<Vec3> = (0..(cells + 1).pow(2)).map(normal).collect();
    let corners = (0..cells * cells).map(|it| it + it / cells);
    let indices = corners.flat_map(|it| [it, it + 1, it + cells + 2, it, it + cells + 2, it + cells + 1]).collect();
    let mesh = Mesh::new(normals.iter().map(|it| it * radius - Vec3::Z).collect(), indices).unwrap();
    mesh.with_colors(vec![color.extend(1.0); normals.len()]).unwrap().with_normals(normals).unwrap()
}

/// One joint moves it all.
fn skinned(mesh: &Mesh, joint: serde_json::Value) -> Doc {
    let (mut doc, count) = (document_of(std::slice::from_ref(mesh)), mesh.positions().len());
    let joint = doc.root(joint);
    doc.json["nodes"][0]["skin"] = doc.add("skins", json!({"joints": [joint]})).into();
    let (owners, weights) = (doc.accessor(&vec![[0u8; 4]; count], "VEC4", 5121), doc.floats(&vec![Vec4::X; count]));
    let attributes = &mut doc.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (owners.into(), weights.into());
    doc
}

/// A ball that a joint has carried far from where it was bound, with a hat on that joint. The hat is at the origin.
fn wear_hat(scene: &mut Scene) -> Entity {
    let joint = json!({"name": "head", "translation": [0, 5, 0], "rotation": Quat::from_rotation_z(1.0).to_array()});
    let doc = skinned(&cap(1.0, 3.0, 96, Vec3::X), joint);
    let figure = scene.spawn((Transform::at(0.0, -5.0, 0.0), Model::new(doc.load().unwrap())));
    scene.spawn((Parent(figure), Socket::new("head"), made(&cap(1.004, 0.4, 48, Vec3::Y)).0));
    figure
}

#[test]
fn a_hat_on_a_socket_stays_over_the_posed_head() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    wear_hat(&mut scene);
    let mut look = |scene: &mut Scene, lod_error: f32| {
        renderer.settings.lod_error = lod_error;
        renderer.capture(scene, [128, 128]).unwrap()
    };
    for distance in [1.5, 2.5, 4.0, 6.0] {
        set(&mut scene, camera, Transform::at(0.0, 0.0, distance));
        let (got, wanted) = (look(&mut scene, 2.0), look(&mut scene, 0.0));
        // Its rim may move.
        let is_hat = |at: &usize| [at - 256, at - 2, at + 2, at + 256].iter().all(|&it| wanted.pixels()[it][1] > 128);
        let hat: Vec<usize> = (256..126 * 128).filter(is_hat).collect();
        let bare = hat.iter().filter(|&&it| got.pixels()[it][0] > 128).count();
        assert!(hat.len() > 100 && bare * 200 <= hat.len(), "{bare} of {} pixels at {distance} m", hat.len());
    }
}

#[test]
fn frames_that_wait_for_nothing_find_the_hat_of_one_who_walks_and_find_it_once() {
    let (mut scene, mut reader, mut layering) = (Scene::new(), SceneReader::default(), Layering::default());
    reader.watch::<MeshInstance>();
    let (figure, mut frame) = (wear_hat(&mut scene), 0.0f32);
    let mut walk = |waits: bool| {
        frame += 1.0;
        set(&mut scene, figure, Transform::at(0.1 * frame, 0.0, 0.0).with_rotation(Quat::from_rotation_y(frame)));
        scene.update();
        let changes = reader.read(&scene);
        layering.update(changes.scene, &changes.of(), waits)
    };
    assert_eq!(eventually("new forms", || Some(walk(false)).filter(|it| !it.is_empty())).len(), 2);
    assert!((0..20).all(|_| walk(true).is_empty()));
}

#[test]
fn a_body_of_any_size_stays_under_its_clothes() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    scene.spawn(made(&cap(1.0, 1.5, 520, Vec3::X)));
    scene.spawn(made(&cap(1.004, 1.57, 96, Vec3::Y)));
    for distance in [3.0, 8.0] {
        set(&mut scene, camera, Transform::at(0.0, 0.0, distance));
        assert!(is_covered(&renderer.capture(&mut scene, [128, 128]).unwrap()), "at {distance} m");
    }
}

#[test]
fn a_skinned_garment_may_be_bound_in_a_space_of_its_own() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    for (shell, units) in shells(&[1.0, 1.012]).into_iter().zip([1.0, 100.0]) {
        let mesh = Mesh::new(shell.positions().iter().map(|it| (it + 0.5) * units).collect(), shell.indices().to_vec());
        let mesh = mesh.unwrap().with_colors(shell.colors().to_vec()).unwrap();
        let mut doc = skinned(&mesh.with_normals(shell.normals().to_vec()).unwrap(), json!({}));
        let unbind = Mat4::from_translation(Vec3::splat(-0.5)) * Mat4::from_scale(Vec3::splat(1.0 / units));
        doc.json["skins"][0]["inverseBindMatrices"] = doc.floats(&[unbind]).into();
        scene.spawn((Model::new(doc.load().unwrap()),));
    }
    for distance in [5.0, 8.0, 12.0] {
        set(&mut scene, camera, Transform::at(0.0, 0.0, distance));
        assert!(is_covered(&renderer.capture(&mut scene, [128, 128]).unwrap()), "at {distance} m");
    }
}

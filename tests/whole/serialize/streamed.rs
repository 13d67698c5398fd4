//! A world loads and unloads its parts by distance.

use scoria::prelude::*;
use tempfile::TempDir;

use super::overrides::hut;
use crate::content::boulder;
use crate::support::*;

const PARTS: usize = 20;

/// A hut every kilometre, each from a scene file of its own.
fn world() -> (TempDir, Scene, Entity) {
    let (folder, (mut scene, camera)) = (tempfile::tempdir().unwrap(), sunlit_stage());
    scene.assets().set_root(&folder);
    set(&mut scene, camera, Name::new("camera"));
    let model = hut(&[("door", -1.5), ("wall", 1.5)]).save(&folder);
    for index in 0..PARTS {
        let (mut part, file) = (Scene::new(), format!("{index}.scene"));
        let model = Model::new(part.assets().model(&model));
        part.spawn((Name::new(format!("hut {index}")), Transform::IDENTITY, model));
        part.save(folder.path().join(&file)).unwrap();
        scene.spawn((Transform::at(1000.0 * index as f32, 0.0, 0.0), StreamedPrefab::new(file, 300.0)));
    }
    (folder, scene, camera)
}

fn named(scene: &Scene, name: &str) -> Option<Entity> {
    <(Entity, &Name)>::query().iter(&scene.world).find(|it| it.1.as_str() == name).map(|it| *it.0)
}

fn go(scene: &mut Scene, camera: Entity, x: f32) {
    set(scene, camera, Transform::at(x, 0.0, 5.0));
    scene.settle();
    scene.update();
}

#[test]
fn only_the_parts_near_a_camera_are_there() {
    let ((_folder, mut scene, camera), mut renderer) = (world(), renderer());
    go(&mut scene, camera, 0.0);
    let (entities, wanted) = (scene.world.len(), renderer.capture(&mut scene, SIZE).unwrap());
    for index in (1..PARTS).chain([0]) {
        go(&mut scene, camera, 1000.0 * index as f32);
        assert!(named(&scene, &format!("hut {index}")).is_some());
        assert_alike(&renderer.capture(&mut scene, SIZE).unwrap(), &wanted, 2, 4);
        assert_eq!((scene.world.len(), renderer.stats().unwrap().instances_total), (entities, 2));
    }
    for (x, is_there) in [(350.0, true), (370.0, false), (310.0, false), (290.0, true)] {
        go(&mut scene, camera, x);
        assert_eq!(named(&scene, "hut 0").is_some(), is_there, "from {x} m");
    }
}

#[test]
fn what_was_done_to_a_part_outlasts_its_absence_and_a_save() {
    let (folder, mut scene, camera) = world();
    go(&mut scene, camera, 0.0);
    let [door, wall] = ["door", "wall"].map(|it| named(&scene, it).unwrap());
    set(&mut scene, door, Transform::at(0.0, 1.0, 0.0));
    scene.despawn(wall);
    go(&mut scene, camera, 500.0);
    assert!(named(&scene, "door").is_none() && scene.load_status().lost_edits.is_empty());
    scene.discard_lost_edits();
    std::fs::create_dir(folder.path().join("saves")).unwrap();
    scene.save(folder.path().join("saves/world.scene")).unwrap();

    let mut loaded = Scene::new();
    loaded.load(folder.path().join("saves/world.scene")).unwrap();
    loaded.settle();
    assert!(named(&loaded, "hut 0").is_none() && loaded.load_status().lost_edits.is_empty());
    for scene in [&mut scene, &mut loaded] {
        let camera = named(scene, "camera").unwrap();
        go(scene, camera, 0.0);
        let door = named(scene, "door").unwrap();
        assert_eq!(edit(scene, door, |it: &mut Transform| it.translation), Vec3::Y);
        assert!(named(scene, "wall").is_none());
    }
    assert_eq!(named(&scene, "door"), Some(door));
}

#[test]
fn a_camera_that_came_with_a_part_does_not_keep_it() {
    let (folder, mut scene, camera) = world();
    let mut part = Scene::new();
    part.spawn((Name::new("artist's"), Transform::IDENTITY, Camera::default()));
    part.save(folder.path().join("0.scene")).unwrap();
    for (x, is_there) in [(0.0, true), (500.0, false)] {
        go(&mut scene, camera, x);
        assert_eq!(named(&scene, "artist's").is_some(), is_there);
    }
}

#[test]
fn edits_of_a_parts_materials_outlast_its_absence_and_a_save() {
    let (folder, mut scene, camera) = world();
    let mut part = Scene::new();
    part.spawn((Name::new("ball"), MeshInstance::new(Mesh::sphere(1.0), matte())));
    part.save(folder.path().join("ball.scene")).unwrap();
    scene.spawn((Transform::IDENTITY, StreamedPrefab::new("ball.scene", 300.0)));
    let materials = |scene: &mut Scene| {
        ["ball", "door"]
            .map(|name| edit(scene, named(scene, name).unwrap(), |it: &mut MeshInstance| it.material.clone()))
    };
    go(&mut scene, camera, 0.0);
    materials(&mut scene).iter().for_each(|it| it.edit(|it| it.roughness = 0.125));
    go(&mut scene, camera, 500.0);
    assert!(named(&scene, "ball").is_none());
    scene.save(folder.path().join("world.scene.json")).unwrap();

    let mut loaded = Scene::new();
    loaded.load(folder.path().join("world.scene.json")).unwrap();
    for scene in [&mut scene, &mut loaded] {
        scene.settle();
        go(scene, named(scene, "camera").unwrap(), 0.0);
        assert_eq!(materials(scene).map(|it| it.read().roughness), [0.125; 2]);
    }
}

#[test]
fn twenty_kilometres_out_the_picture_is_that_at_the_origin() {
    let mesh = Handle::new(boulder(64, 0.0).optimized());
    let [near, far] = [0.0, 20_000.0].map(|out| {
        let ((mut scene, camera), mut renderer, origin) = (sunlit_stage(), renderer(), vec3(out, 0.0, -out));
        scene.spawn((Transform::from_translation(origin), MeshInstance::new(mesh.clone(), matte())));
        let ground = floor(&mut scene, 20.0);
        set(&mut scene, ground, Transform::from_translation(origin - Vec3::Y));
        [0.0, 1.0, 2.0, 3.0].map(|step| {
            let eye = vec3(step / 64.0, 1.0, 3.0);
            set(
                &mut scene,
                camera,
                Transform::from_translation(origin + eye).with_rotation(Quat::from_rotation_x(-0.4)),
            );
            renderer.capture(&mut scene, [256, 192]).unwrap()
        })
    });
    far.iter().zip(&near).for_each(|(far, near)| assert_alike(far, near, 24, 100));
}

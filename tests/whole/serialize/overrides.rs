//! What was done to placed models and prefabs is saved as differences.

use std::path::{Path as FilePath, PathBuf};

use scoria::Source;
use scoria::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use super::saving::{FORMS, named};
use crate::figure::Figure;
use crate::glb::Doc;
use crate::support::everything::toy;
use crate::support::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lock {
    code: u32,
    tries: u32,
    log: Vec<u32>,
}

fn game() -> Scene {
    let mut scene = Scene::new();
    scene.registry().add::<Lock>("Lock");
    scene
}

fn open(path: &FilePath) -> Scene {
    let mut scene = game();
    scene.load(path).unwrap();
    scene.settle();
    scene
}

/// Cubes in a row, of the material `paint`.
pub(crate) fn hut(nodes: &[(&str, f32)]) -> Doc {
    let mut doc = Doc::new();
    let paint = doc.add("materials", json!({"name": "paint", "pbrMetallicRoughness": {"metallicFactor": 0}}));
    let mesh = doc.mesh(&Mesh::cuboid(Vec3::ONE), paint);
    nodes.iter().for_each(|(name, x)| _ = doc.root(json!({"name": name, "mesh": mesh, "translation": [x, 0, 0]})));
    doc
}

/// Places a model or a prefab under the name `owner`.
pub(crate) fn place(scene: &mut Scene, owner: &str, path: &FilePath) -> Entity {
    let (entity, assets) = (scene.spawn((Name::new(owner), Transform::IDENTITY)), scene.assets());
    match path.extension().unwrap() == "glb" {
        true => set(scene, entity, Model::new(assets.model(path))),
        false => set(scene, entity, Prefab(assets.scene(path))),
    }
    scene.settle();
    entity
}

/// The entity at the end of some names, each of which lies under the one before.
fn at(scene: &Scene, names: &str) -> Option<Entity> {
    let mut names = names.split('/');
    let first = named(scene, names.next().unwrap());
    names.try_fold(first, |ancestor, name| scene.find(ancestor, name))
}

fn change<T: scoria::legion::storage::Component>(scene: &mut Scene, names: &str, how: impl FnOnce(&mut T)) {
    edit(scene, at(scene, names).unwrap(), how);
}

fn position(scene: &Scene, names: &str) -> Vec3 {
    scene.get::<Transform>(at(scene, names).unwrap()).unwrap().translation
}

fn paint(scene: &Scene, names: &str) -> Handle<Material> {
    scene.get::<MeshInstance>(at(scene, names).unwrap()).unwrap().material.clone()
}

/// A street of two houses, each a prefab of a model and a safe.
struct Town(TempDir);

impl Town {
    fn new() -> Self {
        let town = Self(tempfile::tempdir().unwrap());
        hut(&[("wall", 1.0), ("door", 2.0), ("pane", 3.0)]).save(&town.0);
        town.write_house(|_| {});
        let mut scene = game();
        let street = scene.spawn(Name::new("street"));
        for name in ["left", "right"] {
            let house = place(&mut scene, name, &town.path("house.scene.json"));
            scene.set_parent(house, Some(street)).unwrap();
        }
        scene.update();
        change(&mut scene, "left/door", |it: &mut Transform| it.translation.z = 0.5);
        scene.save_subtree(street, town.path("street.scene")).unwrap();
        town
    }

    fn write_house(&self, finish: impl FnOnce(&mut Scene)) {
        let mut scene = game();
        let house = place(&mut scene, "house", &self.path("model.glb"));
        scene.spawn((Name::new("safe"), Parent(house), Lock { code: 1, tries: 3, log: (0..5000).collect() }));
        scene.update();
        finish(&mut scene);
        scene.save_subtree(house, self.path("house.scene.json")).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn placed(&self) -> Scene {
        let mut scene = game();
        place(&mut scene, "town", &self.path("street.scene"));
        scene
    }
}

#[test]
fn every_kind_of_edit_is_kept_three_files_deep_and_later_changes_to_those_come_through() {
    for form in FORMS {
        let town = Town::new();
        let (mut scene, save) = (town.placed(), town.path(form));
        let [door, pane, wall] = ["left/door", "left/pane", "right/wall"].map(|it| at(&scene, it).unwrap());
        change(&mut scene, "left/door", |it: &mut Transform| it.scale = Vec3::splat(2.0));
        change(&mut scene, "left/safe", |it: &mut Lock| it.tries = 0);
        set(&mut scene, door, Follow::new(pane, Vec3::Y, Vec3::Z));
        scene.remove_component::<MeshInstance>(pane);
        scene.despawn(wall);
        scene.spawn((Name::new("knob"), Parent(door)));
        paint(&scene, "left/door").edit(|it| it.roughness = 0.25);
        scene.save(&save).unwrap();
        assert!(std::fs::metadata(&save).unwrap().len() < 2500, "{}", std::fs::read_to_string(&save).unwrap());

        let mut doc = hut(&[("chimney", 0.0), ("pane", 3.0), ("door", 2.5), ("wall", 1.0)]);
        doc.json["materials"][0]["emissiveFactor"] = json!([0, 1, 0]);
        doc.save(&town.0);
        town.write_house(|it| {
            it.spawn((Name::new("porch"), Parent(named(it, "house"))));
            change(it, "safe", |it: &mut Lock| it.code = 2);
        });
        let mut loaded = open(&save);
        let [door, pane] = ["left/door", "left/pane"].map(|it| at(&loaded, it).unwrap());
        assert_eq!(loaded.get::<Transform>(door).unwrap().scale, Vec3::splat(2.0));
        assert_eq!([position(&loaded, "left/door").z, position(&loaded, "right/door").x], [0.5, 2.5]);
        let locks = ["left/safe", "right/safe"].map(|it| loaded.get::<Lock>(at(&loaded, it).unwrap()).unwrap());
        assert_eq!(locks.map(|it| (it.code, it.tries, it.log.len())), [(2, 0, 5000), (2, 3, 5000)]);
        assert_eq!(loaded.get::<Follow>(door).unwrap().target, pane);
        assert!(loaded.get::<MeshInstance>(pane).is_none());
        let found = ["left/wall", "right/wall", "left/door/knob", "right/knob", "left/chimney", "right/porch"];
        assert_eq!(found.map(|it| at(&loaded, it).is_some()), [true, false, true, false, true, true]);
        let material = paint(&loaded, "left/door").read().clone();
        assert_eq!((material.roughness, material.emissive), (0.25, Vec3::Y));
        assert_eq!(loaded.load_status().lost_edits, [""; 0]);
    }
}

#[test]
fn what_is_untouched_or_put_back_adds_nothing_and_a_save_before_the_files_arrive_loses_nothing() {
    let town = Town::new();
    let (mut scene, save) = (town.placed(), town.path(FORMS[0]));
    scene.save(&save).unwrap();
    let plain = std::fs::read(&save).unwrap();
    assert!(!String::from_utf8_lossy(&plain).contains("$override"));
    change(&mut scene, "left/pane", |it: &mut Transform| it.translation.y = 1.0);
    scene.save(&save).unwrap();
    change(&mut scene, "left/pane", |it: &mut Transform| it.translation.y = 0.0);
    assert_eq!(scene.encode(&save, None).unwrap(), plain);

    let mut hasty = game();
    hasty.load(&save).unwrap();
    hasty.save(&save).unwrap();
    assert_eq!(position(&open(&save), "left/pane").y, 1.0);
}

#[test]
fn a_tinted_copy_of_a_material_names_the_models_textures_and_does_not_hold_them() {
    let (folder, mut renderer, mut rng) = (tempfile::tempdir().unwrap(), renderer(), fastrand::Rng::with_seed(1));
    let (mut doc, mut png) = (hut(&[("crate", 0.0)]), std::io::Cursor::new(Vec::new()));
    let noise = image::RgbImage::from_fn(256, 256, |_, _| [rng.u8(..), rng.u8(..), 99].into());
    noise.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let view = doc.view(png.get_ref());
    doc.json["images"] = json!([{"bufferView": view, "mimeType": "image/png"}]);
    doc.json["textures"] = json!([{"source": 0}]);
    doc.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    let ((mut scene, _), save) = (sunlit_stage(), folder.path().join(FORMS[0]));
    let owner = place(&mut scene, "owner", &doc.save(&folder));
    let red = paint(&scene, "crate").read().clone().with(|it| it.base_color = vec3(1.0, 0.2, 0.2));
    edit(&mut scene, owner, |it: &mut Model| *it = it.clone().with_override(Some("paint"), red));
    let borrowed = scene.get::<MeshInstance>(named(&scene, "crate")).unwrap().clone();
    scene.spawn((Transform::at(2.0, 0.0, 0.0), borrowed));
    let wanted = renderer.capture(&mut scene, SIZE).unwrap();
    scene.save(&save).unwrap();
    assert!(std::fs::metadata(&save).unwrap().len() < 4000);
    assert_alike(&renderer.capture(&mut open(&save), SIZE).unwrap(), &wanted, 0, 0);
}

#[test]
fn a_load_takes_back_what_was_done_to_shared_materials_since_the_save() {
    let folder = tempfile::tempdir().unwrap();
    let (mut scene, save) = (game(), folder.path().join(FORMS[1]));
    place(&mut scene, "owner", &hut(&[("door", 0.0)]).save(&folder));
    paint(&scene, "door").edit(|it| it.roughness = 0.25);
    scene.save(&save).unwrap();
    paint(&scene, "door").edit(|it| (it.roughness, it.base_color) = (0.75, Vec3::X));
    scene.load(&save).unwrap();
    scene.settle();
    let material = paint(&scene, "door").read().clone();
    assert_eq!((material.roughness, material.base_color), (0.25, Vec3::ONE));
}

#[test]
fn an_edit_of_one_field_migrates_with_its_component() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Safe {
        pin: String,
        is_jammed: bool,
    }
    let town = Town::new();
    let (mut scene, save) = (town.placed(), town.path(FORMS[0]));
    change(&mut scene, "left/safe", |it: &mut Lock| it.tries = 0);
    scene.save(&save).unwrap();
    town.write_house(|it| change(it, "safe", |it: &mut Lock| it.code = 2));

    let mut later = Scene::new();
    later
        .registry()
        .add::<Safe>("Lock")
        .migrate(|it: Lock| Safe { pin: it.code.to_string(), is_jammed: it.tries == 0 });
    later.load(&save).unwrap();
    later.settle();
    assert_eq!(later.get(at(&later, "left/safe").unwrap()), Some(&Safe { pin: "2".into(), is_jammed: true }));
}

#[test]
fn members_can_be_renamed_and_moved_to_other_parents() {
    let town = Town::new();
    let (mut scene, save) = (town.placed(), town.path(FORMS[1]));
    let (hand, [door, pane, safe]) =
        (scene.spawn(Name::new("hand")), ["left/door", "left/pane", "right/safe"].map(|it| at(&scene, it).unwrap()));
    scene.set_parent(door, Some(hand)).unwrap();
    scene.set_parent(pane, Some(safe)).unwrap();
    set(&mut scene, safe, Name::new("vault"));
    scene.save(&save).unwrap();
    let loaded = open(&save);
    let found = ["hand/door", "left/door", "right/vault/pane", "left/pane", "right/safe"];
    assert_eq!(found.map(|it| at(&loaded, it).is_some()), [true, false, true, false, false]);
}

#[test]
fn the_copies_along_a_path_keep_their_edits() {
    let mut scene = game();
    let post = Look::Meshes(MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte()), 1.0);
    let path = Path::catmull_rom([Vec3::ZERO, Vec3::X * 2.0, Vec3::X * 4.5]);
    let fence = scene.spawn((Name::new("fence"), PathDisplay::new(path, [PathStyle::new(post)])));
    scene.update();
    let posts: Vec<Entity> = scene.hierarchy().children(fence).collect();
    scene.despawn(posts[1]);
    scene.spawn((Name::new("bird"), Parent(posts[2])));
    let (wanted, mut loaded) = (scene.get::<Transform>(posts[2]).copied(), game());
    loaded.load(Source::bytes(FORMS[0], scene.encode(FORMS[0], None).unwrap())).unwrap();
    loaded.settle();
    assert_eq!(loaded.hierarchy().children(named(&loaded, "fence")).count(), posts.len() - 1);
    assert_eq!(loaded.get::<Transform>(loaded.get::<Parent>(named(&loaded, "bird")).unwrap().0).copied(), wanted);
}

#[test]
fn an_edit_whose_node_is_gone_is_reported_stays_in_the_file_and_returns_with_the_node() {
    let folder = tempfile::tempdir().unwrap();
    let (mut scene, save, first) = (game(), folder.path().join(FORMS[0]), hut(&[("wall", 1.0), ("door", 2.0)]));
    place(&mut scene, "owner", &first.save(&folder));
    change(&mut scene, "door", |it: &mut Transform| it.translation.y = 7.0);
    scene.spawn((Name::new("lamp"), Parent(named(&scene, "door")), Light::point(1.0)));
    scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::default()));
    scene.save(&save).unwrap();

    hut(&[("wall", 1.0), ("gate", 2.0)]).save(&folder);
    let mut loaded = open(&save);
    let [report] = &loaded.load_status().lost_edits[..] else { panic!("one report is due") };
    assert!(report.contains("model.glb") && report.contains("\"door\" is gone"), "{report}");
    assert_eq!([position(&loaded, "wall"), position(&loaded, "gate")], [Vec3::X, 2.0 * Vec3::X]);
    let flags = ["render", FORMS[0], "--validate", "--size", "8x8", "--frames", "3", "-o", "out.png"];
    let said = String::from_utf8(scoria().args(flags).current_dir(&folder).output().unwrap().stderr).unwrap();
    assert_eq!(said.matches("\"door\" is gone").count(), 1, "{said}");
    loaded.save(&save).unwrap();
    loaded.discard_lost_edits();
    loaded.save(folder.path().join(FORMS[1])).unwrap();

    first.save(&folder);
    let [mut kept, dropped] = FORMS.map(|it| open(&folder.path().join(it)));
    assert_eq!([position(&kept, "door").y, position(&dropped, "door").y], [7.0, 0.0]);
    assert!(at(&kept, "door/lamp").is_some() && kept.load_status().lost_edits.is_empty());
    assert_eq!(<&Light>::query().iter(&dropped.world).count(), 0);
}

#[test]
fn a_reload_of_a_model_or_a_prefab_keeps_entities_edits_and_components_that_are_not_saved() {
    struct Held(u8);
    let town = Town::new();
    let mut scene = game();
    scene.assets().reload_on_change(true);
    place(&mut scene, "town", &town.path("street.scene"));
    let [door, wall] = ["right/door", "right/wall"].map(|it| at(&scene, it).unwrap());
    change(&mut scene, "right/door", |it: &mut Transform| it.translation.y = 7.0);
    set(&mut scene, wall, Held(5));
    scene.despawn(at(&scene, "right/pane").unwrap());
    paint(&scene, "right/door").edit(|it| it.roughness = 0.25);

    let check = |scene: &mut Scene, new: &str| {
        eventually(new, || (scene.update(), at(scene, new)).1);
        scene.settle();
        assert_eq!(["right/door", "right/wall", "right/pane"].map(|it| at(scene, it)), [Some(door), Some(wall), None]);
        assert_eq!((position(scene, "right/door").y, position(scene, "left/door").z), (7.0, 0.5));
        assert_eq!((scene.get::<Held>(wall).unwrap().0, position(scene, "right/wall").x), (5, 1.5));
        assert_eq!(paint(scene, "right/door").read().roughness, 0.25);
    };
    hut(&[("chimney", 0.0), ("pane", 3.0), ("door", 2.0), ("wall", 1.5)]).save(&town.0);
    check(&mut scene, "right/chimney");
    town.write_house(|it| _ = it.spawn((Name::new("porch"), Parent(named(it, "house")))));
    check(&mut scene, "right/porch");
}

#[test]
fn what_a_clip_does_is_no_edit_and_a_joint_that_was_posed_is_found_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let (mut scene, save, figure) = (game(), folder.path().join(FORMS[0]), folder.path().join("figure.glb"));
    let export = |sides| std::fs::write(&figure, Figure { sides, ..Figure::default() }.document().glb()).unwrap();
    export(["Left", "Right"]);
    let [played, posed] =
        [("played", &toy().save(&folder)), ("posed", &figure)].map(|it| place(&mut scene, it.0, it.1));
    set(&mut scene, played, Animator::playing("slide"));
    (0..3).for_each(|_| pass(&mut scene, 0.2));
    edit(&mut scene, posed, |it: &mut Pose| it.set_local("LeftHand", Transform::at(0.0, 1.0, 3.0))).unwrap();
    scene.update();
    scene.save(&save).unwrap();
    assert!(!std::fs::read_to_string(&save).unwrap().contains("$override"));

    // The joints of the two sides swap their indices.
    export(["Right", "Left"]);
    let mut loaded = open(&save);
    let posed = named(&loaded, "posed");
    let hands = ["LeftHand", "RightHand"].map(|hand| edit(&mut loaded, posed, |it: &mut Pose| it.local(hand)).unwrap());
    assert_eq!(hands.map(|it| it.translation.z), [3.0, 0.0]);
}

/// Loads a file, changes it, and saves it under its own name.
fn rework(path: &FilePath, change: impl FnOnce(&mut Scene)) {
    let mut scene = open(path);
    change(&mut scene);
    scene.save(path).unwrap();
}

#[test]
fn namesakes_in_a_prefab_that_is_edited_keep_their_edits_however_they_move_come_and_go() {
    let folder = tempfile::tempdir().unwrap();
    let [prefab, level] = FORMS.map(|it| folder.path().join(it));
    let (mut scene, mesh) = (game(), MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte()));
    let spawn = |scene: &mut Scene, code: u32, x: f32, mesh: &MeshInstance| {
        scene.spawn((
            Name::new("crate"),
            Transform::at(x, 0.0, 0.0),
            mesh.clone(),
            Lock { code, tries: 0, log: Vec::new() },
        ));
    };
    (1..5).for_each(|it| spawn(&mut scene, it, it as f32, &mesh));
    scene.save(&prefab).unwrap();
    let mut scene = game();
    place(&mut scene, "owner", &prefab);
    <&mut Lock>::query().for_each_mut(&mut scene.world, |it| it.tries = 10 * it.code);
    paint(&scene, "crate").edit(|it| it.roughness = 0.25);
    scene.save(&level).unwrap();

    rework(&prefab, |scene| {
        let all: Vec<Entity> = <(Entity, &Lock)>::query().iter(&scene.world).map(|it| *it.0).collect();
        all.iter().for_each(|&it| edit(scene, it, |it: &mut Transform| it.translation.x += 1.0));
        [all[0], all[3]].into_iter().for_each(|it| _ = scene.despawn(it));
    });
    rework(&prefab, |scene| spawn(scene, 5, 4.0, &scene.get::<MeshInstance>(named(scene, "crate")).unwrap().clone()));
    let mut loaded = open(&level);
    let mut locks: Vec<_> = <&Lock>::query().iter(&loaded.world).map(|it| (it.code, it.tries)).collect();
    locks.sort();
    assert_eq!(locks, [(2, 20), (3, 30), (5, 0)]);
    assert_eq!((paint(&loaded, "crate").read().roughness, loaded.load_status().lost_edits.len()), (0.25, 1));
}

#[test]
fn an_edit_of_a_material_stays_when_the_prefab_edits_that_model_too() {
    for reloads in [false, true] {
        let town = Town::new();
        let (mut scene, save) = (game(), town.path(FORMS[0]));
        scene.assets().reload_on_change(reloads);
        place(&mut scene, "town", &town.path("street.scene"));
        paint(&scene, "door").edit(|it| it.roughness = 0.25);
        scene.save(&save).unwrap();
        rework(&town.path("house.scene.json"), |it| paint(it, "door").edit(|it| it.base_color = Vec3::X));
        if reloads {
            eventually("the reload", || {
                scene.settle();
                (paint(&scene, "door").read().base_color == Vec3::X).then_some(())
            });
            scene.save(&save).unwrap();
        }
        rework(&save, |_| {});
        let material = paint(&open(&save), "door").read().clone();
        assert_eq!((material.roughness, material.base_color), (0.25, Vec3::X));
    }
}

#[test]
fn the_copies_of_a_spawned_scene_keep_its_edits_of_materials_to_themselves() {
    let town = Town::new();
    let (mut scene, save) = (town.placed(), town.path(FORMS[0]));
    paint(&scene, "door").edit(|it| it.roughness = 0.25);
    scene.save(town.path("painted.scene")).unwrap();
    let mut scene = game();
    let painted = scene.assets().scene(town.path("painted.scene"));
    scene.spawn_scene(&painted, None).unwrap();
    place(&mut scene, "plain", &town.path("model.glb"));
    for _ in 0..3 {
        assert_eq!(["town/door", "plain/door"].map(|it| paint(&scene, it).read().roughness), [0.25, 1.0]);
        scene.save(&save).unwrap();
        scene = open(&save);
    }
}

#[test]
fn a_handle_that_a_game_keeps_is_still_that_of_the_worlds_prefabs_after_a_load() {
    let town = Town::new();
    let (mut scene, save) = (town.placed(), town.path(FORMS[0]));
    let kept = Prefab(scene.assets().scene(town.path("street.scene")));
    scene.save(&save).unwrap();
    rework(&town.path("street.scene"), |it| _ = it.spawn(Name::new("lamp post")));
    let mut other = game();
    for scene in [&mut scene, &mut other] {
        scene.load(&save).unwrap();
        scene.settle();
        assert!(at(scene, "town/lamp post").is_some());
        let placed = scene.get::<Prefab>(named(scene, "town")).unwrap().clone();
        assert_eq!(placed, Prefab(scene.assets().scene(town.path("street.scene"))));
    }
    assert_eq!(scene.get(named(&scene, "town")), Some(&kept));
}

#[test]
fn taking_a_model_off_a_prefabs_node_takes_the_prefabs_edits_of_it_too() {
    let town = Town::new();
    let (mut scene, save) = (town.placed(), town.path(FORMS[0]));
    scene.remove_component::<Model>(at(&scene, "left/house").unwrap());
    scene.settle();
    scene.save(&save).unwrap();
    let mut loaded = open(&save);
    assert_eq!((loaded.world.len(), loaded.load_status().lost_edits), (scene.world.len(), Vec::new()));
}

#[test]
fn edits_of_primitives_follow_their_materials_when_the_slots_change_places() {
    let folder = tempfile::tempdir().unwrap();
    let export = |slots: [usize; 3]| {
        let mut doc = hut(&[("car", 0.0)]);
        doc.json["materials"] =
            (1..4).map(|it| json!({"name": it.to_string(), "emissiveFactor": [0.25 * it as f32, 0, 0]})).collect();
        let primitive = doc.json["meshes"][0]["primitives"][0].clone();
        doc.json["meshes"][0]["primitives"] = slots.iter().map(|_| primitive.clone()).collect();
        slots
            .iter()
            .enumerate()
            .for_each(|(slot, it)| doc.json["meshes"][0]["primitives"][slot]["material"] = json!(it));
        doc.save(&folder)
    };
    let (mut scene, save) = (game(), folder.path().join(FORMS[0]));
    place(&mut scene, "owner", &export([0, 1, 2]));
    <&mut MeshInstance>::query().for_each_mut(&mut scene.world, |it| it.draw_distance = it.material.read().emissive.x);
    change(&mut scene, "car", |it: &mut Transform| it.translation.y = 7.0);
    scene.save(&save).unwrap();
    for slots in [[1, 0, 2], [2, 1, 0], [0, 2, 1]] {
        export(slots);
        rework(&save, |it| {
            let mut all = <&MeshInstance>::query();
            assert_eq!(all.iter(&it.world).filter(|it| it.draw_distance == it.material.read().emissive.x).count(), 3);
            assert_eq!((position(it, "car").y, it.world.len(), it.load_status().lost_edits), (7.0, 4, Vec::new()));
        });
    }
}

#[test]
fn an_edit_follows_its_name_into_a_prefab_that_is_written_anew_with_other_ids() {
    let folder = tempfile::tempdir().unwrap();
    let (prefab, save) = (folder.path().join("row.scene"), folder.path().join(FORMS[0]));
    let write = |names: &[&str]| {
        let mut scene = game();
        let row = scene.spawn((Name::new("row"), Transform::IDENTITY));
        names.iter().for_each(|&it| _ = scene.spawn((Name::new(it), Transform::IDENTITY, Parent(row))));
        scene.save_subtree(row, &prefab).unwrap();
    };
    write(&["red", "green"]);
    let mut scene = game();
    place(&mut scene, "level", &prefab);
    change(&mut scene, "level/red", |it: &mut Transform| it.translation.x = 5.0);
    scene.save(&save).unwrap();

    write(&["blue", "green", "red"]);
    let loaded = open(&save);
    assert_eq!(["level/blue", "level/green", "level/red"].map(|it| position(&loaded, it).x), [0.0, 0.0, 5.0]);
}

#[test]
fn an_edit_of_one_of_a_prefabs_equal_textures_stays_with_that_one() {
    let (folder, mut scene) = (tempfile::tempdir().unwrap(), Scene::new());
    let [prefab, level] = ["twins.scene.json", "level.scene.json"].map(|it| folder.path().join(it));
    let grey = |code: u8| Texture::new([1, 1], Encoding::Srgb, vec![code; 4]).unwrap();
    let shader = Shader::default().with_parameter("image", Map::new(grey(10))).unwrap();
    let material = matte().with_map(MapKind::BaseColor, Map::new(grey(10)));
    let material = material.with(|it| it.custom = Some(ShaderInstance::new(shader)));
    let root = scene.spawn((Name::new("ball"), MeshInstance::new(Mesh::sphere(1.0), material)));
    scene.save_subtree(root, &prefab).unwrap();
    let both = |scene: &mut Scene| {
        scene.settle();
        let material = <&MeshInstance>::query().iter(&scene.world).next().unwrap().material.read().clone();
        let shader = material.custom.unwrap().shader().read().clone();
        let scoria::Parameter::Image(image) = &shader.parameters()["image"] else { panic!() };
        [material.maps[&MapKind::BaseColor].texture.clone(), image.texture.clone()]
    };
    for (edited, wanted) in [[200, 10], [10, 200]].into_iter().enumerate() {
        let mut scene = game();
        place(&mut scene, "twins", &prefab);
        both(&mut scene)[edited].set(grey(200));
        scene.save(&level).unwrap();
        assert_eq!(both(&mut open(&level)).map(|it| it.read().to_rgba8()[0]), wanted);
    }
}

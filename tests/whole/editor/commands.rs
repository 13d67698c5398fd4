use scoria::UndoStack;
use serde_json::json;

use super::*;
use crate::glb::Doc;
use crate::serialize::saving::named;

fn place(scene: &mut Scene, entity: Entity) -> Vec3 {
    scene.update();
    scene.hierarchy().world_transform(entity).unwrap().translation.into()
}

#[test]
fn copies_refer_to_each_other_keep_their_overrides_and_stay_where_they_were() {
    let (folder, mut undo) = (tempfile::tempdir().unwrap(), UndoStack::default());
    let mut app = open(&write_level(folder.path()));
    let [statue, guard, house] = ["statue 1", "guard 1", "house 2"].map(|it| named(&app, it));
    let tip = app.find(statue, "tip").unwrap();
    let copies = undo.edit(&mut app, "", |edit| {
        edit.set([(tip, Transform::at(0.0, 7.0, 0.0))])?;
        edit.set([(house, Transform::at(5.0, 1.0, 0.0).looking_at(Vec3::ZERO).with_scale(Vec3::splat(2.0)))])?;
        edit.reparent(&[statue, guard], Some(house))?;
        assert_near(place(edit.scene, tip), vec3(1.0, 7.0, 2.0), 1e-5);
        let copied = edit.scene.copy(&[statue, guard, tip])?;
        edit.despawn(&[house])?;
        assert_eq!(edit.paste(&copied)?, [statue, guard]);
        edit.paste(&copied)
    });
    let [statue, guard] = copies.unwrap()[..] else { panic!() };
    let tip = app.find(statue, "tip").unwrap();
    assert_near(place(&mut app, tip), vec3(1.0, 7.0, 2.0), 1e-5);
    assert_eq!(app.get::<Guard>(guard).unwrap().watches, Some(statue));
    let refused = undo.edit(&mut app, "other", |edit| edit.reparent(&[statue], Some(tip)));
    assert!(matches!(refused, Err(scoria::SceneError::Cycle)) && app.get::<Parent>(statue).is_none());
}

#[test]
fn what_referred_to_an_entity_does_so_again_once_that_is_cut_and_pasted() {
    let (folder, mut undo) = (tempfile::tempdir().unwrap(), UndoStack::default());
    let path = write_level(folder.path());
    let mut app = open(&path);
    let (statue, before) = (named(&app, "statue 1"), std::fs::read(&path).unwrap());
    let cut = app.copy(&[statue]).unwrap();
    undo.edit(&mut app, "cut", |edit| edit.despawn(&[statue])).unwrap();
    undo.edit(&mut app, "paste", |edit| edit.paste(&cut)).unwrap();
    app.save(&path).unwrap();
    let reopened = open(&path);
    assert_eq!(reopened.get::<Guard>(named(&reopened, "guard 1")).unwrap().watches, Some(named(&reopened, "statue 1")));
    assert!(undo.undo(&mut app).unwrap() && undo.undo(&mut app).unwrap());
    app.save(&path).unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn edits_of_a_material_are_undone_and_redone_after_the_artist_has_exported_its_model_again() {
    let (folder, mut undo, mut app) = (tempfile::tempdir().unwrap(), UndoStack::default(), game());
    let (level, export) = (folder.path().join("level.scene.json"), |node: &str, metallic: f32| {
        let mut doc = Doc::new();
        let paint =
            doc.add("materials", json!({"name": "paint", "pbrMetallicRoughness": {"metallicFactor": metallic}}));
        let mesh = doc.mesh(&Mesh::cuboid(Vec3::ONE), paint);
        doc.root(json!({"name": node, "mesh": mesh}));
        doc.save(&folder)
    });
    app.assets().reload_on_change(true);
    let model = app.assets().model(export("old", 0.0));
    let root = app.spawn((Transform::IDENTITY, Model::new(model)));
    app.settle();
    let paint = |scene: &Scene, node: &str| scene.get::<MeshInstance>(named(scene, node)).unwrap().material.clone();
    for roughness in [0.25, 0.5] {
        let material = paint(&app, "old");
        undo.edit(&mut app, "", |edit| edit.set_asset(&material, material.read().clone().with_roughness(roughness)))
            .unwrap();
        undo.commit(&mut app);
    }
    export("new", 0.75);
    eventually("the reload", || (app.update(), app.find(root, "new")).1);
    for (is_undo, roughness) in [(true, 0.25), (true, 1.0), (false, 0.25), (false, 0.5)] {
        assert!(if is_undo { undo.undo(&mut app) } else { undo.redo(&mut app) }.unwrap());
        app.save(&level).unwrap();
        for material in [paint(&app, "new"), paint(&open(&level), "new")] {
            assert_eq!((material.read().roughness, material.read().metallic), (roughness, 0.75));
        }
        assert_eq!(std::fs::read_to_string(&level).unwrap().contains("roughness"), roughness < 1.0);
    }
}

#[test]
fn a_prefab_takes_the_place_of_its_entities_and_its_overrides_are_listed_reverted_and_applied() {
    let (folder, mut undo) = (tempfile::tempdir().unwrap(), UndoStack::default());
    let (path, prefab) = (write_level(folder.path()), folder.path().join("Pair of é.scene.json"));
    let mut app = open(&path);
    let [statue, guard, house] = ["statue 1", "guard 1", "house 2"].map(|it| named(&app, it));
    let (tip, lamp) = (app.find(statue, "tip").unwrap(), app.find(house, "lamp").unwrap());
    let (before, count) = ([tip, lamp].map(|it| place(&mut app, it)), app.world.len());
    let outside = undo.edit(&mut app, "", |edit| edit.make_prefab(&[guard], &prefab)).unwrap_err();
    assert!(outside.to_string().contains("outside the subtree") && !prefab.exists(), "{outside}");
    let first = undo.edit(&mut app, "", |edit| edit.make_prefab(&[statue, house], &prefab)).unwrap();
    [tip, lamp].into_iter().zip(before).for_each(|(it, before)| assert_near(place(&mut app, it), before, 1e-5));
    assert!(app.world.len() == count + 2 && app.get::<Guard>(guard).unwrap().watches == Some(statue));
    assert_eq!(app.overrides(first).unwrap(), []);

    let second = undo.edit(&mut app, "", |edit| edit.scene.copy(&[first]).and_then(|it| edit.paste(&it))).unwrap()[0];
    let still = app.find(statue, "still").unwrap();
    undo.edit(&mut app, "", |edit| {
        edit.set([(lamp, Light::point(9.0).with_range(3.0))])?;
        edit.despawn(&[still])
    })
    .unwrap();
    let overrides = app.overrides(first).unwrap();
    let [deleted, intensity, range] =
        ["", "Light/intensity", "Light/range"].map(|path| overrides.iter().find(|it| it.path == path).unwrap().clone());
    assert_eq!((overrides.len(), deleted.entity, range.entity), (3, still, lamp));
    undo.edit(&mut app, "revert", |edit| edit.revert(first, &[range])).unwrap();
    undo.edit(&mut app, "apply", |edit| edit.apply(first, &[intensity, deleted])).unwrap();
    let state = |scene: &Scene, root: Entity| {
        let [statue, lamp] = ["statue 1", "lamp"].map(|it| scene.find(root, it).unwrap());
        (
            *scene.get::<Light>(lamp).unwrap(),
            scene.find(statue, "still").is_some(),
            scene.overrides(root).unwrap().len(),
        )
    };
    assert_eq!([first, second].map(|it| state(&app, it)), [(Light::point(9.0), false, 0); 2]);
    app.save(&path).unwrap();
    let reopened = open(&path);
    assert_eq!(<&Light>::query().iter(&reopened.world).filter(|it| it.intensity == 9.0).count(), 2);
    undo.undo(&mut app).unwrap();
    assert_eq!(
        [first, second].map(|it| state(&app, it)),
        [(Light::point(9.0), false, 2), (Light::point(5.0), true, 0)]
    );
}

#[test]
fn every_component_can_be_added_and_then_saved_or_says_that_it_needs_a_file() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Mood {
        Angry { at: (u8, String), facing: Quat },
        Calm,
    }
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Boss {
        speed: f32,
        offset: Vec3,
        mood: Mood,
        loot: Vec<u32>,
        #[serde(default = "seven")]
        lives: u32,
    }
    fn seven() -> u32 {
        7
    }
    let (mut app, mut undo, mut refused) = (game(), UndoStack::default(), Vec::new());
    app.registry().add::<Boss>("Boss").starts_as(|| Guard { watches: None, patience: 3.0 });
    let names: Vec<&str> = app.registry().editable().filter(|it| *it != "Parent").collect();
    for name in names {
        let added = undo.edit(&mut app, name, |edit| {
            let entity = edit.spawn((Transform::IDENTITY,));
            edit.add(&[entity], name)
        });
        refused.extend(added.err().map(|why| why.to_string()));
    }
    let mut copy = game();
    copy.registry().add::<Boss>("Boss");
    copy.load(scoria::Source::bytes("a.scene", app.encode("a.scene", None).unwrap())).unwrap();
    let mood = Mood::Angry { at: (0, String::new()), facing: Quat::IDENTITY };
    let boss = Boss { speed: 1.0, offset: Vec3::ZERO, mood, loot: Vec::new(), lives: 7 };
    assert!(<&Boss>::query().iter(&copy.world).eq([&boss]));
    assert_eq!(<&Guard>::query().iter(&copy.world).next().unwrap().patience, 3.0);
    assert!(refused.len() <= 5 && refused.iter().all(|it| it.contains("from a file")), "{refused:#?}");
    app.device = options();
    app.capture([32, 32], 3).unwrap();
}

#[test]
fn an_edit_of_several_changes_one_number_of_each_and_another_variant_gets_its_fields() {
    let (mut app, mut undo) = (game(), UndoStack::default());
    let all = [1.0, 2.0].map(|it| app.spawn((Transform::at(it, it, it), Light::point(it))));
    let mut change = |name: &str, change: &dyn Fn(&mut scoria::ReflectedValue)| {
        let mut new = app.resources.get::<scoria::Registry>().unwrap().get(&app.world, all[0], name).unwrap();
        let old = new.value.clone();
        change(&mut new);
        undo.edit(&mut app, name, |edit| edit.set_fields(&all, name, &old, &mut new)).unwrap();
    };
    change("Transform", &|it| it.set("translation", &vec3(1.0, 8.0, 1.0)).unwrap());
    change("Light", &|it| {
        let scoria_engine::Value::Map(fields) = &mut *it.value else { panic!() };
        fields[0].1 = scoria_engine::Value::Map(vec![("Tube".into(), scoria_engine::blank())]);
    });
    assert_eq!(all.map(|it| app.get::<Transform>(it).unwrap().translation), [vec3(1.0, 8.0, 1.0), vec3(2.0, 8.0, 2.0)]);
    assert_eq!(all.map(|it| *app.get::<Light>(it).unwrap()), [1.0, 2.0].map(|it| Light::tube(it, 1.0, 1.0)));
}

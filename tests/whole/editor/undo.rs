use fastrand::Rng;
use scoria::UndoStack;

use super::*;

/// One that may be refused.
fn edit_at_random(rng: &mut Rng, scene: &mut Scene, undo: &mut UndoStack, folder: &Path, applies: bool) -> (u8, bool) {
    let all = scene.all_entities();
    let mut some: Vec<Entity> = (0..rng.usize(1..4)).filter_map(|_| rng.choice(&all).copied()).collect();
    some.dedup();
    let (kind, at, other) = (rng.u8(..19), within(rng, Vec3::splat(3.0)), *rng.choice(&all).unwrap());
    let root = *scene.roots_of_members().get(&other).unwrap_or(&other);
    let terrain = <&Terrain>::query().iter(&scene.world).next().cloned();
    let outcome = undo.edit(scene, &kind.to_string(), |edit| match kind {
        0 => edit.set(some.iter().map(|&it| (it, Transform::from_translation(at).looking_at(Vec3::Y * 9.0)))),
        1 if all.len() > 25 => edit.despawn(&some),
        2 => edit.reparent(&some, rng.bool().then_some(other)),
        3 if all.len() < 150 => edit.scene.copy(&some).and_then(|it| edit.paste(&it)).map(drop),
        4 => {
            let copied = edit.scene.copy(&some)?;
            edit.despawn(&[some[0], other])?;
            edit.paste(&copied).map(drop)
        }
        5 => edit.set([(other, Name::new(format!("é {at}")))]),
        6 => edit.add(
            &some,
            rng.choice(["Light", "Camera", "Decal", "Guard", "Outline", "MeshInstance", "Static"]).unwrap(),
        ),
        7 => {
            let names = edit.scene.resources.get::<scoria::Registry>().unwrap().components(&edit.scene.world, other);
            rng.choice(names).map_or(Ok(()), |name| edit.remove(&[other], name))
        }
        8 => {
            let meshes: Vec<MeshInstance> = <&MeshInstance>::query().iter(&edit.scene.world).cloned().collect();
            rng.choice(meshes)
                .map_or(Ok(()), |it| edit.set_asset(&it.material, it.material.read().clone().with_roughness(rng.f32())))
        }
        9 => {
            let model = Model::new(edit.scene.assets().model(folder.join("model.glb")).wait()?);
            if rng.bool() {
                edit.set([(other, model)])
            } else {
                let new = edit.spawn((model,));
                edit.set([(new, Parent(other))])
            }
        }
        10 => terrain.map_or(Ok(()), |it| {
            edit.sculpt(&it, at.truncate(), 2.0, |height, weight| height + weight);
            edit.smooth(&it, at.truncate(), 3.0, 0.5);
            edit.paint(&it, at.truncate(), 2.0, 1, 0.5)
        }),
        11 => {
            let scatter = <(Entity, &Scatter)>::query().iter(&edit.scene.world).next().map(|it| *it.0);
            scatter.map_or(Ok(()), |it| edit.sow(it, at.truncate(), 3.0, -0.5))
        }
        12 => edit.set_environment(Environment::default().with(|it| it.ambient = at.abs())),
        13 => edit.make_prefab(&some, &folder.join(format!("{}.scene", rng.u64(..)))).map(drop),
        14 | 15 => {
            let mut overrides = edit.scene.overrides(root)?;
            overrides.retain(|_| rng.bool());
            if kind == 14 || !applies { edit.revert(root, &overrides) } else { edit.apply(root, &overrides) }
        }
        16 => edit.set([(other, Guard { watches: Some(some[0]), patience: at.x })]),
        // A drag.
        17 => (0..3).try_for_each(|_| edit.set([(other, Transform::from_translation(within(rng, Vec3::ONE)))])),
        _ => {
            edit.spawn((Transform::from_translation(at), Light::point(1.0)));
            Ok(())
        }
    });
    undo.commit(scene);
    scene.settle();
    (kind, outcome.is_ok())
}

#[test]
fn undoing_random_edits_gives_each_earlier_file_byte_for_byte_and_redoing_them_each_later_one() {
    let mut kinds = Vec::new();
    for seed in 0..std::env::var("EDITED_LEVELS").map_or(4, |it| it.parse().unwrap()) {
        let (folder, mut rng, mut undo) = (tempfile::tempdir().unwrap(), Rng::with_seed(seed), UndoStack::default());
        let path = write_level(folder.path());
        let (mut app, hut) = (open(&path), std::fs::read(folder.path().join("hut.scene.json")).unwrap());
        let mut files = vec![(std::fs::read_to_string(&path).unwrap(), 99)];
        while files.len() <= 300 {
            let before = undo.state();
            let (kind, is_made) = edit_at_random(&mut rng, &mut app, &mut undo, folder.path(), seed % 2 == 0);
            let now = file(&mut app, &path);
            if undo.state() == before {
                assert_same(&now, &files.last().unwrap().0, &format!("seed {seed}: edit {kind}, which made no step"));
            } else {
                files.push((now, kind));
            }
            kinds.extend(is_made.then_some(kind));
            while rng.u8(..8) == 0 && undo.undo(&mut app).unwrap() {
                let undone = files.pop().unwrap().1;
                assert_same(
                    &file(&mut app, &path),
                    &files.last().unwrap().0,
                    &format!("seed {seed}: after undoing {undone} at once"),
                );
            }
        }
        for pair in files.windows(2).rev() {
            assert!(undo.undo(&mut app).unwrap());
            assert_same(&file(&mut app, &path), &pair[0].0, &format!("seed {seed}: after undoing {}", pair[1].1));
        }
        assert!(!undo.undo(&mut app).unwrap() && std::fs::read(folder.path().join("hut.scene.json")).unwrap() == hut);
        for (wanted, kind) in &files[1..] {
            assert!(undo.redo(&mut app).unwrap());
            assert_same(&file(&mut app, &path), wanted, &format!("seed {seed}: after redoing {kind}"));
        }
        app.save(&path).unwrap();
        let names = |scene: &Scene| {
            let mut all = <(Entity, Option<&Name>, &Transform)>::query();
            let mut all = Vec::from_iter(all.iter(&scene.world).map(|it| format!("{:?} {:?}\n", it.1, it.2)));
            all.sort();
            all.concat()
        };
        // A prefab that includes one which was applied to follows by hot reload, which needs a window.
        if seed % 2 == 1 {
            assert_same(&names(&open(&path)), &names(&app), &format!("seed {seed}, opened again"));
        }
    }
    assert!((0..19).all(|it| kinds.contains(&it)), "{kinds:?}");
}

#[test]
fn going_back_to_a_checkpoint_restores_the_file_and_the_steps_of_undo_whatever_the_game_did() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Score(u32, Entity);
    for seed in 0..6 {
        let (folder, mut rng, mut undo) = (tempfile::tempdir().unwrap(), Rng::with_seed(seed), UndoStack::default());
        let path = write_level(folder.path());
        let mut app = open(&path);
        let guard = crate::serialize::saving::named(&app, "guard 1");
        app.registry().add_resource::<Score>("Score");
        app.resources.insert(Score(1, guard));
        let first = file(&mut app, &path);
        (0..15).for_each(|_| _ = edit_at_random(&mut rng, &mut app, &mut undo, folder.path(), true));
        let (level, entities, mut checkpoint) = (file(&mut app, &path), app.all_entities(), app.checkpoint().unwrap());

        let mut games = UndoStack::default();
        for _ in 0..30 {
            edit_at_random(&mut rng, &mut app, &mut games, folder.path(), false);
            app.step(0.1);
        }
        app.resources.insert(Score(2, guard));
        (seed % 2 == 0).then(|| app.load(folder.path().join("hut.scene.json")).unwrap());
        app.step(0.1);

        app.go_back(&mut checkpoint).unwrap();
        assert_same(&file(&mut app, &path), &level, &format!("seed {seed}"));
        assert!(app.world.len() == entities.len() && entities.iter().all(|&it| app.world.contains(it)));
        while undo.undo(&mut app).unwrap() {}
        assert_same(&file(&mut app, &path), &first, &format!("seed {seed}, undone"));
    }
}

mod commands;
#[cfg(all(feature = "gui", feature = "physics"))]
mod shipping;
mod undo;
#[cfg(all(feature = "gui", feature = "navigation", target_os = "linux"))]
mod window;

use std::path::{Path, PathBuf};

use scoria::prelude::*;

use crate::support::everything::toy;
use crate::support::*;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Guard {
    watches: Option<Entity>,
    patience: f32,
}

fn game() -> App {
    let mut app = App::new("");
    app.registry().add::<Guard>("Guard");
    app
}

/// With a model, a prefab that has that model, a terrain from a file, and components that the program lacks.
fn write_level(folder: &Path) -> PathBuf {
    let (mut app, model, path) = (game(), toy().save(folder), folder.join("level.scene.json"));
    let model = app.assets().model(model);
    let hut = app.spawn((Name::new("hut"), Transform::IDENTITY, MeshInstance::new(Mesh::cone(1.0, 1.0), matte())));
    app.spawn((Name::new("lamp"), Parent(hut), Transform::at(0.0, 2.0, 0.0), Light::point(5.0)));
    app.spawn((Name::new("toy"), Parent(hut), Transform::at(1.0, 0.0, 0.0), Model::new(&model)));
    app.settle();
    app.save_subtree(hut, folder.join("hut.scene.json")).unwrap();
    app.despawn(hut);

    image::GrayImage::from_fn(9, 9, |x, y| [(x * y) as u8].into()).save(folder.join("heights.png")).unwrap();
    let terrain = Terrain::new(app.assets().height_map(folder.join("heights.png")), 1.0, 2.0);
    let layers = [0, 1].map(|_| TerrainLayer::new(matte(), 1.0));
    let ground =
        app.spawn((Name::new("ground"), Transform::IDENTITY, terrain.with_layers(layers, SplatMap::default())));
    app.spawn((Name::new("wood"), Scatter::new(ground, &model, 0.1)));
    let hut = app.assets().scene(folder.join("hut.scene.json"));
    for index in 0..3 {
        let at = Transform::at(index as f32, 0.0, 2.0);
        let statue = app.spawn((Name::new(format!("statue {index}")), at, Model::new(&model)));
        app.spawn((Name::new(format!("house {index}")), at, Prefab(hut.clone())));
        app.spawn((
            Name::new(format!("guard {index}")),
            at,
            Guard { watches: Some(statue), patience: 1.0 },
            Camera::default(),
        ));
        app.spawn((Parent(statue), at, Decal::new(matte())));
    }
    app.settle();
    app.save(&path).unwrap();
    let text = std::fs::read_to_string(&path)
        .unwrap()
        .replace(r#""Guard":"#, r##""Stranger": {"likes": {"#": 5}}, "Guard":"##);
    std::fs::write(&path, text).unwrap();
    let mut app = open(&path);
    app.save(&path).unwrap();
    path
}

fn open(path: &Path) -> App {
    let mut app = game();
    app.load(path).unwrap();
    app.settle();
    app
}

fn file(scene: &mut Scene, path: &Path) -> String {
    String::from_utf8(scene.encode(path, None).unwrap()).unwrap()
}

#[track_caller]
fn assert_same(got: &str, wanted: &str, what: &str) {
    let only = |a: &str, b: &str| {
        let b: std::collections::HashSet<&str> = b.lines().collect();
        a.lines().filter(|it| !b.contains(it)).take(40).map(|it| format!("{it:.3000}\n")).collect::<String>()
    };
    assert!(got == wanted, "{what}: got\n{}wanted\n{}", only(got, wanted), only(wanted, got));
}

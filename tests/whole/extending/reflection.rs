//! Components as data, as an editor reads and writes them.

use scoria::prelude::*;
use scoria::{Registry, SceneError};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Turret {
    reach: f32,
    target: Entity,
    paint: Handle<Material>,
}

#[test]
fn a_component_is_edited_by_name_and_its_old_value_undoes_that() {
    let mut scene = Scene::new();
    scene.registry().add::<Turret>("Turret").describe("reach", 1.0..=50.0, "m");
    let [first, second] = [(); 2].map(|()| scene.spawn(Transform::IDENTITY));
    let before = Turret { reach: 5.0, target: first, paint: Material::default().into() };
    let after = Turret { reach: 9.0, target: second, paint: Material::default().into() };
    let turret = scene.spawn((Name::new("east"), before.clone()));
    let (registry, world) = (scene.resources.get::<Registry>().unwrap(), &mut scene.world);
    let now = |world: &scoria::legion::World| <&Turret>::query().get(world, turret).unwrap().clone();
    assert_eq!(registry.components(world, turret), ["Name", "Turret"]);

    let [mut old, mut new] = [(); 2].map(|()| registry.get(world, turret, "Turret").unwrap());
    assert_eq!(new.fields().collect::<Vec<_>>(), ["reach", "target", "paint"]);
    assert_eq!(
        (new.described[0].name, new.described[0].range.clone(), new.described[0].unit),
        ("reach", 1.0..=50.0, "m")
    );
    assert_eq!(new.get::<Entity>("target").unwrap(), first);
    new.set("reach", &9.0)
        .and_then(|()| new.set("target", &second))
        .and_then(|()| new.set("paint", &after.paint))
        .unwrap();
    registry.set(world, turret, "Turret", &mut new).unwrap();
    assert_eq!(now(world), after);

    new.set("reach", &"far").unwrap();
    assert!(registry.set(world, turret, "Turret", &mut new).unwrap_err().to_string().contains("reach"));
    assert_eq!(now(world), after);
    assert!(matches!(new.get::<f32>("rech"), Err(SceneError::Unknown { nearest, .. }) if nearest[0] == "reach"));
    assert!(matches!(registry.get(world, first, "Turet"), Err(SceneError::Unknown { .. })));
    assert!(registry.get(world, first, "Turret").unwrap_err().to_string().contains("the entity has no"));

    registry.set(world, turret, "Turret", &mut old).unwrap();
    assert_eq!(now(world), before);
}

#[test]
fn every_field_survives_a_trip_through_json() {
    let (mut scene, parts) = (Scene::new(), (Light::point(2.0), Camera::default()));
    let parent = scene.spawn(());
    let it = scene.spawn((parts.0, parts.1, Parent(parent)));
    let registry = scene.resources.get::<scoria::Registry>().unwrap();
    for name in ["Light", "Camera"] {
        let mut value = registry.get(&scene.world, it, name).unwrap();
        for field in value.fields().map(String::from).collect::<Vec<_>>() {
            let json: serde_json::Value = value.get(&field).unwrap();
            value.set(&field, &json).unwrap();
        }
        registry.set(&mut scene.world, it, name, &mut value).unwrap();
    }
    assert_eq!((scene.get(it), scene.get(it)), (Some(&parts.0), Some(&parts.1)));
    assert_eq!(registry.get(&scene.world, it, "Light").unwrap().get::<f32>("range").unwrap(), f32::INFINITY);
    assert_eq!(registry.get(&scene.world, it, "Parent").unwrap().fields().count(), 0);
}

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
    assert!(matches!(registry.get(world, first, "Turret"), Err(SceneError::Unknown { .. })));

    registry.set(world, turret, "Turret", &mut old).unwrap();
    assert_eq!(now(world), before);
}

//! The warnings for common mistakes. They are a program of their own, as a program has one logger.

use std::sync::Mutex;

use scoria::prelude::*;

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Keeper;

impl log::Log for Keeper {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        WARNINGS.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[test]
fn each_common_mistake_gets_one_warning_and_a_sound_scene_none() {
    log::set_logger(&Keeper).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    for mistake in [
        "nothing",
        "no camera",
        "no light",
        "`ball` has no `Transform`",
        "Fox.glb",
        "`Follow`",
        "`Scatter`",
        "glow",
        "sky",
        "`Sky::Daylight`",
    ] {
        let mut app = App::new("");
        app.device.validate = true;
        let material = if mistake == "glow" { Material::glow(Vec3::ONE) } else { Material::default() };
        let ball = app.spawn((Transform::IDENTITY, Name::new("ball"), MeshInstance::new(Mesh::sphere(1.0), material)));
        let (camera, light) =
            (app.spawn((Transform::at(0.0, 0.0, 4.0), Camera::default())), app.spawn((Light::sun(1.0),)));
        match mistake {
            "nothing" => {}
            "no camera" => assert!(app.despawn(camera)),
            "no light" | "glow" | "sky" | "`Sky::Daylight`" => assert!(app.despawn(light)),
            "`Follow`" => _ = app.spawn((Follow::new(ball, Vec3::Z, Vec3::ZERO),)),
            "`Scatter`" => {
                let level = Terrain::new(HeightMap::from_fn([9, 9], |_| 0.0).unwrap(), 1.0, 1.0);
                let ground = app.spawn((Transform::IDENTITY, level));
                app.spawn((Scatter::new(ground, Vec::new(), 1.0).with(|it| it.altitudes = [5.0, 6.0]),));
            }
            "Fox.glb" => {
                let fox = app.assets().model("Fox.glb");
                app.spawn((Model::new(fox),));
            }
            _ => assert!(app.remove_component::<Transform>(ball)),
        }
        app.environment().sky = match mistake {
            "sky" => Sky::Studio,
            "`Sky::Daylight`" => Sky::Daylight,
            _ => Sky::None,
        };
        app.capture([8, 8], 4).unwrap();
        let warnings = std::mem::take(&mut *WARNINGS.lock().unwrap());
        let wanted = usize::from(!["nothing", "glow", "sky"].contains(&mistake));
        assert!(warnings.len() == wanted && warnings.iter().all(|it| it.contains(mistake)), "{mistake}: {warnings:?}");
    }
}

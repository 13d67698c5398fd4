//! Presets of quality.

use scoria::prelude::*;

use crate::cornell;
use crate::support::*;

const SMALL: [u32; 2] = [48, 48];

fn room() -> (Scene, Entity) {
    let mut scene = Scene::new();
    cornell::add_box(&mut scene);
    cornell::add_spot(&mut scene);
    let camera = scene.spawn(cornell::front_view());
    (scene, camera)
}

#[test]
fn a_preset_draws_what_its_effects_do_and_changes_no_component() {
    let picture = |quality: Option<Quality>, effects: Effects| {
        let ((mut scene, camera), mut renderer) = (room(), renderer());
        renderer.settings.quality = quality;
        set(&mut scene, camera, effects.clone());
        let picture = renderer.capture(&mut scene, SMALL).unwrap();
        assert_eq!(*scene.get::<Effects>(camera).unwrap(), effects);
        picture
    };
    let medium = Effects::default().with(|it| (it.occlusion_radius, it.bloom) = (0.5, 0.03));
    assert_alike(&picture(Some(Quality::Medium), Effects::default()), &picture(None, medium), 0, 0);
    let high = Effects::default().with(|it| (it.live_gi, it.reflections, it.bloom) = (true, true, 0.2));
    assert_alike(
        &picture(Some(Quality::High), Effects::default().with(|it| it.bloom = 0.2)),
        &picture(None, high),
        2,
        0,
    );
    let jagged = Effects::NONE.with(|it| (it.occlusion_radius, it.bloom) = (0.5, 0.03));
    assert_alike(&picture(Some(Quality::Medium), Effects::NONE), &picture(None, jagged), 0, 0);
    let own = Effects::NONE.with(|it| it.ignores_quality = true);
    assert_alike(&picture(Some(Quality::High), own), &picture(None, Effects::NONE), 0, 0);
}

#[test]
fn only_the_high_ones_have_live_gi_and_baked_light_is_kept() {
    let ((mut scene, _), mut renderer) = (room(), renderer());
    scene.environment().fog = Some(Fog::volumetric(0.05));
    let has_gi = |renderer: &mut Renderer, scene: &mut Scene, quality: Quality| {
        renderer.settings.quality = Some(quality);
        renderer.draw(scene, SMALL).unwrap();
        renderer.graph_json().contains("live GI")
    };
    let all = [Quality::Ultra, Quality::Medium, Quality::High, Quality::Auto];
    assert_eq!(all.map(|it| has_gi(&mut renderer, &mut scene, it)), [true, false, true, false]);
    let settings = ProbeSettings::default().with(|it| it.tracing = Tracing::new(1));
    let probes = renderer.bake_probes(&mut scene, &settings, |_| {}).unwrap();
    scene.spawn((Transform::IDENTITY, probes));
    assert!(!has_gi(&mut renderer, &mut scene, Quality::High));
}

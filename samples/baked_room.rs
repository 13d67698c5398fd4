//! A hall whose light is baked as it starts: lightmaps for what stands still, probes for the walker, and a reflection for
//! the floor. The sun falls on three rugs, and the walker takes on the colour of each. P shows the probes.

#[path = "support/hall.rs"]
mod hall;
#[expect(dead_code, reason = "the floor here is the hall's")]
mod support;

use hall::HALL;
use scoria::Aabb;
use scoria::prelude::*;
use support::figure::Figure;

#[system]
fn show_probes(#[resource] input: &Input, #[resource] settings: &mut RenderSettings) {
    if input.pressed(Key::KeyP) {
        settings.debug_view = if settings.debug_view == DebugView::Off { DebugView::Probes } else { DebugView::Off };
    }
}

/// Up and down the hall, beside the rugs.
#[system(for_each)]
#[filter(component::<Animator>())]
fn stroll(place: &mut Transform, #[resource] time: &Time) {
    let turn = 0.3 * time.elapsed as f32 + 2.25;
    let (at, way) =
        (vec3(3.8 * turn.cos(), 0.0, 0.9 + 0.4 * turn.sin()), vec3(-3.8 * turn.sin(), 0.0, 0.4 * turn.cos()));
    *place = Transform::from_translation(at).looking_at(at - way);
}

fn main() -> scoria::Result {
    let mut app = App::new("Baked room");
    hall::build(&mut app);

    // A game would bake once, and save the scene.
    let (mut baker, middle) = (Renderer::new(&app.device)?, HALL.centre());
    let lightmaps = LightmapSettings::default().with(|it| (it.density, it.tracing.samples) = (Some(6.0), 192));
    baker.bake_lightmaps(&mut app, &lightmaps, |done| eprint!("\rlightmaps: {:.0}% ", 100.0 * done))?;
    let probes = ProbeSettings::default()
        .with(|it| (it.layout, it.bounds, it.spacing) = (ProbeLayout::Grid, Some(HALL), Some(0.8)));
    let volume = baker.bake_probes(&mut app, &probes, |done| eprint!("\rprobes: {:.0}%    ", 100.0 * done))?;
    let image = baker
        .bake_reflection(&mut app, middle, Tracing::new(16), |done| eprint!("\rreflection: {:.0}% ", 100.0 * done))?;
    eprintln!();
    app.spawn((volume,));
    let around = Aabb { min: HALL.min - middle, max: HALL.max - middle };
    app.spawn((Transform::from_translation(middle), ReflectionProbe::new(image, around)));

    let walker = Figure { color: Vec3::splat(0.85), ..Figure::default() }.load()?;
    app.spawn((Transform::IDENTITY, Model::new(walker), Animator::playing("Walk")));
    let (eye, camera) = hall::view();
    app.spawn((eye, camera, Effects::default(), Fly::default()));
    app.add_system(stroll_system()).add_system(show_probes_system());
    app.run_from_args()
}

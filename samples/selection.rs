//! Selection: click to outline, with a panel in egui, markers as sprites, and a swept sphere in gizmos. F1 inspects.

mod support;

use scoria::egui;
use scoria::prelude::*;
use support::figure::Figure;

/// The top of something that can be selected.
struct Unit;

#[derive(Default)]
struct Selecting {
    pick: Option<Pick>,
    outline: Outline,
}

#[system]
#[expect(clippy::too_many_arguments, reason = "a system names all that it uses")]
fn select(
    world: &SubWorld,
    units: &mut Query<(&Unit, Option<&Outline>)>,
    commands: &mut CommandBuffer,
    #[state] state: &mut Selecting,
    #[resource] input: &Input,
    #[resource] picker: &Picker,
    #[resource] hierarchy: &Hierarchy,
    #[resource] gui: &Gui,
) {
    egui::Window::new("Next outline")
        .resizable(false)
        .anchor(egui::Align2::RIGHT_TOP, [-10.0, 10.0])
        .default_width(200.0)
        .show(gui, |ui| {
            ui.add(egui::Slider::new(&mut state.outline.width, 0.0..=12.0).text("width"));
            ui.add(egui::Slider::new(&mut state.outline.fill, 0.0..=1.0).text("fill"));
            ui.add(egui::Slider::new(&mut state.outline.hidden, 0.0..=1.0).text("where hidden"));
            ui.color_edit_button_rgb(state.outline.color.as_mut());
        });
    if let Some(cursor) = input.cursor().filter(|_| input.pressed(MouseButton::Left)) {
        state.pick = Some(picker.at(cursor));
    }
    let Some(hit) = state.pick.take_if(|it| it.is_ready()).and_then(|it| it.hit()) else { return };
    for entity in [hit.entity].into_iter().chain(hierarchy.ancestors(hit.entity)) {
        match units.get(world, entity) {
            Ok((_, None)) => commands.add_component(entity, state.outline),
            Ok(_) => commands.remove_component::<Outline>(entity),
            Err(_) => {}
        }
    }
}

#[system]
fn probe(#[resource] spatial: &Spatial, #[resource] gizmos: &Gizmos, #[resource] time: &Time) {
    let (start, way) = (vec3(1.6, 0.6, 3.0), Vec3::NEG_Z.rotate_y(0.55 * (time.elapsed as f32 - 1.1).sin()));
    let hit = spatial.sweep(Capsule::sphere(start, 0.3), way, 8.0, Layers::ALL);
    let end = start + way * hit.map_or(8.0, |it| it.distance);
    gizmos.arrow(start, end, Pen::new([1.0, 0.9, 0.1]).with_width(2.0));
    gizmos.sphere(end, 0.3, Vec3::ONE);
    hit.into_iter()
        .for_each(|it| gizmos.arrow(it.point, it.point + it.normal * 0.7, Pen::new([1.0, 0.1, 0.1]).on_top()));
}

fn main() -> scoria::Result {
    let mut app = App::new("Selection");
    support::add_floor(&mut app, 400.0)?;
    let pin = |index: u32| {
        let at = (vec2((index % 32) as f32, (index / 32) as f32) - 15.5).abs().element_sum();
        [255, 255, 255, (255.0 * (15.5 - at).min(at - 6.0)) as u8]
    };
    let pin = Map::new(Texture::new([32, 32], Encoding::Srgb, (0..1024).flat_map(pin).collect())?);
    let pin = Material::new(Vec3::ONE)
        .with_map(MapKind::BaseColor, pin)
        .with(|it| (it.unlit, it.alpha_mode) = (true, AlphaMode::Blend));
    let (pin, figure) = (Sprite::new(pin, Vec2::splat(22.0)).with(|it| it.in_pixels = true), Figure::default().load()?);
    let outlines = [
        ([-2.6, 0.6], "Wave", Outline::new([0.05, 1.0, 0.2], 3.0)),
        ([-0.2, -2.4], "Idle", Outline::new([1.0, 0.04, 0.04], 2.0).with(|it| (it.fill, it.hidden) = (0.35, 0.8))),
        ([-2.0, 1.2], "Idle", Outline::new([0.05, 0.4, 1.0], 3.0)),
    ];
    for ([x, z], clip, outline) in outlines {
        let unit = app.spawn((Transform::at(x, 0.0, z), Model::new(&figure), Animator::playing(clip), outline, Unit));
        app.spawn((Parent(unit), Transform::at(0.0, 2.1, 0.0), pin.clone().with(|it| it.color = outline.color)));
    }
    let clay = Handle::new(Material::new([0.75, 0.68, 0.58]));
    app.spawn((Transform::at(0.0, 0.7, -1.4), MeshInstance::new(Mesh::cuboid(vec3(1.6, 1.4, 0.25)), &clay), Unit));
    let ring = Transform::at(2.6, 0.9, 0.0).with_rotation(Quat::from_rotation_x(1.3));
    app.spawn((ring, MeshInstance::new(Mesh::torus(0.65, 0.22), &clay), Outline::default(), Unit));
    app.spawn((Transform::at(2.2, 0.7, -2.5), MeshInstance::new(Mesh::cone(0.6, 1.4), &clay), Unit));

    app.spawn((
        Transform::at(0.0, 3.0, 7.5).looking_at(Vec3::Y),
        Camera::perspective(0.62),
        Effects::default(),
        Orbit::around(Vec3::Y),
    ));
    app.add_system(select_system(Selecting::default()))
        .add_system(probe_system())
        .add_inspector(false, "selection.scene.json");
    app.run_from_args()
}

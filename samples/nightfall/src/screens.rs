//! The game's states, and the title screen.

use scoria::prelude::*;

use crate::hero::Tripod;
use crate::level::Marker;
use crate::menu::Menu;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Screen {
    Title,
    Playing,
    Paused,
}

pub(crate) fn add(app: &mut App) {
    app.add_state(Screen::Title).add_system(circle_system().run_in(Screen::Title));
    for screen in [Screen::Title, Screen::Playing, Screen::Paused] {
        app.on_enter(screen, enter_system(screen));
    }
}

#[system]
fn enter(
    #[state] screen: &Screen,
    #[resource] menu: &mut Menu,
    #[resource] window: &mut Window,
    #[resource] time: &mut Time,
) {
    time.paused = *screen == Screen::Paused;
    window.title = if time.paused { "Nightfall (paused)" } else { "Nightfall" }.into();
    window.cursor = if *screen == Screen::Playing { Cursor::Grabbed } else { Cursor::Free };
    menu.reset();
}

/// The camera goes round the beacon.
#[system]
fn circle(
    world: &mut SubWorld,
    markers: &mut Query<(&Marker, &Transform)>,
    tripods: &mut Query<(&Tripod, &mut Transform)>,
    #[resource] time: &Time,
) {
    let beacon = markers.iter(world).find(|it| *it.0 == Marker::Beacon).map_or(Vec3::ZERO, |it| it.1.translation);
    let place = Transform::from_translation(beacon + Vec3::Z.rotate_y(2.2 + 0.05 * time.elapsed as f32) * 3.0);
    tripods.for_each_mut(world, |it| *it.1 = place.looking_at(beacon));
}

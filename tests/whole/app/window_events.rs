//! A game that lists its window's events in a file, and refuses the first close.
//! The tests start it, as a window needs a main thread.

use scoria::WindowEvent;
use scoria::prelude::*;

fn main() -> scoria::Result {
    let (mut app, file) = (App::new("events"), std::env::args_os().nth(1).unwrap());
    app.spawn((Transform::IDENTITY, Camera::default().with_tone_map(ToneMap::None)));
    app.environment().background = Background::Color(Vec3::Y);
    let (mut events, mut heard) = (app.events::<WindowEvent>().reader(), String::new());
    app.add_exclusive_system(move |scene| {
        let (was_asked, now) = (heard.contains("Closing"), events.read().collect::<Vec<_>>());
        heard.extend(now.iter().map(|it| format!("{it:?}\n")));
        let mut window = scene.resources.get_mut::<Window>().unwrap();
        window.title = format!("scale {}", window.scale_factor);
        if !was_asked {
            window.keep_open();
        }
        scoria::write_file(file.as_ref(), heard.as_bytes()).unwrap();
    });
    app.run()
}

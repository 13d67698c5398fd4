//! A game that lists its window's events in a file. The tests start it, as a window needs a main thread.

use scoria::{App, WindowEvent};

fn main() -> scoria::Result {
    let (mut app, file) = (App::new("events"), std::env::args_os().nth(1).unwrap());
    let (mut events, mut heard) = (app.events::<WindowEvent>().reader(), String::new());
    app.add_exclusive_system(move |_| {
        heard.extend(events.read().map(|it| format!("{it:?}\n")));
        scoria::write_file(file.as_ref(), heard.as_bytes()).unwrap();
    });
    app.run()
}

//! The CPU's time for a frame of the editor, without drawing, in levels of 1,000 and 100,000 entities.

use std::time::Instant;

use scoria::prelude::*;

const FRAMES: usize = 600;

/// The mean milliseconds of a frame that has these events, and the most.
fn time(app: &mut App, events: impl Fn(usize) -> Vec<egui::Event>) -> [f64; 2] {
    let frame = |index: usize| {
        let start = Instant::now();
        app.resources.get_mut::<Gui>().expect("the editor adds it").input.events = events(index);
        app.step(1.0 / 60.0);
        app.update();
        let took = start.elapsed();
        // Drafts go by the clock.
        std::thread::sleep(std::time::Duration::from_millis(16).saturating_sub(took));
        took.as_secs_f64() * 1e3
    };
    let all: Vec<f64> = (0..FRAMES).map(frame).collect();
    [all.iter().sum::<f64>() / FRAMES as f64, all.iter().copied().fold(0.0, f64::max)]
}

fn key(key: egui::Key, modifiers: egui::Modifiers) -> Vec<egui::Event> {
    [true, false].map(|pressed| egui::Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }).into()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, none) = (tempfile::tempdir()?, egui::Modifiers::NONE);
    println!("{:>8} {:>16} {:>16} {:>16}   (mean and worst ms)", "entities", "selected", "dragging", "undo and redo");
    for count in [1000, 100_000] {
        let (mut app, path) = (App::new(""), folder.path().join(format!("{count}.scene")));
        let cube = MeshInstance::new(Mesh::cuboid(Vec3::ONE), Material::default());
        for index in 0..count {
            let (name, at) =
                (Name::new(format!("thing {index}")), Transform::at((index % 300) as f32, 0.0, (index / 300) as f32));
            if index % 10 == 9 {
                app.spawn((name, at, Light::point(1.0)))
            } else {
                app.spawn((name, at, cube.clone()))
            };
        }
        app.save(&path)?;
        app.assets().set_root(folder.path().join("none"));
        app.add_editor(true, path);
        let first_row = egui::pos2(60.0, 91.0);
        let button = |pressed: bool| egui::Event::PointerButton {
            pos: first_row,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: none,
        };
        time(&mut app, |index| {
            if index == 9 {
                vec![egui::Event::PointerMoved(first_row), button(true), button(false)]
            } else {
                Vec::new()
            }
        });
        let selected = time(&mut app, |_| Vec::new());
        let dragging = time(&mut app, |index| match index {
            1 => key(egui::Key::G, none),
            _ if index == FRAMES - 1 => key(egui::Key::Enter, none),
            _ => vec![egui::Event::PointerMoved(egui::pos2(400.0 + index as f32 / 2.0, 300.0))],
        });
        assert!(app.window().title.contains('*'), "nothing was moved");
        let steps = [egui::Key::Z, egui::Key::Y, egui::Key::Z];
        let undoing = time(&mut app, |index| {
            if index % 200 == 0 { key(steps[index / 200], egui::Modifiers::COMMAND) } else { Vec::new() }
        });
        let cells = [selected, dragging, undoing].map(|[mean, most]| format!("{mean:10.3}{most:7.1}"));
        println!("{count:8}{}", cells.concat());
    }
    Ok(())
}

//! ALSA is given devices of its own making, through its configuration. That is read from the environment, so each case is
//! a process.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::time::{Duration, Instant};

use super::*;

/// Plays one short sound to its end by the real clock. Whether it was given a voice at the last moment.
fn play(scene: &mut Scene, seconds: f32) -> bool {
    let (shot, mut last, start, mut voices) =
        (scene.spawn((flat(AudioSource::once(tone(440.0, seconds))),)), Instant::now(), Instant::now(), 0);
    while scene.world.contains(shot) {
        assert!(start.elapsed() < Duration::from_secs(20));
        std::thread::sleep(Duration::from_millis(5));
        scene.time().advance(std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64());
        scene.end_frame();
        voices = scene.resources.get::<Audio>().unwrap().voices();
    }
    voices > 0
}

#[test]
fn the_game_goes_on_without_a_device_and_is_heard_when_one_comes() {
    let Some(config) = std::env::var_os("ALSA_CONFIG_PATH").filter(|_| std::env::var_os("SCORIA_TEST_CHILD").is_some())
    else {
        let folder = tempfile::tempdir().unwrap();
        let (config, sink) = (folder.path().join("alsa.conf"), folder.path().join("plugged/out.raw"));
        std::fs::write(
            &config,
            format!("pcm.default {{ type file slave.pcm {{ type null }} file {sink:?} format raw }}"),
        )
        .unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        let run = child.arg("device::").env("ALSA_CONFIG_PATH", config).env("SCORIA_TEST_CHILD", "1").output().unwrap();
        return assert!(
            run.status.success(),
            "{}{}",
            String::from_utf8_lossy(&run.stdout),
            String::from_utf8_lossy(&run.stderr)
        );
    };
    let (mut scene, plugged) = (Scene::new(), std::path::Path::new(&config).with_file_name("plugged"));
    scene.add_plugin(plugin);
    scene.resources.get_mut::<Audio>().unwrap().open_device();
    assert!(!play(&mut scene, 1.5));
    std::fs::create_dir(&plugged).unwrap();
    // This device takes all that it is given at once, so what it wrote is read at the first chance.
    assert!((0..60).any(|_| play(&mut scene, 0.3)));
    drop(scene);
    let mut written = std::io::BufReader::new(std::fs::File::open(plugged.join("out.raw")).unwrap());
    assert!(std::io::Read::bytes(&mut written).any(|it| it.unwrap() != 0));
}

//! The files are made by the formats' own encoders: `oggenc`, `flac` and `lame`.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::*;

/// It rises from 200 Hz by 40 a second on the left, so that no two moments are alike.
fn chirp(time: f64) -> [f32; 2] {
    [200.0 * time + 20.0 * time * time, 330.0 * time].map(|it| 0.25 * (TAU * it.fract() as f32).sin())
}

/// As WAV, FLAC, Ogg Vorbis and MP3, at 44.1 kHz.
fn encode(folder: &Path, seconds: f64) -> [PathBuf; 4] {
    let paths = ["Tür auf.WAV", "a.flac", "a.ogg", "a.mp3"].map(|it| folder.join(it));
    let spec = hound::WavSpec {
        channels: 2,
        sample_rate: 44_100,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(&paths[0], spec).unwrap();
    (0..(seconds * 44_100.0) as u32)
        .flat_map(|it| chirp(f64::from(it) / 44_100.0))
        .for_each(|it| writer.write_sample((it * 32_768.0) as i16).unwrap());
    writer.finalize().unwrap();
    for (command, path) in
        ["flac -s -o", "oggenc -Q -q6 -o", "lame --quiet -V2 --add-id3v2 --tt Title"].into_iter().zip(&paths[1..])
    {
        let (words, files) = (
            Vec::from_iter(command.split(' ')),
            if command.ends_with("-o") { [path, &paths[0]] } else { [&paths[0], path] },
        );
        assert!(Command::new(words[0]).args(&words[1..]).args(files).status().expect(words[0]).success());
    }
    paths
}

#[test]
fn each_format_plays_seeks_and_loops_to_the_sample_whole_or_streamed() {
    for (seconds, start) in [(1.0, 0.3), (13.0, 12.3)] {
        let folder = tempfile::tempdir().unwrap();
        for path in encode(folder.path(), seconds) {
            let mut studio = Studio::new();
            let sound = studio.scene.assets().load::<Sound>(&path).wait().unwrap();
            assert_eq!((sound.read().seconds(), sound.read().is_streamed()), (seconds, seconds > 12.0), "{path:?}");
            studio.scene.spawn((flat(AudioSource::looping(sound)).with(|it| it.time = start),));
            studio.run(90);
            for (side, samples) in studio.finish().iter().enumerate() {
                let error = |index: usize| samples[index] - chirp((start + index as f64 / 48e3) % seconds)[side];
                let errors: Vec<f32> = (1000..33_000).chain(35_000..72_000).map(error).collect();
                assert!(
                    peak(&errors) < if path.ends_with("a.flac") { 1e-3 } else { 0.02 },
                    "{path:?} of {seconds} s: {}",
                    peak(&errors)
                );
            }
        }
    }
}

#[test]
fn damaged_files_are_named_and_never_panic() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(3));
    let load = |name: &str, bytes: &[u8]| {
        Assets::default().load::<Sound>(Source::bytes(name, bytes.to_vec())).wait().map_err(|why| why.to_string())
    };
    for path in encode(folder.path(), 1.0) {
        let (name, bytes) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        for cut in [0, 3, 30, bytes.len() / 2, bytes.len() * 9 / 10] {
            let told = load(name, &bytes[..cut]).expect_err(&format!("{name} at {cut}"));
            assert!(told.starts_with(name) && !told.contains("panic"), "{told}");
        }
        for _ in 0..150 {
            let mut bytes = bytes.clone();
            let reach = if rng.bool() { 200 } else { bytes.len() };
            (0..rng.usize(1..6)).for_each(|_| bytes[rng.usize(..reach)] = rng.u8(..));
            load(name, &bytes)
                .err()
                .into_iter()
                .for_each(|told| assert!(told.starts_with(name) && !told.contains("panic"), "{told}"));
        }
    }
    assert!(load("notes.ogg", b"not a sound at all").unwrap_err().contains("no Ogg Vorbis, WAV, FLAC or MP3"));
    assert!(Sound::from_fn(1.0, |_| f32::NAN).is_err() && Sound::new(0, [[0.0; 2]]).is_err());

    let mut studio = Studio::new();
    let missing = studio.scene.assets().load::<Sound>(folder.path().join("missing.ogg"));
    let shot = studio.scene.spawn((AudioSource::once(missing),));
    studio.scene.settle();
    studio.run(2);
    assert!(!studio.scene.world.contains(shot));
    assert!(studio.audio().capture(folder.path().join("no/such.wav")).unwrap_err().to_string().contains("such.wav"));
}

#[test]
fn a_saved_source_goes_on_where_it_was() {
    let mut studio = Studio::new();
    let ([_, _, path, _], file) = (encode(studio.folder.path(), 3.0), studio.folder.path().join("game.scene.json"));
    let sound = studio.scene.assets().load::<Sound>(path);
    studio.scene.spawn((flat(AudioSource::new(sound)).on_bus("quiet"),));
    studio.scene.spawn((flat(AudioSource::looping(tone(1000.0, 0.1))),));
    studio.scene.spawn((AudioBus::new("quiet").with(|it| it.volume = 0.5), AudioListener, AudioSource::default()));
    studio.scene.settle();
    studio.run(120);
    studio.scene.save(&file).unwrap();
    let mut later = Studio::new();
    later.scene.load(&file).unwrap();
    later.scene.settle();
    later.run(30);
    let [left, _] = later.finish();
    assert_near(amplitude(between(&left, 0.2, 0.3), 290.0), 0.5, 0.02);
    assert_near(amplitude(&left, 1000.0), 1.0, 0.01);
}

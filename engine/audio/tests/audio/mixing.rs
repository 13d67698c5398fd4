use std::f32::consts::FRAC_PI_4;

use glam::Quat;

use super::*;

#[test]
fn distance_and_panning_follow_their_closed_forms() {
    let mut studio = Studio::new();
    let ears = Transform::at(5.0, 1.0, -2.0).with_rotation(Quat::from_rotation_y(1.0));
    studio.scene.spawn((Transform::IDENTITY, Camera::perspective(1.0)));
    studio.scene.spawn((ears, AudioListener));
    let cases =
        [(0.5, 0.0, 1.0), (2.0, 0.0, 1.0), (8.0, 0.6, 1.0), (40.0, -1.0, 5.0), (3.0, 1.57, 1.0), (6.0, 3.0, 2.0)];
    for (index, (distance, angle, near)) in cases.into_iter().enumerate() {
        let at = ears.translation + ears.rotation * vec3(f32::sin(angle), 0.0, -f32::cos(angle)) * distance;
        studio.scene.spawn((
            Transform::from_translation(at),
            AudioSource::looping(tone(300.0 + 100.0 * index as f32, 1.0)).with(|it| it.near = near),
        ));
    }
    studio
        .scene
        .spawn((Transform::at(5.0, 10.0, -2.0), AudioSource::looping(tone(2000.0, 1.0)).with(|it| it.range = 10.0)));
    studio.run(60);
    let [left, right] = studio.finish();
    assert_eq!(left.len(), 48_000);
    for (index, (distance, angle, near)) in cases.into_iter().enumerate() {
        let (gain, pan) = (f32::min(near / distance, 1.0), (f32::sin(angle) + 1.0) * FRAC_PI_4);
        assert_near(amplitude(&left, 300.0 + 100.0 * index as f32), gain * pan.cos(), 1e-3);
        assert_near(amplitude(&right, 300.0 + 100.0 * index as f32), gain * pan.sin(), 1e-3);
    }
    assert_near(amplitude(&left, 2000.0), 0.5 / 9.0 * FRAC_PI_4.cos(), 1e-3);
}

#[test]
fn the_doppler_effect_follows_its_closed_form_and_a_cut_has_none() {
    for (source, listener) in [(30.0, 0.0), (-50.0, 0.0), (0.0, 40.0), (20.0, 20.0), (60.0, -35.0)] {
        let mut studio = Studio::new();
        let siren = studio.scene.spawn((Transform::at(0.0, 0.0, -200.0), AudioSource::looping(tone(1000.0, 1.0))));
        let camera = studio.scene.spawn((Transform::IDENTITY, Camera::perspective(1.0)));
        for frame in 0..60 {
            studio.scene.get_mut::<Transform>(siren).unwrap().translation.z += source / 60.0;
            studio.scene.get_mut::<Transform>(camera).unwrap().translation.z +=
                listener / 60.0 + if frame == 30 { 20.0 } else { 0.0 };
            studio.run(1);
        }
        assert_near(pitch(between(&studio.finish()[0], 0.1, 1.0)), 1000.0 * (343.0 - listener) / (343.0 - source), 0.3);
    }
}

#[test]
fn nothing_that_a_game_does_clicks() {
    // It begins on a crest, and its loop ends in a trough.
    let rough = Handle::new(Sound::from_fn(0.305, |time| 0.25 * (TAU * 100.0 * time).cos()).unwrap());
    type Change = fn(&mut Studio, Entity);
    let changes: [Change; 16] = [
        |_, _| {},
        |studio, it| studio.source(it).is_looping = false,
        |studio, it| studio.source(it).stop(),
        |studio, it| studio.source(it).play(),
        |studio, it| studio.source(it).is_playing ^= true,
        |studio, it| studio.source(it).time = 0.1234,
        |studio, it| studio.source(it).volume = 1.0 - studio.source(it).volume,
        |studio, it| studio.source(it).sound = tone(90.0, 1.0),
        |studio, it| (studio.source(it).fade, studio.source(it).sound) = (0.3, tone(90.0, 1.0)),
        |studio, it| studio.source(it).bus += "x",
        |studio, it| studio.scene.get_mut::<Transform>(it).unwrap().translation *= -1.0,
        |studio, it| _ = studio.scene.despawn(it),
        |studio, _| studio.scene.time().paused ^= true,
        |studio, _| studio.audio().max_voices ^= 64,
        |studio, _| studio.audio().volume = 0.0,
        |studio, _| {
            _ =
                studio.scene.spawn((AudioBus::new("")
                    .with(|it| (it.volume, it.high_pass, it.low_pass) = (0.5, Some(900.0), Some(50.0))),))
        },
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut studio = Studio::new();
        let source = studio
            .scene
            .spawn((Transform::at(1.0, 0.0, 0.0), AudioSource::looping(&rough).with(|it| it.doppler = 0.0)));
        for _ in 0..4 {
            studio.run(13);
            change(&mut studio, source);
        }
        let [left, right] = studio.finish();
        let jump =
            |samples: &[f32]| peak(&Vec::from_iter([&[0.0], samples].concat().windows(2).map(|it| it[1] - it[0])));
        // The tone itself moves by 0.0033 a sample, and a click by up to 0.5.
        assert!(
            jump(&left).max(jump(&right)) < 0.007 && peak(&right) > 0.24,
            "change {index}: {} {}",
            jump(&left),
            jump(&right)
        );
    }
}

#[test]
fn a_seamless_loop_comes_out_as_it_went_in() {
    let mut studio = Studio::new();
    studio.scene.spawn((AudioSource::looping(tone(5000.0, 0.01)),));
    studio.run(30);
    let errors = studio.finish()[0]
        .iter()
        .enumerate()
        .skip(480)
        .map(|(index, it)| it - 0.25 * (TAU * (index % 48) as f32 * 5.0 / 48.0).sin())
        .collect::<Vec<f32>>();
    assert!(peak(&errors) < 1e-4, "{}", peak(&errors));
}

#[test]
fn music_cross_fades_at_equal_power_and_follows_the_pause() {
    let mut studio = Studio::new();
    let music = studio.scene.spawn((AudioSource::music(tone(400.0, 9.0)),));
    studio.scene.spawn((flat(AudioSource::looping(tone(1500.0, 1.0))).with(|it| it.plays_in_pause = true),));
    studio.run(180);
    studio.source(music).sound = tone(700.0, 9.0);
    studio.run(180);
    studio.scene.time().paused = true;
    studio.run(60);
    assert_near(studio.source(music).time as f32, 3.0, 1e-3);
    studio.scene.time().paused = false;
    studio.run(60);
    let [left, _] = studio.finish();
    let heard = |time: f32| [400.0, 700.0, 1500.0].map(|it| amplitude(between(&left, time - 0.03, time + 0.03), it));
    let (sin, cos) = (FRAC_PI_4 / 2.0).sin_cos();
    let expected = [
        (1.0, [0.707, 0.0]),
        (2.5, [1.0, 0.0]),
        (3.5, [cos, sin]),
        (4.5, [sin, cos]),
        (5.5, [0.0, 1.0]),
        (6.5, [0.0, 0.0]),
        (7.1, [0.0, 1.0]),
    ];
    for (time, [old, new]) in expected {
        assert!(Vec3::from(heard(time)).abs_diff_eq(vec3(old, new, 1.0), 0.01), "at {time}: {:?}", heard(time));
    }
}

#[test]
fn a_bus_has_its_volume_its_filters_and_its_reverb() {
    let mut studio = Studio::new();
    studio.audio().volume = 0.5;
    studio.scene.spawn((AudioBus::new("wall").with(|it| (it.volume, it.low_pass) = (0.8, Some(500.0))),));
    studio.scene.spawn((AudioBus::new("radio").with(|it| it.high_pass = Some(1200.0)),));
    for (hertz, bus) in [(500.0, "wall"), (2000.0, "wall"), (300.0, "radio"), (900.0, "")] {
        studio.scene.spawn((flat(AudioSource::looping(tone(hertz, 1.0))).on_bus(bus),));
    }
    studio.run(60);
    let ([left, _], butterworth) = (studio.finish(), |ratio: f32| (1.0 + ratio.powi(4)).sqrt().recip());
    for (hertz, gain) in
        [(500.0, 0.8 * butterworth(1.0)), (2000.0, 0.8 * butterworth(4.0)), (300.0, butterworth(4.0)), (900.0, 1.0)]
    {
        assert_near(amplitude(&left, hertz), 0.5 * gain, 0.02 * gain);
    }

    let mut studio = Studio::new();
    studio.scene.spawn((AudioBus::new("").with(|it| (it.reverb, it.reverb_time) = (0.5, 3.0)),));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut rumble = 0.0;
    studio.scene.spawn((flat(AudioSource::once(
        Sound::from_fn(0.1, |_| (rumble += 0.05 * (rng.f32() - 0.5 - rumble), rumble).1).unwrap(),
    )),));
    studio.run(150);
    let [left, _] = studio.finish();
    let level = |from: f32| 10.0 * between(&left, from, from + 0.5).iter().map(|it| it * it).sum::<f32>().log10();
    assert_near(level(0.5) - level(1.5), 20.0, 3.0);
}

#[test]
fn past_the_limit_the_quietest_are_dropped_and_come_back_in_time() {
    let mut studio = Studio::new();
    studio.audio().max_voices = 2;
    let mut finished = studio.scene.events::<SoundFinished>().reader();
    let sweep = Sound::from_fn(2.0, |time| 0.25 * (TAU * time * if time < 1.0 { 300.0 } else { 900.0 }).sin()).unwrap();
    let far = studio.scene.spawn((Transform::at(-9.0, 0.0, 0.0), AudioSource::new(sweep)));
    let near = [(500.0, -2.0), (700.0, -3.0)]
        .map(|(hertz, x)| studio.scene.spawn((Transform::at(x, 0.0, 0.0), AudioSource::once(tone(hertz, 1.0)))));
    studio.run(30);
    assert_eq!(studio.audio().voices(), 2);
    studio.run(95);
    let [left, _] = studio.finish();
    let heard = |from: f32| {
        [300.0, 500.0, 700.0, 900.0].map(|it| (amplitude(between(&left, from, from + 0.5), it) * 18.0).round())
    };
    assert_eq!([heard(0.2), heard(1.2)], [[0.0, 9.0, 6.0, 0.0], [0.0, 0.0, 0.0, 2.0]]);
    assert_eq!(Vec::from_iter(finished.read().map(|it| it.entity)), [near[0], near[1], far]);
    assert!(!studio.scene.world.contains(near[0]) && !studio.source(far).is_playing);
}

#[test]
fn a_loud_mix_is_held_down_and_unusable_numbers_are_named_once() {
    let mut studio = Studio::new();
    let mut errors = studio.scene.events::<EntityError>().reader();
    studio.scene.spawn((flat(AudioSource::looping(tone(500.0, 1.0))).with_volume(12.0),));
    studio.scene.spawn((Name::new("siren"), AudioSource::looping(tone(900.0, 1.0)).with_volume(f32::NAN)));
    studio.scene.spawn((Name::new("hall"), AudioBus::new("").with(|it| it.reverb = f32::NAN)));
    studio.scene.spawn((Transform::at(f32::NAN, 0.0, 0.0), AudioSource::looping(tone(900.0, 1.0))));
    studio.run(60);
    let [left, _] = studio.finish();
    assert!(
        left.iter().all(|it| it.is_finite())
            && peak(between(&left, 0.1, 1.0)) < 1.0
            && amplitude(&left, 1500.0) < 0.1
            && amplitude(&left, 500.0) > 3.0
    );
    let told: Vec<String> = errors.read().map(|it| it.message).collect();
    assert!(
        told.len() == 2 && told[0].contains("hall") && told[0].contains("reverb is NaN") && told[1].contains("siren"),
        "{told:?}"
    );
}

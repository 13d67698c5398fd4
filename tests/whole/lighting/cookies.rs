//! Cookies and IES profiles.

use scoria::prelude::*;

use crate::support::*;

const SMALL: [u32; 2] = [32, 32];

/// Red, green; blue, white.
fn quarters() -> Texture {
    let color =
        |at: usize| [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]][at / 2048 * 2 + at % 64 / 32];
    Texture::new([64, 64], Encoding::Linear, (0..4096).flat_map(color).collect()).unwrap()
}

/// Four metres of floor, under a light that is two metres up. Returns the camera and the light.
fn lit_floor(at: Vec3, light: Light) -> (Scene, [Entity; 2]) {
    let mut scene = Scene::new();
    let ground = floor(&mut scene, 9.0);
    set(&mut scene, ground, Transform::from_translation(at));
    let entities =
        [scene.spawn(overhead(at + Vec3::Y * 5.0, 4.0)), scene.spawn((overhead(at + Vec3::Y * 2.0, 1.0).0, light))];
    (scene, entities)
}

#[test]
fn a_spot_and_a_sun_project_theirs_upright() {
    let mut renderer = renderer();
    for (at, light) in [(Vec3::ZERO, Light::spot(9.0, 0.7, 0.8)), (vec3(1001.0, 0.0, -502.5), Light::sun(2.0))] {
        let (mut scene, [camera, lamp]) = lit_floor(at, light);
        let plain = renderer.capture_linear(&mut scene, SMALL).unwrap();
        set(&mut scene, lamp, Cookie::new(quarters()).with(|it| it.size = 3.0));
        let drawn = renderer.capture_linear(&mut scene, SMALL).unwrap();
        for picture in [&drawn, &traced(&mut renderer, (&mut scene, camera), SMALL, 16)] {
            for ([x, y], color) in
                [([10, 10], Vec3::X), ([21, 10], Vec3::Y), ([10, 21], Vec3::Z), ([21, 21], Vec3::ONE)]
            {
                assert_near(rgb(picture, x, y) / rgb(&plain, x, y), color, 0.03);
            }
        }
        if light.kind == scoria::LightKind::Sun {
            assert_near(rgb(&drawn, 30, 10) / rgb(&plain, 30, 10), Vec3::X, 0.03);
        }
        scene.world.entry(lamp).unwrap().remove_component::<Cookie>();
        assert_eq!(renderer.capture_linear(&mut scene, SMALL).unwrap().pixels(), plain.pixels());
    }
}

fn profile(horizontal: &[u32], candela: impl Fn(f32, f32) -> f32) -> String {
    let vertical: Vec<u32> = (0..=18).map(|it| 5 * it).collect();
    let line =
        |numbers: &mut dyn Iterator<Item = f32>| numbers.map(|it| format!("{it:.2} ")).collect::<String>() + "\n";
    let mut text =
        format!("IESNA:LM-63-2002\n[MANUFAC] Généré\nTILT=NONE\n1 -1 1 19 {} 1 2 0 0 0\n1 1 20\n", horizontal.len());
    text.extend([&vertical[..], horizontal].map(|it| line(&mut it.iter().map(|&it| it as f32))));
    for &round in horizontal {
        text +=
            &line(&mut vertical.iter().map(|&down| candela((down as f32).to_radians(), (round as f32).to_radians())));
    }
    text
}

#[test]
fn a_profile_shapes_a_light_under_each_symmetry() {
    type Shape = fn(f32, f32) -> f32;
    let cases: [([u32; 2], Shape); 5] = [
        ([0, 0], |down, _| down.cos().powi(3)),
        ([0, 90], |down, round| 1.0 - (down.sin() * round.sin()).powi(2)),
        ([0, 180], |down, round| 0.5 + 0.5 * down.sin() * round.cos()),
        ([90, 270], |down, round| 0.5 + 0.5 * down.sin() * round.sin()),
        ([0, 350], |down, round| 0.5 + 0.5 * down.sin() * (round + 0.7).sin()),
    ];
    let (mut renderer, (mut scene, [_, lamp])) = (renderer(), lit_floor(Vec3::ZERO, Light::point(9.0)));
    let plain = renderer.capture_linear(&mut scene, SMALL).unwrap();
    for ([first, last], shape) in cases {
        let text = profile(&(first..=last).step_by(10).collect::<Vec<_>>(), |down, round| 700.0 * shape(down, round));
        set(&mut scene, lamp, Cookie::new(Texture::decode(text.as_bytes(), Encoding::Linear).unwrap()));
        let picture = renderer.capture_linear(&mut scene, SMALL).unwrap();
        for (x, y) in (0..32 * 32).map(|it| (it % 32, it / 32)) {
            let aside = vec2(x as f32 - 15.5, 15.5 - y as f32) / 8.0;
            let (got, wanted) =
                (rgb(&picture, x, y).x / rgb(&plain, x, y).x, shape((aside.length() / 2.0).atan(), aside.to_angle()));
            assert!((got - wanted).abs() < 0.015, "{first} to {last} at {x}, {y}: {got}, not {wanted}");
        }
    }
}

#[test]
fn a_profile_reads_as_people_save_it_or_says_why_not() {
    let clean = profile(&[0, 45, 90], |down, round| 100.0 * down.cos() + round);
    let read = |text: &str| Texture::decode(text.as_bytes(), Encoding::Srgb).map(|it| it.to_linear());
    let (head, numbers) = clean.split_once("NONE\n").unwrap();
    for text in [
        format!("\u{feff}{}\x1a", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r").to_lowercase(),
        format!("a lamp of 1986\nTILT = NONE\n{}", numbers.replace(' ', ",")),
        format!("{head}INCLUDE\n1\n2\n0 90\n1 0.9\n{numbers}"),
    ] {
        assert_eq!(read(&text).unwrap(), read(&clean).unwrap());
    }
    for (text, cause) in [
        (clean[..clean.len() - 30].to_owned(), "ends before its candela values"),
        (clean.replace("19 3 1", "19 3 2"), "type C"),
        (clean.replace("19 3", "1e9 3"), "limit of 1 to 4096"),
        (clean.replace("5.00 10.00", "10.00 5.00"), "do not rise"),
        (clean.replace("45.00", "NaN"), "not a number"),
        (profile(&[0], |_, _| 0.0), "no light"),
    ] {
        let why = read(&text).unwrap_err().to_string();
        assert!(why.contains(cause), "{why}");
    }
}

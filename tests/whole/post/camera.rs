//! Depth of field, motion blur, and grading from `.cube` files.

use std::f32::consts::PI;

use scoria::prelude::*;

use crate::support::*;

const LENS_VIEW: [u32; 2] = [400, 480];

/// Of a camera that is focused at 4 m, and has a focal length of 24 mm and so of 480 pixels. Each card has its middle, size and colour.
fn through_a_lens(f_stop: f32, cards: &[(Vec3, Vec2, Vec3)]) -> scoria::Picture<f32> {
    let (mut scene, effects) =
        (Scene::new(), Effects::NONE.with(|it| it.depth_of_field = Some(DepthOfField::new(4.0, f_stop))));
    scene.spawn((Transform::IDENTITY, Camera::perspective(2.0 * 0.5f32.atan()), effects));
    for &(at, size, color) in cards {
        let place = Transform::from_translation(at).with_rotation(upright().rotation);
        scene.spawn((place, MeshInstance::new(Mesh::plane(size), unlit(color))));
    }
    renderer().capture_linear(&mut scene, LENS_VIEW).unwrap()
}

/// In pixels.
fn coc_radius(f_stop: f32, distance: f32) -> f32 {
    0.5 * 0.024 / f_stop * 480.0 * (0.25 - distance.recip()).abs()
}

#[test]
fn an_edge_out_of_focus_covers_a_segment_of_its_circle_of_confusion() {
    // A white half plane and a blue wall, and which of the two is in focus.
    for (f_stop, distance, wall) in [(0.5, 1.0, 4.0), (0.25, 1.0, 4.0), (0.1, 16.0, 17.0), (0.25, 4.0, 40.0)] {
        let cards = [
            (vec3(-50.0, 0.0, -distance), Vec2::splat(100.0), Vec3::ONE),
            (-Vec3::Z * wall, Vec2::splat(100.0), Vec3::Z),
        ];
        let (picture, radius) = (through_a_lens(f_stop, &cards), coc_radius(f_stop, distance).max(1e-3));
        for x in 170..230 {
            let chord = ((x as f32 - 199.5) / radius).clamp(-1.0, 1.0);
            let share = (chord.acos() - chord * (1.0 - chord * chord).sqrt()) / PI;
            let got = (200..216).map(|y| rgb(&picture, x, y)).sum::<Vec3>() / 16.0;
            assert!(got.abs_diff_eq(vec3(share, share, 1.0), 0.05), "{got} for {share} at {x}, {distance} m away");
        }
    }
}

#[test]
fn a_small_light_out_of_focus_becomes_an_even_disc_and_keeps_its_energy() {
    let (picture, radius) =
        (through_a_lens(0.08, &[(-Vec3::Z * 48.0, Vec2::splat(0.4), Vec3::ONE)]), coc_radius(0.08, 48.0));
    let away = |at: usize| vec2((at % 400) as f32 - 199.5, (at / 400) as f32 - 239.5).length();
    let (all, even) = (picture.pixels().iter().map(|it| it[0]).enumerate(), 16.0 / (PI * radius * radius));
    assert!((all.clone().map(|it| it.1).sum::<f32>() / 16.0 - 1.0).abs() < 0.1);
    for (away, got) in all.map(|it| (away(it.0), it.1 / even)).filter(|it| (it.0 - radius).abs() > 5.0) {
        assert!((got - f32::from(away < radius)).abs() < 0.25, "{got} of the mean, {away} pixels out");
    }
}

/// Each pixel of the middle row, after a white square of a metre has moved by `step` to the middle, in front of a blue wall and
/// behind a still, green post.
fn blurred_row(step: f32, effects: Effects) -> Vec<(f32, Vec3)> {
    let mut chart = Chart::new();
    set(&mut chart.scene, chart.camera, effects);
    let mut card = |at: Vec3, size: Vec2, color: Vec3| {
        let place = Transform::from_translation(at).with_rotation(upright().rotation);
        (chart.scene.spawn((place, MeshInstance::new(Mesh::plane(size), unlit(color)))), place)
    };
    card(-Vec3::Z, Vec2::splat(9.0), Vec3::Z);
    card(vec3(0.5, 0.0, 1.0), vec2(0.1, 9.0), Vec3::Y);
    let ((square, mut place), mut row) = (card(Vec3::ZERO, Vec2::ONE, Vec3::ONE), Vec::new());
    for x in [-2.0 * step, -step, 0.0] {
        place.translation.x = x;
        set(&mut chart.scene, square, place);
        chart.scene.time().advance(1.0 / 60.0);
        row = chart.all().into_iter().skip(80 * 160).take(160).map(|it| (it.0.x, it.1)).collect();
    }
    row
}

#[test]
fn a_moving_square_covers_each_pixel_for_its_share_of_the_exposure() {
    for (step, shutter) in [(0.8, 0.5), (-0.3, 1.0)] {
        let streak: f32 = f32::abs(step) * shutter;
        for (x, color) in blurred_row(step, Effects::NONE.with(|it| it.motion_blur = shutter)) {
            let share = ((0.5 - x.abs()) / streak + 0.5).clamp(0.0, 1.0);
            match x {
                ..0.2 => assert_near(color, vec3(share, share, 1.0), 0.08),
                0.45..0.55 => assert_near(color, Vec3::Y, 1e-3),
                _ => {}
            }
        }
    }
}

#[test]
fn what_stands_still_is_not_blurred() {
    assert_eq!(blurred_row(0.0, Effects::NONE.with(|it| it.motion_blur = 1.0)), blurred_row(0.0, Effects::NONE));
}

fn cube(size: u32, grade: impl Fn(Vec3) -> Vec3) -> String {
    let code = |at: u32| Vec3::from([at, at / size, at / size / size].map(|it| (it % size) as f32)) / (size - 1) as f32;
    (0..size.pow(3)).map(|at| grade(code(at))).map(|it| format!("{} {} {}\n", it.x, it.y, it.z)).collect()
}

#[test]
fn a_cube_file_regrades_the_codes() {
    let ((mut scene, camera), mut renderer) = (sunlit_stage(), renderer());
    scene.spawn((MeshInstance::new(Mesh::sphere(2.0), Material::new([0.9, 0.4, 0.1])),));
    let plain = renderer.capture(&mut scene, SIZE).unwrap();
    let swapped = |it: Vec3| vec3(it.z, it.x, 1.0 - it.y);
    let clean = format!("TITLE \"Odd\"\n# Two points a side\nLUT_3D_SIZE 2\n\n{}", cube(2, swapped));
    let files = [
        format!("\u{feff}{}", clean.to_lowercase().replace('\n', "\r\n")),
        format!("LUT_3D_SIZE 17\nDOMAIN_MAX 2 2 2\n{}", cube(17, |it| swapped(2.0 * it))),
        format!(
            "LUT_1D_SIZE 2\nLUT_3D_SIZE 3\nLUT_3D_INPUT_RANGE -1 0\n0 0 0\n-1 -1 -1\n{}",
            cube(3, |it| swapped(1.0 - it))
        ),
        clean,
    ];
    let wanted: Vec<[u8; 4]> = plain.pixels().iter().map(|&[r, g, b, a]| [b, r, 255 - g, a]).collect();
    for (index, file) in files.into_iter().enumerate() {
        let table = scene
            .assets()
            .texture(scoria::Source::bytes(format!("{index}.cube"), file), Encoding::Srgb)
            .wait()
            .unwrap();
        set(&mut scene, camera, Effects::NONE.with(|it| it.grading = Some(table)));
        assert_eq!(differing(renderer.capture(&mut scene, SIZE).unwrap().pixels(), &wanted, 2), 0, "file {index}");
    }
}

#[test]
fn a_broken_cube_file_says_why() {
    for (file, cause) in [
        ("LUT_3D_SIZE 2\r\n0 0 0\r\n0,5 0 0", "line 3: \"0,5 0 0\" is not 3 numbers"),
        ("LUT_3D_SIZE 2\n0 0 0", "it has 1 rows of colours, and its size calls for 8"),
        ("LUT_3D_SIZE 99999", "from 2 to 256"),
        ("TITLE \"Nothing\"", "no LUT_3D_SIZE"),
        ("LUT_1D_SIZE 2\nDOMAIN_MIN 1 0 0\n0 0 0\n1 1 1", "domain is empty"),
    ] {
        let why = Texture::decode(file.as_bytes(), Encoding::Srgb).unwrap_err().to_string();
        assert!(why.contains(cause), "{why}");
    }
    let wide: Vec<u8> = "\u{feff}LUT_3D_SIZE 2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(Texture::decode(&wide, Encoding::Srgb).unwrap_err().to_string().contains("UTF-16"));
}

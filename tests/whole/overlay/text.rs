use scoria::prelude::*;
use scoria::{Picture, Source, TextLayout};

use crate::support::*;

/// `scripts/test` installs them.
fn font_file(name: &str) -> Vec<u8> {
    let found = walkdir::WalkDir::new("/usr/share/fonts").into_iter().flatten().find(|it| it.file_name() == name);
    std::fs::read(found.expect(name).path()).unwrap()
}

fn font(name: &str) -> Handle<Font> {
    Assets::default().load(Source::bytes(name, font_file(name))).wait().unwrap()
}

/// It sees 2 m from top to bottom.
fn board() -> Scene {
    let mut scene = Scene::new();
    scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::orthographic(2.0).with_tone_map(ToneMap::None)));
    scene
}

fn coverage(picture: &Picture<u8>, channel: usize) -> Vec<f32> {
    let linear = |code: f32| if code <= 0.04045 { code / 12.92 } else { ((code + 0.055) / 1.055).powf(2.4) };
    picture.pixels().iter().map(|it| linear(f32::from(it[channel]) / 255.0)).collect()
}

#[test]
fn each_pixel_has_the_share_that_its_glyph_covers_at_any_size() {
    let (font, mut renderer) = (font("DejaVuSans.ttf"), renderer());
    for (size, letters) in [(0.12, "a g &"), (1.5, "g"), (40.0, "&")] {
        let (mut scene, text) = (board(), Text::new(letters, &font, size));
        let mut edges = Vec::new();
        for glyph in TextLayout::new(&text).glyphs {
            for [a, b, c] in font.read().outline(glyph.id) {
                let point = |step: u32| {
                    (a.lerp(b, step as f32 / 64.0).lerp(b.lerp(c, step as f32 / 64.0), step as f32 / 64.0) + glyph.at)
                        * size
                };
                edges.extend((0..64).map(|it| [point(it), point(it + 1)]));
            }
        }
        // The largest is seen at a point of its outline.
        let middle = if size > 9.0 { edges[700][0] } else { Vec2::ZERO };
        scene.spawn((Transform::from_translation(-middle.extend(0.0)), text));
        let (drawn, mut counted) = (coverage(&renderer.capture(&mut scene, [64, 64]).unwrap(), 1), vec![0.0; 64 * 64]);
        for row in 0..64 * 16 {
            let y = middle.y + 1.0 - (row as f32 + 0.5) / 512.0;
            let crossings: Vec<f32> = edges
                .iter()
                .filter(|[a, b]| (a.y < y) != (b.y < y))
                .map(|[a, b]| a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y))
                .collect();
            for column in 0..64 * 16 {
                let x = middle.x - 1.0 + (column as f32 + 0.5) / 512.0;
                counted[row / 16 * 64 + column / 16] +=
                    (crossings.iter().filter(|&&it| it < x).count() % 2) as f32 / 256.0;
            }
        }
        let worst = drawn.iter().zip(&counted).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(worst < 0.06 && counted.iter().sum::<f32>() > 3.0, "{size}: {worst}");
    }
}

#[test]
fn accents_arabic_and_cjk_are_shaped() {
    let (sans, cjk) = (font("DejaVuSans.ttf"), font("DroidSansFallbackFull.ttf"));
    let layout =
        |text: &str| TextLayout::new(&Text::new(text, &sans, 1.0).with_fallback(&cjk).with(|it| it.wrap = 5.5));
    let ids = |text: &str| Vec::from_iter(layout(text).glyphs.iter().map(|it| (it.font, it.id)));
    assert_eq!(ids("e\u{301}"), ids("é"));
    assert!(layout("AV").size.x < layout("A").size.x + layout("V").size.x - 0.02);
    // The letters of "salām" take the forms that Unicode also has codes for, with lām and alif as one, from the right.
    assert_eq!(ids("سلام"), ["\u{645}", "\u{fefc}", "\u{feb3}"].map(|it| ids(it)[0]));
    assert_eq!(ids("a אב 12"), [ids("a 12 x")[..5].to_vec(), ids("ב"), ids("א")].concat());
    let mixed = ids("A漢字かな한");
    assert!(mixed[0].0 == 0 && mixed[1..5].iter().all(|it| it.0 == 1 && it.1 != 0), "{mixed:?}");
    let lines = |text: &str| (layout(text).size.y / layout("a").size.y).round();
    assert_eq!(["one two", "one two three four", "漢字漢字漢字漢字", "a\r\nb\nc"].map(lines), [1.0, 2.0, 2.0, 3.0]);
}

#[test]
fn text_is_hidden_tinted_outlined_and_edited_as_it_says() {
    let (font, mut renderer, mut scene) = (font("DejaVuSans.ttf"), renderer(), board());
    let label = scene.spawn((Transform::IDENTITY, Text::new("H", &font, 1.5)));
    let mut ink = |scene: &mut Scene| {
        let picture = renderer.capture(scene, [64, 64]).unwrap();
        Vec3::from([0, 1, 2].map(|it| coverage(&picture, it).iter().sum::<f32>()))
    };
    let plain = ink(&mut scene).x;
    let wall = scene
        .spawn((Transform::at(0.0, 0.0, 1.0), MeshInstance::new(Mesh::cuboid(vec3(9.0, 9.0, 0.1)), unlit(Vec3::ZERO))));
    assert!(plain > 300.0 && ink(&mut scene) == Vec3::ZERO);
    edit(&mut scene, label, |it: &mut Text| it.hidden = 0.5);
    assert_near(ink(&mut scene) / plain, Vec3::splat(0.5), 0.01);
    scene.despawn(wall);
    set(&mut scene, label, Tint::new([1.0, 0.0, 0.5]).with(|it| it.opacity = 0.5));
    assert_near(ink(&mut scene) / plain, vec3(0.5, 0.0, 0.25), 0.01);
    scene.remove_component::<Tint>(label);
    edit(&mut scene, label, |it: &mut Text| {
        (it.text, it.color, it.outline, it.outline_color) = ("I".into(), Vec4::new(1.0, 0.0, 0.0, 1.0), 0.1, Vec3::Y)
    });
    // The letter is a box of 202 by 1,493 units, of which an em of 48 pixels has 2,048.
    let (side, rim) = (vec2(202.0, 1493.0) * 48.0 / 2048.0, 4.8);
    assert_near(
        ink(&mut scene),
        vec3(side.x * side.y, 2.0 * (side.x + side.y) * rim + std::f32::consts::PI * rim * rim, 0.0),
        5.0,
    );
    set(&mut scene, label, Visibility::Hidden);
    assert_eq!(ink(&mut scene), Vec3::ZERO);
}

#[test]
fn thousands_are_one_draw_cost_no_upload_at_rest_and_outlast_any_edits() {
    let (font, mut renderer, mut scene, mut rng) =
        (font("DejaVuSans.ttf"), renderer(), board(), fastrand::Rng::with_seed(1));
    let mut all = vec![scene.spawn((Text::new("0", &font, 0.1),))];
    let mut stats = |scene: &mut Scene| {
        (0..3).map(|_| (renderer.capture(scene, SIZE).unwrap(), renderer.stats().unwrap()).1).last().unwrap()
    };
    let one = stats(&mut scene);
    all.extend((0..3000).map(|it| {
        scene.spawn((
            Transform::from_translation(within(&mut rng, Vec3::splat(4.0))),
            Text::new(it.to_string(), &font, 0.1),
        ))
    }));
    let many = stats(&mut scene);
    // The sort has more passes, each with its parameters.
    assert!(many.draw_calls == one.draw_calls && many.uploaded_bytes < one.uploaded_bytes + 500);
    for _ in 0..8 {
        for _ in 0..300 {
            let it = all.swap_remove(rng.usize(..all.len()));
            _ = if rng.bool() {
                scene.despawn(it)
            } else {
                scene.add_component(
                    it,
                    Text::new(String::from_iter((0..rng.u8(..9)).map(|_| rng.alphanumeric())), &font, 0.2),
                )
            };
        }
        renderer.capture(&mut scene, SIZE).unwrap();
    }
    let kept = renderer.capture(&mut scene, SIZE).unwrap();
    assert!(lit_pixels(&kept) > 500);
    assert_alike(&kept, &crate::support::renderer().capture(&mut scene, SIZE).unwrap(), 1, 0);
}

#[test]
fn damaged_fonts_are_named_and_never_panic() {
    let (whole, mut rng) = (font_file("DejaVuSans.ttf"), fastrand::Rng::with_seed(2));
    let load = |bytes: &[u8]| {
        Assets::default().load::<Font>(Source::bytes("title.ttf", bytes.to_vec())).wait().map_err(|why| why.to_string())
    };
    for bytes in [&[][..], b"wOF2 and more", &whole[..11], &whole[..400], &whole[..whole.len() - 999]] {
        let told = load(bytes).unwrap_err();
        assert!(told.starts_with("title.ttf: it") && !told.contains("panic"), "{told}");
    }
    for round in 0..150 {
        let mut bytes = whole.clone();
        let (count, reach) = [(3, 340), (300, 60_000), (3000, whole.len())][round % 3];
        (0..count).for_each(|_| bytes[rng.usize(..reach)] = rng.u8(..));
        match load(&bytes) {
            Ok(font) => TextLayout::new(&Text::new("Éfiç سلام Ж 12", &font, 1.0))
                .glyphs
                .iter()
                .for_each(|it| _ = font.read().outline(it.id)),
            Err(told) => assert!(told.starts_with("title.ttf: it") && !told.contains("panic"), "{told}"),
        }
    }
}

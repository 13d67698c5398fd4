//! Meshes and images with the detail of scans and photographs, for the tests and benchmarks.

use std::f32::consts::{PI, TAU};
use std::io::Cursor;

use scoria::prelude::*;
use serde_json::json;

use crate::glb::Doc;

/// A closed, lumpy ball of about a metre's radius, with four times the square of `rings` triangles.
pub(crate) fn boulder(rings: u32, seed: f32) -> Mesh {
    let place = |uv: Vec2| {
        let ((sin, cos), turn) = ((PI * uv.y).sin_cos(), TAU * uv.x.fract());
        let way = vec3(sin.max(0.0) * turn.cos(), cos, -sin.max(0.0) * turn.sin());
        let wave = |k: f32| (k * way.x + seed).sin() * (k * way.y + 2.0 * seed).sin() * (k * way.z + k).sin() / k;
        way * (1.0 + 0.3 * wave(3.0) + 0.3 * wave(11.0) + 0.2 * wave(37.0))
    };
    let width = 2 * rings + 1;
    let uvs: Vec<Vec2> = (0..width * (rings + 1))
        .map(|it| vec2((it % width) as f32 / 2.0, (it / width) as f32) / rings as f32)
        .collect();
    let normal = |&uv: &Vec2| {
        let uv = vec2(uv.x.fract() + 1.0, uv.y.clamp(2e-3, 1.0 - 2e-3));
        (place(uv + 1e-3 * Vec2::Y) - place(uv)).cross(place(uv + 1e-3 * Vec2::X) - place(uv)).normalize()
    };
    let cells = (0..width * rings).filter(|it| it % width < 2 * rings);
    let indices = cells.flat_map(|it| [it, it + width, it + 1, it + 1, it + width, it + width + 1]).collect();
    let mesh = Mesh::new(uvs.iter().copied().map(place).collect(), indices).unwrap();
    mesh.with_normals(uvs.iter().map(normal).collect()).unwrap().with_uvs(uvs).unwrap()
}

/// Smooth colours, with stripes eight texels apart.
pub(crate) fn photograph(side: u32, seed: f32) -> image::RgbaImage {
    image::RgbaImage::from_fn(side, side, |x, y| {
        let (at, stripe) = (vec2(x as f32, y as f32) / side as f32, 40.0 * (x as f32 * TAU / 8.0).sin());
        let wave = |k: f32| (k * at.x + seed * k).sin() * (5.0 * at.y + k).cos();
        let code = |k: f32| (128.0 + stripe + 58.0 * wave(5.0) + 12.0 * wave(k)) as u8;
        [code(3.0), code(4.0), code(7.0), 255].into()
    })
}

pub(crate) fn encoded(image: &image::RgbaImage, format: image::ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// A model of one unlit mesh.
pub(crate) fn painted(mesh: &Mesh, image: &image::RgbaImage) -> Doc {
    let mut doc = Doc::new();
    let view = doc.view(&encoded(image, image::ImageFormat::Png));
    doc.add("images", json!({"bufferView": view, "mimeType": "image/png"}));
    doc.add("textures", json!({"source": 0}));
    let look =
        json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "extensions": {"KHR_materials_unlit": {}}});
    let material = doc.add("materials", look);
    let mesh = doc.mesh(mesh, material);
    doc.root(json!({"mesh": mesh}));
    doc
}

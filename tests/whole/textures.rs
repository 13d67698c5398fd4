//! KTX2 and the other image formats.

use ktx2::{Format, SupercompressionScheme as Scheme};
use scoria::Shape;
use scoria::prelude::*;

use crate::packed::ktx;
use crate::support::*;

fn decode(bytes: &[u8]) -> Texture {
    Texture::decode(bytes, Encoding::Srgb).unwrap()
}

#[test]
fn every_shape_and_supercompression_keeps_its_texels() {
    let shapes = [
        ([0, 1, 0], Shape::Flat),
        ([3, 1, 0], Shape::Array(3)),
        ([0, 6, 0], Shape::Cube(1)),
        ([0, 1, 4], Shape::Volume(4)),
    ];
    for (counts, shape) in shapes {
        let texels: Vec<u8> = (0..64 * shape.images(0)).map(|index| (index * 7) as u8).collect();
        for scheme in [None, Some(Scheme::Zstandard), Some(Scheme::ZLIB)] {
            let texture = decode(&ktx(Format::R8G8B8A8_SRGB, [4, 4], counts, scheme, &texels));
            assert_eq!((texture.shape(), texture.levels().next().unwrap()), (shape, &texels[..]));
        }
    }
}

#[test]
fn plain_formats_read_as_a_shader_would() {
    let cases: [(Format, &[u8], [f32; 4]); 6] = [
        (Format::R8_UNORM, &[51], [0.2, 0.0, 0.0, 1.0]),
        (Format::B8G8R8A8_UNORM, &[255, 0, 51, 102], [0.2, 0.0, 1.0, 0.4]),
        (Format::R5G6B5_UNORM_PACK16, &0xf81fu16.to_le_bytes(), [1.0, 0.0, 1.0, 1.0]),
        (Format::R16G16_SNORM, &[1, 0x80, 0xff, 0x7f], [-1.0, 1.0, 0.0, 1.0]),
        (Format::B10G11R11_UFLOAT_PACK32, &(15u32 << 6 | 16 << 17 | 14 << 27).to_le_bytes(), [1.0, 2.0, 0.5, 1.0]),
        (Format::E5B9G9R9_UFLOAT_PACK32, &(1u32 | 6 << 9 | 23 << 27).to_le_bytes(), [0.5, 3.0, 0.0, 1.0]),
    ];
    for (format, texel, wanted) in cases {
        let got = decode(&ktx(format, [1, 1], [0, 1, 0], None, texel)).to_linear()[0];
        assert!(got.abs_diff_eq(wanted.into(), 0.003), "{format:?}: {got}");
    }
}

#[test]
fn blocks_look_the_same_decoded_by_the_host_and_by_the_device() {
    let (mut renderer, mut rng) = (renderer(), fastrand::Rng::with_seed(4));
    let formats = [
        (Format::BC1_RGB_SRGB_BLOCK, 8),
        (Format::BC3_UNORM_BLOCK, 16),
        (Format::BC4_UNORM_BLOCK, 8),
        (Format::BC5_UNORM_BLOCK, 16),
        (Format::BC7_SRGB_BLOCK, 16),
    ];
    for (format, bytes) in formats {
        let blocks: Vec<u8> = (0..12 * bytes).map(|_| rng.u8(..)).collect();
        let texture = decode(&ktx(format, [14, 9], [0, 1, 0], None, &blocks));
        let [device, host] = [texture.clone(), texture.decompressed()].map(|texture| {
            let (mut scene, _) = stage();
            let material = glowing(Vec3::ONE).with_map(MapKind::Emissive, Map::new(texture));
            scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(4.0)), material)));
            renderer.capture_linear(&mut scene, SIZE).unwrap()
        });
        let apart = device
            .pixels()
            .iter()
            .zip(host.pixels())
            .map(|(&a, &b)| (Vec4::from(a) - Vec4::from(b)).abs().max_element());
        assert!(apart.fold(0.0, f32::max) < 0.02 && host.pixel(48, 32)[0] > 0.0, "{format:?}");
    }
}

#[test]
fn absurd_sizes_and_bombs_are_refused() {
    let bomb = vec![0; 1 << 24];
    let cases = [
        (ktx(Format::R8_UNORM, [1 << 20, 1], [0, 1, 0], None, &[0]), "outside the limit"),
        (ktx(Format::R8_UNORM, [16_384; 2], [2000, 1, 0], Some(Scheme::Zstandard), &[0]), "expand past the limit"),
        (ktx(Format::R8_UNORM, [4, 4], [0, 1, 0], Some(Scheme::ZLIB), &bomb), "not the 16 bytes"),
        (ktx(Format::R8_UNORM, [4, 4], [0, 1, 0], None, &[0; 16])[..90].to_vec(), "truncated"),
        (ktx(Format::D32_SFLOAT, [1, 1], [0, 1, 0], None, &[0; 4]), "D32_SFLOAT is not supported"),
    ];
    for (bytes, cause) in cases {
        let source = scoria::Source::bytes("bad.ktx2", bytes);
        let message = Assets::default().texture(source, Encoding::Srgb).wait().unwrap_err().to_string();
        assert!(message.starts_with("bad.ktx2: ") && message.contains(cause), "{message}");
    }
}

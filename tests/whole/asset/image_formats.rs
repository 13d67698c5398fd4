//! DDS and TGA.

use scoria::prelude::*;

use crate::content::{encoded, photograph};

/// With the old header. `format` is the eight words of its pixel format.
fn dds([width, height]: [u32; 2], format: [u32; 8], texels: &[u8]) -> Vec<u8> {
    let header = [&[124, 0x1007, height, width, 0, 0, 0][..], &[0; 11], &format, &[0x1000, 0, 0, 0, 0]].concat();
    [b"DDS ", bytemuck::cast_slice::<u32, u8>(&header), texels].concat()
}

fn files() -> [(Vec<u8>, Vec<u8>); 3] {
    let image = photograph(8, 0.0);
    let bgra: Vec<u8> = image.pixels().flat_map(|it| [it[2], it[1], it[0], it[3]]).collect();
    let masked = dds([8, 8], [32, 0x41, 0, 32, 0xff_0000, 0xff00, 0xff, 0xff00_0000], &bgra);
    // Red and blue, by rows in turn.
    let block =
        dds([4, 4], [32, 4, u32::from_le_bytes(*b"DXT1"), 0, 0, 0, 0, 0], &[0, 0xf8, 0x1f, 0, 0, 0x55, 0, 0x55]);
    let rows = [[255, 0, 0, 255].repeat(4), [0, 0, 255, 255].repeat(4)].concat().repeat(2);
    [(masked, image.to_vec()), (block, rows), (encoded(&image, image::ImageFormat::Tga), image.to_vec())]
}

#[test]
fn they_hold_the_texels_that_were_written() {
    for (file, texels) in files() {
        assert_eq!(Texture::decode(&file, Encoding::Srgb).unwrap().to_rgba8(), texels);
    }
}

#[test]
fn damaged_ones_are_refused_or_read_without_a_panic() {
    let mut rng = fastrand::Rng::with_seed(4);
    for (file, _) in files() {
        assert!((0..file.len() / 2).all(|len| Texture::decode(&file[..len], Encoding::Srgb).is_err()));
        for _ in 0..300 {
            let mut file = file.clone();
            let at = rng.usize(..file.len().min(128));
            file[at] = rng.u8(..);
            if let Ok(texture) = Texture::decode(&file, Encoding::Srgb) {
                assert!(texture.to_rgba8().len() as u32 >= 4 * texture.size()[0] * texture.size()[1]);
            }
        }
    }
}

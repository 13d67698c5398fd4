//! Colour lookup tables in `.cube` files, by Adobe's Cube LUT Specification 1.0 and with DaVinci Resolve's additions: input
//! ranges, and a 1D shaper before the 3D table.
//!
//! A file interpolates between sRGB codes, and a sampler between linear values. So each is resampled, so finely that the two agree.

use glam::{UVec3, Vec3, Vec4};

use crate::graphics::texture::Texture;
use crate::graphics::texture::mips::from_srgb;

/// The points of the usual tables, of 17 and 33, are among these.
const SIDE: u32 = 65;
pub(crate) const DECODED_BYTES: u64 = 8 * (SIDE as u64).pow(3);
const MOST_SIZES: [usize; 2] = [65_536, 256];

/// One of one dimension, or one of three.
#[derive(Clone, Copy)]
struct Table {
    /// Zero if the file has none.
    size: usize,
    domain: [Vec3; 2],
}

/// With their numbers, and without comments.
fn lines(file: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let all = text.split(|&it| it == b'\n').flat_map(|it| it.trim_ascii_end().split(|&it| it == b'\r'));
    (1..).zip(all.map(<[u8]>::trim_ascii)).filter(|it| !it.1.is_empty() && !it.1.starts_with(b"#"))
}

/// It has no signature, but starts with a keyword.
pub(crate) fn is_one(file: &[u8]) -> bool {
    let starts =
        |line: &[u8], word: &str| line.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()));
    lines(file).next().is_some_and(|(_, line)| ["TITLE", "LUT_", "DOMAIN_"].iter().any(|it| starts(line, it)))
}

pub(crate) fn read(file: &[u8]) -> Result<Texture, String> {
    let (mut tables, mut rows) = ([Table { size: 0, domain: [Vec3::ZERO, Vec3::ONE] }; 2], Vec::new());
    for (number, line) in lines(file) {
        read_line(&String::from_utf8_lossy(line), &mut tables, &mut rows)
            .map_err(|why| format!("line {number}: {why}"))?;
    }
    let [shaper, cube] = tables;
    let wanted = shaper.size + cube.size.pow(3);
    if wanted == 0 {
        return Err("it has no LUT_3D_SIZE or LUT_1D_SIZE".into());
    } else if rows.len() != wanted {
        return Err(format!("it has {} rows of colours, and its size calls for {wanted}", rows.len()));
    } else if tables.iter().any(|it| it.domain[0].cmpge(it.domain[1]).any()) {
        return Err("its domain is empty".into());
    }
    let (curves, colors) = rows.split_at(shaper.size);
    let texel = |index: u32| {
        let code = (UVec3::new(index, index / SIDE, index / (SIDE * SIDE)) % SIDE).as_vec3() / (SIDE - 1) as f32;
        cube.tetrahedral(colors, shaper.by_channel(curves, code))
            .clamp(Vec3::ZERO, Vec3::ONE)
            .map(from_srgb)
            .extend(1.0)
    };
    let texels: Vec<Vec4> = (0..SIDE.pow(3)).map(texel).collect();
    Ok(Texture::of_volume(SIDE, &texels))
}

fn read_line(line: &str, tables: &mut [Table; 2], rows: &mut Vec<Vec3>) -> Result<(), String> {
    fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
        let all: Option<Vec<f32>> =
            text.split_whitespace().map(|it| it.parse().ok().filter(|it: &f32| it.is_finite())).collect();
        all.and_then(|it| it.try_into().ok()).ok_or_else(|| format!("{:.40?} is not {N} numbers", text.trim()))
    }
    let line = line.split('#').next().unwrap_or_default();
    if !line.starts_with(char::is_alphabetic) {
        return numbers(line).map(|it| rows.push(it.into()));
    }
    let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let keyword = keyword.to_ascii_uppercase();
    let which = usize::from(keyword.contains("3D"));
    match keyword.as_str() {
        "LUT_1D_SIZE" | "LUT_3D_SIZE" => {
            let size = rest.trim().parse().ok().filter(|it| (2..=MOST_SIZES[which]).contains(it));
            tables[which].size = size.ok_or_else(|| format!("{keyword} must be from 2 to {}", MOST_SIZES[which]))?;
        }
        "LUT_1D_INPUT_RANGE" | "LUT_3D_INPUT_RANGE" => tables[which].domain = numbers(rest)?.map(Vec3::splat),
        "DOMAIN_MIN" | "DOMAIN_MAX" => {
            let end = Vec3::from(numbers(rest)?);
            tables.iter_mut().for_each(|it| it.domain[usize::from(keyword == "DOMAIN_MAX")] = end);
        }
        // The title, and what only its maker knows.
        _ => {}
    }
    Ok(())
}

impl Table {
    /// The cell that a colour lies in, and its place in that.
    fn cell(&self, color: Vec3) -> ([usize; 3], Vec3) {
        let ([low, high], last) = (self.domain, (self.size - 1) as f32);
        let place = ((color - low) / (high - low)).clamp(Vec3::ZERO, Vec3::ONE) * last;
        let cell = place.floor().min(Vec3::splat(last - 1.0));
        (cell.to_array().map(|it| it as usize), place - cell)
    }

    fn by_channel(&self, rows: &[Vec3], color: Vec3) -> Vec3 {
        if self.size == 0 {
            return color;
        }
        let (cell, place) = self.cell(color);
        [0, 1, 2].map(|axis| rows[cell[axis]].lerp(rows[cell[axis] + 1], place[axis])[axis]).into()
    }

    /// Red runs fastest. It walks to the cell's far corner along the axes, by how far the colour lies along each.
    fn tetrahedral(&self, rows: &[Vec3], color: Vec3) -> Vec3 {
        if self.size == 0 {
            return color;
        }
        let ((cell, place), strides, mut axes) = (self.cell(color), [1, self.size, self.size * self.size], [0, 1, 2]);
        axes.sort_by(|&a, &b| place[b].total_cmp(&place[a]));
        let first: usize = (0..3).map(|axis| cell[axis] * strides[axis]).sum();
        let step = |(at, sum): (usize, Vec3), axis: usize| {
            (at + strides[axis], sum + (rows[at + strides[axis]] - rows[at]) * place[axis])
        };
        axes.into_iter().fold((first, rows[first]), step).1
    }
}

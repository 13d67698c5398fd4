//! Photometric profiles in IES files, by ANSI/IES LM-63, from 1986 to 2019.
//!
//! One becomes a cube that is 1 in its brightest direction. Its nadir is -Z, and its horizontal angles run from +X to +Y.

use glam::{Vec3, Vec4};

use crate::graphics::texture::{Shape, Texture};

const SIDE: u32 = 128;
pub(crate) const DECODED_BYTES: u64 = 64 * (SIDE as u64).pow(2);
/// In so many bytes, its keywords have ended.
const LONGEST_HEAD: usize = 1 << 16;
/// Of each kind.
const MOST_ANGLES: usize = 4096;

/// What follows `TILT=`, which starts a line. The oldest files have no signature.
fn body(file: &[u8]) -> Option<&[u8]> {
    let text = |it: &&u8| **it >= b' ' || it.is_ascii_whitespace();
    let head = &file[..file.iter().take(LONGEST_HEAD).take_while(text).count()];
    let starts_line = |at: usize| head[..at].iter().rfind(|it| **it != b' ').is_none_or(|it| b"\r\n".contains(it));
    let mut places = head.windows(4).enumerate().filter(|it| it.1.eq_ignore_ascii_case(b"TILT") && starts_line(it.0));
    places.find_map(|(at, _)| file[at + 4..].trim_ascii_start().strip_prefix(b"="))
}

pub(crate) fn is_one(file: &[u8]) -> bool {
    body(file).is_some()
}

pub(crate) fn read(file: &[u8]) -> Result<Texture, String> {
    let profile = Profile::parse(&String::from_utf8_lossy(body(file).unwrap_or_default()))?;
    let peak = profile.candelas.iter().copied().fold(0.0, f32::max);
    if peak == 0.0 {
        return Err("it gives no light in any direction".into());
    }
    let texel = |index: u32| {
        let [s, t] = [index, index / SIDE].map(|it| ((it % SIDE) as f32 + 0.5) * 2.0 / SIDE as f32 - 1.0);
        let faces = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
        Vec3::splat(profile.towards(faces[(index / (SIDE * SIDE)) as usize].into()) / peak).extend(1.0)
    };
    let texels: Vec<Vec4> = (0..6 * SIDE * SIDE).map(texel).collect();
    Ok(Texture::of_floats([SIDE; 2], Shape::Cube(1), texels.iter().copied()))
}

/// Of photometric type C. Angles are in degrees.
struct Profile {
    vertical: Vec<f32>,
    horizontal: Vec<f32>,
    /// Vertical angles run fastest.
    candelas: Vec<f32>,
}

impl Profile {
    fn parse(text: &str) -> Result<Self, String> {
        let (tilt, rest) = text.split_once(['\r', '\n']).unwrap_or((text, ""));
        // A file from DOS may end in Ctrl-Z.
        let mut words =
            rest.split(|it: char| it.is_whitespace() || it == ',' || it == '\x1a').filter(|it| !it.is_empty());
        let mut take = |count: usize, what: &str| -> Result<Vec<f32>, String> {
            let number = |word: Option<&str>| {
                let word = word.ok_or_else(|| format!("it ends before its {what} do"))?;
                word.parse()
                    .ok()
                    .filter(|it: &f32| it.is_finite())
                    .ok_or_else(|| format!("{word:.40?} among its {what} is not a number"))
            };
            (0..count).map(|_| number(words.next())).collect()
        };
        let count = |number: f32| {
            let is_fit = (1.0..=MOST_ANGLES as f32).contains(&number);
            is_fit
                .then_some(number as usize)
                .ok_or(format!("{number} angles are outside the limit of 1 to {MOST_ANGLES}"))
        };
        if tilt.trim().eq_ignore_ascii_case("INCLUDE") {
            let pairs = count(take(2, "tilt factors")?[1])?;
            take(2 * pairs, "tilt factors")?;
        }
        let head = take(13, "first numbers")?;
        if head[5] != 1.0 {
            return Err(format!("its photometric type is {}. Only 1, which is type C, is read", head[5]));
        }
        let (down, round) = (count(head[3])?, count(head[4])?);
        let (vertical, horizontal) = (take(down, "vertical angles")?, take(round, "horizontal angles")?);
        if !vertical.is_sorted() || !horizontal.is_sorted() {
            return Err("its angles do not rise".into());
        }
        let candelas = take(down * round, "candela values")?.into_iter().map(|it| it.max(0.0)).collect();
        Ok(Self { vertical, horizontal, candelas })
    }

    fn towards(&self, direction: Vec3) -> f32 {
        let (down, round) =
            (direction.angle_between(Vec3::NEG_Z).to_degrees(), direction.y.atan2(direction.x).to_degrees());
        let ends = |angles: &[f32]| (angles[0], angles[angles.len() - 1]);
        let ((first, last), (lowest, highest)) = (ends(&self.horizontal), ends(&self.vertical));
        if !(lowest..=highest).contains(&down) {
            return 0.0;
        }
        // The angles that it has say how it is mirrored.
        let round = match (first, last) {
            (_, ..=90.0) => 90.0 - (round.abs() - 90.0).abs(),
            (..90.0, ..=180.0) => round.abs(),
            (90.0, 270.0) => 90.0 + ((round + 90.0).rem_euclid(360.0) - 180.0).abs(),
            _ => first + (round - first).rem_euclid(360.0),
        };
        let ([above, below], fall) = between(&self.vertical, down);
        let ([before, after], turn) = match last > 270.0 && round > last {
            true => ([self.horizontal.len() - 1, 0], (round - last) / (first + 360.0 - last)),
            false => between(&self.horizontal, round),
        };
        let in_plane = |plane: usize| {
            let values = &self.candelas[plane * self.vertical.len()..];
            values[above] + (values[below] - values[above]) * fall
        };
        in_plane(before) + (in_plane(after) - in_plane(before)) * turn
    }
}

/// The places of the two that an angle lies between, and how far it is from the first to the second.
fn between(angles: &[f32], angle: f32) -> ([usize; 2], f32) {
    let passed = angles.partition_point(|&it| it <= angle);
    let [low, high] = [passed.saturating_sub(1), passed.min(angles.len() - 1)];
    ([low, high], if low == high { 0.0 } else { (angle - angles[low]) / (angles[high] - angles[low]) })
}

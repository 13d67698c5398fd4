//! Font files, and the outlines of their glyphs.

use std::path::PathBuf;

use glam::Vec2;
use harfrust::GlyphId;
use harfrust::font::glyph::outline::{DrawMemory, DrawOptions, PathElement};

use crate::asset::{Asset, AssetFile, LoadError};

/// The ems by which quadratic curves may stray from a cubic one.
const TOLERANCE: f32 = 2e-4;
/// A glyph with more curves is not drawn, since each of its pixels looks at all of them.
const MOST_CURVES: usize = 8192;

/// A TrueType or OpenType font, or the first of a collection: `assets.load::<Font>("title.ttf")`.
#[derive(Clone, Default)]
pub struct Font {
    /// None until it has loaded.
    pub(super) face: Option<harfrust::Font>,
    /// For errors.
    path: PathBuf,
}

impl Asset for Font {
    const NAME: &str = "Font";

    fn load(file: &AssetFile<'_>) -> Result<Self, LoadError> {
        if file.bytes().starts_with(b"wOF") {
            return Err("it is a web font (WOFF). Use its TTF or OTF file".into());
        }
        let font = harfrust::Font::new(file.bytes().to_vec(), 0).ok_or("it is no TrueType or OpenType font")?;
        let outlines = font.outline_glyphs();
        if outlines.is_empty() || font.metrics().h_line().is_none() {
            return Err("it has no outlines or no metrics: it is damaged, or a font of bitmaps".into());
        }
        // A file that was cut short loses whole tables, which the library takes for absent.
        let directory = file.bytes().get(..12).filter(|it| !it.starts_with(b"ttcf"));
        let tables = directory.map_or(0, |it| usize::from(u16::from_be_bytes([it[4], it[5]])));
        for record in file.bytes().get(12..).unwrap_or_default().as_chunks::<16>().0.iter().take(tables) {
            let [_, _, start, len] =
                bytemuck::cast::<[u8; 16], [u32; 4]>(*record).map(|it| u64::from(u32::from_be(it)));
            if start + len > file.bytes().len() as u64 {
                return Err(
                    format!("it is cut short, within its table {:?}", String::from_utf8_lossy(&record[..4])).into()
                );
            }
        }
        Ok(Self { face: Some(font.clone()), path: file.path().to_owned() })
    }
}

impl Font {
    pub(super) fn has(&self, character: char) -> bool {
        self.face.as_ref().and_then(|it| it.charmap().map_unicode(character)).is_some_and(|it| it != GlyphId::NOTDEF)
    }

    /// The ems in one of its units.
    pub(super) fn unit(&self) -> f32 {
        self.face.as_ref().map_or(0.0, |it| f32::from(it.units_per_em().max(1)).recip())
    }

    /// The ems above the baseline, below it, and between lines.
    pub(super) fn line(&self) -> Option<[f32; 3]> {
        let line = self.face.as_ref()?.metrics().h_line()?;
        Some([line.ascender.to_f32(), -line.descender.to_f32(), line.line_gap.to_f32()].map(|it| it * self.unit()))
    }

    /// Closed loops of quadratic Bézier curves, in ems. None of them turns back along X or Y.
    #[doc(hidden)]
    pub fn outline(&self, glyph: u32) -> Vec<[Vec2; 3]> {
        let (mut path, mut curves) = (Vec::<PathElement>::new(), Vec::new());
        let Some(outline) = self.face.as_ref().and_then(|it| it.outline_glyphs().get(GlyphId::new(glyph))) else {
            return curves;
        };
        if let Err(why) = outline.draw(&DrawOptions::new(), DrawMemory::default(), &mut path) {
            log::error!("{}: its glyph {glyph} is damaged: {why}", self.path.display());
            return curves;
        }
        let (mut start, mut at, point) = (Vec2::ZERO, Vec2::ZERO, |x: f32, y: f32| Vec2::new(x, y) * self.unit());
        let line = |from: Vec2, to: Vec2| [from, from.midpoint(to), to];
        for element in path.into_iter().chain([PathElement::Close]) {
            let from = at;
            match element {
                PathElement::MoveTo { x, y } => {
                    add_monotonic(line(from, start), &mut curves);
                    (start, at) = (point(x, y), point(x, y));
                }
                PathElement::Close => {
                    at = start;
                    add_monotonic(line(from, at), &mut curves);
                }
                PathElement::LineTo { x, y } => {
                    at = point(x, y);
                    add_monotonic(line(from, at), &mut curves);
                }
                PathElement::QuadTo { cx0, cy0, x, y } => {
                    at = point(x, y);
                    add_monotonic([from, point(cx0, cy0), at], &mut curves);
                }
                PathElement::CurveTo { cx0, cy0, cx1, cy1, x, y } => {
                    at = point(x, y);
                    add_cubic([from, point(cx0, cy0), point(cx1, cy1), at], 5, &mut curves);
                }
            }
            if curves.len() > MOST_CURVES {
                log::error!("{}: its glyph {glyph} is past the limit of {MOST_CURVES} curves", self.path.display());
                return Vec::new();
            }
        }
        curves
    }
}

/// It is halved, so many times at most, until the quadratic curve through its middle is close enough.
fn add_cubic([a, b, c, d]: [Vec2; 4], halvings: u32, curves: &mut Vec<[Vec2; 3]>) {
    if halvings == 0 || (d - a + 3.0 * (b - c)).length() * 3f32.sqrt() / 36.0 <= TOLERANCE {
        return add_monotonic([a, (3.0 * (b + c) - a - d) / 4.0, d], curves);
    }
    let (ab, bc, cd) = (a.midpoint(b), b.midpoint(c), c.midpoint(d));
    let (abc, bcd) = (ab.midpoint(bc), bc.midpoint(cd));
    add_cubic([a, ab, abc, abc.midpoint(bcd)], halvings - 1, curves);
    add_cubic([abc.midpoint(bcd), bcd, cd, d], halvings - 1, curves);
}

/// It is cut where it turns back.
fn add_monotonic([a, b, c]: [Vec2; 3], curves: &mut Vec<[Vec2; 3]>) {
    let turns = ((a - b) / (a - 2.0 * b + c)).to_array().map(|it| if it > 1e-3 && it < 0.999 { it } else { 0.0 });
    let blossom = |s: f32, t: f32| a.lerp(b, s).lerp(b.lerp(c, s), t);
    let mut from = (0.0, a);
    for end in [turns[0].min(turns[1]), turns[0].max(turns[1]), 1.0].into_iter().filter(|&it| it > 0.0) {
        let to = if end == 1.0 { c } else { blossom(end, end) };
        let control = blossom(from.0, end).max(from.1.min(to)).min(from.1.max(to));
        curves.extend((from.1 != to).then_some([from.1, control, to]));
        from = (end, to);
    }
}

crate::impl_debug!(Font);

//! From text to placed glyphs: line breaks (UAX #14), directions (UAX #9), fonts and scripts, and shaping by harfrust.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec2;
use harfrust::{Buffer, Direction, ShapeOptions, ShaperFont};
use unicode_bidi::{BidiInfo, ParagraphInfo};
use unicode_linebreak::BreakOpportunity;
use unicode_normalization::UnicodeNormalization;
use unicode_script::{Script, UnicodeScript};

use super::{Font, Text, TextAlign};
use crate::asset::Handle;

const MOST_BYTES: usize = 1 << 16;

/// The glyphs of a [`Text`], in ems from its anchor, with +Y up.
#[derive(Debug, Default)]
pub struct TextLayout {
    /// Line by line, from the left.
    pub glyphs: Vec<Glyph>,
    /// Of its box.
    pub size: Vec2,
}

/// One shape of a font, and its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glyph {
    /// Which of the text's fonts.
    pub font: usize,
    /// Its number there.
    pub id: u32,
    /// Its origin.
    pub at: Vec2,
}

impl TextLayout {
    /// With the fonts that have loaded.
    pub fn new(text: &Text) -> Self {
        let fonts: Vec<Arc<Font>> = text.fonts.iter().map(Handle::snapshot).collect();
        let Some((first_font, [above, below, gap])) =
            fonts.iter().enumerate().find_map(|it| Some((it.0, it.1.line()?)))
        else {
            return Self::default();
        };
        let whole: String =
            text.text[..text.text.floor_char_boundary(MOST_BYTES)].replace('\t', "    ").nfc().collect();
        let (bidi, mut shaper) =
            (BidiInfo::new(&whole, None), Shaper { text: &whole, fonts: &fonts, first_font, buffer: Buffer::new() });
        let (mut layout, mut lines) = (Self::default(), Vec::<(Range<usize>, f32)>::new());
        let pitch = (above + below + gap) * text.line_spacing;
        for line in shaper.lines(text.wrap) {
            let (first, mut pen) = (layout.glyphs.len(), Vec2::new(0.0, -above - pitch * lines.len() as f32));
            let index = bidi.paragraphs.partition_point(|it| it.range.end <= line.start);
            for (run, is_leftwards) in bidi.paragraphs.get(index).map(|it| runs(&bidi, it, line)).unwrap_or_default() {
                shaper.shape(run, Some(is_leftwards), &mut pen, &mut layout.glyphs);
            }
            lines.push((first..layout.glyphs.len(), pen.x));
            layout.size = Vec2::new(layout.size.x.max(pen.x), below - pen.y);
        }
        let share = match text.align {
            TextAlign::Left => 0.0,
            TextAlign::Centre => 0.5,
            TextAlign::Right => 1.0,
        };
        for (glyphs, width) in lines {
            let shift = Vec2::new((layout.size.x - width) * share, layout.size.y) - layout.size * text.anchor;
            layout.glyphs[glyphs].iter_mut().for_each(|it| it.at += shift);
        }
        layout
    }

    /// Whether two texts have the same.
    pub fn is_shared(a: &Text, b: &Text) -> bool {
        (&a.text, &a.fonts, a.align, a.anchor, a.wrap, a.line_spacing)
            == (&b.text, &b.fonts, b.align, b.anchor, b.wrap, b.line_spacing)
    }
}

/// The parts of a line that have one direction, from the left, with whether each runs leftwards.
fn runs(bidi: &BidiInfo<'_>, paragraph: &ParagraphInfo, line: Range<usize>) -> Vec<(Range<usize>, bool)> {
    let line = line.start..line.end.min(paragraph.range.end);
    if line.is_empty() || bidi.levels[line.clone()].iter().all(|it| it.number() == 0) {
        return vec![(line, false)];
    }
    let (levels, runs) = bidi.visual_runs(paragraph, line);
    runs.into_iter().map(|it| (it.clone(), levels[it.start].is_rtl())).collect()
}

struct Shaper<'a> {
    text: &'a str,
    fonts: &'a [Arc<Font>],
    /// The first that has loaded. It shows the box for a character that none has.
    first_font: usize,
    buffer: Buffer,
}

impl Shaper<'_> {
    /// Without the space at their ends. A word that is wider than `wrap` has a line to itself.
    fn lines(&mut self, wrap: f32) -> Vec<Range<usize>> {
        let text = self.text;
        let trimmed = |part: Range<usize>| part.start..part.start + text[part].trim_end().len();
        let (mut lines, mut start, mut word_start, mut width) = (Vec::new(), 0, 0, 0.0);
        for (end, opportunity) in unicode_linebreak::linebreaks(text) {
            if wrap.is_finite() {
                let word = trimmed(word_start..end);
                let [letters, space] = [word.clone(), word.end..end].map(|it| self.width(it));
                if width + letters > wrap && word_start > start {
                    lines.push(trimmed(start..word_start));
                    (start, width) = (word_start, 0.0);
                }
                width += letters + space;
            }
            if opportunity == BreakOpportunity::Mandatory {
                lines.push(trimmed(start..end));
                (start, width) = (end, 0.0);
            }
            word_start = end;
        }
        lines
    }

    fn width(&mut self, part: Range<usize>) -> f32 {
        let mut pen = Vec2::ZERO;
        self.shape(part, None, &mut pen, &mut Vec::new());
        pen.x
    }

    /// The parts of a run that have one font and one script. Marks stay with their letter, and punctuation with its script.
    fn items(&self, run: Range<usize>) -> Vec<(Range<usize>, usize)> {
        let (mut items, mut script) = (Vec::<(Range<usize>, usize)>::new(), Script::Common);
        for (offset, character) in self.text[run.clone()].char_indices() {
            let (start, own) = (run.start + offset, character.script());
            let (end, is_neutral) = (start + character.len_utf8(), matches!(own, Script::Common | Script::Inherited));
            let before = items.last().map(|it| it.1);
            let kept = before.filter(|&it| own == Script::Inherited || (is_neutral && self.fonts[it].has(character)));
            let font = kept
                .or_else(|| self.fonts.iter().position(|it| it.has(character)))
                .or(before)
                .unwrap_or(self.first_font);
            let goes_on = before == Some(font) && (is_neutral || [own, Script::Common].contains(&script));
            match items.last_mut().filter(|_| goes_on) {
                Some(item) => item.0.end = end,
                None => items.push((start..end, font)),
            }
            script = if is_neutral && goes_on {
                script
            } else if is_neutral {
                Script::Common
            } else {
                own
            };
        }
        items
    }

    fn shape(&mut self, run: Range<usize>, is_leftwards: Option<bool>, pen: &mut Vec2, glyphs: &mut Vec<Glyph>) {
        let mut items = self.items(run);
        (is_leftwards == Some(true)).then(|| items.reverse());
        for (part, font) in items {
            let (Some(face), unit, buffer) = (&self.fonts[font].face, self.fonts[font].unit(), &mut self.buffer) else {
                continue;
            };
            buffer.clear();
            buffer.push_str(&self.text[part.clone()]);
            buffer.set_pre_context(&self.text[..part.start]);
            buffer.set_post_context(&self.text[part.end..]);
            if let Some(is_leftwards) = is_leftwards {
                buffer.set_direction(if is_leftwards { Direction::RightToLeft } else { Direction::LeftToRight });
            }
            buffer.guess_segment_properties();
            if let Err(why) = harfrust::shape(&ShaperFont::new(face), buffer, ShapeOptions::new()) {
                log::error!("{:?} cannot be shaped: {why}", &self.text[part]);
                continue;
            }
            for (info, place) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
                let at = *pen + Vec2::new(place.x_offset as f32, place.y_offset as f32) * unit;
                glyphs.push(Glyph { font, id: info.glyph_id, at });
                pen.x += place.x_advance as f32 * unit;
            }
        }
    }
}

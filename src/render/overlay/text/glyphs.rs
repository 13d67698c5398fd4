//! The curves of the glyphs that labels use.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use rustc_hash::FxHashMap;
use scoria_engine::{Font, Handle};
use scoria_vk::{BufferHandle, Device, Graph};

use crate::error::Result;
use crate::render::common::Heap;
use crate::render::shaders::GlyphCurve;

/// A font's id and revision, and a glyph's number in that.
pub(super) type GlyphKey = (u64, u64, u32);

pub(super) struct Glyphs {
    curves: Heap<GlyphCurve>,
    known: FxHashMap<GlyphKey, Outline>,
    /// Those that have lost a user since the last update.
    released: Vec<GlyphKey>,
}

pub(super) struct Outline {
    pub(super) curves: Range<usize>,
    /// The least corner, and the greatest.
    pub(super) bounds: Vec4,
    users: usize,
}

impl Glyphs {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { curves: Heap::new(device, "glyph curves")?, known: FxHashMap::default(), released: Vec::new() })
    }

    pub(super) fn hold(&mut self, font: &Handle<Font>, glyph: u32) -> Result<(GlyphKey, &Outline)> {
        let key = (font.id(), font.revision(), glyph);
        if !self.known.contains_key(&key) {
            let curves = font.read().outline(glyph);
            let (min, max) =
                curves.iter().fold((Vec2::MAX, Vec2::MIN), |(min, max), it| (min.min(it[0]), max.max(it[0])));
            let curves = curves.into_iter().map(|[from, control, to]| GlyphCurve { from, control, to }).collect();
            self.known
                .insert(key, Outline { curves: self.curves.insert(curves)?, bounds: (min, max).into(), users: 0 });
        }
        let outline = self.known.get_mut(&key).expect("it was just added");
        outline.users += 1;
        Ok((key, outline))
    }

    pub(super) fn release(&mut self, keys: Vec<GlyphKey>) {
        self.released.extend(keys);
    }

    pub(super) fn update(&mut self, graph: &mut Graph) -> Result<BufferHandle<GlyphCurve>> {
        let handle = self.curves.update(graph)?;
        for key in self.released.drain(..) {
            let outline = self.known.get_mut(&key).expect("it had a user");
            outline.users -= 1;
            if outline.users == 0 {
                self.curves.ranges.free(outline.curves.clone());
                self.known.remove(&key);
            }
        }
        Ok(handle)
    }
}

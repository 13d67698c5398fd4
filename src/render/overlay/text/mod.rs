//! Text in the world: all its glyphs in one draw. See `shaders/overlay/text/records.glsl`.

mod glyphs;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use glyphs::{GlyphKey, Glyphs};
use rustc_hash::FxHashMap;
use scoria_engine::{Font, Handle, Layers, SceneChanges, SceneReader, Text, TextLayout, Tint, WeakHandle};
use scoria_vk::{BlendDepthState, BufferHandle, Device, Dispatch, Graph, Load};

use crate::error::Result;
use crate::render::common::{Heap, Table, sort};
use crate::render::geometry::GBuffer;
use crate::render::gpu_scene::{RenderFeature, UploadContext, ViewContext, register_feature};
use crate::render::post::PostChain;
use crate::render::shaders::{DEPTH_KEY_BITS, GlyphCurve, GlyphQuad, NONE, TextCull, TextGlyphs, TextLabel};

pub(crate) struct Labels {
    device: Arc<Device>,
    /// None while the scene has no text.
    tables: Option<Tables>,
    handles: Option<Handles>,
}

struct Tables {
    records: Table<TextLabel>,
    quads: Heap<GlyphQuad>,
    glyphs: Glyphs,
    /// By slot.
    shaped: Vec<Option<Shaped>>,
    /// Those in use, each with the revision that its labels were shaped with.
    fonts: FxHashMap<u64, (WeakHandle<Font>, u64)>,
}

struct Shaped {
    text: Text,
    quads: Range<usize>,
    glyphs: Vec<GlyphKey>,
}

struct Handles {
    labels: BufferHandle<TextLabel>,
    quads: BufferHandle<GlyphQuad>,
    curves: BufferHandle<GlyphCurve>,
    label_count: u32,
    quad_count: u32,
}

register_feature!(Labels);

impl RenderFeature for Labels {
    fn new(device: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Text>();
        Ok(Self { device: device.clone(), tables: None, handles: None })
    }

    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, _: &mut UploadContext<'_>) -> Result {
        self.handles = None;
        if changes.of::<Text>().slots() == 0 {
            self.tables = None;
            return Ok(());
        }
        let tables = match &mut self.tables {
            Some(tables) => tables,
            None => self.tables.insert(Tables::new(&self.device)?),
        };
        self.handles = Some(tables.update(graph, changes)?).filter(|it| it.quad_count > 0);
        Ok(())
    }
}

impl Tables {
    fn new(device: &Arc<Device>) -> Result<Self> {
        let (records, quads) = (Table::new(device, "labels")?, Heap::new(device, "glyph quads")?);
        Ok(Self { records, quads, glyphs: Glyphs::new(device)?, shaped: Vec::new(), fonts: FxHashMap::default() })
    }

    fn update(&mut self, graph: &mut Graph, changes: SceneChanges<'_>) -> Result<Handles> {
        let (texts, tints) = (changes.of::<Text>(), changes.of::<Tint>());
        let known = self.fonts.len();
        self.fonts.retain(|_, (font, revision)| font.upgrade().is_some_and(|it| it.revision() == *revision));
        let has_new_font = self.fonts.len() < known;
        let (slots, mut touched): (usize, Vec<usize>) = match has_new_font {
            true => (texts.slots(), (0..texts.slots()).collect()),
            false => (texts.slots(), texts.changed_or_moved().1.collect()),
        };
        if tints.changed().0 > 0 && !has_new_font {
            // A tint may have taken another slot.
            touched.extend((0..slots).filter(|&it| texts.tint(it, &tints).is_some()));
            touched.sort_unstable();
            touched.dedup();
        }

        // A range may not be freed once it has been written, so all that go do so first.
        for slot in touched.iter().copied().chain(slots..self.shaped.len()) {
            let now = (slot < slots && !has_new_font).then(|| texts.value(slot)).flatten();
            if let Some(old) =
                self.shaped.get_mut(slot).and_then(|it| it.take_if(|old| now.is_none_or(|it| !old.fits(it))))
            {
                self.quads.ranges.free(old.quads);
                self.glyphs.release(old.glyphs);
            }
        }
        self.shaped.resize_with(slots, || None);
        for &slot in &touched {
            if let Some((text, ..)) = texts.get(slot).filter(|_| self.shaped[slot].is_none()) {
                self.shaped[slot] = Some(self.shape(text, slot)?);
            }
        }

        let records = touched.iter().map(|&slot| {
            let (shown, tint) = (texts.get(slot).zip(self.shaped[slot].as_ref()), texts.tint(slot, &tints));
            (slot, shown.map_or(Zeroable::zeroed(), |(it, shaped)| record(it, &shaped.quads, tint.unwrap_or(NONE))))
        });
        Ok(Handles {
            labels: self.records.update(graph, slots, touched.len(), records)?,
            quads: self.quads.update(graph)?,
            curves: self.glyphs.update(graph)?,
            label_count: slots as u32,
            quad_count: self.quads.ranges.end() as u32,
        })
    }

    fn shape(&mut self, text: &Text, slot: usize) -> Result<Shaped> {
        let watch =
            |font: &Handle<Font>| _ = self.fonts.entry(font.id()).or_insert((font.downgrade(), font.revision()));
        text.fonts.iter().for_each(watch);
        let (mut quads, mut glyphs) = (Vec::new(), Vec::new());
        for glyph in TextLayout::new(text).glyphs {
            let (key, outline) = self.glyphs.hold(&text.fonts[glyph.font], glyph.id)?;
            glyphs.push(key);
            quads.extend((!outline.curves.is_empty()).then(|| GlyphQuad {
                label: slot as u32,
                is_outline: 0,
                origin: glyph.at,
                bounds: outline.bounds.into(),
                first_curve: outline.curves.start as u32,
                curves: outline.curves.len() as u32,
            }));
        }
        let outlines = quads.iter().filter(|_| text.outline > 0.0).map(|&it| GlyphQuad { is_outline: 1, ..it });
        let quads = self.quads.insert(outlines.chain(quads.iter().copied()).collect())?;
        Ok(Shaped { text: text.clone(), quads, glyphs })
    }
}

impl Shaped {
    fn fits(&self, text: &Text) -> bool {
        TextLayout::is_shared(&self.text, text) && (self.text.outline > 0.0) == (text.outline > 0.0)
    }
}

fn record((text, placed, layers): (&Text, &Affine3A, Layers), quads: &Range<usize>, tint: u32) -> TextLabel {
    TextLabel {
        origin: placed.translation.into(),
        right: Vec3::from(placed.x_axis) * text.size,
        up: Vec3::from(placed.y_axis) * text.size,
        faces_camera: text.faces_camera.into(),
        min_pixels: text.min_pixels,
        color: text.color.into(),
        outline_color: text.outline_color,
        outline: if text.outline > 0.0 { text.outline.min(1.0) } else { 0.0 },
        hidden: text.hidden,
        layers: layers.0,
        tint,
        first_quad: quads.start as u32,
        quads: quads.len() as u32,
    }
}

pub(crate) fn draw(cx: &mut ViewContext<'_>, GBuffer { depth, .. }: &GBuffer, chain: &mut PostChain) -> Result {
    let (camera, features) = (cx.camera, cx.features);
    let Some(Handles { labels, quads, curves, label_count, quad_count }) =
        features.get::<Labels>().handles.as_ref().filter(|_| camera.sees)
    else {
        return Ok(());
    };
    let (view, count, mut keys) = (camera.steady, *quad_count, cx.graph.buffer("glyph keys", *quad_count as usize));
    let cull = TextCull { labels, quads, view, keys: &mut keys, label_count: *label_count, count };
    cx.graph.compute("text: cull", Dispatch::Row(count), cull);
    let sorted = sort(cx.graph, keys, 1 << DEPTH_KEY_BITS)?;

    let color = chain.flatten(cx)?;
    let (tints, order, drawn_size) = (&cx.gpu_scene.tints, &sorted.items, camera.view.size);
    let shader = TextGlyphs { labels, quads, curves, tints, order, count: &sorted.count, view, depth, drawn_size };
    cx.graph
        .raster("text", Some((color, Load::Keep)), None)
        .mode(BlendDepthState::Over)
        .shader(shader)
        .triangles(0..6 * count);
    Ok(())
}

//! egui, for a game's own displays and menus.

use std::ops::Deref;

use egui::epaint::{ImageData, ImageDelta, Primitive};
use egui::{ColorImage, PlatformOutput, RawInput, Rect, TextureFilter, TextureId, TextureWrapMode};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use scoria_engine::{Encoding, Filter, Handle, Map, Texture, Wrap};

/// A resource that dereferences to an [`egui::Context`]. An [`App`](crate::App) adds it when it is given a system that
/// reads it; its frame's systems and late ones may draw. What they draw lies over the whole picture.
///
/// Presses, scrolling and text that it uses do not reach the [`Input`](crate::Input).
#[derive(Default)]
pub struct Gui {
    /// What the next frame gets. A window fills it; a test or a replay may too.
    pub input: RawInput,
    context: egui::Context,
    /// A copy is kept of each of egui's own images, which come as patches and must outlast a renderer.
    images: FxHashMap<TextureId, (ColorImage, Map)>,
    /// The game's, in this frame.
    lent: Mutex<FxHashMap<u64, Map>>,
    /// What panels leave free, in points.
    free: Option<Rect>,
    pub(crate) painted: Vec<Painted>,
    /// Pixels to a point.
    pub(crate) scale: f32,
    pub(crate) output: Option<PlatformOutput>,
}

pub(crate) struct Painted {
    pub(crate) mesh: egui::Mesh,
    pub(crate) clip: Rect,
    pub(crate) map: Map,
}

impl Gui {
    /// Lets egui show a texture in this frame, such as one that a camera draws into.
    pub fn texture(&self, texture: &Handle<Texture>) -> TextureId {
        let mut map = Map::new(texture);
        map.sampler.wrap = [Wrap::Clamp; 2];
        self.lent.lock().insert(texture.id(), map);
        TextureId::User(texture.id())
    }

    /// Starts a frame for a picture of this size in pixels. An app calls this and [`end`](Self::end) itself.
    pub fn begin(&mut self, size: [u32; 2]) {
        let mut input = self.input.take();
        let scale = input.viewport().native_pixels_per_point.unwrap_or(1.0) * self.context.zoom_factor();
        input.screen_rect =
            Some(Rect::from_min_size(egui::Pos2::ZERO, egui::Vec2::from(size.map(|it| it as f32)) / scale));
        self.context.begin_pass(input);
    }

    /// Ends it. A renderer then draws it, until the next ends.
    pub fn end(&mut self) {
        self.free = Some(self.context.root_ui(|ui| ui.available_rect_before_wrap()));
        let mut output = self.context.end_pass();
        output.textures_delta.set.drain().for_each(|(id, patches)| self.patch(id, patches));
        let lent = std::mem::take(self.lent.get_mut());
        let paint = |it: egui::ClippedPrimitive| {
            let Primitive::Mesh(mesh) = it.primitive else { return None };
            let map = if let TextureId::User(id) = mesh.texture_id {
                lent.get(&id)?
            } else {
                &self.images.get(&mesh.texture_id)?.1
            };
            Some(Painted { map: map.clone(), mesh, clip: it.clip_rect })
        };
        self.painted =
            self.context.tessellate(output.shapes, output.pixels_per_point).into_iter().filter_map(paint).collect();
        output.textures_delta.free.drain().for_each(|id| _ = self.images.remove(&id));
        (self.scale, self.output) = (output.pixels_per_point, Some(output.platform_output));
    }

    /// Whether it takes what the pointer does at a pixel.
    pub(crate) fn takes_pointer(&self, pixel: Option<glam::Vec2>) -> bool {
        let covers = |at: egui::Pos2| {
            let floating = self.context.layer_id_at(at).is_some_and(|it| it.order != egui::Order::Background);
            floating || self.free.is_some_and(|it| !it.contains(at))
        };
        let is_over = pixel.is_some_and(|it| !self.painted.is_empty() && covers(egui::pos2(it.x, it.y) / self.scale));
        is_over || self.context.egui_is_using_pointer()
    }

    fn patch(&mut self, id: TextureId, patches: impl IntoIterator<Item = ImageDelta>) {
        let (image, map) =
            self.images.entry(id).or_insert_with(|| (ColorImage::default(), Map::new(Texture::default())));
        for ImageDelta { image: ImageData::Color(patch), options, pos } in patches {
            match pos {
                None => image.clone_from(&patch),
                Some([x, y]) => {
                    let width = image.resolution()[0].max(1);
                    let rows = image
                        .pixels_mut()
                        .chunks_mut(width)
                        .skip(y)
                        .zip(patch.pixels().chunks(patch.resolution()[0].max(1)));
                    rows.for_each(|(row, new)| row.iter_mut().skip(x).zip(new).for_each(|(old, new)| *old = *new));
                }
            }
            let filter =
                |it: TextureFilter| if it == TextureFilter::Nearest { Filter::Nearest } else { Filter::Linear };
            let sampler = &mut map.sampler;
            (sampler.magnify, sampler.minify, sampler.mips) =
                (filter(options.magnification), filter(options.minification), options.mipmap_mode.map(filter));
            sampler.wrap = [match options.wrap_mode {
                TextureWrapMode::ClampToEdge => Wrap::Clamp,
                TextureWrapMode::Repeat => Wrap::Repeat,
                TextureWrapMode::MirroredRepeat => Wrap::Mirror,
            }; 2];
        }
        map.texture = Texture::new(image.resolution().map(|it| it as u32), Encoding::Linear, image.as_raw().to_vec())
            .unwrap_or_default()
            .into();
    }
}

impl Deref for Gui {
    type Target = egui::Context;

    fn deref(&self) -> &egui::Context {
        &self.context
    }
}

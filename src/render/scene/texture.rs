//! Textures on the GPU, which materials reach by their index in the bindless set.

use scoria_engine::{Encoding, Handle, Texture};
use scoria_vk::{Format, Graph, Image, ImageDesc, Usage};

use super::resident::Resident;
use crate::Result;

pub(super) struct Textures(Resident<Texture, Image>);

impl Textures {
    pub(super) fn new() -> Self {
        Self(Resident::new())
    }

    /// Has the next update upload a texture, unless the GPU has it.
    pub(super) fn require(&mut self, texture: &Handle<Texture>) {
        self.0.slot(texture);
    }

    /// The image of a texture that was required before the last update.
    pub(super) fn image(&mut self, texture: &Handle<Texture>) -> &Image {
        let slot = self.0.slot(texture);
        self.0.copy(slot).as_ref().expect("it was uploaded")
    }

    /// Uploads what is new or edited, and returns that. An edited texture gets a new index.
    pub(super) fn update(&mut self, graph: &mut Graph) -> Result<Vec<Handle<Texture>>> {
        let stale = self.0.take_stale(drop);
        let (mut images, mut copies) = (Vec::new(), Vec::new());
        for (slot, texture) in &stale {
            let texture = texture.read();
            let format = match texture.encoding() {
                Encoding::Srgb => Format::R8G8B8A8_SRGB,
                Encoding::Linear => Format::R8G8B8A8_UNORM,
            };
            let desc = ImageDesc::new(format, texture.size()).with_mips();
            let image = Image::new(graph.device(), "texture", desc, Usage::SAMPLE | Usage::COPY_WRITE)?;
            let handle = images.push_mut(graph.import_image(self.0.copy(*slot).insert(image)));
            for (level, texels) in (0..).zip(texture.levels()) {
                copies.push((graph.upload("texels", texels.len(), texels.iter().copied())?, handle.level(level)));
            }
        }
        if !images.is_empty() {
            let mut pass = graph.transfer("upload textures");
            copies.iter_mut().for_each(|(texels, level)| _ = pass.copy_to_image(texels, level));
            graph.publish(&images);
        }
        Ok(stale.into_iter().map(|(_, texture)| texture).collect())
    }
}

//! Imports a texture through the cook cache, which holds its mips and its compressed form.
//!
//! The texture itself always has the file's own texels. Materials draw the compressed form in its place.

mod blocks;
mod choice;
mod ktx;

use std::convert::Infallible;
use std::sync::Arc;

use ktx2::Format;

use super::levels::Levels;
use super::{Encoding, Filter, Map, MipSamples, Shape, Texture};
use crate::asset::{Blob, CookCache, CookKey, EntryReader, EntryWriter, Handle};
use crate::graphics::material::MapKind;

/// A smaller image, in decoded bytes, is quicker to read than an entry, and not worth compressing.
const LEAST_BYTES: u64 = 256 << 10;

/// How a file is to be used.
#[derive(Clone, Copy)]
pub(crate) struct Import {
    pub(crate) encoding: Encoding,
    /// See [`Texture::decode_admitted`].
    pub(crate) mips: bool,
    /// Only a model's materials read it. They need no more than its first image, and its compressed form if it `is_smooth`.
    pub(crate) is_in_model: bool,
    pub(crate) is_smooth: bool,
}

/// What an imported texture has besides its texels.
pub(super) struct Cooked {
    cache: CookCache,
    key: CookKey,
    compressed: Option<Handle<Texture>>,
    pub(super) samples: Blob<[u8; 4]>,
    pub(super) fingerprint: u64,
    pub(super) has_holes: bool,
    pub(super) needs_cutout: bool,
}

impl Import {
    fn decode(self, file: &[u8]) -> Result<Texture, String> {
        let texture = Texture::decode_admitted(file, self.encoding, self.mips)?;
        Ok(if self.is_in_model && texture.shape != Shape::Flat { texture.first_image(usize::MAX) } else { texture })
    }

    /// Once an allowance has covered decoding it.
    pub(crate) fn run(self, cache: &CookCache, file: &[u8]) -> Result<Texture, String> {
        if Texture::decoded_bytes(file)? < LEAST_BYTES {
            return self.decode(file);
        }
        let options = [self.encoding as u8, self.mips.into(), self.is_in_model.into(), self.is_smooth.into()];
        let key = CookKey::new("texture", [&options[..], file]);
        let mut entry = cache.fetch_or_cook(key, |entry| {
            let texture = self.decode(file)?;
            // Floats that stand alone are skies, which are seen texel by texel.
            let may_compress = self.is_smooth && (self.is_in_model || texture.format != Format::R16G16B16A16_SFLOAT);
            let compressed = may_compress.then(|| texture.compressed_unseen()).flatten();
            let is_deferred = self.is_in_model && compressed.is_some();
            entry.array(if is_deferred { file } else { &[] });
            texture.write_entry(entry, compressed.as_ref(), is_deferred);
            Ok::<(), String>(())
        })?;
        let file = entry.array::<u8>();
        Ok(Texture::read_entry(&mut entry, cache, key, move || {
            self.decode(&file).expect("it was decoded to be cooked")
        }))
    }
}

impl Cooked {
    pub(super) fn cutout(&self, of: &Texture) -> Texture {
        let (key, plain) = (self.key.then("cutout"), of.with_levels(of.levels.clone()));
        let make = move || plain.make_cutout();
        let Ok(mut entry) = self.cache.fetch_or_cook(key, |entry| {
            let cutout = make();
            let compressed = self.compressed.as_ref().and_then(|_| cutout.compressed_unseen());
            cutout.write_entry(entry, compressed.as_ref(), compressed.is_some());
            Ok::<(), Infallible>(())
        });
        Texture::read_entry(&mut entry, &self.cache, key, make)
    }
}

impl Texture {
    fn write_entry(&self, entry: &mut EntryWriter, compressed: Option<&Texture>, is_deferred: bool) {
        let (kind, count) = match self.shape {
            Shape::Flat => (0, 0),
            Shape::Array(count) => (1, count),
            Shape::Cube(count) => (2, count),
            Shape::Volume(count) => (3, count),
        };
        entry.value([self.size[0], self.size[1], kind, count, self.format.value(), self.scale.to_bits()]);
        entry.count(self.levels.len());
        entry.flag(is_deferred);
        self.levels.iter().filter(|_| !is_deferred).for_each(|it| entry.array(it));
        entry.flag(compressed.is_some());
        compressed.iter().for_each(|it| it.write_entry(entry, None, false));
        entry.array(&if is_deferred { Blob::default() } else { MipSamples::of(self).0 });
        entry.value(self.fingerprint());
        [self.has_holes(), self.needs_cutout()].into_iter().for_each(|it| entry.flag(it));
    }

    /// `decode` makes it afresh.
    fn read_entry(
        entry: &mut EntryReader,
        cache: &CookCache,
        key: CookKey,
        decode: impl FnOnce() -> Texture + Send + 'static,
    ) -> Self {
        let ([width, height, kind, images, format, scale], count) = (entry.value::<[u32; 6]>(), entry.count());
        let levels = match entry.flag() {
            true => Levels::deferred(count, || decode().levels),
            false => (0..count).map(|_| entry.array::<u8>()).collect(),
        };
        let whole: fn() -> Texture = || unreachable!("a compressed form is stored whole");
        let compressed = entry.flag().then(|| Handle::new(Self::read_entry(entry, cache, key, whole)));
        let (samples, fingerprint, has_holes, needs_cutout) =
            (entry.array(), entry.value(), entry.flag(), entry.flag());
        let cooked = Cooked { cache: cache.clone(), key, compressed, samples, fingerprint, has_holes, needs_cutout };
        Self {
            size: [width, height],
            shape: [Shape::Flat, Shape::Array(images), Shape::Cube(images), Shape::Volume(images)][kind as usize],
            format: Format::new(format).expect("a texture has one"),
            scale: f32::from_bits(scale),
            levels,
            cooked: Some(Arc::new(cooked)),
            ..Self::default()
        }
    }

    /// Whether its larger levels may be left off the GPU until they are needed.
    #[doc(hidden)]
    pub fn is_streamed(&self) -> bool {
        self.cooked.is_some() && self.shape == Shape::Flat && self.levels.len() > 1
    }

    /// A copy in memory of its levels from one on.
    #[doc(hidden)]
    pub fn read_levels(&self, first: usize) -> Self {
        let levels = self.levels[first..].iter().map(|it| it.to_vec()).collect();
        Self { size: super::level_size(self.size, first).map(|it| it as u32), ..self.with_levels(levels) }
    }

    /// Gives back the memory that reading it took, if it lies in the cook cache.
    #[doc(hidden)]
    pub fn release(&self) {
        self.levels.iter().take(2).for_each(Blob::release_all);
    }
}

impl Map {
    /// The texture that is drawn for it: the cutout if its alpha counts, and the compressed form if that suits.
    #[doc(hidden)]
    pub fn drawn_texture(&self, kind: MapKind, is_cut_out: bool, may_compress: bool) -> Handle<Texture> {
        let cutout = (is_cut_out && kind == MapKind::BaseColor).then(|| self.texture.read().cutout().cloned());
        let exact = cutout.flatten().unwrap_or_else(|| self.texture.clone());
        let suits = |it: &Handle<Texture>| {
            let is_normal_map = matches!(kind, MapKind::Normal | MapKind::ClearcoatNormal);
            may_compress
                && self.sampler.magnify == Filter::Linear
                && (is_normal_map || it.read().format != Format::BC5_UNORM_BLOCK)
        };
        let compressed = exact.read().cooked.as_ref().and_then(|it| it.compressed.clone());
        compressed.filter(suits).unwrap_or(exact)
    }
}

//! Finds the images that materials name, and packs separate maps into the channels that glTF has them in.

use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::Result;
use super::document::Document;
use crate::asset::{Context, CookKey, locate};
use crate::graphics::{Encoding, Shape, Texture};

/// What a channel of a packed image is taken from.
#[derive(Clone, Copy)]
pub(super) enum Channel {
    Own(usize),
    /// Alpha, if it has any that is not opaque; else green.
    Opacity,
    /// One less green.
    Inverted,
}

pub(super) struct Images<'a> {
    context: &'a Context<'a>,
    /// By their files' names, or for those that were packed by all of theirs.
    added: FxHashMap<String, (usize, bool)>,
}

/// The image of a texture, which may be layered or a shader's.
pub(super) fn file_texture(it: &ufbx::Texture) -> &ufbx::Texture {
    it.file_textures.first().map_or(it, |it| it)
}

fn name(it: &ufbx::Texture) -> String {
    let names = [&it.relative_filename, &it.absolute_filename, &it.filename];
    names
        .into_iter()
        .find(|it| !it.is_empty())
        .map_or(format!("#{}", it.element.typed_id), |it| it.replace('\\', "/").replace(super::mtl::SPACE, " "))
}

impl<'a> Images<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        Self { context, added: FxHashMap::default() }
    }

    fn folder(&self) -> &Path {
        self.context.path.parent().unwrap_or(Path::new(""))
    }

    /// Relative to the model. Its file often has a path on the artist's own machine, so the usual places are tried too.
    fn find(&self, texture: &ufbx::Texture) -> Result<Option<(String, PathBuf)>> {
        let (name, model) = (name(texture), self.context.path.file_stem().unwrap_or_default().to_string_lossy());
        let last = name.rsplit('/').next().unwrap_or_default();
        let near = ["", "textures/", "../textures/", &format!("{model}.fbm/")].map(|folder| format!("{folder}{last}"));
        for candidate in [name.clone()].into_iter().chain(near) {
            if let Some(path) = locate(self.folder(), &candidate)?.filter(|it| it.is_file()) {
                return Ok(Some((candidate, path)));
            }
        }
        Ok(None)
    }

    fn bytes(&self, texture: &ufbx::Texture) -> Result<Option<Vec<u8>>> {
        if !texture.content.is_empty() {
            return Ok(Some(texture.content.to_vec()));
        }
        let read = |(name, path): (String, PathBuf)| self.context.read(&path).map_err(|why| format!("{name}: {why}"));
        self.find(texture)?.map(read).transpose()
    }

    pub(super) fn add(&mut self, texture: &ufbx::Texture, document: &mut Document) -> Result<usize> {
        if let Some(known) = self.added.get(&name(texture)) {
            return Ok(known.0);
        }
        let image = match texture.content.is_empty() {
            true => {
                let path = self.find(texture)?.map_or(name(texture), |it| it.0);
                json!({ "uri": utf8_percent_encode(&path, const { &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-') }).to_string() })
            }
            false => json!({ "bufferView": document.view(&texture.content) }),
        };
        Ok(self.added.entry(name(texture)).or_insert((document.add("images", image), false)).0)
    }

    /// Whether it holds normals. MTL and FBX put heights in the same slot. A missing one is taken to, so that it is reported.
    pub(super) fn is_normal_map(&self, texture: &ufbx::Texture) -> Result<bool> {
        let Some(bytes) = self.bytes(texture)? else { return Ok(true) };
        let mut entry = self.context.cache.fetch_or_cook(CookKey::new("is normal map", [&bytes[..]]), |entry| {
            let texels = decode(texture, &bytes)?.to_rgba8();
            let greys = texels.chunks(4).filter(|it| it[0].abs_diff(it[1]).max(it[1].abs_diff(it[2])) < 16).count();
            entry.flag(8 * greys < texels.len());
            Ok::<(), String>(())
        })?;
        Ok(entry.flag())
    }

    /// An image of these channels, which are white where they have no source; and whether much of its alpha is partial. None if
    /// a file is missing.
    pub(super) fn pack(
        &mut self,
        channels: [Option<(&ufbx::Texture, Channel)>; 4],
        encoding: Encoding,
        document: &mut Document,
    ) -> Result<Option<(usize, bool)>> {
        let code = |it: Channel| match it {
            Channel::Own(channel) => channel,
            Channel::Opacity => 4,
            Channel::Inverted => 5,
        };
        let recipe = format!(
            "{encoding:?} {:?}",
            channels.map(|it| it.map(|(texture, channel)| (name(texture), code(channel))))
        );
        if let Some(&known) = self.added.get(&recipe) {
            return Ok(Some(known));
        }
        let mut files = FxHashMap::default();
        for (texture, _) in channels.iter().flatten() {
            let Some(bytes) = self.bytes(texture)? else {
                log::warn!("{}: the image {} is missing", self.context.path.display(), name(texture));
                return Ok(None);
            };
            files.insert(name(texture), (*texture, bytes));
        }
        let inputs = channels.iter().flatten().map(|it| &files[&name(it.0)].1[..]);
        let mut entry = self.context.cache.fetch_or_cook(CookKey::new(&recipe, inputs), |entry| {
            let decode = |(name, (texture, bytes)): (&String, &(&ufbx::Texture, Vec<u8>))| {
                Ok((name.clone(), decode(texture, bytes)?))
            };
            let images: FxHashMap<String, Texture> = files.iter().map(decode).collect::<Result<_>>()?;
            let (size, texels) =
                combine(channels.map(|it| it.map(|(texture, channel)| (&images[&name(texture)], channel))));
            entry.flag(4 * texels.iter().filter(|it| (16..240).contains(&it[3])).count() > texels.len());
            entry.array(&Texture::of_levels(size, Shape::Flat, encoding, vec![texels.into_flattened()]).to_ktx2());
            Ok::<(), String>(())
        })?;
        let (is_partial, view) = (entry.flag(), document.view(&entry.array::<u8>()));
        let image = document.add("images", json!({ "bufferView": view }));
        Ok(Some(*self.added.entry(recipe).or_insert((image, is_partial))))
    }
}

fn decode(texture: &ufbx::Texture, bytes: &[u8]) -> Result<Texture> {
    Texture::decode(bytes, Encoding::Linear).map_err(|why| format!("{}: {why}", name(texture)))
}

/// At the size of the largest.
fn combine(channels: [Option<(&Texture, Channel)>; 4]) -> ([u32; 2], Vec<[u8; 4]>) {
    let size = channels.iter().flatten().map(|it| it.0.size()).max_by_key(|it| it[0] * it[1]).unwrap_or([1; 2]);
    let [width, height] = size.map(|it| it as usize);
    let mut packed = vec![[u8::MAX; 4]; width * height];
    for (place, (texture, channel)) in channels.into_iter().enumerate().filter_map(|(place, it)| Some((place, it?))) {
        let (texels, [across, down]) = (texture.to_rgba8(), texture.size().map(|it| it as usize));
        let (source, flip) = match channel {
            Channel::Own(channel) => (channel, 0),
            Channel::Opacity => (if texels.chunks(4).any(|it| it[3] < u8::MAX) { 3 } else { 1 }, 0),
            Channel::Inverted => (1, u8::MAX),
        };
        for (index, texel) in packed.iter_mut().enumerate() {
            texel[place] =
                texels[4 * (index / width * down / height * across + index % width * across / width) + source] ^ flip;
        }
    }
    (size, packed)
}

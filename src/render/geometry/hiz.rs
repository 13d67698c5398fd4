//! HiZ: the hierarchical depth pyramid for occlusion culling, after Greene, Kass and Miller, "Hierarchical Z-Buffer
//! Visibility", 1993. The HiZ test itself is in `shaders/geometry/cull/box.glsl`.
//!
//! A texel of level n holds the farthest depth of a square of `2 << n` pixels.
//!
//! The image is padded to powers of two rather than stretched, so a pixel's texel is found by a shift, and no texel
//! ever covers three below it. The padding is neither written nor read.

use glam::UVec2;
use scoria_vk::{Dispatch, Format, Graph, ImageDesc, ImageHandle};

use crate::render::shaders::HizReduce;

pub(crate) fn build(graph: &mut Graph, depth: &ImageHandle) -> ImageHandle {
    let padded = depth.size().map(|side| side.div_ceil(2).next_power_of_two());
    let hiz = graph.image("HiZ", ImageDesc::new(Format::R32_SFLOAT, padded).with_mips());
    let (mut below, mut below_size) = (depth.level(0), UVec2::from(depth.size()));
    let mut next = 0;
    while next < hiz.levels() {
        // Most of the work is in the first pass, where more threads are worth more than fewer barriers.
        let count = (if next == 0 { 2 } else { 3 }).min(hiz.levels() - next);
        let [first, second, third] = &mut [0, 1, 2].map(|it: u32| hiz.level(next + it.min(count - 1)));
        let size_after = |levels: u32| below_size.map(|side| side.div_ceil(1 << levels));
        let threads = Dispatch::Grid(size_after(count.max(2)).into());
        graph.compute("HiZ", threads, HizReduce { below: &below, first, second, third, count, below_size });
        next += count;
        (below, below_size) = (hiz.level(next - 1), size_after(count));
    }
    hiz
}

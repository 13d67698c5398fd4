//! Single passes, against brute force.

use glam::UVec2;
use scoria_vk::{Buffer, Device, Format, Graph, ImageDesc, Instance};

use super::common::sort;
use super::geometry::hiz;
use super::shaders::NONE;

fn graph() -> Graph {
    Graph::new(&Device::new(&Instance::new(true, None).unwrap(), None, None, None, &Default::default()).unwrap())
        .unwrap()
}

#[test]
fn the_sort_is_stable_and_drops_what_has_no_key() {
    let (mut graph, mut rng) = (graph(), fastrand::Rng::with_seed(1));
    for (len, key_limit) in [(0, 5), (1, 1), (63, 64), (2048, 65), (2049, 3), (20_000, 1 << 20), (600_000, 5000)] {
        let pair = |value| UVec2::new(if rng.u8(0..3) == 0 { NONE } else { rng.u32(0..key_limit) }, value);
        let mut pairs: Vec<UVec2> = (0..len as u32).map(pair).collect();
        let items = Buffer::readback(graph.device(), "items", len).unwrap();
        let count = Buffer::readback(graph.device(), "count", 1).unwrap();
        graph.begin().unwrap();
        let input = graph.upload("pairs", len, pairs.iter().copied()).unwrap();
        let sorted = sort::sort(&mut graph, input, key_limit).unwrap();
        graph.download(&sorted.items, &items);
        graph.download(&sorted.count, &count);
        graph.submit().unwrap();

        pairs.retain(|pair| pair.x != NONE);
        pairs.sort_by_key(|pair| pair.x);
        assert!(items.read().unwrap()[..count.read().unwrap()[0] as usize] == pairs, "{len} keys below {key_limit}");
    }
}

/// Invariant 5.
#[test]
fn every_level_of_the_pyramid_is_the_farthest_of_the_pixels_under_it() {
    let (mut graph, mut rng) = (graph(), fastrand::Rng::with_seed(2));
    for [width, height] in [[1, 1], [2, 3], [5, 1], [64, 64], [65, 33], [333, 187], [7, 511]] {
        let depths: Vec<f32> = (0..width * height).map(|_| rng.f32()).collect();
        graph.begin().unwrap();
        let mut depth = graph.image("depth", ImageDesc::new(Format::R32_SFLOAT, [width, height]));
        let staged = graph.upload("depths", depths.len(), depths.iter().copied()).unwrap();
        graph.transfer("fill").copy_to_image(&staged, &mut depth, 0..height);
        let hiz = hiz::build(&mut graph, &depth);
        let mut lods = Vec::new();
        for level in (0..hiz.levels()).map(|level| hiz.level(level)) {
            let [across, down] = level.size();
            let texels = Buffer::<f32>::readback(graph.device(), "level", (across * down) as usize).unwrap();
            graph.download_image(&level, &texels);
            lods.push((across, texels));
        }
        graph.submit().unwrap();

        assert_eq!(lods.last().unwrap().1.capacity(), 1);
        for (shift, (across, texels)) in (1..).zip(lods) {
            let (texels, mut wanted) = (texels.read().unwrap(), std::collections::HashMap::new());
            for (pixel, &depth) in (0..).zip(&depths) {
                let farthest =
                    wanted.entry(((pixel / width) >> shift) * across + ((pixel % width) >> shift)).or_insert(depth);
                *farthest = depth.min(*farthest);
            }
            assert!(
                wanted.iter().all(|(&texel, &depth)| texels[texel as usize] == depth),
                "{width}x{height} >> {shift}"
            );
        }
    }
}

#[cfg(feature = "shaders")]
#[test]
fn a_draw_fills_several_colour_targets() {
    use scoria_vk::{Binder, Load, Program, Recompiled, Shader, Variant};
    struct Two;
    impl Shader for Two {
        fn program() -> &'static Program {
            static PROGRAM: Program = Program::dynamic("two", Some(&[]));
            &PROGRAM
        }

        fn bind(self, _: &mut Binder<'_>) {}
    }
    let code = "#version 460
        #ifdef VERTEX
        void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.5, 1.0); }
        #else
        layout(location = 0) out uint first; layout(location = 1) out float second;
        void main() { first = 7; second = 0.5; }
        #endif";
    let (mut graph, stages) = (graph(), scoria_glsl::recompile(&[("two.draw.glsl", code)], "two", &[]).unwrap());
    let variant =
        Variant { constant: 0, code: Some(Recompiled::new(graph.device(), Two::program(), (stages, None), None)) };
    let results = [(); 2].map(|()| Buffer::<u32>::readback(graph.device(), "texels", 4).unwrap());
    graph.begin().unwrap();
    let mut targets =
        [Format::R32_UINT, Format::R32_SFLOAT].map(|it| graph.image("target", ImageDesc::new(it, [2, 2])));
    graph.raster("two", targets.each_mut().map(|it| (it, Load::Discard)), None).shader((Two, variant)).fullscreen();
    targets.iter().zip(&results).for_each(|(image, buffer)| graph.download_image(image, buffer));
    graph.submit().unwrap();
    assert_eq!(results.each_ref().map(|it| it.read().unwrap()), [[7; 4], [0.5f32.to_bits(); 4]]);
}

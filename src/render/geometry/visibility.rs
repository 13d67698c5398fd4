//! The visibility buffer, after Burns and Hunt, 2013: rasterise only which triangle is nearest, then shade each
//! pixel once in compute.

use scoria_vk::{
    BlendDepthState, BufferHandle, Depth, Device, Dispatch, Faces, Format, Graph, ImageDesc, ImageHandle, Load, Raster,
    Variant,
};

use super::cull::{Culling, DrawList, Surfaces};
use super::hiz;
use super::material_class::MaterialTiles;
use super::meshlet::{MeshletDraws, for_meshlets};
use super::soft_raster::SoftRaster;
use crate::error::Result;
use crate::render::gpu_scene::ViewContext;
use crate::render::gpu_scene::skinning::pose;
use crate::render::shaders::{
    BLENDED, Backdrop, HAS_MSAA, HAS_SSR, IMPOSTOR, ImpostorRaster, Lighting, MASKED, STATE_FRONTS, STATE_IMPOSTOR,
    STATE_SPECIAL, View, VisibilityFarthest, VisibilityNormals, VisibilityRaster, VisibilityResolve, VisibilityShade,
    VisibilitySpecial,
};

pub(crate) struct Targets {
    pub(crate) visibility: ImageHandle,
    pub(crate) depth: ImageHandle,
}

/// What passes may read of a view's opaque surfaces, one sample to a pixel. What none reads is never worked out.
pub(crate) struct GBuffer {
    pub(crate) depth: ImageHandle,
    /// That of the visibility buffer's surfaces alone. A pass that draws others replaces `depth`.
    pub(crate) mesh_depth: ImageHandle,
    /// See `shaders/common/normals.glsl`.
    pub(crate) normals: ImageHandle,
    /// See [`motion::vectors`](crate::render::geometry::motion::vectors).
    pub(crate) motion: ImageHandle,
    /// The depths and the motion of the nearest glass, if there is any.
    pub(crate) glass: Option<[ImageHandle; 2]>,
    pub(crate) medium: Option<MediumHandles>,
}

/// See `shaders/transparency/medium.glsl`.
pub(crate) struct MediumHandles {
    pub(crate) waters: BufferHandle<[f32; 4]>,
    pub(crate) surface: ImageHandle,
    pub(crate) body: ImageHandle,
}

/// What one pass rasterises.
pub(crate) struct Draws {
    pub(crate) list: DrawList,
    pub(crate) meshlets: Option<MeshletDraws>,
    pub(crate) surfaces: Surfaces,
}

/// What a view has drawn.
pub(crate) struct Visible<'a> {
    pub(crate) culling: Culling<'a>,
    /// With MSAA they have four samples to a pixel.
    samples: Targets,
    /// The nearest triangle of each pixel.
    pub(crate) targets: Targets,
    pub(crate) hiz: ImageHandle,
    pub(super) tiles: MaterialTiles<'a>,
}

impl GBuffer {
    pub(crate) fn new(cx: &mut ViewContext<'_>, Visible { culling, targets, tiles, .. }: &Visible<'_>) -> Self {
        let (Targets { visibility, depth }, pairs) =
            (targets, ImageDesc::new(Format::R16G16_SFLOAT, culling.view.size));
        let [mut normals, motion] = ["normals", "motion"].map(|name| cx.graph.image(name, pairs));
        let mut pass = cx.graph.compute_pass("normals");
        for class in tiles.dispatches::<VisibilityNormals>() {
            let shader = VisibilityNormals {
                tiles: class.tiles,
                drawn: culling.drawn(),
                visibility,
                depth,
                normals: &mut normals,
            };
            class.run(&mut pass, shader);
        }
        Self { depth: depth.level(0), mesh_depth: depth.level(0), normals, motion, glass: None, medium: None }
    }
}

pub(crate) struct Shaded {
    pub(crate) color: ImageHandle,
    /// For reflections.
    pub(crate) mirrored: ImageHandle,
    pub(crate) reflected: ImageHandle,
}

impl Targets {
    pub(crate) fn new(graph: &mut Graph, view: &View, multisampled: bool) -> Self {
        let desc = |format: Format| ImageDesc {
            depth: if multisampled { Depth::Samples } else { Depth::Flat },
            ..ImageDesc::new(format, view.size)
        };
        Self {
            visibility: graph.image("visibility", desc(Format::R32G32_UINT)),
            depth: graph.image("depth", desc(Format::D32_SFLOAT)),
        }
    }

    /// Whether the device can have four samples in them.
    pub(crate) fn can_multisample(device: &Device) -> bool {
        [Format::R32G32_UINT, Format::D32_SFLOAT]
            .into_iter()
            .all(|it| device.can_sample(ImageDesc { depth: Depth::Samples, ..ImageDesc::new(it, [1, 1]) }))
    }

    /// The farthest of each pixel's samples.
    fn farthest(&self, graph: &mut Graph, culling: &Culling<'_>) -> ImageHandle {
        if !culling.gpu_scene.uses(HAS_MSAA) {
            return self.depth.level(0);
        }
        let size = culling.view.size;
        let mut farthest = graph.image("farthest depth", ImageDesc::new(Format::R32_SFLOAT, size));
        graph.compute(
            "farthest samples",
            Dispatch::Grid(size.into()),
            VisibilityFarthest { depth: &self.depth, farthest: &mut farthest, size },
        );
        farthest
    }

    fn resolved(&self, graph: &mut Graph, culling: &Culling<'_>) -> Self {
        let Self { visibility, depth } = self;
        if !culling.gpu_scene.uses(HAS_MSAA) {
            return Self { visibility: visibility.level(0), depth: depth.level(0) };
        }
        let mut it = Self::new(graph, &culling.view, false);
        let mut pass = graph.raster(
            "resolve samples",
            Some((&mut it.visibility, Load::Discard)),
            Some((&mut it.depth, Load::Discard)),
        );
        pass.mode(BlendDepthState::Replace).shader(VisibilityResolve { visibility, depth }).fullscreen();
        drop(pass);
        it
    }
}

/// An image for exposed radiance.
pub(crate) fn color_image(graph: &mut Graph, view: &View) -> ImageHandle {
    graph.image("color", ImageDesc::new(Format::R16G16B16A16_SFLOAT, view.size))
}

/// Draws what was visible a frame ago, then whatever that does not hide.
///
/// With a frozen view, that culls, and what it keeps is drawn again for the view itself.
pub(crate) fn draw<'a>(cx: &mut ViewContext<'a>) -> Result<Visible<'a>> {
    let mut culling = Culling::new(cx)?;
    let (graph, counters) = (&mut *cx.graph, &mut cx.counters);
    let Culling { gpu_scene, view, frozen, .. } = culling;
    culling.view = frozen.unwrap_or(view);
    // What is small from there may not be from here.
    culling.soft_raster_bits.take_if(|_| frozen.is_some());
    let mut soft_raster = culling.soft_raster_bits.map(|bits| SoftRaster::new(graph, &view, bits)).transpose()?;
    let (early, mut samples) = (culling.early(graph, counters)?, Targets::new(graph, &view, gpu_scene.uses(HAS_MSAA)));
    culling.features.after_cull(graph, gpu_scene, view, Some(&culling.history));
    let early = prepare(graph, &mut culling, (early, None), soft_raster.as_mut(), counters);
    rasterise(graph, "draw early", &culling, (&early, soft_raster.as_ref()), &mut samples, Load::Clear);
    let farthest = samples.farthest(graph, &culling);
    let hiz = hiz::build(graph, &farthest);
    let late = culling.settings.culls_occluded().then(|| culling.late(graph, &hiz, counters)).transpose()?;
    let late = late.map(|it| prepare(graph, &mut culling, (it, Some(&hiz)), soft_raster.as_mut(), counters));
    culling.view = view;
    if frozen.is_some() {
        rasterise(graph, "draw early", &culling, (&early, None), &mut samples, Load::Clear);
    }
    if let Some(late) = late {
        rasterise(graph, "draw late", &culling, (&late, soft_raster.as_ref()), &mut samples, Load::Keep);
    }
    let targets = samples.resolved(graph, &culling);
    let tiles = MaterialTiles::classify::<VisibilityShade>(graph, gpu_scene, &samples.visibility);
    Ok(Visible { culling, samples, targets, hiz, tiles })
}

/// Does in compute what comes before the draws of a phase: the early one, or with its HiZ pyramid the late one.
fn prepare(
    graph: &mut Graph,
    culling: &mut Culling<'_>,
    (list, hiz): (DrawList, Option<&ImageHandle>),
    soft_raster: Option<&mut SoftRaster>,
    counters: &mut BufferHandle<u32>,
) -> Draws {
    let gpu_scene = culling.gpu_scene;
    pose::pose(graph, gpu_scene, counters);
    let mut items = culling.meshlets(graph, &list, hiz, counters);
    match soft_raster {
        Some(soft_raster) => soft_raster.draw(graph, culling, &list, items.as_mut()),
        None => items.iter_mut().for_each(|it| it.cull_triangles(graph, gpu_scene)),
    }
    let meshlets = items.map(|it| culling.admission.draws(graph, gpu_scene, it, list.states()));
    Draws { list, meshlets, surfaces: Surfaces::Opaque }
}

pub(crate) fn rasterise(
    graph: &mut Graph,
    name: &'static str,
    culling: &Culling<'_>,
    (&Draws { ref list, ref meshlets, surfaces }, soft_raster): (&Draws, Option<&SoftRaster>),
    targets: &mut Targets,
    load: Load,
) {
    let (gpu_scene, view) = (culling.gpu_scene, &culling.view);
    let mut pass = graph.raster(name, Some((&mut targets.visibility, load)), Some((&mut targets.depth, load)));
    // What was drawn in compute comes first, so that it spares the rest its shading.
    soft_raster.iter().for_each(|it| it.merge(&mut pass, culling, list, meshlets.as_ref()));
    for meshlets in [None].into_iter().chain(meshlets.iter().map(Some)) {
        let sorted = meshlets.map_or(&list.sorted, |it| &it.listed);
        let variant = |it: Variant| if meshlets.is_some() { for_meshlets(it) } else { it };
        let draw = |pass: &mut Raster<'_>, (state, faces): (u32, Faces)| {
            pass.indirect(meshlets.map_or_else(|| list.state(gpu_scene, state, faces), |it| it.state(state, faces)))
        };
        let shader = VisibilityRaster {
            sorted,
            transforms: &gpu_scene.transforms,
            instances: &gpu_scene.instances,
            meshes: &gpu_scene.meshes.records,
            selected_lods: &culling.selected_lods,
            geometry: gpu_scene.geometry(),
            clip_from_relative: view.clip_from_relative,
            eye: view.eye,
            size: view.size,
        };
        pass.shader((shader, variant(Variant { constant: gpu_scene.flags, code: None })));
        DrawList::by_faces(STATE_FRONTS).for_each(|it| draw(&mut pass, it));
        let tested = if surfaces == Surfaces::Picked { MASKED | BLENDED } else { MASKED };
        let special = VisibilitySpecial { drawn: culling.drawn(), sorted, tested, peeled: &ImageHandle::NONE };
        // Only opaque surfaces have several samples.
        let off = if surfaces == Surfaces::Opaque { 0 } else { HAS_MSAA };
        if gpu_scene.uses(surfaces.special_flags()) {
            pass.shader((special, variant(Variant { constant: gpu_scene.flags & !off, code: None })));
            DrawList::by_faces(STATE_FRONTS + STATE_SPECIAL).for_each(|it| draw(&mut pass, it));
        }
        for mut class in surfaces.users_variants(gpu_scene) {
            class.variant.constant &= !off;
            pass.shader((special, variant(class.variant)));
            list.states_of(class.draw_class).for_each(|it| draw(&mut pass, it));
        }
    }
    if gpu_scene.uses(IMPOSTOR) {
        pass.shader(gpu_scene.specialise(ImpostorRaster {
            scene: gpu_scene.buffers(),
            view: *view,
            sorted: &list.sorted,
        }));
        pass.indirect(list.state(gpu_scene, STATE_IMPOSTOR, Faces::Both));
    }
}

/// The occlusion and the vertex light count if the view has their features.
pub(crate) fn shade(
    cx: &mut ViewContext<'_>,
    Visible { culling, samples: Targets { visibility, depth }, tiles, .. }: &Visible<'_>,
    lighting: Lighting<'_>,
    backdrop: Backdrop,
    given: [Option<ImageHandle>; 2],
) -> Shaded {
    let graph = &mut *cx.graph;
    let (mut color, [occlusion, vertex_light]) =
        (color_image(graph, &culling.view), given.each_ref().map(|it| it.as_ref().unwrap_or(depth)));
    let [mut mirrored, mut reflected] = [(); 2]
        .map(|()| if culling.gpu_scene.uses(HAS_SSR) { color_image(graph, &culling.view) } else { color.level(0) });
    let mut pass = graph.compute_pass("shade");
    for (index, class) in tiles.dispatches::<VisibilityShade>().enumerate() {
        // Classes then share pixels.
        if index > 0 && culling.gpu_scene.uses(HAS_MSAA) {
            pass.split();
        }
        let shader = VisibilityShade {
            tiles: class.tiles,
            drawn: culling.drawn(),
            lighting,
            visibility,
            depth,
            occlusion,
            vertex_light,
            mirrored: &mut mirrored,
            reflected: &mut reflected,
            color: &mut color,
            backdrop,
        };
        class.run(&mut pass, shader);
    }
    Shaded { color, mirrored, reflected }
}

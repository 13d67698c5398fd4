//! Gives a mesh UVs for a lightmap. Each chart has a rectangle of texels to itself, whose outermost centres lie on its
//! bounds. So filtering never mixes two charts, and needs no gutter.

use glam::{Mat2, UVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::charts::{Chart, Facet, cut};
use crate::asset::Handle;
use crate::graphics::Mesh;

/// Keeps rounding from reaching the next rectangle.
const INSET: f32 = 0.01;

pub(super) struct Unwrapped {
    pub(super) mesh: Handle<Mesh>,
    pub(super) size: UVec2,
    /// The first and the last texel of each chart.
    pub(super) areas: Vec<[UVec2; 2]>,
    pub(super) patches: Vec<Patch>,
}

/// A triangle of the mesh.
pub(super) struct Patch {
    pub(super) chart: usize,
    /// Of the mesh as it was given.
    pub(super) vertices: [u32; 3],
    pub(super) flat: [Vec2; 3],
    /// See `Chart`.
    pub(super) borders: [bool; 3],
}

/// `scale` takes the mesh to texels. None if no triangle has an area.
pub(super) fn unwrap(mesh: &Mesh, scale: Vec3, uv_set: Option<usize>, keeps_order: bool) -> Option<Unwrapped> {
    let uvs = uv_set.and_then(|it| mesh.uv_sets().nth(it));
    let facet = |&vertices: &[u32; 3]| {
        let corners = vertices.map(|it| mesh.positions()[it as usize] * scale);
        let face = (corners[1] - corners[0]).cross(corners[2] - corners[0]).try_normalize()?;
        let normals =
            vertices.map(|it| mesh.normals().get(it as usize).map_or(face, |it| (it / scale).normalize_or(face)));
        let facet = Facet { vertices, corners, normals, uvs: uvs.map(|uvs| vertices.map(|it| uvs[it as usize])) };
        (facet.area().length() > 1e-12).then_some(facet)
    };
    let facets: Vec<Facet> = mesh.indices().as_chunks().0.iter().filter_map(facet).collect();
    let mut charts = cut(&facets);
    let (size, areas) = pack(&charts.iter_mut().map(fit).collect::<Vec<UVec2>>());

    let mut patches = Vec::new();
    for (chart, (it, area)) in charts.iter().zip(&areas).enumerate() {
        let patch = |&(index, flat, borders): &(usize, [Vec2; 3], [bool; 3])| {
            (
                index,
                Patch { chart, vertices: facets[index].vertices, flat: flat.map(|it| it + area[0].as_vec2()), borders },
            )
        };
        patches.extend(it.facets.iter().map(patch));
    }
    patches.sort_by_key(|it| it.0);
    let patches: Vec<Patch> = patches.into_iter().map(|it| it.1).collect();
    let (mut numbers, mut order, mut texels) = (FxHashMap::<(usize, u32), u32>::default(), Vec::new(), Vec::new());
    let corners =
        patches.iter().flat_map(|it| [0, 1, 2].map(|corner| (it.chart, it.vertices[corner], it.flat[corner])));
    let number = |(chart, vertex, flat): (usize, u32, Vec2)| {
        *numbers.entry((chart, vertex)).or_insert_with(|| {
            order.push(vertex);
            texels.push(flat);
            order.len() as u32 - 1
        })
    };
    let indices: Vec<u32> = corners.map(number).collect();
    let mesh = mesh.split(&order, indices).with_uvs(texels).ok()?.optimize(keeps_order).with_pages();
    (!patches.is_empty()).then(|| Unwrapped { mesh: mesh.into(), size, areas, patches })
}

/// Turns it to lie along an edge of its largest triangle, and stretches it to whole texels. Returns how many it has.
fn fit(chart: &mut Chart) -> UVec2 {
    let first = chart.facets[0].1;
    let bounds = |turn: Mat2| {
        let points = chart.facets.iter().flat_map(|it| it.1).map(|it| turn * it);
        let (min, max) = points.fold((Vec2::MAX, Vec2::MIN), |(min, max), it| (min.min(it), max.max(it)));
        (turn, min, max - min)
    };
    let along = |edge: usize| (first[(edge + 1) % 3] - first[edge]).normalize_or(Vec2::X);
    let turns =
        (0..3).map(along).flat_map(|it| [it, it.perp()]).map(|it| bounds(Mat2::from_cols(it, it.perp()).transpose()));
    // Of two that are equal, the wide one suits shelves.
    let cost = |size: Vec2| (size + 1.0).element_product() + 1e-3 * size.y;
    let (turn, min, size) = turns.min_by(|a, b| cost(a.2).total_cmp(&cost(b.2))).expect("a triangle has edges");
    let cells = (size - 0.25).ceil().max(Vec2::ONE);
    let stretch = (cells - 2.0 * INSET) / size.max(Vec2::splat(1e-6));
    chart.facets.iter_mut().flat_map(|it| &mut it.1).for_each(|it| *it = (turn * *it - min) * stretch + INSET);
    cells.as_uvec2() + 1
}

/// On shelves, the tallest first.
fn pack(sizes: &[UVec2]) -> (UVec2, Vec<[UVec2; 2]>) {
    let area: f32 = sizes.iter().map(|it| it.as_vec2().element_product()).sum();
    let width = sizes.iter().map(|it| it.x).fold((1.1 * area.sqrt()) as u32, u32::max);
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&it| std::cmp::Reverse(sizes[it].y));
    let (mut areas, mut next, mut whole) = (vec![[UVec2::ZERO; 2]; sizes.len()], UVec2::ZERO, UVec2::ZERO);
    for index in order {
        if next.x + sizes[index].x > width {
            next = UVec2::new(0, whole.y);
        }
        areas[index] = [next, next + sizes[index] - 1];
        whole = whole.max(next + sizes[index]);
        next.x += sizes[index].x;
    }
    (whole, areas)
}

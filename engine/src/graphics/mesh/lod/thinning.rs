//! Stochastic simplification of foliage: of many small separate elements, such as the cards of leaves, a level keeps a
//! few and enlarges them, so that they cover as much. Cook and others, "Stochastic Simplification of Aggregate Detail", 2007.

use glam::Vec3;

use super::islands::Islands;
use crate::base::Aabb;
use crate::graphics::mesh::{Lod, Mesh};

/// Fewer say nothing of a density.
const FEWEST_ELEMENTS: usize = 16;
/// The radius of an element is at most this share of its mesh's size.
const LARGEST_ELEMENT: f32 = 0.2;
/// An element of so few triangles has no edge to spare.
const CARD_TRIANGLES: usize = 8;

/// Elements whose sizes differ more, from the first decile to the last, are the parts of a building rather than leaves. Those grow
/// to at most the second share of their mesh's size, since streaming may show the coarsest level from near.
const MOST_SPREAD: f32 = 5.0;
const LARGEST_GROWN_PART: f32 = 0.1;

/// The elements of a mesh.
pub(crate) struct Aggregate {
    elements: Vec<Element>,
    /// By vertex. Past the last for one that is of none.
    element_of: Vec<u32>,
    /// Levels with a greater error are thinned no further.
    most_error: f32,
    scale: f32,
}

struct Element {
    centre: Vec3,
    radius: f32,
    triangles: usize,
    /// From 0 to 1. It stays while the share that is kept is greater.
    rank: f32,
}

impl Element {
    /// How much it is enlarged in a level with this error, if it is kept.
    fn growth(&self, error: f32) -> Option<f32> {
        let growth = (error / self.radius).max(1.0);
        (self.rank * growth * growth < 1.0).then_some(growth)
    }
}

impl Aggregate {
    /// `welded` is equal for vertices at one place, and `scale` is the mesh's size.
    pub(crate) fn find(mesh: &Mesh, welded: &[u32], scale: f32) -> Option<Self> {
        let Islands { all: found, of_vertex } = Islands::of(mesh, welded)?;
        let radius = |it: &Aabb| it.half_size().length().max(1e-4 * scale);
        let mut small: Vec<usize> =
            (0..found.len()).filter(|&it| radius(&found[it].0) < LARGEST_ELEMENT * scale).collect();
        if small.len() < FEWEST_ELEMENTS {
            return None;
        }
        // Ranks go round by the golden ratio along a Z curve, so that those of any share are spread evenly.
        let bounds = mesh.bounds?;
        small.sort_by_cached_key(|&it| morton_code((found[it].0.centre() - bounds.min) / scale));
        let (mut places, mut elements) = (vec![u32::MAX; found.len()], Vec::new());
        for (place, island) in (0u32..).zip(small) {
            let ((bounds, triangles), turn) = (found[island], (place + 1).wrapping_mul(0x9E37_79B9));
            let rank = (turn >> 8) as f32 / (1 << 24) as f32;
            places[island] = place;
            elements.push(Element { centre: bounds.centre(), radius: radius(&bounds), triangles, rank });
        }
        let place = |island: u32| places.get(island as usize).copied().unwrap_or(u32::MAX);
        let mut radii: Vec<f32> = elements.iter().map(|it| it.radius).collect();
        radii.sort_by(f32::total_cmp);
        let are_alike = radii[radii.len() * 9 / 10] <= MOST_SPREAD * radii[radii.len() / 10];
        let most_error = if are_alike { f32::MAX } else { LARGEST_GROWN_PART * scale };
        Some(Self { elements, element_of: of_vertex.into_iter().map(place).collect(), most_error, scale })
    }

    fn element(&self, vertex: u32) -> Option<&Element> {
        self.elements.get(self.element_of[vertex as usize] as usize)
    }

    /// The number of a vertex's element, if a level with this error enlarges or drops that.
    pub(crate) fn thinned_element(&self, vertex: u32, error: f32) -> Option<u32> {
        self.element(vertex)
            .filter(|it| it.radius < error.min(self.most_error))
            .map(|_| self.element_of[vertex as usize])
    }

    /// How much such an element is enlarged, if it is kept.
    pub(crate) fn growth(&self, element: u32, error: f32) -> Option<f32> {
        self.elements[element as usize].growth(error.min(self.most_error))
    }

    /// Where a vertex at `position` lies once its element is enlarged.
    pub(crate) fn grown(&self, vertex: u32, position: Vec3, growth: f32) -> Vec3 {
        self.element(vertex).map_or(position, |it| it.centre + (position - it.centre) * growth)
    }

    /// The indices of the cards, which can only be thinned, and those of the rest.
    pub(super) fn split(&self, indices: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let is_card = |corners: &&[u32; 3]| self.element(corners[0]).is_some_and(|it| it.triangles <= CARD_TRIANGLES);
        let (cards, rest): (Vec<[u32; 3]>, Vec<[u32; 3]>) = indices.as_chunks().0.iter().partition(is_card);
        (cards.into_flattened(), rest.into_flattened())
    }

    /// Errors at which about half of the elements go each time.
    pub(super) fn errors(&self) -> impl Iterator<Item = f32> {
        let mut radii: Vec<f32> = self.elements.iter().map(|it| it.radius).collect();
        let median = *radii.select_nth_unstable_by(self.elements.len() / 2, f32::total_cmp).1;
        (1..)
            .map(move |step| median * (0.5 * step as f32).exp2())
            .take_while(|it| *it < self.scale.min(self.most_error))
    }

    /// Those of some indices that a level with this error keeps.
    pub(super) fn thin<'a>(&self, indices: impl Iterator<Item = &'a [u32; 3]>, error: f32) -> Lod {
        let kept = indices.filter(|corners| {
            self.element(corners[0]).is_none_or(|it| it.growth(error.min(self.most_error)).is_some())
        });
        Lod { indices: kept.flatten().copied().collect(), error }
    }

    /// Gives the levels enlarged copies of their elements' vertices, within the mesh's bounds.
    pub(super) fn enlarge(&self, mesh: &Mesh, mut lods: Vec<Lod>) -> Mesh {
        let bounds = mesh.bounds.expect("it has elements");
        let (mut order, mut positions): (Vec<u32>, _) =
            ((0..mesh.positions.len() as u32).collect(), mesh.positions.to_vec());
        let mut copies = vec![0; order.len()];
        for lod in &mut lods {
            let (first, error) = (order.len() as u32, lod.error.min(self.most_error));
            for index in lod.indices.to_mut() {
                let Some(it) = self.element(*index).filter(|it| it.radius < error) else { continue };
                let copy = &mut copies[*index as usize];
                if *copy < first {
                    let grown = self.grown(*index, positions[*index as usize], error / it.radius);
                    *copy = order.len() as u32;
                    order.push(*index);
                    positions.push(grown.clamp(bounds.min, bounds.max));
                }
                *index = *copy;
            }
        }
        Mesh { positions: positions.into(), indices: mesh.indices.clone(), lods, ..mesh.gather(&order) }
    }
}

/// Of a point in the unit cube.
fn morton_code(point: Vec3) -> u32 {
    let cell = (point * 1023.0).as_uvec3();
    (0..30).map(|bit| (cell[bit % 3] >> (bit / 3) & 1) << bit).sum()
}

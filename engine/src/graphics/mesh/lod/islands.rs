//! The connected components of a mesh.

use union_find::{QuickUnionUf, UnionBySize, UnionFind};

use super::Places;
use crate::base::Aabb;
use crate::graphics::mesh::Mesh;

pub(crate) struct Islands {
    /// The box of each, and its triangles at full detail.
    pub(crate) all: Vec<(Aabb, usize)>,
    /// Past the last for a vertex that none of those has.
    pub(crate) of_vertex: Vec<u32>,
}

impl Islands {
    pub(crate) fn find(mesh: &Mesh) -> Option<Self> {
        Self::of(mesh, &Places::of(&mesh.positions).welded)
    }

    /// `welded` is equal for vertices at one place.
    pub(super) fn of(mesh: &Mesh, welded: &[u32]) -> Option<Self> {
        let (triangles, mut sets) =
            (mesh.drawn_indices().as_chunks::<3>().0, QuickUnionUf::<UnionBySize>::new(welded.len()));
        for [a, b, c] in triangles.iter().map(|it| it.map(|vertex| welded[vertex as usize] as usize)) {
            sets.union(a, b);
            sets.union(a, c);
        }
        let roots: Vec<usize> = welded.iter().map(|&it| sets.find(it as usize)).collect();
        let (mut numbers, mut all) = (vec![u32::MAX; welded.len()], Vec::<(Aabb, usize)>::new());
        for corners in triangles {
            let bounds = Aabb::around(corners.map(|it| mesh.positions[it as usize]))?;
            let number = &mut numbers[roots[corners[0] as usize]];
            if *number == u32::MAX {
                *number = all.len() as u32;
                all.push((bounds, 0));
            }
            let island = &mut all[*number as usize];
            *island = (island.0.union(bounds), island.1 + 1);
        }
        Some(Self { all, of_vertex: roots.into_iter().map(|it| numbers[it]).collect() })
    }
}

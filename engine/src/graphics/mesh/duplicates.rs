//! Duplicate triangles. Foliage is often modelled with a second face on the back of each card, and is then given a
//! double-sided material as well. The two would z-fight, and cost twice.

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Mesh, Topology};

impl Mesh {
    /// For a double-sided surface that hides what lies behind it. Of triangles with the same corners, UVs and colours, only
    /// the last is drawn, which is the one that wins a tie of depths. The others go to the end of the indices.
    pub(crate) fn with_duplicates_covered(self) -> Self {
        if self.topology != Topology::Triangles || !self.deformable.is_rigid() {
            return self;
        }
        let corner = |vertex: usize| {
            let uvs = self.uv_sets.iter().map(|it| bytemuck::bytes_of(&it[vertex]));
            let rest = uvs.chain(self.colors.get(vertex).map(bytemuck::bytes_of));
            rest.fold(xxh3_64(bytemuck::bytes_of(&self.positions[vertex])), |seed, it| xxh3_64_with_seed(it, seed))
        };
        let (corners, mut seen): (Vec<u64>, _) =
            ((0..self.positions.len()).map(corner).collect(), FxHashSet::default());
        let is_last = |triangle: &&[u32; 3]| {
            let mut key = triangle.map(|it| corners[it as usize]);
            key.sort_unstable();
            seen.insert(xxh3_64(bytemuck::bytes_of(&key)))
        };
        let (drawn, covered): (Vec<[u32; 3]>, Vec<[u32; 3]>) =
            self.indices.as_chunks().0.iter().rev().partition(is_last);
        let indices = drawn.iter().rev().chain(covered.iter().rev()).flatten().copied().collect();
        Self { indices, covered: 3 * covered.len(), ..self }
    }

    /// Those at full detail, without covered duplicates.
    pub(super) fn drawn_indices(&self) -> &[u32] {
        &self.indices[..self.indices.len() - self.covered]
    }
}

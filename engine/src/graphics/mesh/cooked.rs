//! A mesh in the cook cache, from which its arrays are mapped.

use std::sync::{Arc, OnceLock};

use glam::Vec3;

use super::{Deformable, Lod, Mesh, MeshPages, Topology};
use crate::asset::{Blob, EntryReader, EntryWriter};
use crate::base::Aabb;

impl Mesh {
    pub(crate) fn write_entry(&self, entry: &mut EntryWriter) {
        entry.array(&self.positions);
        entry.array(&self.indices);
        entry.count(self.covered);
        entry.array(&self.normals);
        entry.array(&self.tangents);
        entry.count(self.uv_sets.len());
        self.uv_sets.iter().for_each(|it| entry.array(it));
        entry.array(&self.colors);
        entry.flag(self.bounds.is_some());
        self.bounds.iter().for_each(|it| entry.value([it.min, it.max]));
        entry.count(self.topology as usize);
        entry.count(self.lods.len());
        for lod in &self.lods {
            entry.array(&lod.indices);
            entry.value(lod.error);
        }
        let Deformable { influences, joints, morphs, paints, .. } = &self.deformable;
        entry.array(influences);
        entry.array(joints);
        for targets in [morphs, paints] {
            entry.count(targets.len());
            for (vertices, offsets) in targets.iter().map(|it| it.iter().copied().unzip::<_, _, Vec<_>, Vec<_>>()) {
                entry.array(&vertices);
                entry.array(&offsets);
            }
        }
        entry.flag(self.has_hierarchy);
        entry.flag(self.is_hull);
        self.pages().iter().for_each(|it| it.write_entry(entry));
    }

    pub(crate) fn read_entry(entry: &mut EntryReader) -> Self {
        let mut mesh = Self {
            positions: entry.array(),
            indices: entry.array(),
            covered: entry.count(),
            normals: entry.array(),
            tangents: entry.array(),
            uv_sets: (0..entry.count()).map(|_| entry.array()).collect(),
            colors: entry.array(),
            bounds: entry.flag().then(|| entry.value()).map(|[min, max]: [Vec3; 2]| Aabb { min, max }),
            topology: [Topology::Points, Topology::Lines, Topology::Triangles][entry.count() - 1],
            lods: (0..entry.count()).map(|_| Lod { indices: entry.array(), error: entry.value() }).collect(),
            ..Self::default()
        };
        let Deformable { influences, joints, morphs, paints, .. } = &mut mesh.deformable;
        (*influences, *joints) = (entry.array().into_vec(), entry.array().into_vec());
        for targets in [morphs, paints] {
            *targets = (0..entry.count())
                .map(|_| {
                    entry.array::<u32>().into_vec().into_iter().zip(entry.array::<[Vec3; 3]>().into_vec()).collect()
                })
                .collect();
        }
        (mesh.has_hierarchy, mesh.is_hull) = (entry.flag(), entry.flag());
        if mesh.has_pages() {
            mesh.pages = OnceLock::from(Arc::new(MeshPages::read_entry(entry)));
        }
        mesh
    }

    /// Gives back the memory that reading it took, if it lies in the cook cache.
    #[doc(hidden)]
    pub fn release(&self) {
        [&self.positions, &self.normals].into_iter().for_each(Blob::release_all);
        [&self.tangents, &self.colors].into_iter().for_each(Blob::release_all);
        self.uv_sets.iter().for_each(Blob::release_all);
        self.lods.iter().map(|it| &it.indices).chain([&self.indices]).for_each(Blob::release_all);
    }
}

//! What the CPU counts of the instances, to bound the work that it asks of the GPU.

use crate::render::shaders::Instance;

#[derive(Default)]
pub(crate) struct InstanceTally {
    /// By an entity's slot: its material, and whether it has a draw distance.
    entities: Vec<Option<(u32, bool)>>,
    /// By a material's slot: how many entities have it, and whether it is blended.
    materials: Vec<(u32, bool)>,
    blended: u32,
    limited: u32,
    /// Of this frame: the material, the count, and whether they have a draw distance.
    reserved: Vec<(u32, u32, bool)>,
}

impl InstanceTally {
    /// Counts, for this frame, so many instances that a feature writes itself. One that is opaque and has no draw
    /// distance need not be.
    pub(crate) fn add_reserved(&mut self, like: &Instance, count: usize) {
        self.reserved.push((like.material, count as u32, is_limited(like)));
    }

    pub(super) fn begin_frame(&mut self) {
        self.reserved.clear();
    }

    pub(super) fn resize(&mut self, entities: usize) {
        (entities..self.entities.len()).for_each(|slot| self.set(slot, None));
        self.entities.resize(entities, None);
    }

    pub(super) fn set(&mut self, slot: usize, instance: Option<&Instance>) {
        let new = instance.map(|it| (it.material, is_limited(it)));
        for (it, change) in [(std::mem::replace(&mut self.entities[slot], new), -1), (new, 1)] {
            let Some((material, is_limited)) = it else { continue };
            let (users, is_blended) = self.material(material as usize);
            *users = users.strict_add_signed(change);
            let is_blended = *is_blended;
            self.blended = self.blended.strict_add_signed(change * i32::from(is_blended));
            self.limited = self.limited.strict_add_signed(change * i32::from(is_limited));
        }
    }

    pub(super) fn set_blended(&mut self, material: usize, is_blended: bool) {
        let (users, own) = self.material(material);
        let change = *users as i32 * (i32::from(is_blended) - i32::from(std::mem::replace(own, is_blended)));
        self.blended = self.blended.strict_add_signed(change);
    }

    pub(super) fn blended(&self) -> u32 {
        let is_blended = |material: u32| self.materials.get(material as usize).is_some_and(|it| it.1);
        self.blended + self.reserved.iter().filter(|it| is_blended(it.0)).map(|it| it.1).sum::<u32>()
    }

    pub(super) fn has_draw_distances(&self) -> bool {
        self.limited > 0 || self.reserved.iter().any(|it| it.2)
    }

    fn material(&mut self, slot: usize) -> &mut (u32, bool) {
        self.materials.resize(self.materials.len().max(slot + 1), (0, false));
        &mut self.materials[slot]
    }
}

fn is_limited(instance: &Instance) -> bool {
    instance.draw_distance < f32::MAX
}

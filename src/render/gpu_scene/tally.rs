//! What the CPU counts of the instances, to bound the work that it asks of the GPU.

use crate::render::shaders::{BLENDED, Instance, NONE, TRANSMISSION};

#[derive(Default)]
pub(crate) struct InstanceTally {
    /// By slot.
    entities: Vec<Option<Traits>>,
    /// By a material's slot: how many entities have it, and its flags.
    materials: Vec<(u32, u32)>,
    /// Of the entities.
    blended: u32,
    glass: u32,
    tinted: u32,
    limited: u32,
    /// Of this frame, each with its count.
    reserved: Vec<(Traits, u32)>,
}

#[derive(Clone, Copy)]
struct Traits {
    material: u32,
    is_tinted: bool,
    /// By a draw distance.
    is_limited: bool,
}

impl Traits {
    fn of(instance: &Instance) -> Self {
        let (is_tinted, is_limited) = (instance.tint != NONE, instance.draw_distance < f32::MAX);
        Self { material: instance.material, is_tinted, is_limited }
    }
}

impl InstanceTally {
    /// Counts, for this frame, so many instances that a feature writes itself. One that is never blended and has no draw
    /// distance need not be.
    pub(crate) fn add_reserved(&mut self, like: &Instance, count: usize) {
        self.reserved.push((Traits::of(like), count as u32));
    }

    pub(super) fn begin_frame(&mut self) {
        self.reserved.clear();
    }

    pub(super) fn resize(&mut self, entities: usize) {
        (entities..self.entities.len()).for_each(|slot| self.set(slot, None));
        self.entities.resize(entities, None);
    }

    pub(super) fn material_of(&self, slot: usize) -> Option<u32> {
        Some(self.entities[slot]?.material)
    }

    pub(super) fn set(&mut self, slot: usize, instance: Option<&Instance>) {
        let new = instance.map(Traits::of);
        for (it, change) in [(std::mem::replace(&mut self.entities[slot], new), -1), (new, 1)] {
            let Some(Traits { material, is_tinted, is_limited }) = it else { continue };
            let (users, flags) = self.material(material as usize);
            *users = users.strict_add_signed(change);
            let flags = *flags;
            self.add(flags, change);
            self.tinted = self.tinted.strict_add_signed(change * i32::from(is_tinted));
            self.limited = self.limited.strict_add_signed(change * i32::from(is_limited));
        }
    }

    pub(super) fn set_flags(&mut self, material: usize, flags: u32) {
        let (users, own) = self.material(material);
        let (users, old) = (*users as i32, std::mem::replace(own, flags));
        self.add(old, -users);
        self.add(flags, users);
    }

    fn add(&mut self, flags: u32, change: i32) {
        self.blended = self.blended.strict_add_signed(change * i32::from(flags & BLENDED != 0));
        self.glass = self.glass.strict_add_signed(change * i32::from(flags & TRANSMISSION != 0));
    }

    /// If anything `fades`, all that is tinted may be.
    pub(super) fn blended(&self, fades: bool) -> u32 {
        let reserved = self.count_reserved(|it, flags| flags & BLENDED != 0 || (fades && it.is_tinted));
        self.blended + reserved + if fades { self.tinted } else { 0 }
    }

    pub(super) fn glass(&self) -> u32 {
        self.glass + self.count_reserved(|_, flags| flags & TRANSMISSION != 0)
    }

    pub(super) fn has_draw_distances(&self) -> bool {
        self.limited > 0 || self.reserved.iter().any(|it| it.0.is_limited)
    }

    /// `test` is given their material's flags too.
    fn count_reserved(&self, test: impl Fn(Traits, u32) -> bool) -> u32 {
        let flags = |it: Traits| self.materials.get(it.material as usize).map_or(0, |it| it.1);
        self.reserved.iter().filter(|it| test(it.0, flags(it.0))).map(|it| it.1).sum()
    }

    fn material(&mut self, slot: usize) -> &mut (u32, u32) {
        self.materials.resize(self.materials.len().max(slot + 1), (0, 0));
        &mut self.materials[slot]
    }
}

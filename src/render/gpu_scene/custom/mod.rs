//! Users' materials. Each shader is compiled alone, in the background, into the programs that its materials' roles need.
//! See `shaders/gpu_scene/material_class.glsl`.

mod programs;
#[cfg(feature = "shaders")]
mod source;
mod version;

use std::collections::BTreeMap;
#[cfg(not(feature = "shaders"))]
use std::path::Path;
use std::sync::Arc;

pub(crate) use programs::{ClassVariant, UsersPrograms, roles_of};
use scoria_engine::{Error, Handle, LoadState, Material, Parameter, Shader, WeakHandle};
use scoria_vk::Graph;
#[cfg(feature = "shaders")]
pub(crate) use source::{compile_alone, compile_joined, compile_pass, declares};
use version::Version;

use crate::render::common::Resident;
use crate::render::shaders::{
    FIRST_USERS_CLASS, MESH_ROLES, MOST_CLASSES, ROLE_FADED, ROLE_QUAD, SHAPING_ROLES, TRANSLUCENT_ROLES,
};

pub(crate) struct Customs {
    /// A shader's copy is its slot, which also gives its material class.
    resident: Resident<Shader, usize>,
    all: BTreeMap<usize, Entry>,
    pub(super) programs: Arc<UsersPrograms>,
}

struct Entry {
    handle: WeakHandle<Shader>,
    /// All that any of its materials has had.
    roles: u32,
    /// Zero until it needs one.
    draw_class: u32,
    /// The last form that compiled, and an edit that is on its way.
    accepted: Option<Version>,
    next: Option<Version>,
    is_loading: bool,
    is_broken: bool,
    /// Whether its materials have to be written again.
    is_changed: bool,
    /// While any of them cannot be drawn yet: see [`Handle::compiling`].
    compiling: Option<Arc<()>>,
}

/// What a material's record says of its shader.
pub(crate) enum Binding {
    None,
    /// It is not drawn yet.
    Pending,
    Broken,
    Shader {
        material_class: u32,
        draw_class: u32,
        roles: u32,
        displacement: f32,
        hash: u64,
        /// In the order of their names.
        values: Vec<Parameter>,
    },
}

impl Customs {
    pub(crate) fn new() -> Self {
        Self { resident: Resident::new(), all: BTreeMap::new(), programs: Arc::default() }
    }

    /// Has the next update start on the programs for these roles.
    pub(super) fn require(&mut self, shader: &Handle<Shader>, roles: u32) {
        let slot = self.resident.slot(shader);
        *self.resident.copy(slot) = Some(slot);
        self.all.entry(slot).or_insert_with(|| Entry::new(shader)).roles |= roles;
    }

    /// Takes the shaders that are new or edited a step further, and returns the ids of those that have changed.
    pub(super) fn update(&mut self, graph: &mut Graph) -> Vec<u64> {
        let mut released = Vec::new();
        let edited = self.resident.take_stale(|slot| released.push(slot));
        released.retain(|slot| edited.iter().all(|it| it.0 != *slot));
        released.iter().for_each(|slot| _ = self.all.remove(slot));
        for (slot, handle) in edited {
            *self.resident.copy(slot) = Some(slot);
            self.all.get_mut(&slot).expect("it was required").take_edit(&handle, slot);
        }
        // Each step is taken for all before the next, so that a frame that waits keeps every core busy.
        self.all.values_mut().for_each(Entry::start);
        self.all.values_mut().for_each(|it| it.advance(graph));
        self.all.values_mut().for_each(|it| it.accept(graph));
        for it in self.all.values_mut() {
            let token = || it.compiling.clone().or_else(|| Some(it.handle.upgrade()?.compiling()));
            it.compiling = it.lacks(it.roles).then(token).flatten();
        }

        let changed = self.all.values_mut().filter_map(|it| std::mem::take(&mut it.is_changed).then_some(&it.handle));
        let changed: Vec<u64> = changed.filter_map(|it| Some(it.upgrade()?.id())).collect();
        if !changed.is_empty() || !released.is_empty() {
            self.number_draw_classes();
            let ready =
                |(&slot, it): (&usize, &Entry)| Some(it.accepted.as_ref()?.ready(material_class(slot), it.draw_class));
            self.programs = Arc::new(UsersPrograms::new(self.all.iter().filter_map(ready).collect(), &self.programs));
        }
        changed
    }

    fn number_draw_classes(&mut self) {
        let taken: Vec<u32> = self.all.values().map(|it| it.draw_class).collect();
        let mut free = (1..).filter(|it| !taken.contains(it));
        let is_drawn_apart = |it: &Version| it.needs(it.served) & (SHAPING_ROLES | TRANSLUCENT_ROLES | ROLE_QUAD) != 0;
        for entry in
            self.all.values_mut().filter(|it| it.draw_class == 0 && it.accepted.as_ref().is_some_and(is_drawn_apart))
        {
            entry.draw_class = free.next().expect("there is no end of them");
        }
    }

    fn entry(&mut self, material: &Material) -> Option<(usize, &Entry)> {
        let shader = Some(material.custom.as_ref()?.shader()).filter(|it| self.resident.contains(it))?;
        let slot = self.resident.slot(shader);
        Some((slot, self.all.get(&slot)?))
    }

    /// Whether a material in these roles cannot be drawn as it should be yet, but will be.
    pub(super) fn is_pending(&mut self, material: &Material, roles: u32) -> bool {
        material.custom.is_some() && self.entry(material).is_none_or(|it| it.1.lacks(roles))
    }

    pub(super) fn binding(&mut self, material: &Material, roles: u32) -> Binding {
        let Some(((slot, entry), custom)) = self.entry(material).zip(material.custom.as_ref()).filter(|_| roles != 0)
        else {
            return Binding::None;
        };
        let Some(accepted) = &entry.accepted else {
            return if entry.is_broken { Binding::Broken } else { Binding::Pending };
        };
        // Its meshes need all of theirs, and wait neither for its quads nor for a fade.
        let served = [MESH_ROLES, ROLE_QUAD, ROLE_FADED]
            .into_iter()
            .map(|it| it & roles)
            .filter(|it| accepted.served & it == *it)
            .sum();
        match accepted.needs(served) {
            0 => Binding::Pending,
            roles => Binding::Shader {
                material_class: material_class(slot),
                draw_class: entry.draw_class,
                roles,
                displacement: accepted.shader.displacement(),
                hash: accepted.hash,
                values: custom.values_for(&accepted.shader).cloned().collect(),
            },
        }
    }
}

fn material_class(slot: usize) -> u32 {
    FIRST_USERS_CLASS + slot as u32
}

impl Entry {
    fn new(shader: &Handle<Shader>) -> Self {
        let (roles, draw_class, accepted, next, is_loading, is_broken, is_changed, compiling) = Default::default();
        let handle = shader.downgrade();
        Self { handle, roles, draw_class, accepted, next, is_loading, is_broken, is_changed, compiling }
    }

    /// Whether the programs of any of these roles are still to come.
    fn lacks(&self, roles: u32) -> bool {
        self.accepted.as_ref().map_or(self.is_loading || self.next.is_some(), |it| it.served & roles != roles)
    }

    fn take_edit(&mut self, handle: &Handle<Shader>, slot: usize) {
        let shader = handle.read().clone();
        (self.is_loading, self.next) = (shader.code() == ("", ""), None);
        if material_class(slot) >= MOST_CLASSES {
            let most = MOST_CLASSES - FIRST_USERS_CLASS;
            self.judge(Err(format!(
                "{}: the materials' shaders are past the limit of {most} at once",
                shader.code().0
            )));
        } else if !self.is_loading {
            self.next = Some(Version::new(shader));
        }
    }

    fn start(&mut self) {
        self.accepted.iter_mut().for_each(|it| it.start(self.roles, None));
        self.next.iter_mut().for_each(|it| it.start(self.roles, self.accepted.as_ref()));
    }

    fn advance(&mut self, graph: &Graph) {
        if let Some(Err(why)) = self.accepted.as_mut().map(|it| it.advance(graph)) {
            self.accepted = None;
            self.judge(Err(why));
        }
        if let Some(Err(why)) = self.next.as_mut().map(|it| it.advance(graph)) {
            self.next = None;
            self.judge(Err(why));
        }
    }

    fn accept(&mut self, graph: &mut Graph) {
        if let Some(next) = self.next.take_if(|it| it.finish(self.roles, graph)) {
            self.accepted = Some(next);
            self.judge(Ok(()));
        }
        self.is_changed |=
            self.accepted.as_mut().is_some_and(|it| it.served != self.roles && it.finish(self.roles, graph));
        if self.is_loading {
            // A file that is read makes an edit, but one that fails does not.
            let file = self.handle.upgrade().map(|it| (it.state(), it.read().code() != ("", "")));
            self.is_loading = matches!(file, Some((LoadState::Loading(_), _) | (_, true)));
            self.is_broken = matches!(file, Some((LoadState::Failed(_), false)));
            self.is_changed |= !self.is_loading;
            graph.put_off_program();
        }
    }

    fn judge(&mut self, verdict: Result<(), String>) {
        (self.is_broken, self.is_changed) = (verdict.is_err(), true);
        if let Some(handle) = self.handle.upgrade() {
            handle.judge(verdict.map_err(Error::Shader));
        }
    }
}

#[cfg(not(feature = "shaders"))]
fn compile_alone(shader: &Shader, _: &str, _: Option<&Path>) -> Result<Vec<Vec<u8>>, String> {
    Err(format!("{}: Scoria was built without the feature `shaders`", shader.code().0))
}

#[cfg(not(feature = "shaders"))]
fn compile_joined(shaders: &[&Shader], program: &str, cooked: Option<&Path>) -> Result<Vec<Vec<u8>>, String> {
    compile_alone(shaders[0], program, cooked)
}

#[cfg(not(feature = "shaders"))]
pub(crate) fn compile_pass(shader: &Shader, cooked: Option<&Path>) -> Result<(Vec<Vec<u8>>, bool), String> {
    compile_alone(shader, "", cooked).map(|code| (code, false))
}

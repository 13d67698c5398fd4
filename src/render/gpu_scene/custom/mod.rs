//! Users' materials. All their code goes into one set of programs, which pick by the material's number: so they
//! need no passes of their own, and are sorted, culled and lit with everything else.

#[cfg(feature = "shaders")]
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use scoria_engine::{Error, Handle, Material, Parameter, Shader};
use scoria_vk::{Device, Recompiled};
#[cfg(feature = "shaders")]
use source::compile;
#[cfg(feature = "shaders")]
pub(crate) use source::compile_pass;

use crate::render::common::Resident;
use crate::render::shaders::CUSTOMISABLE;

/// A small program that calls both of a shader's functions.
const TRIAL: &str = "impostor/bake";

/// By name.
pub(crate) type Programs = BTreeMap<&'static str, Arc<Recompiled>>;

pub(crate) struct Customs {
    /// A shader's slot is its number, and its copy too.
    resident: Resident<Shader, usize>,
    /// The last form of each that compiled; none if no form has.
    accepted: BTreeMap<usize, Option<Shader>>,
    pub(super) programs: Programs,
}

/// What a material's record says of its shader.
pub(crate) enum Binding {
    /// It has none, or one that is still loading.
    None,
    Broken,
    Shader {
        number: u32,
        displacement: f32,
        /// In the order of their names.
        values: Vec<Parameter>,
    },
}

impl Customs {
    pub(crate) fn new() -> Self {
        Self { resident: Resident::new(), accepted: BTreeMap::new(), programs: Programs::new() }
    }

    pub(crate) fn require(&mut self, shader: &Handle<Shader>) {
        self.resident.slot(shader);
    }

    /// Compiles the shaders that are new or edited, and returns their ids.
    pub(crate) fn update(&mut self, device: &Arc<Device>) -> Vec<u64> {
        let mut gone = Vec::new();
        let stale = self.resident.take_stale(|slot| gone.push(slot));
        gone.retain(|slot| stale.iter().all(|(edited, _)| edited != slot));
        let before = self.accepted.len();
        self.accepted.retain(|slot, _| !gone.contains(slot));
        if self.accepted.len() < before && self.accepted.values().all(Option::is_none) {
            self.programs.clear();
        }
        for (slot, _) in &stale {
            *self.resident.copy(*slot) = Some(*slot);
        }
        let loaded = stale
            .iter()
            .map(|(slot, handle)| (*slot, handle, handle.read().clone()))
            .filter(|(.., it)| it.code() != ("", ""));
        let mut changed = false;
        for (slot, handle, shader) in loaded {
            // On its own first, so that one fault does not hold up the others.
            let outcome = compile(&[(slot, &shader)], TRIAL).map(drop);
            let accepted = self.accepted.entry(slot).or_default();
            if outcome.is_ok() {
                (*accepted, changed) = (Some(shader), true);
            }
            handle.judge(outcome.map_err(Error::Shader));
        }
        if changed {
            self.link(device);
        }
        stale.iter().map(|(_, handle)| handle.id()).collect()
    }

    /// For a material whose shader was required before the last update.
    pub(super) fn binding(&mut self, material: &Material) -> Binding {
        let Some(custom) = &material.custom else { return Binding::None };
        let slot = self.resident.slot(custom.shader());
        let Some(accepted) = self.accepted.get(&slot) else { return Binding::None };
        let Some(shader) = accepted else { return Binding::Broken };
        Binding::Shader {
            number: slot as u32,
            displacement: shader.displacement(),
            values: custom.values_for(shader).cloned().collect(),
        }
    }

    fn link(&mut self, device: &Arc<Device>) {
        let all: Vec<(usize, &Shader)> =
            self.accepted.iter().filter_map(|(&slot, it)| Some((slot, it.as_ref()?))).collect();
        let linked = CUSTOMISABLE.iter().map(|&name| Ok((name, Recompiled::new(device, compile(&all, name)?, None))));
        // The old programs would read the new records wrongly.
        self.programs =
            linked.collect::<Result<_, String>>().inspect_err(|why| log::error!("{why}")).unwrap_or_default();
    }
}

#[cfg(not(feature = "shaders"))]
fn compile(shaders: &[(usize, &Shader)], _: &str) -> Result<Vec<Vec<u8>>, String> {
    Err(format!("{}: Scoria was built without the feature `shaders`", shaders[0].1.code().0))
}

#[cfg(not(feature = "shaders"))]
pub(crate) fn compile_pass(shader: &Shader) -> Result<(Vec<Vec<u8>>, bool), String> {
    compile(&[(0, shader)], "").map(|code| (code, false))
}

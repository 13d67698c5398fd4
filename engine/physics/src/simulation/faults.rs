//! Tells of each unusable component once, until it has been mended.

use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::Scene;
use scoria_engine::legion::Entity;

#[derive(Default)]
pub(crate) struct Faults {
    /// By the entity, and the name of its component.
    told: FxHashMap<(Entity, &'static str), String>,
    logged: FxHashSet<String>,
}

impl Faults {
    pub(crate) fn note<T>(
        &mut self,
        scene: &Scene,
        (entity, component): (Entity, &'static str),
        outcome: Result<T, String>,
    ) -> Option<T> {
        match &outcome {
            Ok(_) => self.forget(entity, component),
            Err(why) if self.told.insert((entity, component), why.clone()).as_ref() != Some(why) => {
                scene.report_error(entity, &format!("its {component} is left out: {why}"));
            }
            Err(_) => {}
        }
        outcome.ok()
    }

    pub(crate) fn forget(&mut self, entity: Entity, component: &'static str) {
        (!self.told.is_empty()).then(|| self.told.remove(&(entity, component)));
    }

    pub(crate) fn log_once(&mut self, message: String) {
        if !self.logged.contains(&message) {
            log::error!("{message}");
            self.logged.insert(message);
        }
    }
}

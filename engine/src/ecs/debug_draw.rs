//! The features' debug drawings, by name.

use super::scene::Scene;
use crate::base::{Result, unknown};

/// A resource that switches debug drawings on and off, such as `"colliders"`. The inspector lists them. Each is a function
/// that draws [`Gizmos`](crate::Gizmos) at the [end of a frame](Scene::end_frame).
#[derive(Debug, Default)]
pub struct DebugDraw(Vec<Drawing>);

#[derive(Debug)]
struct Drawing {
    name: &'static str,
    is_on: bool,
    draw: fn(&mut Scene),
}

impl DebugDraw {
    /// Adds one, which is off.
    pub fn add(&mut self, name: &'static str, draw: fn(&mut Scene)) {
        self.0.push(Drawing { name, is_on: false, draw });
    }

    /// Switches one.
    pub fn set(&mut self, name: &str, is_on: bool) -> Result<()> {
        let found = self.switches().find(|it| it.0 == name).map(|it| *it.1 = is_on);
        found.ok_or_else(|| unknown("debug drawing", name, self.0.iter().map(|it| it.name)))
    }

    /// Each one's name, and whether it is on.
    pub fn switches(&mut self) -> impl Iterator<Item = (&'static str, &mut bool)> {
        self.0.iter_mut().map(|it| (it.name, &mut it.is_on))
    }

    /// Draws those that are on.
    #[doc(hidden)]
    pub fn run(scene: &mut Scene) {
        let wanted: Vec<fn(&mut Scene)> = scene.debug_draw().0.iter().filter(|it| it.is_on).map(|it| it.draw).collect();
        wanted.into_iter().for_each(|draw| draw(scene));
    }
}

impl Scene {
    /// The switches of debug drawings.
    pub fn debug_draw(&mut self) -> impl std::ops::DerefMut<Target = DebugDraw> {
        self.resources.get_mut_or_default::<DebugDraw>()
    }
}

//! What an editor needs of an app: to show itself, and to hold the game.

use scoria_engine::{DebugDraw, Scene};

use super::{App, Input};
use crate::gui::Gui;
use crate::render::Renderer;

/// What a frame does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    Run,
    /// As in an app's first frame, with each state at its first.
    Restart,
    /// It runs for one fixed step.
    Step,
    /// No system runs and no time passes. Sound pauses.
    Pause,
    /// Nothing runs that could change the level.
    Edit,
}

pub(crate) trait Tool {
    fn pace(&mut self) -> Pace;

    /// Last in a frame.
    fn show(&mut self, scene: &mut Scene);

    /// Just before a frame is drawn, which reports any failure.
    fn observe(&mut self, renderer: &mut Renderer);
}

impl App {
    /// The seconds for which the systems are to run; or none, if this has made the frame without them.
    pub(super) fn follow_tool(&mut self, seconds: f64) -> Option<f64> {
        let pace = self.tool.as_mut().map_or(Pace::Run, |it| it.pace());
        match pace {
            Pace::Run => return Some(seconds),
            Pace::Step => return Some(self.fixed_step),
            Pace::Restart => {
                self.steps = None;
                self.states.iter_mut().for_each(|it| it.restart(&mut self.scene));
                return Some(0.0);
            }
            Pace::Pause | Pace::Edit => {}
        }
        let size = self.window().size;
        let scene = &mut self.scene;
        scene.gizmos().take();
        scene.time().delta = 0.0;
        if pace == Pace::Pause {
            let was_paused = std::mem::replace(&mut scene.time().paused, true);
            scene.end_frame();
            scene.time().paused = was_paused;
        } else {
            DebugDraw::run(scene);
        }
        scene.resources.get_mut_or_default::<Gui>().begin(size);
        self.tool.iter_mut().for_each(|it| it.show(scene));
        scene.resources.get_mut_or_default::<Gui>().end();
        scene.resources.get_mut_or_default::<Input>().end_step();
        None
    }
}

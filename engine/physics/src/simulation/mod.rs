//! A step: rapier's world takes what changed in the scene, moves on, and gives back what moved.

mod bodies;
mod colliders;
mod contacts;
mod faults;
mod joints;
mod motion;
mod scatter;
mod shapes;
mod terrain;
mod waiting;

use std::sync::Arc;

pub(crate) use bodies::Bodies;
use colliders::Colliders;
use contacts::Contacts;
use faults::Faults;
use joints::Joints;
use parking_lot::RwLock;
use scoria_engine::{Scene, UpdatePhase};
use waiting::Waiting;

use crate::character::{CharacterController, Characters};
use crate::components::{Collider, Contact, Gravity, RigidBody};
use crate::place::Across;
use crate::queries::Queries;
use crate::space::Space;

pub(crate) struct Simulation {
    pub(crate) space: Arc<RwLock<Space>>,
    pub(crate) bodies: Bodies,
    pub(crate) colliders: Colliders,
    pub(crate) characters: Characters,
    joints: Joints,
    contacts: Contacts,
    waiting: Waiting,
    faults: Faults,
    /// Until it has, each update keeps the colliders current, for queries and for drawing.
    has_stepped: bool,
}

pub(crate) fn add(scene: &mut Scene) {
    start_afresh(scene);
    scene.add_update_step(UpdatePhase::Cleared, start_afresh);
    scene.add_update_step(UpdatePhase::Last, |scene| {
        if is_in_use(scene) {
            scene.with_state(|it: &mut Simulation, scene| (!it.has_stepped).then(|| it.follow_alone(scene, false)));
        }
    });
    scene.add_update_step(UpdatePhase::FixedStep, |scene| {
        if is_in_use(scene) && scene.time().delta > 0.0 {
            scene.refresh();
            scene.with_state(Simulation::step);
        }
    });
}

fn start_afresh(scene: &mut Scene) {
    let (space, characters, contacts, faults) = Default::default();
    let simulation = Simulation {
        space,
        bodies: Bodies::new(scene),
        colliders: Colliders::new(scene),
        characters,
        joints: Joints::new(scene),
        contacts,
        waiting: Waiting::new(scene),
        faults,
        has_stepped: false,
    };
    scene.answer_collider_queries(Arc::new(Queries(simulation.space.clone())));
    scene.add_state(simulation);
}

fn is_in_use(scene: &Scene) -> bool {
    scene.may_have::<Collider>() || scene.may_have::<RigidBody>() || scene.may_have::<CharacterController>()
}

pub(crate) fn shared_space(scene: &mut Scene) -> Arc<RwLock<Space>> {
    scene.with_state(|it: &mut Simulation, _| it.space.clone())
}

impl Simulation {
    pub(crate) fn settle(&mut self, scene: &mut Scene) {
        self.follow_alone(scene, true);
    }

    fn follow_alone(&mut self, scene: &mut Scene, waits_for_shapes: bool) {
        self.follow(scene, &mut self.space.clone().write(), waits_for_shapes);
    }

    /// Takes what changed in the scene.
    fn follow(&mut self, scene: &mut Scene, space: &mut Space, waits_for_shapes: bool) {
        let changes = self.bodies.follow(scene, space, &mut self.faults);
        self.colliders.follow(scene, space, (&mut self.bodies, &changes), &mut self.faults, waits_for_shapes);
        self.bodies.finish(space, &changes);
        self.joints.note(scene, &changes);
        self.waiting.note(scene, &changes);
    }

    fn step(&mut self, scene: &mut Scene) {
        let (space, seconds) = (self.space.clone(), scene.time().delta);
        let space = &mut *space.write();
        let span = tracing::info_span!("physics: follow").entered();
        self.follow(scene, space, !self.has_stepped);
        self.has_stepped = true;
        self.waiting.hold(scene, space, &mut self.bodies, &self.colliders);
        self.joints.follow(scene, space, &self.bodies, &mut self.faults);
        self.bodies.apply_impulses(space);
        self.colliders.scatters.follow_movers(space, &self.bodies, seconds);
        let mut contacts = scene.events::<Contact>();
        space.report_contacts(contacts.has_readers());
        let gravity = scene.resources.get::<Gravity>().map_or_else(Gravity::default, |it| *it).0;
        if !gravity.is_finite() {
            self.faults.log_once(format!("the Gravity {gravity} is ignored"));
        } else if std::mem::replace(&mut space.rapier.gravity, gravity.across()) != gravity.across() {
            space.rapier.wake_up_all(true);
        }
        drop(span);

        if std::mem::take(&mut space.is_disturbed) || space.rapier.islands.num_active_bodies() > 0 {
            let _span = tracing::info_span!("physics: step").entered();
            space.rapier.integration_parameters.dt = seconds;
            space.rapier.step_with_events(&(), &self.contacts);
            self.contacts.send(space, &mut contacts);
            self.bodies.calm_saved_sleepers(space);
            self.bodies.release_quarantined(scene, space);
        }

        let _span = tracing::info_span!("physics: write").entered();
        self.characters.step(scene, space, &mut self.bodies, seconds);
        self.bodies.write_motion(scene, space);
    }
}

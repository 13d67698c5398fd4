//! Changes of a transform or a tint over time.

use glam::{Quat, Vec3};
use legion::{Entity, IntoQuery, component};
use serde::{Deserialize, Serialize};

use super::easing::Easing;
use crate::animation::Repeat;
use crate::ecs::{Interpolated, Scene, Transform, UpdatePhase, register_plugin};
use crate::graphics::Tint;
use crate::reflect::Trust;

/// Takes its entity's [`Transform`] and [`Tint`] through changes, from where they were when it began. It leaves alone what
/// it does not name. At its end it is removed, and [`TweenFinished`] is sent.
///
/// On an entity that is [`Interpolated`] it goes by fixed steps, as a platform that carries bodies should.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let rise = Tween::new(TweenGoal::Offset(Vec3::Y), 1.0, Easing::Out(EasingCurve::Quad));
/// let mut scene = Scene::new();
/// let number = scene.spawn((Transform::IDENTITY, rise.then(TweenGoal::Opacity(0.0), 0.5, Easing::Linear).despawning()));
/// scene.update();
/// scene.time().advance(0.5);
/// scene.update();
/// assert_eq!(scene.get::<Transform>(number).unwrap().translation.y, 0.75);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tween {
    changes: Vec<Change>,
    /// What it does at its end. It goes once by default.
    #[serde(default = "once")]
    pub repeat: Repeat,
    /// Whether its entity is despawned at its end.
    #[serde(default)]
    pub despawns: bool,
    /// The seconds since it began.
    #[serde(default)]
    pub elapsed: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<(Transform, Tint)>,
    /// The scene's time when it last advanced.
    #[serde(skip)]
    clock: Option<f64>,
}

/// What one change of a [`Tween`] leads to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TweenGoal {
    /// This translation.
    Translation(Vec3),
    /// So far from where it was.
    Offset(Vec3),
    /// This rotation, by the shortest way.
    Rotation(Quat),
    /// Turned about this axis of its parent by its length in radians, which may be several turns.
    Turn(Vec3),
    /// This scale.
    Scale(Vec3),
    /// This colour of its tint.
    Color(Vec3),
    /// This opacity of its tint.
    Opacity(f32),
    /// Nothing: time passes.
    Wait,
}

/// An event: the [`Tween`] of an entity has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TweenFinished {
    /// It may have been despawned.
    pub entity: Entity,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Change {
    goal: TweenGoal,
    #[serde(default)]
    start: f32,
    seconds: f32,
    #[serde(default)]
    easing: Easing,
}

fn once() -> Repeat {
    Repeat::Once
}

impl Tween {
    /// Of one change.
    pub fn new(goal: TweenGoal, seconds: f32, easing: Easing) -> Self {
        let changes = vec![Change { goal, start: 0.0, seconds, easing }];
        Self { changes, repeat: Repeat::Once, despawns: false, elapsed: 0.0, origin: None, clock: None }
    }

    /// With a change that starts when all so far have ended.
    pub fn then(mut self, goal: TweenGoal, seconds: f32, easing: Easing) -> Self {
        self.changes.push(Change { goal, start: self.seconds(), seconds, easing });
        self
    }

    /// With a change that starts together with the one before.
    pub fn and(mut self, goal: TweenGoal, seconds: f32, easing: Easing) -> Self {
        self.changes.push(Change { goal, start: self.changes.last().map_or(0.0, |it| it.start), seconds, easing });
        self
    }

    /// One that repeats so.
    pub fn repeating(self, repeat: Repeat) -> Self {
        Self { repeat, ..self }
    }

    /// One that despawns its entity.
    pub fn despawning(self) -> Self {
        Self { despawns: true, ..self }
    }

    /// How long it takes to go once.
    pub fn seconds(&self) -> f32 {
        self.changes.iter().map(|it| it.start + it.seconds).fold(0.0, f32::max)
    }

    /// True at its end.
    fn advance(&mut self, now: f64, transform: &mut Transform, tint: &mut Tint) -> bool {
        self.elapsed += now - self.clock.replace(now).unwrap_or(now);
        let whole = f64::from(self.seconds());
        let time = match self.repeat {
            Repeat::Loop if whole > 0.0 => self.elapsed.rem_euclid(whole),
            Repeat::PingPong if whole > 0.0 => whole - (self.elapsed.rem_euclid(2.0 * whole) - whole).abs(),
            _ if self.elapsed >= whole => f64::INFINITY,
            _ => self.elapsed,
        } as f32;
        let (mut place, mut shade) = *self.origin.get_or_insert((*transform, *tint));
        for Change { goal, start, seconds, easing } in &self.changes {
            let share = easing.at(if *seconds > 0.0 { (time - start) / seconds } else { f32::from(time >= *start) });
            match *goal {
                TweenGoal::Translation(to) => place.translation = place.translation.lerp(to, share),
                TweenGoal::Offset(by) => place.translation += by * share,
                TweenGoal::Rotation(to) => place.rotation = place.rotation.slerp(to, share).normalize(),
                TweenGoal::Turn(by) => place.rotation = Quat::from_scaled_axis(by * share) * place.rotation,
                TweenGoal::Scale(to) => place.scale = place.scale.lerp(to, share),
                TweenGoal::Color(to) => shade.color = shade.color.lerp(to, share),
                TweenGoal::Opacity(to) => shade.opacity = shade.opacity * (1.0 - share) + to * share,
                TweenGoal::Wait => {}
            }
            match goal {
                TweenGoal::Translation(_) | TweenGoal::Offset(_) => transform.translation = place.translation,
                TweenGoal::Rotation(_) | TweenGoal::Turn(_) => transform.rotation = place.rotation,
                TweenGoal::Scale(_) => transform.scale = place.scale,
                TweenGoal::Color(_) => tint.color = shade.color,
                TweenGoal::Opacity(_) => tint.opacity = shade.opacity.clamp(0.0, 1.0),
                TweenGoal::Wait => {}
            }
        }
        time == f32::INFINITY
    }
}

/// Advances those that go by fixed steps, or the others.
fn advance<const IS_FIXED: bool>(scene: &mut Scene) {
    if !scene.may_have::<Tween>() {
        return;
    }
    let (now, mut finished, mut untinted, mut unplaced) = (scene.time().elapsed, Vec::new(), Vec::new(), Vec::new());
    let mut visit =
        |(&entity, tween, transform, tint): (&Entity, &mut Tween, Option<&mut Transform>, Option<&mut Tint>)| {
            let mut place = transform.as_deref().copied().unwrap_or_default();
            let mut shade = tint.as_deref().copied().unwrap_or_default();
            finished.extend(tween.advance(now, &mut place, &mut shade).then_some((entity, tween.despawns)));
            match transform {
                Some(transform) => *transform = place,
                None => unplaced.extend((place != Transform::IDENTITY).then_some((entity, place))),
            }
            match tint {
                Some(tint) => *tint = shade,
                None => untinted.extend((shade != Tint::default()).then_some((entity, shade))),
            }
        };
    let all = <(Entity, &mut Tween, Option<&mut Transform>, Option<&mut Tint>)>::query();
    match IS_FIXED {
        true => all.filter(component::<Interpolated>()).for_each_mut(&mut scene.world, &mut visit),
        false => all.filter(!component::<Interpolated>()).for_each_mut(&mut scene.world, &mut visit),
    }
    unplaced.into_iter().for_each(|(entity, it)| _ = scene.add_component(entity, it));
    untinted.into_iter().for_each(|(entity, it)| _ = scene.add_component(entity, it));
    for (entity, despawns) in finished {
        _ = if despawns { scene.despawn(entity) } else { scene.remove_component::<Tween>(entity) };
        scene.events().send(TweenFinished { entity });
    }
}

crate::impl_with!(Tween);
crate::impl_bundle!(Tween);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Tween>("scoria.Tween", Trust::Validated);
    scene.events::<TweenFinished>();
    scene.add_update_step(UpdatePhase::Motion, advance::<false>);
    // For a frame that is not drawn.
    scene.add_update_step(UpdatePhase::FrameEnd, advance::<false>);
    scene.add_update_step(UpdatePhase::FixedStep, advance::<true>);
}

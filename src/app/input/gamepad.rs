//! Reads and shakes gamepads through gilrs.

use std::time::{Duration, Instant};

use gilrs::ff::{BaseEffect, BaseEffectType, Effect, EffectBuilder, Repeat, Replay, Ticks};
use gilrs::{Axis, Button, EventType, GamepadId, Gilrs};
use scoria_engine::{EventReader, Side};

use super::{Input, Pad, Rumble};

pub(crate) struct Gamepads {
    /// Without a way to reach gamepads, there are none.
    gilrs: Option<Gilrs>,
    rumbles: EventReader<Rumble>,
    /// An effect stops when it is dropped, so each is kept until its end.
    playing: Vec<(Effect, Instant)>,
}

impl Gamepads {
    pub(crate) fn open(rumbles: EventReader<Rumble>, input: &mut Input) -> Self {
        let gilrs = Gilrs::new().inspect_err(|why| log::warn!("gamepads cannot be read: {why}")).ok();
        gilrs.iter().flat_map(Gilrs::gamepads).for_each(|(id, _)| input.connect(id.into(), true));
        Self { gilrs, rumbles, playing: Vec::new() }
    }

    pub(crate) fn poll(&mut self, input: &mut Input) {
        std::iter::from_fn(|| self.gilrs.as_mut()?.next_event()).for_each(|it| apply(input, it.id.into(), it.event));
    }

    /// Starts the rumbles that were asked for.
    pub(crate) fn shake(&mut self) {
        let now = Instant::now();
        self.playing.retain(|it| it.1 > now);
        for rumble in self.rumbles.read() {
            let Some(gilrs) = &mut self.gilrs else { continue };
            let is_meant = |id: GamepadId| rumble.pad.is_none_or(|it| it == usize::from(id));
            let pads: Vec<GamepadId> =
                gilrs.gamepads().filter(|it| it.1.is_ff_supported() && is_meant(it.0)).map(|it| it.0).collect();
            let ([strong, weak], millis) = motors(&rumble);
            let mut builder = EffectBuilder::new();
            builder.add_effect(strong).add_effect(weak).repeat(Repeat::For(Ticks::from_ms(millis))).gamepads(&pads);
            match builder.finish(gilrs).and_then(|effect| effect.play().map(|()| effect)) {
                Ok(effect) => self.playing.push((effect, now + Duration::from_millis(u64::from(millis) + 100))),
                Err(why) => log::warn!("a gamepad cannot rumble: {why}"),
            }
        }
    }
}

/// What each motor does, and for how many milliseconds.
fn motors(rumble: &Rumble) -> ([BaseEffect; 2], u32) {
    let millis = ((rumble.seconds.min(3600.0) * 1e3) as u32).max(1);
    let [strong, weak] = [rumble.strong, rumble.weak].map(|it| (it * f32::from(u16::MAX)) as u16);
    let scheduling = Replay { play_for: Ticks::from_ms(millis), ..Replay::default() };
    let kinds = [BaseEffectType::Strong { magnitude: strong }, BaseEffectType::Weak { magnitude: weak }];
    (kinds.map(|kind| BaseEffect { kind, scheduling, ..BaseEffect::default() }), millis)
}

fn apply(input: &mut Input, pad: usize, event: EventType) {
    let [left, right] = [Side::Left, Side::Right].map(|side| input.stick(pad, side));
    match event {
        EventType::Connected | EventType::Disconnected => input.connect(pad, event == EventType::Connected),
        EventType::ButtonPressed(it, _) => button(it).into_iter().for_each(|it| input.set((pad, it), true)),
        EventType::ButtonReleased(it, _) => button(it).into_iter().for_each(|it| input.set((pad, it), false)),
        EventType::ButtonChanged(Button::LeftTrigger2, value, _) => input.set_trigger(pad, Side::Left, value),
        EventType::ButtonChanged(Button::RightTrigger2, value, _) => input.set_trigger(pad, Side::Right, value),
        EventType::AxisChanged(Axis::LeftStickX, value, _) => input.set_stick(pad, Side::Left, left.with_x(value)),
        EventType::AxisChanged(Axis::LeftStickY, value, _) => input.set_stick(pad, Side::Left, left.with_y(value)),
        EventType::AxisChanged(Axis::RightStickX, value, _) => input.set_stick(pad, Side::Right, right.with_x(value)),
        EventType::AxisChanged(Axis::RightStickY, value, _) => input.set_stick(pad, Side::Right, right.with_y(value)),
        _ => {}
    }
}

fn button(button: Button) -> Option<Pad> {
    Some(match button {
        Button::South => Pad::South,
        Button::East => Pad::East,
        Button::North => Pad::North,
        Button::West => Pad::West,
        Button::DPadUp => Pad::Up,
        Button::DPadDown => Pad::Down,
        Button::DPadLeft => Pad::Left,
        Button::DPadRight => Pad::Right,
        Button::LeftTrigger => Pad::Shoulder(Side::Left),
        Button::RightTrigger => Pad::Shoulder(Side::Right),
        Button::LeftThumb => Pad::Stick(Side::Left),
        Button::RightThumb => Pad::Stick(Side::Right),
        Button::Select => Pad::Select,
        Button::Start => Pad::Start,
        Button::Mode => Pad::Home,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rumble_drives_each_motor_within_its_range() {
        let ([strong, weak], millis) = motors(&Rumble::new(7.0, 0.5, 0.25));
        assert_eq!(
            (strong.kind, weak.kind),
            (BaseEffectType::Strong { magnitude: 65_535 }, BaseEffectType::Weak { magnitude: 32_767 })
        );
        assert_eq!((millis, strong.scheduling.play_for), (250, Ticks::from_ms(250)));
        let ([strong, _], millis) = motors(&Rumble::new(f32::NAN, 0.0, -1.0));
        assert_eq!((strong.kind, millis), (BaseEffectType::Strong { magnitude: 0 }, 1));
    }

    #[test]
    fn each_pad_has_its_own_state_and_one_that_is_unplugged_lets_go() {
        let (mut input, code) = (Input::default(), Button::South.to_nec().unwrap());
        apply(&mut input, 0, EventType::Connected);
        for event in [
            EventType::Connected,
            EventType::ButtonPressed(Button::South, code),
            EventType::AxisChanged(Axis::RightStickX, 0.5, code),
            EventType::AxisChanged(Axis::RightStickY, -0.25, code),
            EventType::ButtonChanged(Button::LeftTrigger2, 0.75, code),
        ] {
            apply(&mut input, 2, event);
        }
        assert_eq!(input.pads().collect::<Vec<_>>(), [0, 2]);
        assert!(input.pressed(Pad::South) && input.held((2, Pad::South)) && !input.held((0, Pad::South)));
        assert_eq!((input.stick(2, Side::Right).to_array(), input.trigger(2, Side::Left)), ([0.5, -0.25], 0.75));
        assert_eq!((input.stick(2, Side::Left).length(), input.stick(0, Side::Right).length()), (0.0, 0.0));
        for (pull, is_held) in [(0.75, true), (0.45, true), (0.35, false), (0.45, false), (0.55, true)] {
            apply(&mut input, 2, EventType::ButtonChanged(Button::LeftTrigger2, pull, code));
            assert_eq!(input.held(Pad::Trigger(Side::Left)), is_held, "{pull}");
        }

        apply(&mut input, 2, EventType::Disconnected);
        assert!(input.released(Pad::South) && !input.held(Pad::South) && input.stick(2, Side::Right).x == 0.0);
        assert_eq!(input.pads().count(), 1);
    }
}

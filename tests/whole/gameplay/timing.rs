use super::*;
use crate::support::*;

#[test]
fn easings_match_their_closed_forms_and_meet_their_ends() {
    use EasingCurve::*;
    let cases = [
        (Easing::In(Cubic), 0.027),
        (Easing::Out(Quad), 0.51),
        (Easing::InOut(Sine), 0.206_107),
        (Easing::In(Back), -0.080_2),
        (Easing::Out(Bounce), 0.680_625),
    ];
    cases
        .into_iter()
        .for_each(|(easing, value)| assert!((easing.at(0.3) - value).abs() < 1e-4, "{easing:?}: {}", easing.at(0.3)));
    for curve in [Sine, Quad, Cubic, Quart, Quint, Expo, Circ, Back, Elastic, Bounce] {
        for easing in [Easing::In(curve), Easing::Out(curve), Easing::InOut(curve)] {
            assert!(
                (0..10_000).all(|it| (easing.at(it as f32 / 1e4) - easing.at((it + 1) as f32 / 1e4)).abs() < 0.02),
                "{easing:?}"
            );
            assert_eq!([0.0, 1.0].map(|it| easing.at(it)), [0.0, 1.0]);
        }
    }
}

#[test]
fn timers_count_alike_at_any_rate_and_stand_still_in_a_pause() {
    for rate in [7, 60, 144] {
        let (mut time, mut timers, mut laps) = (Time::default(), [Timer::repeating(0.1), Timer::once(1.0)], [0, 0]);
        for frame in 0..3 * rate {
            time.paused = frame >= 2 * rate;
            time.advance(1.0 / f64::from(rate));
            (0..2).for_each(|it| laps[it] += timers[it].tick(&time));
        }
        assert_eq!(laps, [20, 1], "{rate}");
    }
}

#[test]
fn a_tween_goes_through_its_changes_at_any_rate_across_a_save_and_ends_once() {
    let folder = tempfile::tempdir().unwrap();
    for rate in [4, 144] {
        let mut app = App::new("");
        let mut finished = app.events::<TweenFinished>().reader();
        let tween = Tween::new(TweenGoal::Offset(Vec3::X * 4.0), 1.0, Easing::In(EasingCurve::Quad))
            .and(TweenGoal::Opacity(0.0), 2.0, Easing::Linear)
            .then(TweenGoal::Translation(Vec3::Y), 1.0, Easing::Linear);
        let it = app.spawn((Transform::at(1.0, 0.0, 0.0), tween.despawning()));
        let pass = |app: &mut App, seconds: f64| {
            (0..(seconds * f64::from(rate)) as u32).for_each(|_| app.step(1.0 / f64::from(rate)))
        };
        app.step(0.0);
        pass(&mut app, 0.5);
        assert_near(at(&app, it), Vec3::X * 2.0, 1e-4);
        app.save(folder.path().join("a.scene")).unwrap();
        app.load(folder.path().join("a.scene")).unwrap();
        app.update();
        let it = *<(Entity, &Tween)>::query().iter(&app.world).next().unwrap().0;
        pass(&mut app, 1.0);
        assert!(at(&app, it) == Vec3::X * 5.0 && (app.get::<Tint>(it).unwrap().opacity - 0.25).abs() < 1e-4);
        pass(&mut app, 1.0);
        assert_near(at(&app, it), vec3(2.5, 0.5, 0.0), 1e-4);
        pass(&mut app, 1.0);
        assert!(!app.world.contains(it) && finished.read().map(|it| it.entity).eq([it]));
    }
}

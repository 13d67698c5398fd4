use glam::{DVec2, Vec2};

use super::*;

/// The shortest ways among a flat mesh's corners, by trying each line against each polygon.
struct BruteForce(Vec<Vec<DVec2>>);

impl BruteForce {
    fn covers(&self, from: DVec2, to: DVec2, slack: f64) -> bool {
        let clip = |polygon: &Vec<DVec2>| {
            (0..polygon.len()).try_fold([0.0f64, 1.0], |[low, high], it| {
                let inward = (polygon[(it + 1) % polygon.len()] - polygon[it]).perp().normalize();
                let [a, b] = [from, to].map(|end| (end - polygon[it]).dot(inward) + slack);
                let span = [
                    if a < 0.0 { low.max(a / (a - b)) } else { low },
                    if b < 0.0 { high.min(a / (a - b)) } else { high },
                ];
                (a.max(b) >= 0.0 && span[0] <= span[1]).then_some(span)
            })
        };
        let mut spans: Vec<[f64; 2]> = self.0.iter().filter_map(clip).collect();
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        spans.iter().fold(0.0, |reached, it| if it[0] <= reached { it[1].max(reached) } else { reached }) >= 1.0
    }

    /// From one point to each of some others, by Dijkstra's method.
    fn lengths(&self, from: DVec2, goals: &[DVec2]) -> Vec<f64> {
        let mut corners = self.0.concat();
        corners.sort_by(|a, b| a.to_array().partial_cmp(&b.to_array()).unwrap());
        corners.dedup();
        let points = [goals, &[from], &corners].concat();
        let (mut costs, mut open) = (vec![f64::INFINITY; points.len()], Vec::from_iter(0..points.len()));
        costs[goals.len()] = 0.0;
        while let Some(next) = (0..open.len()).min_by(|&a, &b| costs[open[a]].total_cmp(&costs[open[b]])) {
            let next = open.swap_remove(next);
            for &other in &open {
                let cost = costs[next] + points[next].distance(points[other]);
                (cost < costs[other] && self.covers(points[next], points[other], 1e-4)).then(|| costs[other] = cost);
            }
        }
        costs[..goals.len()].to_vec()
    }
}

#[test]
fn on_random_levels_paths_are_the_shortest_and_stay_on_the_mesh_and_clear_of_walls() {
    let (mut worst, mut detours) = (0.0f64, 0);
    for seed in 0..10 {
        let (mut scene, mut rng) = (level(26.0), fastrand::Rng::with_seed(seed));
        let mut place = || vec3(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 26.0;
        for index in 0..14 + 3 * seed {
            // Every other level is square to the axes, where corners line up exactly.
            let (at, size) = (place(), vec3(0.3, 8.0, 1.0) + place().abs() * vec3(0.1, 0.0, 0.5));
            let (at, size, angle) = if seed % 2 == 0 {
                (at, size, place().x)
            } else {
                (at.round(), size.ceil(), index as f32 * std::f32::consts::FRAC_PI_2)
            };
            scene.spawn((
                Transform::from_translation(at).with_rotation(Quat::from_rotation_y(angle)),
                Collider::cuboid(size),
            ));
        }
        let (mesh, flat) = (bake(&mut scene), |it: Vec3| it.xz().as_dvec2());
        let brute = BruteForce(
            mesh.polygons().filter(|it| it[0].y.abs() < 0.5).map(|it| it.into_iter().map(flat).collect()).collect(),
        );
        for _ in 0..2 {
            let ends: Vec<Vec3> = std::iter::repeat_with(|| mesh.nearest(place(), 1.0)).flatten().take(41).collect();
            for (&goal, least) in ends[1..]
                .iter()
                .zip(brute.lengths(flat(ends[0]), &Vec::from_iter(ends[1..].iter().map(|&it| flat(it)))))
            {
                let path = mesh.path(ends[0], goal).unwrap();
                assert_eq!(path.is_complete, least.is_finite(), "seed {seed}: {} to {goal}", ends[0]);
                for [from, to] in path.points.windows(2).map(|it| [it[0].point, it[1].point]) {
                    assert!(
                        brute.covers(flat(from), flat(to), 3e-3) && to.y.abs() < 0.03,
                        "seed {seed}: {from} to {to}"
                    );
                    let wall = scene.spatial().sweep(
                        Capsule::sphere(from + Vec3::Y, 0.15),
                        to - from,
                        from.distance(to),
                        Layers::ALL.colliders(),
                    );
                    assert!(wall.is_none(), "seed {seed}: {from} to {to} meets {wall:?}");
                }
                if path.is_complete {
                    worst = worst.max((f64::from(path.length()) / least - 1.0).abs());
                    detours += usize::from(path.points.len() > 3);
                }
            }
        }
    }
    assert!(worst < 0.005 && detours > 200, "{worst} {detours}");
}

#[test]
fn the_way_round_a_wall_is_near_that_of_a_disc() {
    let mut scene = level(60.0);
    block(&mut scene, Vec3::Y, vec3(0.2, 2.0, 20.0));
    let length = bake(&mut scene).path(Vec3::NEG_X * 8.0, Vec3::X * 8.0).unwrap().length();
    let (reach, radius) = (Vec2::new(7.9, 10.0).length(), 0.3);
    let exact =
        2.0 * ((reach * reach - radius * radius).sqrt() + radius * (10f32.atan2(7.9) + (radius / reach).asin()) + 0.1);
    assert!((length / exact - 1.0).abs() < 0.02, "{length} {exact}");
}

#[test]
fn paths_go_over_and_under_a_bridge_and_up_stairs_on_the_ground() {
    let mut scene = level(50.0);
    block(&mut scene, Vec3::Y * 2.9, vec3(12.0, 0.2, 3.0));
    ramp(&mut scene, vec3(-14.0, 0.0, 0.0), vec3(-6.0, 3.0, 0.0), 3.0);
    (0..15).for_each(|it| {
        _ = block(
            &mut scene,
            vec3(6.15 + 0.3 * it as f32, 1.4 - 0.1 * it as f32, 0.0),
            vec3(0.3, 2.8 - 0.2 * it as f32 + 1e-3, 3.0),
        )
    });
    let mesh = bake(&mut scene);
    let under = mesh.path(Vec3::NEG_Z * 9.0, Vec3::Z * 9.0).unwrap();
    assert!(under.points.len() == 2 && (under.length() - 18.0).abs() < 0.01);
    for (from, least, most) in
        [(Vec3::NEG_X * 20.0, 20.4, 20.7), (Vec3::X * 20.0, 20.6, 21.3), (Vec3::ZERO, 20.0, 23.5)]
    {
        let path = mesh.path(from, Vec3::Y * 3.0).unwrap();
        assert!(path.is_complete && (least..most).contains(&path.length()), "{from}: {path:?}");
        for point in
            path.points.windows(2).flat_map(|it| (0..20).map(|step| it[0].point.lerp(it[1].point, step as f32 / 20.0)))
        {
            let ground = scene.spatial().ray(point + Vec3::Y, Vec3::NEG_Y, 9.0, Layers::ALL.colliders()).unwrap();
            assert!((ground.distance - 1.0).abs() < 0.3, "{point} is over {}", ground.point);
        }
    }
}

#[test]
fn links_lead_where_nothing_else_does_by_their_direction_and_their_cost() {
    let mut scene = level(30.0);
    block(&mut scene, Vec3::Y * 0.75, vec3(6.0, 1.5, 6.0));
    let (low, high) = (vec3(-9.0, 0.0, 0.0), vec3(0.0, 1.5, 0.0));
    let short = bake(&mut scene).path(low, high).unwrap();
    assert!(!short.is_complete && (3.2..3.5).contains(&short.points.last().unwrap().point.xz().length()), "{short:?}");
    let taken = |scene: &mut Scene, from: Vec3, to: Vec3| {
        Vec::from_iter(bake(scene).path(from, to).unwrap().points.iter().filter_map(|it| Some(it.link?.0)))
    };
    let drop = scene.spawn((Transform::at(-2.5, 1.5, 0.0), NavLink::jump(vec3(-2.0, -1.5, 0.0)).one_way()));
    assert_eq!((taken(&mut scene, high, low), taken(&mut scene, low, high)), (vec![drop], vec![]));
    let ladder = scene.spawn((Transform::at(3.4, 0.0, 0.0), NavLink::ladder(vec3(-1.0, 1.5, 0.0))));
    assert_eq!((taken(&mut scene, high, low), taken(&mut scene, low, high)), (vec![drop], vec![ladder]));
    scene.get_mut::<NavLink>(drop).unwrap().cost = 20.0;
    assert_eq!(taken(&mut scene, high, low), [ladder]);
}

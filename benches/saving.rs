//! A binary scene's round trip through memory, at two sizes, against the same components in a `Vec`.
//! Each trip is a process of its own. Otherwise only the smaller would be given memory that an earlier one had used.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use scoria::Source;
use scoria::prelude::*;

type Row = (Name, Transform, Light, Layers);

const WAYS: [&str; 3] = ["scene", "Vec with field names", "Vec"];

/// Prints its milliseconds.
fn round_trip(way: &str, count: u32) -> Result<(), Box<dyn Error>> {
    let row = |it: u32| {
        let place = Transform::at((it % 1000) as f32, 0.5, (it / 1000) as f32);
        (Name::new(format!("lamp {it}")), place, Light::point(it as f32), Layers(it))
    };
    let (rows, mut scene, mut loaded): (Vec<Row>, Scene, Scene) =
        ((0..count).map(row).collect(), Scene::new(), Scene::new());
    scene.world.extend(rows.iter().cloned());
    let start = Instant::now();
    let copy: Vec<Row> = match way {
        "scene" => loaded.load(Source::bytes("a.scene", scene.encode("a.scene", None)?)).map(|()| Vec::new())?,
        "Vec" => rmp_serde::from_slice(&rmp_serde::to_vec(&rows)?)?,
        _ => rmp_serde::from_slice(&rmp_serde::to_vec_named(&rows)?)?,
    };
    println!("{}", start.elapsed().as_secs_f64() * 1e3);
    assert_eq!(black_box(copy).len() + loaded.world.len(), rows.len());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, way, count] = &std::env::args().collect::<Vec<String>>()[..] {
        return round_trip(way, count.parse()?);
    }
    let mut least = [[f64::INFINITY; 2]; 3];
    for (way, size) in (0..7 * 6).map(|it| (it % 3, it / 3 % 2)) {
        let output = Command::new(std::env::current_exe()?).args([WAYS[way], ["100000", "1000000"][size]]).output()?;
        least[way][size] = least[way][size].min(serde_json::from_slice(&output.stdout)?);
    }
    for (way, [small, large]) in WAYS.iter().zip(least) {
        let (growth, share) = (large / small, large / least[2][1]);
        println!(
            "{way}: 100,000 in {small:.0} ms, a million in {large:.0}: {growth:.1} times as long, {share:.2} times the Vec"
        );
    }
    Ok(())
}

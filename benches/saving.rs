//! A binary scene's round trip through memory, at two sizes, against the same components in a `Vec`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use scoria::Source;
use scoria::prelude::*;

type Row = (Name, Transform, Light, Layers);

/// The least of seven, in milliseconds. What it makes is freed outside the time.
fn least<T>(mut work: impl FnMut() -> Result<T, Box<dyn Error>>) -> Result<f64, Box<dyn Error>> {
    (0..7).try_fold(f64::INFINITY, |least, _| {
        let (start, _made) = (Instant::now(), black_box(work()?));
        Ok(least.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

fn measure(count: u32) -> Result<[f64; 2], Box<dyn Error>> {
    let row = |it: u32| {
        let place = Transform::at((it % 1000) as f32, 0.5, (it / 1000) as f32);
        (Name::new(format!("lamp {it}")), place, Light::point(it as f32), Layers(it))
    };
    let (rows, mut scene): (Vec<Row>, Scene) = ((0..count).map(row).collect(), Scene::new());
    scene.world.extend(rows.clone());
    let ours = least(|| {
        let mut loaded = Scene::new();
        loaded.load(Source::bytes("lamps.scene", scene.encode("lamps.scene", None)?))?;
        assert_eq!(loaded.world.len(), rows.len());
        Ok(loaded)
    })?;
    let named = least(|| Ok(rmp_serde::from_slice::<Vec<Row>>(&rmp_serde::to_vec_named(&rows)?)?))?;
    let bare = least(|| Ok(rmp_serde::from_slice::<Vec<Row>>(&rmp_serde::to_vec(&rows)?)?))?;
    println!("{count} entities: {ours:.1} ms. A Vec takes {named:.1} ms with the fields' names, and {bare:.1} without");
    Ok([ours, named.min(bare)])
}

fn main() -> Result<(), Box<dyn Error>> {
    let (small, large) = (measure(100_000)?, measure(1_000_000)?);
    println!(
        "Ten times as many take {:.1} times as long, and {:.2} times the faster Vec",
        large[0] / small[0],
        large[0] / large[1]
    );
    Ok(())
}

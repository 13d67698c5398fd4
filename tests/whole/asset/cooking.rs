//! What importing makes of a file, and the cache that keeps it.

use std::path::{Path, PathBuf};

use scoria::prelude::*;
use scoria::{CookCache, Picture, Source};

use crate::content::{boulder, painted, photograph};
use crate::glb::Doc;
use crate::support::*;

fn in_folder(folder: &Path) -> CookCache {
    CookCache::default().with(|it| it.folder = Some(folder.into()))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect()
}

fn shown(doc: &Doc, cache: CookCache) -> (Scene, Entity) {
    let (mut scene, camera) = stage();
    scene.assets().set_cook_cache(cache);
    let model = scene.assets().model(Source::bytes("model.glb", doc.glb())).wait().unwrap();
    scene.spawn((Transform::at(0.0, 0.0, 2.5), Model::new(model)));
    scene.settle();
    (scene, camera)
}

#[test]
fn the_cache_changes_no_picture_whatever_happens_to_it() {
    let (doc, folder, mut renderer) =
        (painted(&boulder(64, 0.0), &photograph(512, 0.0)), tempfile::tempdir().unwrap(), renderer());
    let mut shoot = |cache: CookCache| renderer.capture(&mut shown(&doc, cache).0, [256, 256]).unwrap();
    let (wanted, folder) = (shoot(CookCache::default().with(|it| it.folder = None)), folder.path());
    assert_alike(&shoot(in_folder(folder)), &wanted, 0, 0);
    let files: Vec<(PathBuf, Vec<u8>)> =
        entries(folder).into_iter().map(|it| (it.clone(), std::fs::read(it).unwrap())).collect();
    assert_eq!(files.len(), 2, "one for the meshes and one for the image");

    let written = || files.iter().map(|it| it.0.metadata().unwrap().modified().unwrap()).collect::<Vec<_>>();
    let before = written();
    assert_alike(&shoot(in_folder(folder)), &wanted, 0, 0);
    assert_eq!(written(), before, "it was cooked again");

    let damages: [fn(&mut Vec<u8>); 4] =
        [Vec::clear, |it| it.truncate(it.len() / 2), |it| it[5000] ^= 1, |it| it.push(0)];
    for damage in damages {
        for (path, bytes) in &files {
            std::fs::remove_file(path).unwrap();
            let mut bytes = bytes.clone();
            damage(&mut bytes);
            std::fs::write(path, bytes).unwrap();
        }
        assert_alike(&shoot(in_folder(folder)), &wanted, 0, 0);
        assert!(files.iter().all(|it| std::fs::read(&it.0).unwrap() == it.1), "it was not mended");
    }
    // It cannot be written where a file is in the way of its folder, or where it is full.
    assert_alike(&shoot(in_folder(&files[0].0.join("cache"))), &wanted, 0, 0);
    assert_alike(&shoot(in_folder(&folder.join("full")).with(|it| it.limit = 100)), &wanted, 0, 0);
    assert_eq!(entries(folder).len(), 2);
}

#[cfg(unix)]
#[test]
fn a_model_outlasts_its_entries() {
    let (doc, folder) = (painted(&boulder(64, 0.0), &photograph(512, 0.0)), tempfile::tempdir().unwrap());
    let mut scene = shown(&doc, in_folder(folder.path())).0;
    let wanted = renderer().capture(&mut scene, SIZE).unwrap();
    folder.close().unwrap();
    assert_alike(&renderer().capture(&mut scene, SIZE).unwrap(), &wanted, 0, 0);
}

#[test]
fn the_cache_keeps_its_limit_and_touches_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("notes.txt"), "mine").unwrap();
    for seed in 0..8 {
        shown(
            &painted(&Mesh::plane(Vec2::ONE), &photograph(512, seed as f32)),
            in_folder(folder.path()).with(|it| it.limit = 3 << 20),
        );
        let sizes: Vec<u64> = entries(folder.path()).iter().map(|it| it.metadata().unwrap().len()).collect();
        assert!(sizes.len() > 1 && sizes.iter().sum::<u64>() <= 3 << 20, "{sizes:?}");
    }
    assert!(entries(folder.path()).len() < 9 && folder.path().join("notes.txt").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn programs_share_the_cache_and_may_be_killed() {
    let folder = tempfile::tempdir().unwrap();
    let model = painted(&boulder(96, 0.0), &photograph(1024, 0.0)).save(&folder);
    let cook = |cache: &str| {
        let mut command = scoria();
        Process(
            command
                .env("XDG_CACHE_HOME", folder.path().join(cache))
                .arg("cook")
                .arg(&model)
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap(),
        )
    };
    for wait in [20, 60, 150] {
        let _killed = cook("shared");
        std::thread::sleep(std::time::Duration::from_millis(wait));
    }
    assert!(["shared", "shared", "alone"].map(cook).iter_mut().all(|it| it.0.wait().unwrap().success()));
    let alone = entries(&folder.path().join("alone/scoria/cooked"));
    assert_eq!(alone.len(), 2);
    for entry in alone {
        let shared = folder.path().join("shared/scoria/cooked").join(entry.file_name().unwrap());
        assert!(std::fs::read(shared).unwrap() == std::fs::read(entry).unwrap());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn cooking_a_world_cooks_its_parts() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, entity: &str| {
        std::fs::write(folder.path().join(name), format!(r#"{{"scoria": 2, "entities": [{entity}]}}"#)).unwrap()
    };
    write("world.scene.json", r#"{"StreamedPrefab": {"file": "part.scene.json", "distance": 5}}"#);
    write("part.scene.json", r#"{"Model": {"data": "model.glb"}}"#);
    let cook = || {
        scoria()
            .env("XDG_CACHE_HOME", folder.path())
            .arg("cook")
            .arg(folder.path().join("world.scene.json"))
            .output()
            .unwrap()
    };
    let missing = cook();
    assert!(!missing.status.success() && String::from_utf8_lossy(&missing.stderr).contains("model.glb"), "{missing:?}");
    painted(&boulder(64, 0.0), &photograph(512, 0.0)).save(&folder);
    assert!(cook().status.success());
    assert_eq!(entries(&folder.path().join("scoria/cooked")).len(), 2);
}

/// With and without compression, at this size; and the bytes that each takes.
fn both_ways(image: &image::RgbaImage, side: u32) -> [(Picture<u8>, u64); 2] {
    let doc = painted(&Mesh::plane(Vec2::splat(2.0)), image);
    let (mut scene, camera) = shown(&doc, CookCache::default().with(|it| it.folder = None));
    let (place, lens) = overhead(vec3(0.0, 5.0, 2.5), 2.0);
    set(&mut scene, camera, place);
    set(&mut scene, camera, lens);
    let mut renderer = renderer();
    [true, false].map(|is_on| {
        renderer.settings.texture_compression = is_on;
        (renderer.capture(&mut scene, [side; 2]).unwrap(), renderer.stats().unwrap().texture_bytes)
    })
}

#[test]
fn a_photograph_is_compressed_unseen_and_pixel_art_not_at_all() {
    let photograph = photograph(512, 1.0);
    let texels: Vec<[u8; 4]> = photograph.pixels().map(|it| it.0).collect();
    let [(packed, few), (plain, many)] = both_ways(&photograph, 512);
    assert_eq!(differing(plain.pixels(), &texels, 1), 0);
    assert!(differing(packed.pixels(), &texels, 12) < 100 && 3 * few < many, "{few} bytes of {many}");

    let mut rng = fastrand::Rng::with_seed(1);
    let palette = [0; 16].map(|_| image::Rgba([rng.u8(..), rng.u8(..), rng.u8(..), 255]));
    let art = image::RgbaImage::from_fn(512, 512, |_, _| palette[rng.usize(..16)]);
    let texels: Vec<[u8; 4]> = art.pixels().map(|it| it.0).collect();
    assert_eq!(differing(both_ways(&art, 512)[0].0.pixels(), &texels, 1), 0);
}

#[test]
fn a_distant_atlas_keeps_its_hues() {
    let (mut atlas, hues) = (photograph(512, 1.0), [[150, 0, 0], [0, 150, 0], [0, 0, 150], [75, 75, 75]]);
    for (x, y, texel) in atlas.enumerate_pixels_mut() {
        (0..3).for_each(|it| texel[it] = texel[it] / 8 + hues[(y / 256 * 2 + x / 256) as usize][it]);
    }
    let [(packed, _), (plain, _)] = both_ways(&atlas, 4);
    assert_alike(&packed, &plain, 16, 0);
}

#[test]
fn of_duplicate_triangles_in_a_double_sided_mesh_only_the_last_is_drawn() {
    for rings in [8, 40] {
        let last = boulder(rings, 0.0);
        let (count, backs) = (last.positions().len() as u32, last.indices().iter().rev());
        let both =
            Mesh::new(last.positions().repeat(2), backs.map(|it| it + count).chain(last.indices().to_vec()).collect());
        let both = both.unwrap().with_normals([last.normals(), last.normals()].concat()).unwrap();
        let both = both.with_uvs(last.uv_sets().next().unwrap().repeat(2)).unwrap();
        let [(got, drawn, kept), (wanted, least, _)] = [&both, &last].map(|mesh| {
            let (mut doc, (mut scene, _), mut renderer) = (Doc::new(), sunlit_stage(), renderer());
            let material = doc.add("materials", serde_json::json!({"doubleSided": true}));
            let mesh = doc.mesh(mesh, material);
            doc.root(serde_json::json!({"mesh": mesh}));
            let model = scene.assets().model(Source::bytes("model.glb", doc.glb())).wait().unwrap();
            scene.spawn((Transform::at(0.0, 0.0, 2.5), Model::new(model)));
            renderer.settings.lod_error = 0.0;
            let picture = renderer.capture(&mut scene, SIZE).unwrap();
            let kept =
                <&MeshInstance>::query().iter(&scene.world).map(|it| it.mesh.read().indices().len()).sum::<usize>();
            (picture, renderer.stats().unwrap().triangles_drawn, kept)
        });
        assert_alike(&got, &wanted, 1, 0);
        assert!(lit_pixels(&wanted) > 100 && drawn <= least + least / 10, "{drawn} triangles for {least}");
        // Released bakes know a mesh by all its triangles.
        assert_eq!(kept, both.indices().len());
    }
}

//! Photographs a model from all round, through a renderer.

use glam::{Quat, UVec3, Vec3};
use legion::IntoQuery;

use super::cache::Entry;
use super::texels::{Atlas, Block, Texel};
use super::{ImpostorData, ImpostorForm, ImpostorLayout, ImpostorSettings};
use crate::asset::Handle;
use crate::base::{Aabb, Error};
use crate::ecs::{Layers, Scene, Transform};
use crate::graphics::{AlphaMode, Camera, MeshInstance, Projection, hash_subject};
use crate::model::Subject;
use crate::reflect::digest;

/// Along a texel's side.
const SAMPLES: u32 = 3;

/// `photograph` gives the surfaces that the scene's camera sees, in a square of so many pixels: see
/// `shaders/outdoors/impostor/bake.comp.glsl`. It is also told the share that is done.
pub fn bake_impostor<E: From<Error>>(
    subject: &Subject,
    settings: &ImpostorSettings,
    mut photograph: impl FnMut(&mut Scene, u32, f32) -> Result<Vec<[f32; 16]>, E>,
) -> Result<ImpostorData, E> {
    let ImpostorSettings { form, views, side, ref cache } = *settings;
    super::check(form, views, side)?;
    if let Subject::Model(model) = subject {
        model.data.clone().wait()?;
    }
    let mut scene = subject.staged();
    scene.update();
    scene.shown_meshes().for_each(|it| it.0.material.read().maps.values().for_each(|it| it.texture.settle()));
    let subject = Some(hash_subject(scene.shown_meshes().map(|it| it.0)));
    <&mut MeshInstance>::query().for_each_mut(&mut scene.world, make_solid);
    scene.update();

    let (mut points, mut inputs) = (Vec::new(), Vec::new());
    for (instance, placed, skin_pose) in scene.shown_meshes() {
        let (mesh, mut palette) = (instance.mesh.read(), Vec::new());
        let weights: Vec<(usize, f32)> = skin_pose.iter().flat_map(|it| it.weights(&mesh)).collect();
        let posed = skin_pose.map(|it| it.apply(&mesh, &mut palette)).map(|_| mesh.posed(&palette, &weights));
        let positions = posed.as_deref().unwrap_or(mesh.positions());
        points.extend(mesh.indices().iter().map(|&it| placed.transform_point3(positions[it as usize])));
        inputs.push((instance.clone(), *placed, palette, weights));
    }
    let layout = fit(settings, &points)
        .ok_or_else(|| Error::Asset("there is nothing to bake: the model has no triangles".into()))?;
    let key = digest(&(layout, inputs));
    let entry = cache.as_ref().zip(key.ok()).map(|(folder, key)| Entry::new(folder, key));
    if let Some(kept) = entry.as_ref().and_then(Entry::read) {
        return Ok(ImpostorData { subject, ..kept });
    }

    let (radius, pixels) = (layout.radius, side * SAMPLES);
    let projection = Projection::Orthographic { height: 2.0 * radius, near: 0.5 * radius, far: 3.5 * radius };
    let camera = scene.spawn((Transform::IDENTITY, Camera::new(projection), Layers::ALL));
    let is_volume = form == ImpostorForm::Voxels;
    let (mut atlas, mut volume) = (Atlas::new(layout), Block::new(UVec3::splat(if is_volume { side } else { 0 })));
    for view in 0..views * views {
        let axes = layout.axes(view);
        let eye = Transform::from_translation(layout.centre + axes.z_axis * 2.0 * radius)
            .with_rotation(Quat::from_mat3(&axes));
        scene.world.entry(camera).expect("it was just spawned").add_component(eye);
        scene.update();
        let seen = photograph(&mut scene, pixels, view as f32 / (views * views) as f32)?;
        let mut picture = Block::new(UVec3::new(side, side, 1));
        for (index, mut texel) in (0..).zip(seen.iter().map(Texel::of)).filter(|it| it.1.coverage() > 0.0) {
            let pixel = UVec3::new(index % pixels, index / pixels, 0);
            texel.set_depth(2.0 - texel.depth() / radius);
            let flat = (pixel.as_vec3().truncate() + 0.5) * 2.0 / pixels as f32 - 1.0;
            let point = axes * Vec3::new(flat.x, -flat.y, texel.depth());
            match is_volume {
                true => volume.add_either_side(((point + 1.0) * 0.5 * side as f32).as_uvec3(), texel),
                false => picture.add(pixel / SAMPLES, texel),
            }
        }
        if !is_volume {
            atlas.add(view, picture, (SAMPLES * SAMPLES) as f32);
        }
    }
    if is_volume {
        atlas.add(0, volume, 1.0);
    }
    let data =
        atlas.finish().ok_or_else(|| Error::Asset("there is nothing to bake: the model shows from no side".into()))?;
    entry.inspect(|it| it.write(&data));
    Ok(ImpostorData { subject, ..data })
}

/// An impostor has no glass and does not blend.
fn make_solid(instance: &mut MeshInstance) {
    let mut material = instance.material.read().clone();
    material.transmission = 0.0;
    if matches!(material.effective_alpha_mode(), AlphaMode::Blend | AlphaMode::Add) {
        material.alpha_mode = AlphaMode::Mask(0.5);
    }
    (instance.material, instance.draw_distance) = (Handle::new(material), f32::INFINITY);
}

/// A texel's margin keeps each picture from its neighbours, and leaves the filter room inside the box.
fn fit(&ImpostorSettings { form, views, side, .. }: &ImpostorSettings, points: &[Vec3]) -> Option<ImpostorLayout> {
    let bounds = Aabb::around(points.iter().copied())?;
    let centre = bounds.centre();
    let reach = points.iter().filter(|it| it.is_finite()).map(|it| it.distance(centre)).fold(0.0, f32::max);
    let radius = reach * side as f32 / (side - 2) as f32;
    let half_size = bounds.half_size() + 2.0 * radius / side as f32;
    radius.is_normal().then_some(ImpostorLayout { form, views, side, centre, half_size, radius, brightness: 0.0 })
}

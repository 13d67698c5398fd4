//! Gathers a frame's cameras, and keeps what each carries from frame to frame.

use glam::{Affine3A, Mat4, UVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;
use scoria_engine::legion::Entity;
use scoria_engine::{ActiveCamera, AntiAliasing, Camera, Effects, Frustum, Layers, Projection, Scene, Viewport};

use super::RenderView;
use super::history::ViewHistory;
use crate::render::common::settings::RenderSettings;
use crate::render::shaders::View;

/// What is kept of a camera.
struct Known {
    id: u64,
    history: ViewHistory,
    last: Option<Last>,
}

struct Last {
    view: View,
    /// A change of any is a cut.
    take: (u32, [u32; 2], UVec2, AntiAliasing),
    time: f64,
    frames: u32,
}

#[derive(Default)]
pub(crate) struct Views {
    histories: FxHashMap<Option<Entity>, Known>,
    ids: u64,
}

impl Views {
    pub(crate) fn history(&mut self, render_view: &RenderView) -> &mut ViewHistory {
        &mut self.histories.get_mut(&render_view.entity).expect("it was gathered in this frame").history
    }

    /// Makes the next frame a cut too for the cameras whose last one was, so that nothing is left of that.
    pub(crate) fn repeat_cuts(&mut self) {
        self.histories.values_mut().for_each(|it| _ = it.last.take_if(|last| last.frames == 0));
    }

    /// In the order of drawing: those of each texture together, and those of the picture last.
    pub(crate) fn gather(&mut self, scene: &mut Scene, size: [u32; 2], settings: &RenderSettings) -> Vec<RenderView> {
        let (shared, mut all) = ((scene.time().elapsed, settings.lod_error.max(0.0)), Vec::new());
        let quality = settings.quality.map(|it| (it, scene.has_baked_light()));
        for ActiveCamera { entity, camera, placed, layers, viewport, mut effects, has_effects } in
            scene.active_cameras()
        {
            let viewport = viewport.unwrap_or_default();
            if let Some((quality, has_bakes)) =
                quality.filter(|_| viewport.target.is_none() && !effects.ignores_quality)
            {
                effects = if has_effects { effects } else { Effects::default() };
                quality.add_to(&mut effects, has_bakes);
            }
            let area = viewport.pixels(viewport.target.as_ref().map_or(size, |it| it.read().size()));
            if !area[1].contains(&0) {
                all.push(self.render_view(Some(entity), (camera, placed, layers), (viewport, effects), area, shared));
            }
        }
        if all.iter().all(|it| it.viewport.target.is_some()) {
            let nowhere = (Camera::default(), Affine3A::NAN, Layers::DEFAULT);
            all.push(self.render_view(None, nowhere, (Viewport::default(), Effects::NONE), [[0; 2], size], shared));
        }
        all.iter_mut().find(|it| it.viewport.target.is_none()).into_iter().for_each(|it| it.is_main = true);
        all.sort_by_key(|it| (it.viewport.target.as_ref().map_or(u64::MAX, |it| it.id()), it.viewport.order));
        self.histories.retain(|entity, _| all.iter().any(|it| it.entity == *entity));
        all
    }

    fn render_view(
        &mut self,
        entity: Option<Entity>,
        (camera, placed, layers): (Camera, Affine3A, Layers),
        (viewport, mut effects): (Viewport, Effects),
        [corner, size]: [[u32; 2]; 2],
        (time, lod_error): (f64, f32),
    ) -> RenderView {
        let known = self.histories.entry(entity).or_insert_with(|| {
            self.ids += 1;
            Known { id: self.ids, history: ViewHistory::default(), last: None }
        });
        if effects.tracing.is_some() {
            (effects.anti_aliasing, effects.live_gi) = (AntiAliasing::None, false);
        }
        let (shown, taa) = (UVec2::from(size).as_vec2(), effects.anti_aliasing == AntiAliasing::Temporal);
        let scale = if taa && effects.render_scale < 1.0 { effects.render_scale.max(0.25) } else { 1.0 };
        let drawn = (shown * scale).ceil();
        let take = (camera.shot, size, drawn.as_uvec2(), effects.anti_aliasing);
        let last = known.last.take().filter(|it| it.take == take);
        let frames = last.as_ref().map_or(0, |it| it.frames.wrapping_add(1));
        let jitter = if taa { jitter(frames % (16.0 / (scale * scale)) as u32) } else { Vec2::ZERO };

        let aspect = shown.x / shown.y;
        let sees = camera.projection.check().is_ok()
            && placed.is_finite()
            && camera.sway.is_finite()
            && camera.lens(&placed, aspect).is_finite();
        effects.tracing.take_if(|_| !sees);
        let (camera, placed) = if sees { (camera, placed) } else { (Camera::default(), Affine3A::IDENTITY) };
        let (axes, flip) = (camera.axes(&placed), Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0)));
        let is_parallel = matches!(camera.projection, Projection::Orthographic { .. });
        let tolerance = if is_parallel { Vec2::X } else { Vec2::Y } * lod_error.min(1e6)
            / (0.5 * camera.lens(&placed, aspect).y_axis.y * drawn.y).abs();
        let view_of = |drawn: Vec2, jitter: Vec2, scale: f32| {
            let lens = Mat4::from_translation((2.0 * jitter / drawn).extend(0.0)) * flip * camera.lens(&placed, aspect);
            View {
                clip_from_relative: (lens * Mat4::from_mat3(axes.transpose())).to_cols_array_2d(),
                right: axes.x_axis,
                up: axes.y_axis,
                relative_from_clip: (Mat4::from_mat3(axes) * lens.as_dmat4().inverse().as_mat4()).to_cols_array_2d(),
                eye: placed.translation.into(),
                parallel: if is_parallel { axes.z_axis } else { Vec3::ZERO },
                size: drawn.as_uvec2(),
                jitter,
                scale,
                footprint: if taa { 0.5 * scale } else { 1.0 },
                exposure: camera.exposure,
                unlit_exposure: camera.unlit_exposure,
                focal_length: -0.5 * lens.y_axis.y * drawn.y,
                tolerance,
                layers: layers.0,
                time: time as f32,
            }
        };
        let view = view_of(drawn, jitter, scale);
        known.last = Some(Last { view, take, time, frames });
        let Frustum { left, right, bottom, top, near, far } =
            Frustum::of(Mat4::from_cols_array_2d(&view.clip_from_relative));
        RenderView {
            entity,
            id: known.id,
            view,
            steady: view_of(shown, Vec2::ZERO, 1.0),
            earlier: last.as_ref().map_or(view, |it| it.view),
            seconds: last.map(|it| (time - it.time).abs()),
            camera,
            effects,
            viewport,
            corner,
            size,
            forward: -axes.z_axis,
            planes: [left, right, bottom, top, near, far],
            sees,
            is_main: false,
        }
    }
}

/// Evenly spread over a pixel however many are taken, and zero at first (Roberts, 2018).
fn jitter(index: u32) -> Vec2 {
    (Vec2::new(0.754_877_7, 0.569_840_3) * index as f32 + 0.5).fract() - 0.5
}

//! The frame's figures, and the renderer's switches.

use std::collections::VecDeque;
use std::time::Instant;

use egui::{Color32, Grid, Slider, Ui};

use crate::render::{DebugView, Quality, RenderSettings, Stats};

const FRAMES: usize = 120;
const MIB: f32 = (1 << 20) as f32;

#[derive(Default)]
pub(crate) struct History {
    /// The milliseconds of each frame, and its figures.
    frames: VecDeque<(f32, Stats)>,
    last: Option<Instant>,
}

impl History {
    pub(crate) fn add(&mut self, stats: Option<Stats>) {
        let milliseconds = self.last.replace(Instant::now()).map(|it| it.elapsed().as_secs_f32() * 1e3);
        self.frames.extend(milliseconds.zip(stats));
        self.frames.drain(..self.frames.len().saturating_sub(FRAMES));
    }

    pub(super) fn show(&self, ui: &mut Ui) {
        let Some((_, now)) = self.frames.back() else { return };
        let count = if ui.available_width() > 500.0 { 3 } else { 1 };
        ui.columns(count, |columns| {
            self.plots(&mut columns[0], now);
            counts(&mut columns[1 % count], now);
            self.passes(&mut columns[2 % count]);
        });
    }

    fn plots(&self, ui: &mut Ui, now: &Stats) {
        self.plot(ui, "Frame", " ms", |it| it.0);
        self.plot(ui, "GPU", " ms", |it| it.1.passes.iter().map(|it| it.gpu_ms as f32).sum());
        self.plot(ui, "GPU memory", " MiB", |it| it.1.gpu_memory_bytes as f32 / MIB);
        self.plot(ui, "Instances drawn", &format!(" of {}", now.instances_total), |it| it.1.instances_drawn as f32);
    }

    fn passes(&self, ui: &mut Ui) {
        let (recent, mut passes) = (self.frames.iter().rev().take(FRAMES / 4), Vec::<(&str, f32)>::new());
        let count = recent.len() as f32;
        for pass in recent.flat_map(|it| &it.1.passes) {
            let place = passes.iter().position(|it| it.0 == pass.name).unwrap_or(passes.len());
            passes.resize(passes.len().max(place + 1), (pass.name, 0.0));
            passes[place].1 += pass.gpu_ms as f32 / count;
        }
        passes.sort_by(|a, b| b.1.total_cmp(&a.1));
        for &(name, milliseconds) in passes.iter().take_while(|it| it.1 >= 0.002 * passes[0].1) {
            ui.add(
                egui::ProgressBar::new(milliseconds / passes[0].1)
                    .corner_radius(2)
                    .text(format!("{milliseconds:.2} ms  {name}")),
            );
        }
    }

    fn plot(&self, ui: &mut Ui, name: &str, unit: &str, figure: impl Fn(&(f32, Stats)) -> f32) {
        let values: Vec<f32> = self.frames.iter().map(figure).collect();
        let (top, last) = (1.1 * values.iter().copied().fold(1e-6, f32::max), values[values.len() - 1]);
        ui.label(format!("{name}: {}{unit}", (last * 10.0).round() / 10.0));
        let (area, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 30.0), egui::Sense::hover());
        let at = |(age, value): (usize, &f32)| {
            area.right_bottom() - egui::vec2(age as f32 / FRAMES as f32, value / top) * area.size()
        };
        ui.painter().rect_filled(area, 2.0, ui.visuals().extreme_bg_color);
        ui.painter().line(values.iter().rev().enumerate().map(at).collect(), (1.5, Color32::from_rgb(255, 170, 60)));
    }
}

fn counts(ui: &mut Ui, now: &Stats) {
    let counts = [
        ("Triangles", now.triangles_drawn.to_string()),
        ("Lights in view", format!("{} of {}", now.lights_visible, now.lights_total)),
        ("Shadows redrawn", now.shadows_redrawn.to_string()),
        ("Decals in view", now.decals_visible.to_string()),
        ("Particles", format!("{}, {} lost", now.particles, now.particles_lost)),
        ("Draw calls", now.draw_calls.to_string()),
        ("Uploaded", format!("{:.1} KiB", now.uploaded_bytes as f32 / 1024.0)),
    ];
    Grid::new("counts").show(ui, |ui| {
        for (name, value) in counts {
            ui.weak(name);
            ui.label(value);
            ui.end_row();
        }
    });
}

pub(super) fn settings(ui: &mut Ui, settings: &mut RenderSettings) {
    let name = |it: Option<Quality>| it.map_or("The cameras' own".into(), |it| format!("{it:?}"));
    egui::ComboBox::from_label("Quality").selected_text(name(settings.quality)).show_ui(ui, |ui| {
        let all = [Quality::Auto, Quality::Low, Quality::Medium, Quality::High, Quality::Ultra].map(Some);
        [None].into_iter().chain(all).for_each(|it| _ = ui.selectable_value(&mut settings.quality, it, name(it)));
    });
    let level = if let DebugView::DepthPyramid(level) = settings.debug_view { level } else { 2 };
    let views = [
        (DebugView::Off, "The scene"),
        (DebugView::LightHeat, "Light heat map"),
        (DebugView::DepthPyramid(level), "HiZ pyramid"),
        (DebugView::Lods, "Levels of detail"),
        (DebugView::Cascades, "Shadow cascades"),
        (DebugView::Normals, "Normals"),
        (DebugView::Motion, "Motion"),
    ];
    views.into_iter().for_each(|(view, name)| _ = ui.radio_value(&mut settings.debug_view, view, name));
    if let DebugView::DepthPyramid(level) = &mut settings.debug_view {
        ui.add(Slider::new(level, 0..=10).text("level"));
    }
    ui.separator();
    let switches = [
        (&mut settings.freeze_culling, "Freeze the culling camera"),
        (&mut settings.culling, "Culling"),
        (&mut settings.occlusion_culling, "Occlusion culling"),
        (&mut settings.binning, "Light binning"),
        (&mut settings.shadows, "Shadows"),
        (&mut settings.shadow_cache, "Shadow cache"),
        (&mut settings.vsync, "Vsync"),
    ];
    switches.into_iter().for_each(|(switch, name)| _ = ui.checkbox(switch, name));
    ui.add(Slider::new(&mut settings.lod_error, 0.0..=16.0).text("LOD error"));
}

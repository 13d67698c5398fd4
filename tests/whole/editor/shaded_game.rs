//! A game with shaders of each kind, which the tests package. With an argument, it goes on to its second level.

use scoria::prelude::*;
use scoria::{Argument, GpuFrame, GpuPass, GpuPasses};

struct Idle([Handle<Shader>; 1]);

impl GpuPass for Idle {
    fn shaders(&self) -> &[Handle<Shader>] {
        &self.0
    }

    fn compute(&mut self, frame: &mut GpuFrame<'_>) -> scoria::Result {
        frame.dispatch("idle", &self.0[0], [1; 3], [Argument::value("unused", 0f32)])
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Shaded");
    let [paint, invert, idle] = ["paint", "invert", "idle"].map(|name| {
        let declared = Shader::default().with_parameter("tint", Vec3::Y).unwrap();
        app.assets().shader(format!("assets/{name}.glsl"), declared)
    });
    let output = std::env::args().nth(1);
    if output.is_some() {
        app.load("assets/second.scene")?;
    }
    let painted = Material::new(Vec3::ZERO).with(|it| it.custom = Some(ShaderInstance::new(paint)));
    app.spawn((Transform::at(-2.0, 0.0, 0.0), MeshInstance::new(Mesh::sphere(0.8), painted.clone())));
    app.spawn((Transform::IDENTITY, Sprite::new(painted, Vec2::ONE)));
    app.spawn((Pass::new(Stage::Display, ShaderInstance::new(invert)),));
    app.spawn((Transform::at(0.0, 0.0, 4.0), Camera::default().with_tone_map(ToneMap::None)));
    app.resources.get_mut_or_default::<GpuPasses>().add(move |_| Idle([idle.clone()]));
    app.device.validate = true;
    match output {
        Some(path) => app.capture([96, 48], 2)?.save_png(path),
        None => app.run(),
    }
}

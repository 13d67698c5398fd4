//! Compiles users' shaders ahead, for a package, into every program that could come to need them. It needs no GPU.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use scoria_engine::Shader;
use scoria_glsl::{BackgroundGuard, in_background};

use super::gpu_pass::cook_program;
use super::gpu_scene::{compile_alone, compile_joined, compile_pass, declares};
use super::shaders::{CUSTOMISABLE, JOINING};

type Job = Arc<OnceLock<Result<(), String>>>;

/// What each is for is told by the functions that it has.
pub(crate) fn cook_shaders(shaders: &[Shader], cooked: &Path) -> Result<(), String> {
    let _compiler = BackgroundGuard;
    let distinct: BTreeMap<u64, &Shader> = shaders.iter().map(|it| (it.code_hash(), it)).collect();
    let (mut jobs, mut materials): (Vec<Job>, Vec<Shader>) = Default::default();
    for shader in distinct.into_values().cloned() {
        if declares(&shader, "main") {
            jobs.push(start(shader, cooked, cook_program));
            continue;
        }
        // A pass may have a helper with a material's name for it, and the other way round.
        let is_pass = ["pass", "compute"].iter().any(|it| declares(&shader, it));
        let as_pass = is_pass.then(|| compile_pass(&shader, Some(cooked)).map(drop));
        match as_pass {
            Some(Ok(())) if compile_alone(&shader, CUSTOMISABLE[0].0.name, None).is_err() => {}
            Some(Err(why)) if !["surface", "displace"].iter().any(|it| declares(&shader, it)) => return Err(why),
            _ => materials.push(shader),
        }
    }
    for (program, _) in CUSTOMISABLE {
        let job = |it: &Shader, to: &Path| compile_alone(it, program.name, Some(to)).map(drop);
        jobs.extend(materials.iter().map(|it| start(it.clone(), cooked, job)));
    }
    for program in JOINING.iter().filter(|_| !materials.is_empty()) {
        let job = |all: &Vec<Shader>, to: &Path| compile_joined(&Vec::from_iter(all), program.name, Some(to)).map(drop);
        jobs.push(start(materials.clone(), cooked, job));
    }
    jobs.into_iter().try_for_each(|it| it.wait().clone())
}

fn start<T: Send + 'static>(
    input: T,
    cooked: &Path,
    job: impl FnOnce(&T, &Path) -> Result<(), String> + Send + 'static,
) -> Job {
    let cooked = cooked.to_owned();
    in_background(move || job(&input, &cooked))
}

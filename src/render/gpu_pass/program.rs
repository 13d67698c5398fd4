//! Compiles a game's own programs, and matches their parameters with arguments.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use scoria_engine::{Error, Handle, Shader, WeakHandle};
use scoria_glsl::{Access, DynamicProgram, Parameter};
use scoria_vk::{BLOCK_LIMIT, Binder, BufferHandle, Graph, Program, Shader as _, Stages, Variant};

use super::buffer::{Argument, Given};
use crate::error::Result;
use crate::render::common::{Built, Compiled, Reloading};

const PRELUDE: &str = include_str!("../../../shaders/common/params.glsl");
/// What desktop GPUs allow.
const MOST_THREADS: u32 = 1024;

/// By the id of the shader, and whether it draws.
#[derive(Default)]
pub(crate) struct GamePrograms(FxHashMap<(u64, bool), Entry>);

struct Entry {
    shader: WeakHandle<Shader>,
    /// The last that was tried.
    revision: Option<u64>,
    program: Reloading<Arc<Interface>>,
    has_complained: bool,
}

struct Interface {
    group_size: [u32; 3],
    parameters: Vec<Parameter>,
}

/// A program with a value for each of its parameters.
pub(super) struct Bound<const DRAWS: bool> {
    compiled: Compiled<Arc<Interface>>,
    values: Vec<Value>,
}

enum Value {
    Buffer(BufferHandle<u32>),
    Bytes(Vec<u8>),
}

impl GamePrograms {
    /// Drops those whose shaders are gone.
    pub(super) fn sweep(&mut self) {
        self.0.retain(|_, it| it.shader.upgrade().is_some());
    }

    /// None if it cannot run. `defaults` serve for the values that have no argument.
    pub(super) fn bind<const DRAWS: bool>(
        &mut self,
        graph: &mut Graph,
        handle: &Handle<Shader>,
        mut arguments: Vec<Argument<'_>>,
        defaults: &[(&str, &[u8])],
    ) -> Result<Option<Bound<DRAWS>>> {
        let new =
            || Entry { shader: handle.downgrade(), revision: None, program: Reloading::new(), has_complained: false };
        let entry = self.0.entry((handle.id(), DRAWS)).or_insert_with(new);
        let (revision, shader) = (handle.revision(), handle.read());
        let blame = |why: String| Error::Shader(format!("{}{why}", shader.code().0));
        if entry.revision.replace(revision) != Some(revision) && shader.code() != ("", "") {
            let shader = shader.clone();
            entry.program.start(Bound::<DRAWS>::program(), move || compile(&shader, DRAWS));
        }
        // A step that a simulation missed could not be made up for.
        if let Some(verdict) = entry.program.advance(graph, true) {
            entry.has_complained = verdict.is_err();
            handle.judge(verdict.map_err(blame));
        }
        let Some(compiled) = entry.program.current.clone() else { return Ok(None) };
        let mut values = Vec::new();
        for Parameter { name, size, access, .. } in &compiled.found.parameters {
            let default = || defaults.iter().find(|it| it.0 == name).map(|it| Given::Value(it.1.to_vec()));
            let given = arguments.iter().position(|it| it.name == name).map(|it| arguments.swap_remove(it).given);
            let fault = match (given.or_else(default), access) {
                (Some(Given::Buffer(buffer)), Some(_)) if buffer.record_size() == *size => {
                    values.push(Value::Buffer(buffer.words(graph)?));
                    continue;
                }
                (Some(Given::Value(bytes)), None) if bytes.len() == *size => {
                    values.push(Value::Bytes(bytes));
                    continue;
                }
                (None, _) => "was given no argument".into(),
                (_, Some(_)) => format!("needs a buffer whose records have {size} bytes"),
                (_, None) => format!("needs a value of {size} bytes"),
            };
            if !std::mem::replace(&mut entry.has_complained, true) {
                handle.judge(Err(blame(format!(": the parameter `{name}` {fault}"))));
            }
            return Ok(None);
        }
        Ok(Some(Bound { compiled, values }))
    }
}

/// An error is what follows the file's name.
fn compile(shader: &Shader, draws: bool) -> std::result::Result<Built<Arc<Interface>>, String> {
    if shader.code().1.contains('\0') {
        return Err(": it is not UTF-8 text".into());
    }
    let defines: String = shader.defines().iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let text = format!("#version 460\n{PRELUDE}{defines}#line 1 \"file\"\n{}\n", shader.code().1);
    let explain = |why: String| match why.lines().find_map(|it| it.trim().strip_prefix("file:")) {
        Some(located) => format!(":{located}"),
        None => format!(": {}", why.trim()),
    };
    let DynamicProgram { stages, group_size, parameters } =
        scoria_glsl::compile_dynamic(&[(if draws { "game.draw.glsl" } else { "game.comp.glsl" }, &text)])
            .map_err(|why| explain(why.to_string()))?;
    if let Some(it) = parameters.iter().find(|it| it.is_used_by[0] && it.access.is_some_and(|it| it != Access::Read)) {
        return Err(format!(": the vertex stage uses `{}`, which is not an `IN`", it.name));
    } else if parameters.last().is_some_and(|it| it.offset + it.access.map_or(it.size, |_| 8) > BLOCK_LIMIT) {
        return Err(format!(": its parameters are past the limit of {BLOCK_LIMIT} bytes"));
    } else if group_size.iter().product::<u32>() > MOST_THREADS {
        return Err(format!(": its work group is past the limit of {MOST_THREADS} threads"));
    }
    Ok(Built { stages, group_size: Some(group_size), found: Arc::new(Interface { group_size, parameters }) })
}

impl<const DRAWS: bool> Bound<DRAWS> {
    pub(super) fn group_size(&self) -> [u32; 3] {
        self.compiled.found.group_size
    }
}

/// The programs have no code of their own, as each use is a variant.
impl<const DRAWS: bool> scoria_vk::Shader for Bound<DRAWS> {
    fn program() -> &'static Program {
        static DRAW: Program = Program::dynamic("game's draw", true);
        static COMPUTE: Program = Program::dynamic("game's compute", false);
        if DRAWS { &DRAW } else { &COMPUTE }
    }

    fn bind(self, to: &mut Binder<'_>) {
        for (&Parameter { offset, access, is_used_by, .. }, value) in
            self.compiled.found.parameters.iter().zip(self.values)
        {
            let stages = Stages::all().iter().zip(is_used_by).filter(|it| it.1).map(|it| it.0).collect();
            match (value, access) {
                (Value::Bytes(bytes), _) => to.bytes(offset, &bytes),
                (Value::Buffer(mut buffer), Some(Access::Write)) => to.write(offset, &mut buffer, stages),
                (Value::Buffer(mut buffer), Some(Access::Modify | Access::Accumulate)) => {
                    to.modify(offset, &mut buffer, stages)
                }
                (Value::Buffer(buffer), _) => to.read(offset, &buffer, stages),
            }
        }
    }

    fn variant(&self) -> Variant {
        Variant { constant: 0, code: Some(self.compiled.code.clone()) }
    }
}

//! The programs of the users' shaders that are ready, as a frame sees them.

use std::sync::Arc;

use parking_lot::Mutex;
use scoria_engine::Shader;
use scoria_vk::{Graph, Program, Recompiled, Variant};

use super::compile_joined;
use crate::render::common::{Built, Compilation};
use crate::render::shaders::{CUSTOMISABLE, IMPOSTOR, JOINING, TERRAIN};

#[derive(Default)]
pub(crate) struct UsersPrograms {
    /// In the order of their material classes.
    shaders: Vec<UsersShader>,
    /// Those with several of them in one, as far as any have been asked for.
    joined: Mutex<Vec<Joined>>,
}

struct Joined {
    program: &'static Program,
    /// It has the shaders that have any of these.
    roles: u32,
    /// Unless it failed.
    compilation: Option<Compilation>,
}

pub(super) struct UsersShader {
    pub(super) material_class: u32,
    pub(super) draw_class: u32,
    pub(super) roles: u32,
    pub(super) source: Arc<Shader>,
    pub(super) programs: Vec<(&'static Program, Arc<Recompiled>)>,
}

/// A program as one class runs it.
pub(crate) struct ClassVariant {
    pub(crate) material_class: u32,
    pub(crate) draw_class: u32,
    pub(crate) variant: Variant,
}

/// Those that a program is compiled for.
pub(crate) fn roles_of(program: &Program) -> u32 {
    CUSTOMISABLE.iter().find(|it| std::ptr::eq(it.0, program)).expect("it has a line that names them").1
}

impl UsersPrograms {
    /// It takes over those of the `earlier` joined programs whose shaders are all as they were.
    pub(super) fn new(shaders: Vec<UsersShader>, earlier: &Self) -> Self {
        let (mut this, mut joined) = (Self { shaders, joined: Mutex::default() }, earlier.joined.lock());
        let identity = |it: &UsersShader| Arc::as_ptr(&it.source);
        joined.retain(|it| this.in_roles(it.roles).map(identity).eq(earlier.in_roles(it.roles).map(identity)));
        *this.joined.get_mut() = std::mem::take(&mut joined);
        this
    }

    fn in_roles(&self, roles: u32) -> impl Iterator<Item = &UsersShader> {
        self.shaders.iter().filter(move |it| it.roles & roles != 0)
    }

    /// One for each shader that has a program, and any of these roles.
    pub(in crate::render::gpu_scene) fn variants(
        &self,
        program: &'static Program,
        roles: u32,
        flags: u64,
    ) -> impl Iterator<Item = ClassVariant> {
        let (own_roles, constant) = (roles_of(program), flags & !u64::from(TERRAIN | IMPOSTOR));
        self.in_roles(roles).filter(move |it| it.roles & own_roles != 0).map(move |it| {
            let code = it.programs.iter().find(|it| std::ptr::eq(it.0, program)).map(|it| it.1.clone());
            ClassVariant {
                material_class: it.material_class,
                draw_class: it.draw_class,
                variant: Variant { constant, code },
            }
        })
    }

    /// A program with every shader in it that has any of these roles, which picks by the material. Its compilation starts
    /// when it is first asked for. None while that lasts; and then the code, unless the engine's own serves.
    pub(in crate::render::gpu_scene) fn joined(
        &self,
        graph: &mut Graph,
        program: &'static Program,
        roles: u32,
    ) -> Option<Option<Arc<Recompiled>>> {
        let (known, is_own) = (&mut *self.joined.lock(), |it: &Joined| std::ptr::eq(it.program, program));
        if self.in_roles(roles).next().is_some() && !known.iter().any(is_own) {
            assert!(JOINING.iter().any(|it| std::ptr::eq(*it, program)), "it has a line that says so");
            let all: Vec<Arc<Shader>> = self.in_roles(roles).map(|it| it.source.clone()).collect();
            let compilation = Compilation::start(program, None, move || {
                let all: Vec<&Shader> = all.iter().map(Arc::as_ref).collect();
                Ok(Built { stages: compile_joined(&all, program.name, None)?, group_size: None, found: () })
            });
            known.push(Joined { program, roles, compilation: Some(compilation) });
        }
        let Some(Joined { compilation: own, .. }) = known.iter_mut().find(|it| is_own(it)) else { return Some(None) };
        own.take_if(|it| it.advance(graph).inspect_err(|why| log::error!("{why}")).is_err());
        own.as_ref().is_none_or(|it| it.is_ready(graph)).then(|| Some(own.as_ref()?.compiled()?.code.clone()))
    }
}

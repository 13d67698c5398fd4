//! Programs that have no Rust side: they are compiled at run time, and their parameters are found by name.

use crate::Result;
use crate::compile::Stage;
use crate::reflect::{Access, Member, Type, interface};

/// A compiled program, and its `PARAMS` block.
pub struct DynamicProgram {
    /// The SPIR-V of each stage.
    pub stages: Vec<Vec<u8>>,
    /// Threads in a work group.
    pub group_size: [u32; 3],
    /// Those that it uses, in the order of their offsets.
    pub parameters: Vec<Parameter>,
}

/// One member of a `PARAMS` block.
pub struct Parameter {
    /// As in the GLSL.
    pub name: String,
    /// In the block.
    pub offset: usize,
    /// The bytes of a value, or of one record of a buffer.
    pub size: usize,
    /// None for a value.
    pub access: Option<Access>,
    /// Whether the vertex, the fragment and the compute stage use it.
    pub is_used_by: [bool; 3],
}

/// Of what [`recompile`](crate::recompile) has given.
pub fn reflect_dynamic(stages: Vec<Vec<u8>>) -> Result<DynamicProgram> {
    let kinds: &[Stage] = if stages.len() == 1 { &[Stage::Compute] } else { &[Stage::Vertex, Stage::Fragment] };
    let mut interfaces = Vec::new();
    for (&stage, spirv) in kinds.iter().zip(&stages) {
        let words: Vec<u32> = spirv.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
        interfaces.push((stage, interface(&words)?));
    }
    let layout = |all: &[Member]| all.iter().map(|it| (it.name.clone(), it.offset)).collect::<Vec<(String, u32)>>();
    let first = &interfaces[0].1;
    if interfaces.iter().any(|it| layout(&it.1.params) != layout(&first.params)) {
        return Err("its stages have different PARAMS blocks".into());
    }
    let mut parameters = Vec::new();
    for (index, Member { name, offset, ty }) in (0..).zip(&first.params) {
        let mut is_used_by = [false; 3];
        interfaces.iter().for_each(|(stage, it)| is_used_by[*stage as usize] = it.used.contains(&index));
        let (plain, access) =
            if let Type::Buffer(record, access) = ty { (&**record, Some(*access)) } else { (ty, None) };
        let size =
            plain.size().ok_or_else(|| format!("the parameter `{name}` is neither plain data nor a buffer of that"))?;
        let parameter =
            Parameter { name: name.clone(), offset: *offset as usize, size: size as usize, access, is_used_by };
        parameters.extend(is_used_by.contains(&true).then_some(parameter));
    }
    Ok(DynamicProgram { stages, group_size: first.group_size, parameters })
}

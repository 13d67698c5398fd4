//! A list that one pass fills, and for each of whose items a later one runs a work group. See `shaders/common/work_list.glsl`.

use scoria_vk::{BufferHandle, Graph};

use crate::render::shaders::WORK_LIST_HEADER;

/// An empty one. It is also the command of an indirect dispatch.
pub(crate) fn new_work_list(graph: &mut Graph, name: &'static str, capacity: usize) -> BufferHandle<u32> {
    let mut list = graph.buffer(name, WORK_LIST_HEADER as usize + capacity);
    graph.transfer("reset work list").clear(&mut list, 0..WORK_LIST_HEADER as usize);
    list
}

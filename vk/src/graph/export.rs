//! The last frame as JSON or Graphviz DOT.
//!
//! Each write makes a new version of a resource, so every read names the passes whose work it sees. Version 0 is
//! what the resource held when the frame began.

use serde::Serialize;

use super::Graph;
use super::plan::{Barrier, Plan};
use crate::resource::{Scope, Usage};

#[derive(Serialize)]
struct Frame {
    resources: Vec<ResourceNode>,
    passes: Vec<PassNode>,
    dropped: Vec<&'static str>,
}

#[derive(Serialize)]
struct ResourceNode {
    name: &'static str,
    kind: &'static str,
    persistent: bool,
    /// Transients with the same number share memory.
    memory: Option<usize>,
}

#[derive(Serialize)]
struct PassNode {
    name: &'static str,
    /// The barriers of all passes with the same step are one call, before the first of them.
    step: usize,
    reads: Vec<Edge>,
    writes: Vec<Edge>,
    barriers: Vec<BarrierNode>,
}

#[derive(Serialize, PartialEq)]
struct Edge {
    resource: usize,
    name: &'static str,
    version: usize,
    /// The index of the pass that made this version.
    writer: Option<usize>,
    usage: String,
}

#[derive(Serialize)]
struct BarrierNode {
    resource: usize,
    name: &'static str,
    levels: [u32; 2],
    from: String,
    to: String,
    layouts: Option<[String; 2]>,
}

impl Graph {
    /// The last frame's resources, passes and barriers.
    pub fn to_json(&self) -> String {
        to_json(&self.plan)
    }

    /// The last frame's passes with their barriers, and the versions of resources between them.
    pub fn to_dot(&self) -> String {
        to_dot(&self.plan)
    }
}

pub(super) fn to_json(plan: &Plan) -> String {
    serde_json::to_string_pretty(&describe(plan)).expect("the frame is plain data")
}

pub(super) fn to_dot(plan: &Plan) -> String {
    let quote = |text: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n"))
    };
    let mut lines: Vec<String> = Vec::new();
    for (index, pass) in describe(plan).passes.iter().enumerate() {
        let barriers = pass.barriers.iter().map(|it| {
            let layouts = it.layouts.as_ref().map(|[old, new]| format!(", {old} to {new}")).unwrap_or_default();
            format!("\n{}: {} to {}{layouts}", it.name, it.from, it.to)
        });
        lines.push(format!(
            "p{index} [shape=box, label={}];",
            quote(&(pass.name.to_owned() + &barriers.collect::<String>()))
        ));
        for (edge, written) in pass.reads.iter().map(|it| (it, false)).chain(pass.writes.iter().map(|it| (it, true))) {
            let node = format!("r{}v{}", edge.resource, edge.version);
            if written || edge.version == 0 {
                lines.push(format!("{node} [label={}];", quote(&format!("{} v{}", edge.name, edge.version))));
            }
            lines.push(if written { format!("p{index} -> {node};") } else { format!("{node} -> p{index};") });
        }
    }
    format!("digraph frame {{\n  {}\n}}\n", lines.join("\n  "))
}

fn describe(plan: &Plan) -> Frame {
    // For each cell, its version and the pass that made it. Versions count the writes to any level of a resource.
    let mut origins: Vec<(usize, Option<usize>)> = vec![(0, None); plan.cells.len()];
    let mut passes: Vec<PassNode> = Vec::new();
    for pass in plan.order.iter().map(|&it| &plan.passes[it]) {
        let accesses = &plan.accesses[pass.accesses.clone()];
        let edges = |origins: &[(usize, Option<usize>)], wanted: fn(Usage) -> bool| {
            let mut edges: Vec<Edge> = Vec::new();
            for access in accesses.iter().filter(|access| wanted(access.usage)) {
                for &(version, writer) in &origins[access.cells.clone()] {
                    let names: Vec<&str> = access.usage.iter_names().map(|(name, _)| name).collect();
                    let (resource, usage) = (access.resource, names.join(" | "));
                    let edge = Edge { resource, name: plan.resources[resource].name, version, writer, usage };
                    if !edges.contains(&edge) {
                        edges.push(edge);
                    }
                }
            }
            edges
        };
        let reads = edges(&origins, Usage::reads);
        let this = Some(passes.len());
        for access in accesses.iter().filter(|access| access.usage.writes()) {
            let all = &origins[plan.resources[access.resource].cells.clone()];
            let (newest, writer) = all.iter().copied().max().unwrap_or_default();
            origins[access.cells.clone()].fill((newest + usize::from(writer != this), this));
        }
        let barriers = plan.barriers[pass.barriers.clone()].iter().map(|it| describe_barrier(plan, it)).collect();
        passes.push(PassNode {
            name: pass.name,
            step: pass.step,
            reads,
            writes: edges(&origins, Usage::writes),
            barriers,
        });
    }
    let resources = plan.resources.iter().map(|it| ResourceNode {
        name: it.name,
        kind: if it.is_image { "image" } else { "buffer" },
        persistent: it.persistent,
        memory: it.slot,
    });
    let dropped = plan.passes.iter().filter(|pass| !pass.live).map(|pass| pass.name).collect();
    Frame { resources: resources.collect(), passes, dropped }
}

fn describe_barrier(plan: &Plan, Barrier { resource, levels, transition }: &Barrier) -> BarrierNode {
    let scope = |Scope { stages, access }: Scope| match (stages.is_empty(), access.is_empty()) {
        (true, _) => "NONE".to_owned(),
        (false, true) => format!("{stages:?}"),
        (false, false) => format!("{stages:?} ({access:?})"),
    };
    let layouts = [transition.old_layout, transition.new_layout];
    BarrierNode {
        resource: *resource,
        name: plan.resources[*resource].name,
        levels: [levels.start, levels.end],
        from: scope(transition.from),
        to: scope(transition.to),
        layouts: plan.resources[*resource].is_image.then(|| layouts.map(|layout| format!("{layout:?}"))),
    }
}

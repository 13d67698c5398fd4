use serde_json::{Value, json};

use crate::graph::export;
use crate::graph::plan::Plan;
use crate::resource::{SubresourceState, Usage};

fn plan(name: &'static str) -> Plan {
    let mut plan = Plan::default();
    let shared = plan.add_resource(name, false, true, [SubresourceState::default()]);
    let (read, write) = (Usage::COMPUTE_READ, Usage::COMPUTE_WRITE);
    for (pass, usage) in
        [("old", read), ("a", write), ("after a", read), ("b", read | write), ("c", write), ("after c", read)]
    {
        plan.add_pass(pass, 0);
        plan.add_access(shared, None, usage);
    }
    plan.prune().unwrap();
    plan.schedule(0);
    plan.place_barriers(&mut []).unwrap();
    plan
}

/// Invariant 7.
#[test]
fn the_export_names_the_right_writer_when_passes_write_in_turn() {
    let plan = plan("shared");
    let frame: Value = serde_json::from_str(&export::to_json(&plan)).unwrap();
    let column = |list: &str, key: &str| -> Value {
        frame["passes"].as_array().unwrap().iter().map(|it| it[list][0][key].clone()).collect()
    };
    assert_eq!(column("reads", "writer"), json!([null, null, 1, 1, null, 4]));
    assert_eq!(column("reads", "version"), json!([0, null, 1, 1, null, 3]));
    assert_eq!(column("writes", "version"), json!([null, 1, null, 2, 3, null]));
    assert_eq!(frame["passes"][2]["barriers"][0]["from"], "COMPUTE_SHADER (SHADER_STORAGE_WRITE)");

    let dot = export::to_dot(&plan);
    let edges: Vec<&str> = dot.lines().map(str::trim).filter(|line| line.contains("->")).collect();
    let wanted =
        ["r0v0 -> p0;", "p1 -> r0v1;", "r0v1 -> p2;", "r0v1 -> p3;", "p3 -> r0v2;", "p4 -> r0v3;", "r0v3 -> p5;"];
    assert_eq!(edges, wanted);
}

#[test]
fn names_stay_text() {
    let name = "a\"]; x -> y; \\N &lt;\n";
    let frame: Value = serde_json::from_str(&export::to_json(&plan(name))).unwrap();
    assert_eq!(frame["resources"][0]["name"], name);
    assert!(export::to_dot(&plan(name)).contains(r#"r0v1 [label="a\"]; x -> y; \\N &amp;lt;\n v1"];"#));
}

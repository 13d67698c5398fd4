//! Frames on a real device, under the validation layer.

use crate::Format;
use crate::device::Device;
use crate::error::Error;
use crate::graph::Graph;
use crate::instance::Instance;
use crate::resource::{Buffer, ImageDesc};

fn graph() -> Graph {
    let instance = Instance::new(true, None).unwrap();
    Graph::new(&Device::new(&instance, None, None, None, &Default::default()).unwrap()).unwrap()
}

/// Passes `values` down a chain of transients, which alias one another.
fn relay(graph: &mut Graph, values: &[u32]) -> Buffer<u32> {
    let result = Buffer::readback(graph.device(), "result", values.len()).unwrap();
    graph.begin().unwrap();
    let mut last = graph.upload("values", values.len(), values.iter().copied()).unwrap();
    for _ in 0..6 {
        let mut next = graph.buffer("link", values.len());
        graph.transfer("relay").copy(&last, 0..values.len(), &mut next, 0);
        last = next;
    }
    graph.download(&last, &result);
    result
}

#[test]
fn data_survives_aliased_transients_with_two_frames_in_flight() {
    let mut graph = graph();
    let mut results = Vec::new();
    for frame in 0..6 {
        let values: Vec<u32> = (0..100_000).map(|index| index * 7 + frame).collect();
        results.push((relay(&mut graph, &values), values));
        graph.submit().unwrap();
        assert_eq!(graph.transients.slots.len(), 2);
    }
    assert!(results.iter().all(|(result, values)| result.read().unwrap() == *values));
    assert_eq!(graph.pass_times(false).unwrap().len(), 7);
}

#[test]
fn the_validation_layer_objects_when_a_barrier_is_left_out() {
    let mut graph = graph();
    let _result = relay(&mut graph, &[1, 2, 3]);
    graph.prepare().unwrap();
    graph.plan.passes[1].barriers = 0..0;
    let Err(Error::Validation(message)) = graph.execute() else { panic!("the hazard went unreported") };
    assert!(message.contains("READ_AFTER_WRITE"), "{message}");
}

#[test]
fn each_mip_level_keeps_its_own_texels() {
    let mut graph = graph();
    let result = Buffer::<u32>::readback(graph.device(), "result", 2).unwrap();
    graph.begin().unwrap();
    let image = graph.image("mips", ImageDesc::new(Format::R32_UINT, [5, 3]).with_mips());
    for (level, texels, rows) in [(0, 15, 3), (1, 2, 1), (2, 1, 1)] {
        let texels = graph.upload("texels", texels, std::iter::repeat(level + 10u32)).unwrap();
        graph.transfer("fill").copy_to_image(&texels, &mut image.level(level), 0..rows);
    }
    graph.download_image(&image.level(1), &result);
    graph.submit().unwrap();
    assert_eq!(result.read().unwrap(), [11, 11]);
}

#[test]
fn a_dropped_buffer_goes_once_its_frames_are_done() {
    let mut graph = graph();
    let device = graph.device().clone();
    graph.begin().unwrap();
    let buffer = Buffer::<u32>::new(&device, "large", 1 << 22).unwrap();
    let mut handle = graph.import(&buffer);
    drop(buffer);
    graph.transfer("clear").clear(&mut handle, 0..1 << 22);
    graph.submit().unwrap();
    assert!(device.inventory().bytes >= 1 << 24);
    device.finish().unwrap();
    assert!(device.inventory().bytes < 1 << 21);

    let log = device.raw.instance.validation_log().clone();
    drop((graph, device));
    log.check().unwrap();
}

#[test]
fn a_frame_that_takes_over_a_recent_plan_has_the_one_that_it_would_have_made() {
    let mut graphs = [graph(), graph()];
    let kept = graphs.each_ref().map(|it| Buffer::<u32>::new(it.device(), "kept", 4).unwrap());
    let (mut choices, mut repeats) = ([false; 5], [0; 2]);
    for frame in 1..410u32 {
        // A Gray code: each combination in turn, for long enough that unused transients go.
        if frame % 13 == 0 {
            choices[(frame / 13).trailing_zeros() as usize] ^= true;
        }
        let [is_long, writes_kept, has_dead_pass, is_forgotten, takes_turns] = choices;
        let writes_kept = writes_kept ^ (takes_turns && frame % 3 == 0);
        let values = vec![frame; if is_long { 100_000 } else { 50_000 }];
        for (index, (graph, kept)) in graphs.iter_mut().zip(&kept).enumerate() {
            is_forgotten.then(|| relay(graph, &[1]));
            let result = relay(graph, &values);
            (index == 1).then(|| graph.recent_plans = Default::default());
            let (mut kept, mut unused) = (graph.import(kept), graph.buffer("unused", 4));
            graph.transfer("clear").clear(if writes_kept { &mut kept } else { &mut unused }, 0..4);
            has_dead_pass.then(|| _ = graph.transfer("dead").copy(&kept, 0..4, &mut unused, 0));
            let declared = graph.plan.passes.as_ptr();
            graph.submit().unwrap();
            repeats[usize::from(takes_turns)] += usize::from(graph.plan.passes.as_ptr() != declared);
            assert_eq!(result.read().unwrap(), values);
        }
        assert_eq!(graphs[0].to_json(), graphs[1].to_json(), "frame {frame}");
    }
    assert!(repeats.iter().all(|&it| it > 50), "{repeats:?}");
}

#[test]
fn a_pass_that_comes_and_goes_leaves_the_other_transients_as_they_are() {
    let (mut graph, mut links) = (graph(), Vec::new());
    let mut kept = None;
    for frame in 0..40 {
        let values = vec![frame; 100_000];
        let result = relay(&mut graph, &values);
        if frame % 12 == 5 {
            let lasting = Buffer::<u32>::new(graph.device(), "lasting", 4).unwrap();
            let (mut extra, mut to) = (graph.buffer("extra", 4), graph.import(&lasting));
            graph.transfer("clear").clear(&mut extra, 0..4);
            graph.transfer("copy").copy(&extra, 0..4, &mut to, 0);
        }
        graph.prepare().unwrap();
        let own = graph.backings.iter().zip(&graph.plan.resources).filter(|it| it.1.name == "link");
        // Held, so that no address can come round again.
        kept.get_or_insert_with(|| graph.backings.clone());
        links.push(own.map(|it| it.0.buffer().0).collect::<Vec<_>>());
        graph.execute().unwrap();
        assert_eq!(result.read().unwrap(), values);
    }
    assert!(links.iter().all(|it| it.len() == 6 && *it == links[0]), "{links:?}");
}

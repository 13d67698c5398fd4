//! A game's own compute passes and draws. Each test draws a buffer's numbers as columns, and reads those back.

use scoria::prelude::*;
use scoria::{Argument, GpuBuffer, GpuFrame, GpuPass, GpuPasses, GpuView, LoadState};

use crate::support::*;

const WIDE: [u32; 2] = [8, 4];

const SHOW: &str = "PARAMS { IN(uint) numbers; } params;
    #ifdef VERTEX
    void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.5, 1.0); }
    #else
    layout(location = 0) out vec4 color;
    void main() { color = vec4(vec3(params.numbers.at[uint(gl_FragCoord.x)]), 1.0); }
    #endif";

fn shader(code: &str) -> Handle<Shader> {
    Shader::default().with_code("own.glsl", code).into()
}

struct Columns<C> {
    numbers: GpuBuffer<u32>,
    show: Handle<Shader>,
    compute: C,
}

impl<C: FnMut(&mut GpuFrame<'_>, &mut GpuBuffer<u32>) -> scoria::Result + Send + Sync + 'static> GpuPass
    for Columns<C>
{
    fn shaders(&self) -> &[Handle<Shader>] {
        std::slice::from_ref(&self.show)
    }

    fn compute(&mut self, frame: &mut GpuFrame<'_>) -> scoria::Result {
        self.numbers.resize(8);
        (self.compute)(frame, &mut self.numbers)
    }

    fn draw(&mut self, view: &mut GpuView<'_>) -> scoria::Result {
        view.draw("show", &self.show, 3, Blend::Replace, [Argument::buffer("numbers", &mut self.numbers)])
    }
}

fn showing<C>(show: &str, make: impl Fn() -> C + Send + Sync + 'static) -> Scene
where
    C: FnMut(&mut GpuFrame<'_>, &mut GpuBuffer<u32>) -> scoria::Result + Send + Sync + 'static,
{
    let (mut scene, show) = (Scene::new(), shader(show));
    scene.spawn(Camera::default());
    let columns = move |_: &mut Scene| Columns { numbers: GpuBuffer::default(), show: show.clone(), compute: make() };
    scene.resources.get_mut_or_default::<GpuPasses>().add(columns);
    scene
}

fn numbers(renderer: &mut Renderer, scene: &mut Scene) -> Vec<u32> {
    renderer.capture_linear(scene, WIDE).unwrap().pixels()[..8].iter().map(|it| it[0] as u32).collect()
}

#[test]
fn a_buffer_keeps_what_shaders_wrote_takes_writes_in_order_and_grows_with_zeros() {
    let mut scene = showing(SHOW, || {
        let add = shader(
            "layout(local_size_x = 4) in; PARAMS { INOUT(uint) numbers; uint by; } params;
            void main() { params.numbers.at[thread_index()] += params.by; }",
        );
        let mut round = 0;
        move |frame, numbers| {
            round += 1;
            if round == 2 {
                [5, 100_000, 8].into_iter().for_each(|it| numbers.resize(it));
                [7, 9].into_iter().for_each(|it| numbers.set(1, it));
            }
            frame.dispatch(
                "add",
                &add,
                [8, 1, 1],
                [Argument::value("by", 10u32 * round), Argument::buffer("numbers", numbers)],
            )
        }
    });
    let mut first = renderer();
    assert_eq!(numbers(&mut first, &mut scene), [10; 8]);
    assert_eq!(numbers(&mut first, &mut scene), [30, 29, 30, 30, 30, 20, 20, 20]);
    assert_eq!(numbers(&mut renderer(), &mut scene), [10; 8]);
    scene.resources.remove::<GpuPasses>();
    assert_eq!(numbers(&mut first, &mut scene), [0; 8]);
    first.close().unwrap();
}

#[test]
fn dispatches_may_be_deep_and_may_take_their_size_from_the_gpu() {
    let mut scene = showing(SHOW, || {
        let plan = shader(
            "layout(local_size_x = 1) in; BUFFERS(uvec3); PARAMS { OUT(uvec3) groups; } params;
            void main() { params.groups.at[0] = uvec3(3, 4, 5); }",
        );
        let count = shader("layout(local_size_x = 2, local_size_z = 2) in; PARAMS { INOUT(uint) numbers; uint at; } params;
            void main() { atomicAdd(params.numbers.at[params.at], 1); atomicMax(params.numbers.at[params.at + 1], gl_GlobalInvocationID.z); }");
        let mut groups = GpuBuffer::<[u32; 3]>::default();
        move |frame, numbers| {
            groups.resize(1);
            frame.dispatch("plan", &plan, [1; 3], [Argument::buffer("groups", &mut groups)])?;
            frame.dispatch(
                "deep",
                &count,
                [4, 3, 5],
                [Argument::buffer("numbers", numbers), Argument::value("at", 0)],
            )?;
            frame.dispatch_indirect(
                "planned",
                &count,
                &mut groups,
                [Argument::buffer("numbers", numbers), Argument::value("at", 2)],
            )
        }
    });
    assert_eq!(numbers(&mut renderer(), &mut scene), [4 * 3 * 6, 5, 3 * 4 * 5 * 4, 9, 0, 0, 0, 0]);
}

#[test]
fn a_fragment_shader_may_write_a_buffer() {
    let counting = SHOW
        .replace("IN(uint)", "INOUT(uint)")
        .replace("[uint(gl_FragCoord.x)]), 1.0);", "[0]), 1.0); atomicAdd(params.numbers.at[1], 1);");
    let mut scene = showing(&counting, || {
        let copy = shader(
            "layout(local_size_x = 1) in; PARAMS { INOUT(uint) numbers; } params;
            void main() { params.numbers.at[0] = params.numbers.at[1]; }",
        );
        move |frame, numbers| frame.dispatch("copy", &copy, [1; 3], [Argument::buffer("numbers", numbers)])
    });
    let mut renderer = renderer();
    assert_eq!([(); 3].map(|()| numbers(&mut renderer, &mut scene)[0]), [0, 32, 64]);
}

#[test]
fn a_shader_that_is_wrong_says_why_and_the_frame_goes_on() {
    let fill = |params: &str, value: &str| {
        format!(
            "layout(local_size_x = 8) in;\nPARAMS {{ {params} }} params;\nvoid main() {{ params.numbers.at[thread_index()] = {value}; }}"
        )
    };
    let own = shader(&fill("OUT(uint) numbers;", "5"));
    let (given, mut renderer) = (own.clone(), renderer());
    let mut scene = showing(SHOW, move || {
        let own = given.clone();
        move |frame, numbers| {
            frame.dispatch("fill", &own, [8, 1, 1], [Argument::buffer("numbers", numbers), Argument::value("by", 1u32)])
        }
    });
    assert_eq!(numbers(&mut renderer, &mut scene), [5; 8]);
    for (code, cause) in [
        (fill("OUT(uint) numbers;", "seven"), "own.glsl:3: error: 'seven'"),
        (fill("OUT(uint) numbers; uint other;", "params.other"), "`other` was given no argument"),
        (fill("OUT(uint) numbers; uvec2 by;", "params.by.x"), "`by` needs a value of 8 bytes"),
        (fill("OUT(uvec2) numbers;", "uvec2(1)"), "records have 8 bytes"),
        (fill("OUT(uint) numbers; uint by[600];", "params.by[599]"), "limit of 2048 bytes"),
        (fill("OUT(uint) numbers; double by;", "uint(params.by)"), "cannot be shared"),
        ("void main() {}".into(), "no PARAMS block"),
    ] {
        own.set(Shader::default().with_code("own.glsl", &code));
        assert_eq!(numbers(&mut renderer, &mut scene), [5; 8]);
        assert!(
            matches!(own.state(), LoadState::Failed(why) if why.to_string().contains(cause)),
            "{cause}: {:?}",
            own.state()
        );
    }
    own.set(Shader::default().with_code("own.glsl", &fill("OUT(uint) numbers; uint by;", "params.by")));
    assert_eq!(numbers(&mut renderer, &mut scene), [1; 8]);
    assert!(matches!(own.state(), LoadState::Ready));
}

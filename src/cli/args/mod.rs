//! The command line.

pub(crate) mod bake;

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use scoria::glam::Vec3;
use scoria::{DebugView, Quality, Size, Tracing, With};

const KEYS: &str = "\
Drag to turn, drag with the right button to slide, and scroll to zoom. Drop a model, a scene or a sky on the window.
F1 inspector (with the feature gui), H light heat map, P depth pyramid (again for the next level), C culling, O occlusion, B binning,
T path tracing, N next clip, Space pause, M motion vectors, V vsync, F fullscreen, Escape quit";

/// Views, renders and measures models and scenes. With no command it is `view`.
#[derive(Parser)]
#[command(name = "scoria", version, args_conflicts_with_subcommands = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) view: View,
    /// Write what each thread did and when, for Perfetto or Chrome's trace viewer
    #[cfg(feature = "spans")]
    #[arg(long, global = true, value_name = "OUT.json")]
    pub(crate) spans: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Open a window
    #[command(after_help = KEYS)]
    View(View),
    /// Open a level in the editor, or start one
    Edit(Edit),
    /// Start a game: a crate with a level, a character and the editor
    New {
        /// A folder that is empty, or not there yet
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// A checkout of the engine to depend on [default: where this program came from]
        #[arg(long, value_name = "DIR")]
        engine: Option<PathBuf>,
    },
    /// Build a game, and make a folder that runs wherever there is a Vulkan driver
    Package {
        /// The folder with the game's Cargo.toml
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// The folder to make. An earlier package there is replaced
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// Render to a file, without a window
    Render(Render),
    /// Path trace to a file, without a window
    Trace(Trace),
    /// Measure the time of a frame, without a window
    Bench(Bench),
    /// Say what a model, a scene or a texture holds
    Info {
        /// A model (.gltf, .glb, .fbx, .obj), a scene (.scene, .scene.json) or an image (.ktx2, .dds, .png, .jpg, .webp, .tga, .hdr, .exr)
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Convert a texture or a scene, or make a scene of a model
    Convert(Convert),
    /// Compress textures and build meshlets ahead of time, as a first load would, into the cook cache
    Cook {
        /// Models, scenes and images; or folders, whose models and scenes are cooked with the images that they name
        #[arg(required = true, value_name = "FILE|DIR")]
        paths: Vec<PathBuf>,
        /// The images that are named here hold data, such as normals, and not sRGB colours
        #[arg(long)]
        linear: bool,
    },
    /// Work out something ahead of time, and write a scene that has it
    #[command(subcommand)]
    Bake(bake::Bake),
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// List the Vulkan devices, and say which would be used
    Doctor {
        /// A device's index, or part of its name
        #[arg(long, value_name = "NAME|INDEX")]
        device: Option<String>,
        /// Also draw a few scenes on it, judge them, and print a report with the time of each pass
        #[arg(long)]
        self_test: bool,
    },
}

impl Command {
    /// The files that it is to write.
    pub(crate) fn outputs(&self) -> Vec<&Path> {
        let (output, reports) = match self {
            Self::Render(it) => (Some(&it.output), Some(&it.reports)),
            Self::Trace(it) => (Some(&it.output), Some(&it.reports)),
            Self::Bench(it) => (it.output.as_ref(), Some(&it.reports)),
            Self::Convert(it) => (Some(&it.output), None),
            Self::Bake(it) => return vec![it.output()],
            Self::View(_)
            | Self::Edit(_)
            | Self::New { .. }
            | Self::Package { .. }
            | Self::Info { .. }
            | Self::Cook { .. }
            | Self::Completions { .. }
            | Self::Doctor { .. } => (None, None),
        };
        let reports = reports.into_iter().flat_map(|it| [&it.stats, &it.graph]).flatten();
        output.into_iter().chain(reports).map(PathBuf::as_path).collect()
    }
}

#[derive(Args)]
pub(crate) struct View {
    #[command(flatten)]
    pub(crate) setup: Setup,
    /// Cover the monitor
    #[arg(long)]
    pub(crate) fullscreen: bool,
    /// Start with the inspector open
    #[cfg(feature = "gui")]
    #[arg(long)]
    pub(crate) inspect: bool,
    /// Do not wait for the display's refresh
    #[arg(long)]
    pub(crate) no_vsync: bool,
    /// The most frames a second
    #[arg(long, value_name = "FPS", value_parser = positive)]
    pub(crate) frame_limit: Option<f32>,
}

#[derive(Args)]
pub(crate) struct Edit {
    /// A scene (.scene.json, .scene). It need not exist yet
    #[arg(default_value = "level.scene.json")]
    pub(crate) file: PathBuf,
    /// The window's width and height in pixels
    #[arg(long, value_name = "WxH")]
    pub(crate) size: Option<Size>,
    /// A preset of effects
    #[arg(long, ignore_case = true, default_value = "auto")]
    pub(crate) quality: Quality,
    /// A device's index, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    pub(crate) device: Option<String>,
    /// Fail on any message from the Vulkan validation layer
    #[arg(long)]
    pub(crate) validate: bool,
}

#[derive(Args)]
pub(crate) struct Render {
    /// The picture to write: PNG, or linear OpenEXR
    #[arg(short, long, value_name = "OUT.png|OUT.exr", value_parser = |text: &str| path_ending(text, &["png", "exr"]))]
    pub(crate) output: PathBuf,
    /// Frames to draw, 1/60 s apart. The last is saved [default: 1, drawn until temporal anti-aliasing has settled]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(crate) frames: Option<u32>,
    #[command(flatten)]
    pub(crate) reports: Reports,
    #[command(flatten)]
    pub(crate) setup: Setup,
}

#[derive(Args)]
pub(crate) struct Trace {
    /// The picture to write: PNG, or linear OpenEXR
    #[arg(short, long, value_name = "OUT.png|OUT.exr", value_parser = |text: &str| path_ending(text, &["png", "exr"]))]
    pub(crate) output: PathBuf,
    #[command(flatten)]
    pub(crate) sampling: Sampling,
    /// Smooth the noise that is left
    #[arg(long)]
    pub(crate) denoise: bool,
    #[command(flatten)]
    pub(crate) reports: Reports,
    #[command(flatten)]
    pub(crate) setup: Setup,
}

#[derive(Args)]
pub(crate) struct Sampling {
    /// Paths for each pixel, texel or probe [default: 256, or 2048 for a probe]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 24))]
    samples: Option<u32>,
    /// The same one gives the same result
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
}

impl Sampling {
    pub(crate) fn apply(&self, to: Tracing) -> Tracing {
        to.with(|it| (it.samples, it.seed) = (self.samples.unwrap_or(it.samples), self.seed))
    }
}

#[derive(Args)]
pub(crate) struct Bench {
    /// Frames to draw before measuring
    #[arg(long, default_value_t = 10, value_name = "N")]
    pub(crate) warmup: u32,
    /// Frames to measure
    #[arg(long, default_value_t = 30, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(crate) frames: u32,
    /// Also write the last frame
    #[arg(short, long, value_name = "OUT.png|OUT.exr", value_parser = |text: &str| path_ending(text, &["png", "exr"]))]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) reports: Reports,
    #[command(flatten)]
    pub(crate) setup: Setup,
}

#[derive(Args)]
pub(crate) struct Convert {
    /// A .ktx2, .dds, .png, .jpg, .webp, .tga, .hdr or .exr file; or a .gltf, .glb, .fbx, .obj, .scene or .scene.json
    pub(crate) input: PathBuf,
    /// A .png, .jpg or .exr of the first level, layer and face; a block-compressed .ktx2 with mips; or a .scene or .scene.json
    #[arg(value_parser = |text: &str| path_ending(text, &["png", "jpg", "exr", "ktx2", "scene", "json"]))]
    pub(crate) output: PathBuf,
    /// The input holds data, such as normals, and not sRGB colours
    #[arg(long)]
    pub(crate) linear: bool,
}

#[derive(Args, Default)]
pub(crate) struct Reports {
    /// Write the last frame's counts and pass times
    #[arg(long, value_name = "OUT.json")]
    pub(crate) stats: Option<PathBuf>,
    /// Write the last frame's graph, with its barriers
    #[arg(long, value_name = "OUT.dot|OUT.json", value_parser = |text: &str| path_ending(text, &["dot", "json"]))]
    pub(crate) graph: Option<PathBuf>,
}

/// What to show, and how.
#[derive(Args, Clone)]
pub(crate) struct Setup {
    /// A .gltf, .glb, .fbx, .obj, .scene or .scene.json file [default: the showcase]
    pub(crate) file: Option<PathBuf>,
    /// Width and height in pixels
    #[arg(long, default_value = "1280x720", value_name = "WxH")]
    pub(crate) size: Size,
    /// Seconds into the animation at the first frame
    #[arg(long, default_value_t = 0.0, value_name = "T", allow_negative_numbers = true, value_parser = finite)]
    pub(crate) time: f64,
    /// One of the file's scenes [default: the one that it names]
    #[arg(long, value_name = "NAME|INDEX")]
    pub(crate) scene: Option<String>,
    /// One of the file's material variants
    #[arg(long, value_name = "NAME|INDEX")]
    pub(crate) variant: Option<String>,
    /// The animation to loop; `all` is for files with a clip for each object [default: the first]
    #[arg(long, value_name = "NAME|INDEX|all|none")]
    pub(crate) clip: Option<String>,

    /// One of the file's cameras, or one that frames the model [default: the first, else auto]
    #[arg(long, value_name = "NAME|INDEX|auto", conflicts_with_all = ["eye", "target", "fov"], help_heading = "Camera")]
    pub(crate) camera: Option<String>,
    /// The place of a camera of your own
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = vector, help_heading = "Camera")]
    pub(crate) eye: Option<Vec3>,
    /// What it looks at [default: the model's middle]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = vector, help_heading = "Camera")]
    pub(crate) target: Option<Vec3>,
    /// Its vertical field of view [default: 40]
    #[arg(long, value_name = "DEGREES", value_parser = field_of_view, help_heading = "Camera")]
    pub(crate) fov: Option<f32>,

    /// The sky: a panorama or a cube; or, given six times, faces +X, -X, +Y, -Y, +Z, -Z [default: studio, for a file
    /// without lights]
    #[arg(long, value_name = "FILE|studio|daylight|atmosphere|none", help_heading = "Picture")]
    pub(crate) env: Vec<PathBuf>,
    /// Radiance that arrives from every direction
    #[arg(long, value_name = "L", value_parser = not_negative, help_heading = "Picture")]
    pub(crate) ambient: Option<f32>,
    /// What shows behind the model; R,G,B is linear
    #[arg(long, default_value = "env", value_name = "env|transparent|R,G,B", value_parser = background, help_heading = "Picture")]
    pub(crate) background: Backdrop,
    /// Multiplies radiance [default: auto for a file with lights, else 1]
    #[arg(long, value_name = "X|auto", value_parser = exposure, help_heading = "Picture")]
    pub(crate) exposure: Option<Exposure>,
    /// How radiance is fitted to the display [default: the camera's own, which is neutral for a model]
    #[arg(long, ignore_case = true, help_heading = "Picture")]
    pub(crate) tonemap: Option<Tone>,
    /// A preset of effects, to which the flags below add [default: auto for view, else none]
    #[arg(long, ignore_case = true, help_heading = "Picture")]
    pub(crate) quality: Option<Quality>,
    /// Volumetric fog, in which light falls by a factor of e for each 1/DENSITY metres. It thins upwards from the model's foot
    #[arg(long, value_name = "DENSITY", value_parser = positive, help_heading = "Picture")]
    pub(crate) fog: Option<f32>,
    /// Anti-aliasing
    #[arg(long, default_value = "taa", ignore_case = true, help_heading = "Picture")]
    pub(crate) aa: Smoothing,
    /// With taa, the share of the width and height to draw
    #[arg(long, default_value_t = 1.0, value_name = "0.25..1", value_parser = render_scale, help_heading = "Picture")]
    pub(crate) render_scale: f32,
    /// Ambient occlusion
    #[arg(long, help_heading = "Picture")]
    pub(crate) ao: bool,
    /// Screen-space reflections
    #[arg(long, help_heading = "Picture")]
    pub(crate) reflections: bool,
    /// Live global illumination: light bounces, with no bake
    #[arg(long, help_heading = "Picture")]
    pub(crate) gi: bool,
    /// Let bright light spread
    #[arg(long, help_heading = "Picture")]
    pub(crate) bloom: bool,
    /// Blur what is nearer or further than this
    #[arg(long, value_name = "METRES", value_parser = positive, help_heading = "Picture")]
    pub(crate) focus: Option<f32>,
    /// Of a full-frame camera. A smaller one blurs more
    #[arg(long, value_name = "N", default_value_t = 1.4, value_parser = positive, requires = "focus", help_heading = "Picture")]
    pub(crate) f_stop: f32,
    /// Blur what has moved since the frame before, as a film camera does
    #[arg(long, help_heading = "Picture")]
    pub(crate) motion_blur: bool,
    /// A colour lookup table: a .cube file, a 3D texture, or a strip of N squares of NxN
    #[arg(long, value_name = "FILE", help_heading = "Picture")]
    pub(crate) grading: Option<PathBuf>,
    /// Show lights, motion, normals, lods, cascades, probes or pyramid[:LEVEL] in place of the scene
    #[arg(long, value_name = "VIEW", value_parser = debug_view, help_heading = "Picture")]
    pub(crate) debug_view: Option<DebugView>,

    /// Draw what is hidden behind other things
    #[arg(long, help_heading = "Renderer")]
    pub(crate) no_occlusion: bool,
    /// Draw everything, also outside the frustum
    #[arg(long, help_heading = "Renderer")]
    pub(crate) no_culling: bool,
    /// Shade every pixel with every light
    #[arg(long, help_heading = "Renderer")]
    pub(crate) no_binning: bool,
    /// Cast no shadows
    #[arg(long, help_heading = "Renderer")]
    pub(crate) no_shadows: bool,
    /// End a sun's shadows this many metres from the camera [default: as far as it sees]
    #[arg(long, value_name = "M", value_parser = positive, help_heading = "Renderer")]
    pub(crate) shadow_distance: Option<f32>,
    /// Redraw every shadow in every frame
    #[arg(long, help_heading = "Renderer")]
    pub(crate) no_shadow_cache: bool,
    /// How many spots and point lights may have shadows at once [default: 2048]
    #[arg(long, value_name = "N", help_heading = "Renderer")]
    pub(crate) shadow_budget: Option<usize>,
    /// Whether live GI uses the device's ray queries [default: on a GPU that has them]
    #[arg(long, value_name = "true|false", help_heading = "Renderer")]
    pub(crate) ray_queries: Option<bool>,
    /// Draw meshes in full detail
    #[arg(long, help_heading = "Renderer")]
    pub(crate) no_lod: bool,
    /// Draw textures as their files have them, and not block-compressed
    #[arg(long, help_heading = "Renderer")]
    pub(crate) no_compression: bool,
    /// The most GPU memory for textures; the rest is streamed [default: a share of the device's]
    #[arg(long, value_name = "MIB", help_heading = "Renderer")]
    pub(crate) texture_budget: Option<u32>,
    /// The same for meshes
    #[arg(long, value_name = "MIB", help_heading = "Renderer")]
    pub(crate) geometry_budget: Option<u32>,
    /// Fail on any message from the Vulkan validation layer
    #[arg(long, help_heading = "Renderer")]
    pub(crate) validate: bool,
    /// A device's index, or part of its name [default: the best that qualifies]
    #[arg(long, value_name = "NAME|INDEX", help_heading = "Renderer")]
    pub(crate) device: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Backdrop {
    Environment,
    Transparent,
    Color(Vec3),
}

#[derive(Clone, Copy)]
pub(crate) enum Exposure {
    Auto,
    Fixed(f32),
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Tone {
    Neutral,
    Agx,
    Aces,
    None,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Smoothing {
    Taa,
    Msaa4,
    None,
}

type Parsed<T> = Result<T, String>;

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

pub(crate) fn path_ending(text: &str, extensions: &[&str]) -> Parsed<PathBuf> {
    let known = |path: &PathBuf| extensions.iter().any(|extension| has_extension(path, extension));
    Some(text.into()).filter(known).ok_or_else(|| format!("the name must end in .{}", extensions.join(" or .")))
}

fn finite(text: &str) -> Parsed<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|&it: &f64| (it as f32).is_finite())
        .ok_or_else(|| format!("`{text}` is not a number"))
}

fn number(text: &str, holds: fn(f32) -> bool, rule: &str) -> Parsed<f32> {
    Some(finite(text)? as f32).filter(|&it| holds(it)).ok_or_else(|| format!("it must be {rule}"))
}

pub(crate) fn positive(text: &str) -> Parsed<f32> {
    number(text, |it| it > 0.0, "above 0")
}

fn not_negative(text: &str) -> Parsed<f32> {
    number(text, |it| it >= 0.0, "0 or more")
}

fn render_scale(text: &str) -> Parsed<f32> {
    number(text, |it| (0.25..=1.0).contains(&it), "from 0.25 to 1")
}

fn field_of_view(text: &str) -> Parsed<f32> {
    number(text, |it| it > 0.0 && it < 180.0, "between 0 and 180")
}

pub(crate) fn vector(text: &str) -> Parsed<Vec3> {
    let numbers: Vec<f32> = text.split(',').map(|part| finite(part).map(|it| it as f32)).collect::<Parsed<_>>()?;
    <[f32; 3]>::try_from(numbers).map(Vec3::from).map_err(|_| "expected three numbers, with commas between".into())
}

fn background(text: &str) -> Parsed<Backdrop> {
    match text {
        "env" => Ok(Backdrop::Environment),
        "transparent" => Ok(Backdrop::Transparent),
        _ => vector(text).map(|color| Backdrop::Color(color.max(Vec3::ZERO))),
    }
}

fn exposure(text: &str) -> Parsed<Exposure> {
    if text == "auto" { Ok(Exposure::Auto) } else { positive(text).map(Exposure::Fixed) }
}

fn debug_view(text: &str) -> Parsed<DebugView> {
    match text.split_once(':').unwrap_or((text, "0")) {
        ("motion", _) => Ok(DebugView::Motion),
        ("normals", _) => Ok(DebugView::Normals),
        ("lods", _) => Ok(DebugView::Lods),
        ("cascades", _) => Ok(DebugView::Cascades),
        ("probes", _) => Ok(DebugView::Probes),
        ("lights", _) => Ok(DebugView::LightHeat),
        ("pyramid", level) => {
            level.parse().map(DebugView::DepthPyramid).map_err(|_| format!("`{level}` is not a level"))
        }
        _ => Err("expected `lights`, `motion`, `normals`, `lods`, `cascades`, `probes` or `pyramid`".into()),
    }
}

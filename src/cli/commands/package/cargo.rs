//! Asks Cargo about a game, and has it build that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::Value;

use super::libraries;
use crate::Result;

pub(super) struct Game {
    pub(super) folder: PathBuf,
    pub(super) program: String,
    pub(super) version: String,
    /// From its folder.
    pub(super) assets: Vec<PathBuf>,
    pub(super) icon: Option<PathBuf>,
    /// Whether it keeps that, if it has said so.
    pub(super) shaderc: Option<bool>,
    id: String,
}

pub(super) struct Built {
    pub(super) program: PathBuf,
    /// Those that it links.
    pub(super) packages: Vec<Package>,
}

/// As `cargo metadata` has it.
#[derive(Clone, Deserialize)]
pub(super) struct Package {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) license: Option<String>,
    pub(super) repository: Option<String>,
    pub(super) authors: Vec<String>,
    pub(super) manifest_path: PathBuf,
    id: String,
    default_run: Option<String>,
    targets: Vec<Target>,
    dependencies: Vec<Value>,
    metadata: Value,
}

#[derive(Clone, Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

/// `[package.metadata.scoria]`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    assets: Option<Vec<PathBuf>>,
    icon: Option<PathBuf>,
    shaderc: Option<bool>,
}

impl Package {
    pub(super) fn uses_engine(&self) -> bool {
        self.dependencies.iter().any(|it| it["name"] == env!("CARGO_PKG_NAME"))
    }

    fn named(&self, kind: &str) -> Vec<&str> {
        self.targets.iter().filter(|it| it.kind.iter().any(|it| it == kind)).map(|it| it.name.as_str()).collect()
    }
}

/// Its output. Its messages go to the terminal.
fn cargo(folder: &Path, arguments: &[&str], variable: Option<&str>) -> Result<Vec<u8>> {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    let run = command
        .args(arguments)
        .envs(variable.map(|it| (it, "1")))
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output();
    let run = run.map_err(|why| format!("cargo cannot be run: {why}. Install Rust, or put it on the path"))?;
    if run.status.success() {
        Ok(run.stdout)
    } else {
        Err(format!("{}: `cargo {}` failed", folder.display(), arguments[0]).into())
    }
}

impl Game {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let manifest = folder.join("Cargo.toml");
        let fail = |why: &dyn std::fmt::Display| format!("{}: {why}", manifest.display());
        let real = manifest.canonicalize().map_err(|why| fail(&why))?;
        let mut all: Value =
            serde_json::from_slice(&cargo(folder, &["metadata", "--format-version", "1", "--no-deps"], None)?)?;
        let members: Vec<Package> = serde_json::from_value(all["packages"].take())?;
        let own = members.into_iter().find(|it| it.manifest_path.canonicalize().is_ok_and(|it| it == real));
        let own = own.ok_or_else(|| fail(&"it is a workspace. Name the folder of the game's own crate"))?;
        let program = match (&own.default_run, &own.named("bin")[..]) {
            (Some(name), _) => name.clone(),
            (_, [only]) => (*only).to_owned(),
            (_, []) => return Err(fail(&"it has no program").into()),
            _ => return Err(fail(&"it has several programs. Choose one by `default-run`").into()),
        };
        let settings = Option::<Settings>::deserialize(&own.metadata["scoria"]);
        let Settings { assets, icon, shaderc } =
            settings.map_err(|why| fail(&format_args!("[package.metadata.scoria]: {why}")))?.unwrap_or_default();
        let folder = std::path::absolute(folder)?;
        let usual = |name: &str| Some(PathBuf::from(name)).filter(|it| folder.join(it).exists());
        let (assets, icon) =
            (assets.unwrap_or_else(|| Vec::from_iter(usual("assets"))), icon.or_else(|| usual("icon.png")));
        Ok(Self { folder, program, version: own.version, assets, icon, shaderc, id: own.id })
    }

    pub(super) fn build(&self, with_shaderc: bool) -> Result<Built> {
        let arguments =
            ["rustc", "--release", "--message-format", "json-render-diagnostics", "--bin", &self.program, "--"];
        let variable = (!with_shaderc).then_some("SCORIA_WITHOUT_SHADERC");
        let output = cargo(&self.folder, &[&arguments, libraries::LINK_ARGUMENTS].concat(), variable)?;
        let messages: Vec<Value> =
            output.split(|it| *it == b'\n').filter_map(|it| serde_json::from_slice(it).ok()).collect();
        let program =
            messages.iter().rev().find_map(|it| it["executable"].as_str()).ok_or("cargo has built no program")?;
        let built: BTreeSet<&str> = messages.iter().filter_map(|it| it["package_id"].as_str()).collect();

        let mut all: Value = serde_json::from_slice(&cargo(
            &self.folder,
            &["metadata", "--format-version", "1", "--filter-platform", "host-tuple"],
            None,
        )?)?;
        let packages: Vec<Package> = serde_json::from_value(all["packages"].take())?;
        // Neither macros nor what only build scripts use are in the program.
        let mut left: BTreeMap<&str, &Package> = packages
            .iter()
            .filter(|it| built.contains(&*it.id) && it.named("proc-macro").is_empty())
            .filter(|it| with_shaderc || !["shaderc", "shaderc-sys"].contains(&&*it.name))
            .map(|it| (&*it.id, it))
            .collect();
        let (mut open, mut linked) = (vec![self.id.as_str()], Vec::new());
        while let Some(id) = open.pop() {
            let node = all["resolve"]["nodes"].as_array().into_iter().flatten().find(|it| it["id"] == id);
            let is_normal =
                |it: &&Value| it["dep_kinds"].as_array().into_iter().flatten().any(|it| it["kind"].is_null());
            let used = node.and_then(|it| it["deps"].as_array()).into_iter().flatten().filter(is_normal);
            for package in used.filter_map(|it| left.remove(it["pkg"].as_str()?)) {
                open.push(&package.id);
                linked.push(package.clone());
            }
        }
        linked.sort_by(|a, b| (&a.name, &a.version).cmp(&(&b.name, &b.version)));
        Ok(Built { program: program.into(), packages: linked })
    }
}

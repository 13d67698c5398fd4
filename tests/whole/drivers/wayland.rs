//! A real window under a headless Sway.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::debian_13;
use crate::support::*;

#[test]
#[ignore = "it needs Debian 13's Sway"]
fn a_wayland_window_draws_rescales_runs_on_while_hidden_and_can_refuse_to_close() {
    let folder = tempfile::tempdir().unwrap();
    let [config, socket, heard] = ["config", "sway.sock", "heard"].map(|it| folder.path().join(it));
    std::fs::write(&config, "xwayland disable\nswaybg_command -\ndefault_border none\noutput * mode 320x200\n")
        .unwrap();
    let within = |program: &Path| -> Command {
        let mut command = debian_13("lavapipe", program);
        command
            .env("XDG_RUNTIME_DIR", folder.path())
            .env("SWAYSOCK", &socket)
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    };
    let client = |program: &Path| {
        let mut command = within(program);
        command.env("WAYLAND_DISPLAY", "wayland-1");
        command
    };
    let headless = [("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman")];
    let _sway =
        Process(within("sway".as_ref()).arg("-c").arg(&config).envs(headless).stderr(Stdio::null()).spawn().unwrap());
    let tell = |order: &str| client("swaymsg".as_ref()).arg(order).output().unwrap().status.success();
    eventually("the compositor", || (tell("nop") && folder.path().join("wayland-1").exists()).then_some(()));

    let mut game = Process(client(&sample("window_events")).arg(&heard).spawn().unwrap());
    let count = |event: &str| std::fs::read_to_string(&heard).unwrap_or_default().matches(event).count();
    let is_green = || client("grim".as_ref()).args(["-t", "ppm", "-"]).output().unwrap().stdout.ends_with(&[0, 255, 0]);
    eventually("the picture", || (is_green() && count("Resized([320, 200])") > 0).then_some(()));
    assert!(tell("output * scale 2"));
    eventually("the new scale", || (count("Rescaled(2.0)") > 0 && is_green()).then_some(()));

    // Each step writes the file anew.
    assert!(tell("workspace other"));
    eventually("the window to go", || (!is_green()).then_some(()));
    for _ in 0..5 {
        std::thread::sleep(Duration::from_millis(300));
        std::fs::remove_file(&heard).unwrap();
        eventually("a step while hidden", || heard.exists().then_some(()));
    }
    assert!(tell("workspace back_and_forth"));
    eventually("the picture again", || is_green().then_some(()));

    assert!(tell("kill"));
    eventually("the refusal", || (count("Closing") == 1).then_some(()));
    assert!(is_green() && game.0.try_wait().unwrap().is_none() && tell("kill"));
    assert!(eventually("the end", || game.0.try_wait().unwrap()).success());
}

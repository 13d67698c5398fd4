//! The editor in a real window of 1280×720. `EDITOR_PICTURES` names a folder that gets a screenshot of each step.

use std::process::Command;

use tempfile::TempDir;
use x11rb::protocol::xproto::{BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, MOTION_NOTIFY_EVENT};

use super::*;
use crate::glb::Doc;
use crate::serialize::saving::named;
use crate::support::desktop::{Desktop, ESCAPE};

const ENTER: u32 = 0xff0d;
const CONTROL: u32 = 0xffe3;
const F1: u32 = 0xffbe;
const F5: u32 = 0xffc2;
const F7: u32 = 0xffc4;
const F8: u32 = 0xffc5;
/// The corner and the size of the view.
const VIEW: [[i16; 2]; 2] = [[230, 52], [740, 476]];

struct User<'a> {
    desktop: Desktop,
    folder: &'a Path,
}

fn eye() -> Transform {
    Transform::at(0.0, 4.0, 9.0).looking_at(Vec3::ZERO)
}

/// A level with a ball that would fall, and a model beside that.
fn project() -> TempDir {
    let (folder, mut app) = (tempfile::tempdir().unwrap(), App::new(""));
    std::fs::create_dir(folder.path().join("game")).unwrap();
    crate::figure::Figure::default().document().save(folder.path().join("game"));
    let size = vec3(20.0, 0.2, 20.0);
    let ground = MeshInstance::new(Mesh::cuboid(size), Material::new([0.2; 3]).with_roughness(0.9));
    app.spawn((Name::new("ground"), Transform::at(0.0, -0.1, 0.0), ground, Collider::cuboid(size)));
    let ball = MeshInstance::new(Mesh::sphere(0.5), Material::new([0.1, 0.2, 0.8]));
    app.spawn((Name::new("ball"), Transform::at(3.0, 2.0, 0.0), ball, Collider::sphere(0.5), RigidBody::dynamic(1.0)));
    app.spawn((Name::new("sun"), Transform::at(-4.0, 3.0, 1.0).looking_at(Vec3::ZERO), Light::sun(2.0)));
    app.spawn((Name::new("camera"), eye(), Camera::default(), Effects::NONE));
    app.environment().sky = Sky::Daylight;
    app.save(folder.path().join("game/level.scene.json")).unwrap();
    folder
}

/// Where the view shows a point.
fn on_screen(point: Vec3) -> [i16; 2] {
    let at = Camera::perspective(0.9).world_to_screen(&eye().to_affine(), VIEW[1].map(|it| it as u32), point).unwrap();
    [0, 1].map(|it| VIEW[0][it] + at[it].round() as i16)
}

impl<'a> User<'a> {
    fn start(command: &mut Command, folder: &'a Path) -> Self {
        let desktop = Desktop::open(command.env("XDG_DATA_HOME", folder.join("data")).current_dir(folder.join("game")));
        desktop.settle();
        Self { desktop, folder }
    }

    fn edit(folder: &'a Path) -> Self {
        let user = Self::start(scoria().args(["edit", "--validate"]), folder);
        user.sees_title("level.scene.json - Scoria");
        user
    }

    fn path(&self) -> PathBuf {
        self.folder.join("game/level.scene.json")
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.path()).unwrap()
    }

    #[track_caller]
    fn sees_title(&self, title: &str) {
        (0..20).find(|_| {
            self.desktop.title() == title || {
                self.desktop.settle();
                false
            }
        });
        assert_eq!(self.desktop.title(), title);
    }

    fn point(&self, at: [i16; 2]) {
        self.desktop.fake(MOTION_NOTIFY_EVENT, 0, at);
        self.desktop.settle();
    }

    fn click(&self, at: [i16; 2]) {
        self.point(at);
        self.desktop.click(at);
        self.desktop.settle();
    }

    fn drag(&self, from: [i16; 2], to: [i16; 2]) {
        self.point(from);
        self.desktop.fake(BUTTON_PRESS_EVENT, 1, [0, 0]);
        [from, [0, 1].map(|it| (from[it] + to[it]) / 2), to].into_iter().for_each(|it| self.point(it));
        self.desktop.fake(BUTTON_RELEASE_EVENT, 1, [0, 0]);
        self.desktop.settle();
    }

    fn press(&self, key: impl Into<u32>) {
        self.desktop.press(key);
        self.desktop.settle();
    }

    fn command(&self, key: char) {
        self.desktop.hold(CONTROL, true);
        self.desktop.press(key);
        self.desktop.hold(CONTROL, false);
        self.desktop.settle();
    }

    fn enter(&self, text: &str) {
        text.chars().for_each(|it| self.desktop.press(it));
        self.desktop.settle();
        self.press(ENTER);
    }

    #[track_caller]
    fn save(&self) -> App {
        self.command('s');
        self.sees_title("level.scene.json - Scoria");
        open(&self.path())
    }

    fn look(&self, step: &str) -> Vec<[u8; 4]> {
        let picture = self.desktop.picture();
        if let Some(folder) = std::env::var_os("EDITOR_PICTURES") {
            let path = Path::new(&folder).join(format!("{step}.png"));
            image::save_buffer(path, picture.as_flattened(), 1280, 720, image::ColorType::Rgba8).unwrap();
        }
        picture
    }

    fn drafts(&self) -> Vec<PathBuf> {
        let all = self.folder.join("data/scoria/drafts").read_dir().unwrap().map(|it| it.unwrap().path());
        all.filter(|it| it.extension().unwrap() == "scene").collect()
    }

    /// Moves the ball along X, as in Blender.
    fn nudge(&self, metres: &str) {
        self.click([60, 111]);
        ['g', 'x'].into_iter().for_each(|it| self.press(it));
        self.enter(metres);
    }
}

fn pixel(picture: &[[u8; 4]], [x, y]: [i16; 2]) -> [u8; 4] {
    picture[y as usize * 1280 + x as usize]
}

fn at(scene: &Scene, name: &str) -> Vec3 {
    scene.get::<Transform>(named(scene, name)).unwrap().translation
}

fn models(scene: &Scene) -> Vec<Vec3> {
    <(&Model, &Transform)>::query().iter(&scene.world).map(|it| it.1.translation).collect()
}

#[test]
fn a_level_is_built_with_mouse_and_keys_played_saved_and_opened_again() {
    let folder = project();
    let user = User::edit(folder.path());
    let (first, dropped, ball) = (user.text(), vec3(-2.0, 0.0, 1.0), on_screen(vec3(3.0, 2.0, 0.0)));
    user.look("0 opened");

    user.drag([364, 618], on_screen(dropped));
    user.sees_title("level.scene.json* - Scoria");
    eventually("the model", || {
        (pixel(&user.look("1 dropped"), [12, 171]) != pixel(&user.look("1 dropped"), [200, 171])).then_some(())
    });
    let [grabbed, released] = [0.9, 2.4].map(|it| on_screen(dropped + Vec3::X * it));
    user.drag(grabbed, released);
    user.look("2 moved");
    user.command('d');
    ['g', 'z'].into_iter().for_each(|it| user.press(it));
    user.enter("-2");
    user.look("3 duplicated");
    let places = models(&user.save());
    assert_eq!(places.len(), 2);
    [vec3(-0.5, 0.0, 1.0), vec3(-0.5, 0.0, -1.0)]
        .into_iter()
        .zip(places)
        .for_each(|(wanted, got)| assert_near(got, wanted, 0.06));

    [[82, 13], [100, 112], [215, 112]].into_iter().for_each(|it| user.click(it));
    user.look("4 light added");
    user.click(ball);
    let blue = pixel(&user.look("5 ball selected"), [ball[0] - 12, ball[1] + 6]);
    user.click([1180, 287]);
    user.enter("1");
    let metal = pixel(&user.look("6 material changed"), [ball[0] - 12, ball[1] + 6]);
    assert!(blue[2] > blue[0] + 40 && differing(&[blue], &[metal], 4) == 1, "{blue:?} {metal:?}");
    let mut saved = user.save();
    assert_eq!(saved.get::<MeshInstance>(named(&saved, "ball")).unwrap().material.read().metallic, 1.0);
    assert!(saved.get::<Light>(named(&saved, "Point light")).is_some() && saved.main_camera().is_some());
    assert_eq!(<&Camera>::query().iter_mut(&mut saved.world).count(), 1);
    let last = user.text();

    (0..6).for_each(|_| user.command('z'));
    user.look("7 undone");
    user.save();
    // Ids that a saved file has had are never used again.
    assert_same(&user.text(), &first.replace(" to 4", " to 7"), "undone");
    (0..6).for_each(|_| user.command('y'));
    user.point(ball);
    let before = user.look("8 redone");

    user.press(F5);
    user.sees_title("Scoria");
    user.look("9 playing");
    std::thread::sleep(std::time::Duration::from_secs(1));
    (0..2).for_each(|_| user.desktop.settle());
    user.press(F7);
    assert!(differing(&[pixel(&user.look("10 paused"), [ball[0] - 12, ball[1] + 6])], &[metal], 8) == 1);
    // Stop takes back this view from the top too.
    user.point(ball);
    user.press('7');
    user.press(F8);
    user.sees_title("level.scene.json* - Scoria");
    assert!(differing(&user.look("11 stopped")[..1280 * 528], &before[..1280 * 528], 8) < 3000);
    user.save();
    assert_same(&user.text(), &last, "stopped");

    user.desktop.ask_to_close();
    assert!(user.drafts().is_empty());
    user.desktop.exits_cleanly();
    let user = User::edit(folder.path());
    eventually("the level", || {
        (differing(&[pixel(&user.look("12 opened again"), [ball[0] - 12, ball[1] + 6])], &[metal], 4) == 0)
            .then_some(())
    });
    user.save();
    assert_same(&user.text(), &last, "opened again");
}

#[test]
fn no_work_is_lost_to_a_kill_a_close_or_another_program() {
    let folder = project();
    let user = User::edit(folder.path());
    let first = user.text();
    user.nudge("2");
    let start = std::time::Instant::now();
    eventually("the draft", || user.drafts().pop());
    assert!(start.elapsed().as_secs() < 30);
    drop(user);

    let user = User::edit(folder.path());
    assert_eq!(user.text(), first);
    user.look("recover");
    user.press(ENTER);
    user.sees_title("level.scene.json* - Scoria");
    user.desktop.ask_to_close();
    user.desktop.settle();
    user.look("save first");
    user.press(ESCAPE);
    assert_eq!(at(&user.save(), "ball"), vec3(5.0, 2.0, 0.0));
    assert!(user.drafts().is_empty() && user.text().lines().zip(first.lines()).filter(|(a, b)| a != b).count() == 1);

    let settles = || {
        (0..3).for_each(|_| {
            std::thread::sleep(std::time::Duration::from_millis(300));
            user.desktop.settle()
        })
    };
    let recovered = user.text();
    user.nudge("1");
    user.save();
    std::fs::write(user.path(), user.text()).unwrap();
    settles();
    user.command('z');
    user.save();
    assert_same(&user.text(), &recovered, "undone");
    std::fs::write(user.path(), first.replace("\"sun\"", "\"moon\"")).unwrap();
    settles();
    user.nudge("1");
    let saved = user.save();
    assert_eq!((at(&saved, "ball").x, at(&saved, "moon").y), (4.0, 3.0));

    user.nudge("1");
    let theirs = first.replace("\"sun\"", "\"star\"");
    std::fs::write(user.path(), &theirs).unwrap();
    settles();
    user.look("changed on disk");
    user.command('s');
    user.press(ENTER);
    user.desktop.settle();
    user.command('a');
    user.enter("mine");
    user.sees_title("mine.scene.json - Scoria");
    assert_eq!((at(&open(&user.path().with_file_name("mine.scene.json")), "ball").x, user.text()), (5.0, theirs));
}

#[test]
fn a_typed_number_reaches_all_of_the_selection_and_no_file_is_written_by_mistake() {
    const F2: u32 = 0xffbf;
    const SHIFT: u32 = 0xffe1;
    let folder = project();
    let other = folder.path().join("game/other.scene.json");
    let places_level = r#"{"scoria": 2, "entities": [{"Prefab": "level.scene.json"}]}"#;
    std::fs::write(&other, places_level).unwrap();
    let user = User::edit(folder.path());
    user.click([60, 91]);
    user.desktop.hold(CONTROL, true);
    user.click([60, 111]);
    user.desktop.hold(CONTROL, false);
    user.click([1180, 118]);
    user.press(ENTER);
    // The third file would make the level include itself.
    user.drag([450, 618], [600, 400]);
    user.sees_title("level.scene.json - Scoria");
    user.click([1180, 118]);
    user.enter("2");
    user.press(F2);
    user.press('q');
    let saved = user.save();
    assert_eq!([at(&saved, "ground"), at(&saved, "q")], [vec3(0.0, 2.0, 0.0), vec3(3.0, 2.0, 0.0)]);

    user.desktop.settle();
    user.desktop.hold(SHIFT, true);
    user.command('s');
    user.desktop.hold(SHIFT, false);
    user.enter("other");
    user.look("replace");
    user.press(ENTER);
    assert_eq!(std::fs::read_to_string(other).unwrap(), places_level);
}

#[test]
fn bakes_can_be_cancelled_and_undone() {
    let folder = project();
    let user = User::edit(folder.path());
    let bake = |row: i16| [[119, 13], [150, 38 + 24 * row]].into_iter().for_each(|it| user.click(it));
    let panel = pixel(&user.desktop.picture(), [100, 500]);
    bake(0);
    eventually("the dialog", || (pixel(&user.desktop.picture(), [100, 500]) != panel).then_some(()));
    user.look("baking");
    user.press(ESCAPE);
    let first = user.text();
    eventually("the cancel", || (pixel(&user.desktop.picture(), [100, 500]) == panel).then_some(()));
    user.save();
    assert_eq!(user.text(), first);
    user.sees_title("level.scene.json - Scoria");
    bake(2);
    eventually("the bake", || {
        user.command('s');
        user.text().contains("scoria.NavBake").then_some(())
    });
    user.look("navigation");
    user.command('z');
    user.save();
    assert!(!user.text().contains("Nav"));
}

#[test]
fn the_inspector_moves_what_was_clicked_keeps_its_own_input_and_saves() {
    let folder = project();
    let (model, out) = (Doc::cube().save(folder.path().join("game")), folder.path().join("out.png"));
    let view = |command: &str, x: f32| {
        let mut all = scoria();
        all.arg(command).arg(&model).args(["--aa", "none", "--validate", "--size", "1280x720"]);
        all.args(["--eye", &format!("{x},0,4"), "--target", &format!("{x},0,0")]);
        all
    };
    assert!(view("render", -1.0).arg("-o").arg(&out).status().unwrap().success());
    let user = User::start(&mut view("view", 0.0), folder.path());
    user.press(F1);
    user.click([640, 360]);
    user.desktop.settle();
    user.click([1118, 118]);
    user.enter("1");
    user.click([130, 66]);
    // These would otherwise zoom, and show the heat map.
    user.desktop.click_with(4, [130, 66]);
    user.enter("h");
    user.command('s');
    user.look("inspector");
    user.press(F1);
    assert_eq!(models(&open(&model.with_extension("scene.json"))), [Vec3::X]);
    assert_eq!(differing(&user.desktop.picture(), &read_png(&out), 1), 0);
}

#[test]
fn a_new_game_opens_its_level_at_a_key_and_plays_what_is_not_saved() {
    let folder = tempfile::tempdir().unwrap();
    assert!(scoria().arg("new").arg(folder.path().join("game")).status().unwrap().success());
    let mut game = Command::new(sample("new_game"));
    let user = User::start(game.arg("--validate").env("SCORIA_ASSET_ROOT", folder.path().join("game")), folder.path());
    user.look("new game");
    user.desktop.hold('w', true);
    user.desktop.settle();
    user.desktop.hold('w', false);
    user.press(F1);
    user.sees_title("level.scene.json - Scoria");
    user.click([60, 131]);
    user.look("new game's editor");
    ['g', 'x'].into_iter().for_each(|it| user.press(it));
    user.enter("1");
    user.press(F1);
    user.sees_title("New game");
    user.press(' ');
    user.press(F1);
    user.command('s');
    user.sees_title("level.scene.json - Scoria");
    assert_eq!(at(&open(&folder.path().join("game/assets/level.scene.json")), "Player"), Vec3::X);
}

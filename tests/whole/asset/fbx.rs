//! OBJ with MTL, and FBX.

use std::path::Path;

use scoria::Source;
use scoria::prelude::*;

use crate::content::encoded;
use crate::support::*;

const SQUARE: &str =
    "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl sign\nf 1/1 2/2 3/3 4/4\n";

/// In centimetres: a strip a metre wide and two high. In a second, its bone `top` takes the upper edge a metre to the right.
const STRIP: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
    FBXHeaderVersion: 1003
    FBXVersion: 7400
}
GlobalSettings: {
    Version: 1000
    Properties70: {
        P: "UpAxis", "int", "Integer", "",1
        P: "UpAxisSign", "int", "Integer", "",1
        P: "FrontAxis", "int", "Integer", "",2
        P: "FrontAxisSign", "int", "Integer", "",1
        P: "CoordAxis", "int", "Integer", "",0
        P: "CoordAxisSign", "int", "Integer", "",1
        P: "UnitScaleFactor", "double", "Number", "",1
    }
}
Objects: {
    Model: 1, "Model::strip", "Mesh" {
    }
    Geometry: 2, "Geometry::strip", "Mesh" {
        Vertices: *12 {
            a: -50,-100,0,50,-100,0,50,100,0,-50,100,0
        }
        PolygonVertexIndex: *4 {
            a: 0,1,2,-4
        }
    }
    Material: 3, "Material::glow", "" {
        ShadingModel: "lambert"
        Properties70: {
            P: "EmissiveColor", "Color", "", "A",1,1,1
            P: "EmissiveFactor", "Number", "", "A",1
        }
    }
    Model: 4, "Model::foot", "LimbNode" {
    }
    Model: 5, "Model::top", "LimbNode" {
        Properties70: {
            P: "Lcl Translation", "Lcl Translation", "", "A+",0,100,0
        }
    }
    Deformer: 6, "Deformer::", "Skin" {
    }
    Deformer: 7, "SubDeformer::", "Cluster" {
        Indexes: *2 {
            a: 0,1
        }
        Weights: *2 {
            a: 1,1
        }
        Transform: *16 {
            a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1
        }
        TransformLink: *16 {
            a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1
        }
    }
    Deformer: 8, "SubDeformer::", "Cluster" {
        Indexes: *2 {
            a: 2,3
        }
        Weights: *2 {
            a: 1,1
        }
        Transform: *16 {
            a: 1,0,0,0,0,1,0,0,0,0,1,0,0,-100,0,1
        }
        TransformLink: *16 {
            a: 1,0,0,0,0,1,0,0,0,0,1,0,0,100,0,1
        }
    }
    AnimationStack: 9, "AnimStack::lean", "" {
        Properties70: {
            P: "LocalStop", "KTime", "Time", "",46186158000
        }
    }
    AnimationLayer: 10, "AnimLayer::", "" {
    }
    AnimationCurveNode: 11, "AnimCurveNode::T", "" {
        Properties70: {
            P: "d|X", "Number", "", "A",0
            P: "d|Y", "Number", "", "A",100
            P: "d|Z", "Number", "", "A",0
        }
    }
    AnimationCurve: 12, "AnimCurve::", "" {
        KeyTime: *2 {
            a: 0,46186158000
        }
        KeyValueFloat: *2 {
            a: 0,100
        }
        KeyAttrFlags: *1 {
            a: 4
        }
        KeyAttrDataFloat: *4 {
            a: 0,0,0,0
        }
        KeyAttrRefCount: *1 {
            a: 2
        }
    }
}
Connections: {
    C: "OO",1,0
    C: "OO",2,1
    C: "OO",3,1
    C: "OO",4,0
    C: "OO",5,4
    C: "OO",6,2
    C: "OO",7,6
    C: "OO",8,6
    C: "OO",4,7
    C: "OO",5,8
    C: "OO",10,9
    C: "OO",11,10
    C: "OP",11,5, "Lcl Translation"
    C: "OP",12,11, "d|X"
}
"#;

fn chart_of(source: impl Into<Source>) -> (Chart, Entity) {
    let mut chart = Chart::new();
    let model = chart.scene.assets().model(source).wait().unwrap();
    let entity = chart.scene.spawn((Transform::IDENTITY, Model::new(model)));
    chart.scene.settle();
    (chart, entity)
}

#[test]
fn an_fbx_skin_follows_its_clip_in_metres() {
    let (mut chart, strip) = chart_of(Source::bytes("strip.FBX", STRIP));
    chart.assert_shape(0.03, |at| in_rectangle(at, [-0.5, -1.0], [0.5, 1.0]));
    set(&mut chart.scene, strip, Animator::playing("lean"));
    chart.step(0.0);
    chart.step(0.75);
    assert_near(joint_place(&mut chart.scene, strip, "top"), vec3(0.75, 1.0, 0.0), 1e-3);
    chart.assert_shape(0.03, |at| in_rectangle(at - Vec2::X * 0.375 * (at.y + 1.0), [-0.5, -1.0], [0.5, 1.0]));
}

/// A square that glows red above and blue below.
fn write_sign(folder: &Path, [obj, mtl, image]: [&str; 3], [start, end]: [&str; 2]) {
    let halves =
        image::RgbaImage::from_fn(16, 16, |_, y| if y < 8 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }.into());
    std::fs::write(folder.join("my café.tga"), encoded(&halves, image::ImageFormat::Tga)).unwrap();
    let write = |name: &str, text: String| {
        std::fs::write(folder.join(name), start.to_owned() + &text.replace('\n', end)).unwrap()
    };
    write("my sign.mtl", format!("newmtl sign\nKd 0 0 0\nKe 1 1 1\nmap_Ke {image}\n"));
    write(obj, format!("mtllib {mtl}\n{SQUARE}"));
}

#[test]
fn an_obj_finds_its_material_and_image_however_it_was_saved() {
    let clean = ["sign.obj", "my sign.mtl", "my café.tga"];
    let from_windows = ["SIGN.OBJ", "My Sign.MTL", r"C:\art\My Café.TGA"];
    let with_options = ["sign.obj", "my sign.mtl", "-s 1 1 1 -clamp on \"my café.tga\""];
    for (names, text) in
        [(clean, ["", "\n"]), (clean, ["", "\r"]), (with_options, ["", "\n"]), (from_windows, ["\u{feff}", "\r\n"])]
    {
        let folder = tempfile::tempdir().unwrap();
        write_sign(folder.path(), names, text);
        let mut chart = chart_of(folder.path().join(names[0])).0;
        chart.assert_shape(0.03, |at| in_rectangle(at, [-1.0; 2], [1.0; 2]));
        for (at, radiance) in
            chart.all().into_iter().filter(|it| it.0.x.abs() < 0.9 && (0.2..0.8).contains(&it.0.y.abs()))
        {
            assert_near(radiance, if at.y > 0.0 { Vec3::X } else { Vec3::Z }, 0.01);
        }
    }
}

#[test]
fn mtl_transparency_counts_and_a_broken_image_is_named() {
    let (folder, assets) = (tempfile::tempdir().unwrap(), Assets::default());
    let load = |name: &str, line: &str| {
        std::fs::write(folder.path().join(format!("{name}.mtl")), format!("newmtl sign\n{line}\n")).unwrap();
        std::fs::write(folder.path().join(format!("{name}.obj")), format!("mtllib {name}.mtl\n{SQUARE}")).unwrap();
        assets.model(folder.path().join(format!("{name}.obj"))).wait()
    };
    for (name, line, alpha) in [("a", "d 0.25", 0.25), ("b", "Tr 0.75", 0.25), ("c", "Tr 1", 1.0)] {
        assert_eq!(load(name, line).unwrap().read().material("sign").unwrap().0.read().alpha, alpha, "{line}");
    }
    std::fs::write(folder.path().join("old wood.png"), "no image").unwrap();
    assert!(load("d", "map_Kd old wood.png").unwrap_err().to_string().contains("old wood.png"));
}

#[test]
fn mtl_is_read_in_any_case_and_with_the_options_of_its_maps() {
    let folder = tempfile::tempdir().unwrap();
    let halves = image::RgbImage::from_fn(16, 16, |_, y| if y < 8 { [255, 0, 0] } else { [0, 0, 255] }.into());
    halves.save(folder.path().join("sign.bmp")).unwrap();
    std::fs::write(folder.path().join("sign.obj"), format!("mtllib sign.mtl\n{SQUARE}")).unwrap();
    // Whether each quarter of the square is red, from the bottom.
    for (options, reds) in [
        ("-s 1 2", [false, true, false, true]),
        ("-o 0 0.25 0", [false, true, true, false]),
        ("-clamp on -s 2 2 1", [false, true, true, true]),
    ] {
        let mtl = format!("newmtl \nNEWMTL Sign\nkd 0 0 0\nKE 1 1 1\nmap_ke {options} sign.bmp");
        std::fs::write(folder.path().join("sign.mtl"), mtl).unwrap();
        let all = chart_of(folder.path().join("sign.obj")).0.all();
        for (y, is_red) in [-0.75, -0.25, 0.25, 0.75].into_iter().zip(reds) {
            let (_, radiance) = all.iter().find(|it| it.0.distance(vec2(0.0, y)) < 0.05).unwrap();
            assert_near(*radiance, if is_red { Vec3::X } else { Vec3::Z }, 0.05);
        }
    }
}

#[test]
fn a_bad_line_of_an_obj_is_named() {
    for (line, cause) in
        [("v 0,5 1 0", r#"line 4, "0,5" is not a number"#), ("f 1 2 9", r#"line 4, "9" is not one of its 3"#)]
    {
        let text = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{line}\nf 1 2 -1\n");
        let why = Assets::default().model(Source::bytes("odd.obj", text)).wait().unwrap_err().to_string();
        assert!(why.contains(cause), "{why}");
    }
}

#[test]
fn damaged_files_are_named_or_read_without_a_panic() {
    let (assets, mut rng) = (Assets::default(), fastrand::Rng::with_seed(6));
    for (name, text) in [("odd.fbx", STRIP), ("odd.obj", SQUARE)] {
        let why = assets.model(Source::bytes(name, "nothing of the kind")).wait().unwrap_err().to_string();
        assert!(why.starts_with(name), "{why}");
        let digits: Vec<usize> = text.match_indices(|it: char| it.is_ascii_digit()).map(|it| it.0).collect();
        for _ in 0..300 {
            let (mut text, at) = (text.to_owned(), digits[rng.usize(..digits.len())]);
            text.replace_range(at..=at, ["", "-1", "7", "1e39", "99999999999", "nan"][rng.usize(..6)]);
            if let Err(why) = assets.model(Source::bytes(name, text)).wait().map_err(|it| it.to_string()) {
                assert!(why.starts_with(name) && !why.contains("panic"), "{why}");
            }
        }
    }
}

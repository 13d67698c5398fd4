#!/usr/bin/env python3
"""Traces one diffuse Cornell box with Scoria and with Mitsuba 3, and compares each wall's radiance and the speed.

    pip install mitsuba numpy
    python3 benches/mitsuba_cornell.py target/release/scoria

Mitsuba's vectorised variant is timed too if it finds LLVM, which DRJIT_LIBLLVM_PATH may name.
"""

import base64
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mitsuba as mi
import numpy as np

SIDE = 256
SAMPLES = 256
EYE, FIELD = (0.0, 1.0, 3.9), 0.66
WHITE, RED, GREEN, BLACK = (0.73, 0.73, 0.73), (0.65, 0.05, 0.05), (0.12, 0.45, 0.15), (0.0, 0.0, 0.0)
GLOW = 15.0


def square(middle: np.ndarray, normal: np.ndarray, side: float) -> np.ndarray:
    right = np.roll(normal, 1) * side / 2
    up = np.cross(normal, right)
    return np.array([middle + right * x + up * y for x, y in [(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)]])


def block(x: float, z: float, height: float, turn: float) -> np.ndarray:
    cube = np.concatenate([square(normal / 2, normal, 1) for normal in [*np.eye(3), *-np.eye(3)]])
    cos, sin = math.cos(turn), math.sin(turn)
    return cube * (0.6, height, 0.6) @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + (x, height / 2, z)


X, Y, Z = np.eye(3)
# The corners of each part's triangles, and its colour.
PARTS: dict[str, tuple[np.ndarray, tuple[float, float, float]]] = {
    "floor": (square(Y - Y, Y, 2), WHITE),
    "ceiling": (square(Y + Y, -Y, 2), WHITE),
    "back": (square(Y - Z, Z, 2), WHITE),
    "left": (square(Y - X, X, 2), RED),
    "right": (square(Y + X, -X, 2), GREEN),
    "tall": (block(-0.35, -0.3, 1.2, 0.3), WHITE),
    "short": (block(0.35, 0.35, 0.6, -0.3), WHITE),
    "lamp": (square(1.99 * Y, -Y, 0.5), BLACK),
}


def gltf() -> str:
    doc: dict[str, Any] = {key: [] for key in ["buffers", "bufferViews", "accessors", "materials", "meshes", "nodes"]}
    for index, (name, (corners, color)) in enumerate(PARTS.items()):
        corners = corners.astype("<f4")
        uri = "data:application/octet-stream;base64," + base64.b64encode(corners.tobytes()).decode()
        bounds = {"min": corners.min(0).tolist(), "max": corners.max(0).tolist()}
        extensions = {"KHR_materials_specular": {"specularFactor": 0}, "KHR_materials_emissive_strength": {"emissiveStrength": GLOW}}
        paint = {"baseColorFactor": [*color, 1], "metallicFactor": 0}
        doc["buffers"].append({"uri": uri, "byteLength": corners.nbytes})
        doc["bufferViews"].append({"buffer": index, "byteLength": corners.nbytes})
        doc["accessors"].append({"bufferView": index, "componentType": 5126, "type": "VEC3", "count": len(corners), **bounds})
        doc["materials"].append({"pbrMetallicRoughness": paint, "emissiveFactor": [int(name == "lamp")] * 3, "extensions": extensions})
        doc["meshes"].append({"primitives": [{"attributes": {"POSITION": index}, "material": index}]})
        doc["nodes"].append({"mesh": index})
    doc["nodes"].append({"camera": 0, "translation": EYE})
    doc["cameras"] = [{"type": "perspective", "perspective": {"yfov": FIELD, "znear": 0.01}}]
    doc["scenes"] = [{"nodes": list(range(len(doc["nodes"])))}]
    return json.dumps({"asset": {"version": "2.0"}, "extensionsUsed": list(extensions), **doc})


def mitsuba_scene(folder: Path, seen: str | None = None) -> Any:
    """With `seen`, that part alone glows, and nothing bounces."""
    film = {"type": "hdrfilm", "width": SIDE, "height": SIDE, "rfilter": {"type": "box"}}
    pose = mi.ScalarTransform4f().look_at(EYE, (0, 1, 0), (0, 1, 0))
    scene: dict[str, Any] = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": 1 if seen else -1},
        "sensor": {"type": "perspective", "fov": math.degrees(FIELD), "to_world": pose, "film": film},
    }
    for name, (corners, color) in PARTS.items():
        lines = [f"v {x} {y} {z}" for x, y, z in corners] + [f"f {at + 1} {at + 2} {at + 3}" for at in range(0, len(corners), 3)]
        (path := folder / f"{name}.obj").write_text("\n".join(lines) + "\n")
        bsdf = {"type": "diffuse", "reflectance": {"type": "rgb", "value": color}}
        scene[name] = {"type": "obj", "filename": str(path), "face_normals": True, "bsdf": bsdf}
    scene[seen or "lamp"]["emitter"] = {"type": "area", "radiance": {"type": "rgb", "value": 1.0 if seen else GLOW}}
    return mi.load_dict(scene)


def measure(name: str, render: Callable[[int], np.ndarray]) -> np.ndarray:
    """The speed comes from the difference of two runs, so that starting and compiling do not count."""
    seconds, pictures = [], []
    for samples in [32, 32, SAMPLES]:
        start = time.perf_counter()
        pictures.append(render(samples))
        seconds.append(time.perf_counter() - start)
    print(f"{name}: {SIDE * SIDE * (SAMPLES - 32) / (seconds[2] - seconds[1]) / 1e6:.2f} million samples a second")
    return pictures[2][..., :3]


def main(program: str, folder: Path) -> bool:
    def scoria(samples: int) -> np.ndarray:
        flags = f"--size {SIDE}x{SIDE} --samples {samples} --env none --exposure 1".split()
        subprocess.run([program, "trace", folder / "box.gltf", "-o", folder / "box.exr", *flags], check=True)
        return np.array(mi.Bitmap(str(folder / "box.exr")))

    def mitsuba(variant: str) -> np.ndarray:
        mi.set_variant(variant)
        scene = mitsuba_scene(folder)
        return measure(f"Mitsuba {mi.__version__}, {variant}", lambda samples: np.array(mi.render(scene, spp=samples)))

    (folder / "box.gltf").write_text(gltf())
    wanted, got, worst = mitsuba("scalar_rgb"), measure("Scoria", scoria), 0.0
    for name in PARTS:
        within = np.array(mi.render(mitsuba_scene(folder, name), spp=256))[..., 0] > 0.999
        errors = got[within].mean(0) / wanted[within].mean(0) - 1
        worst = max(worst, np.abs(errors).max())
        print(f"{name:8} {within.sum():6} pixels; red, green and blue differ by {np.round(100 * errors.astype(float), 2)}%")
    try:
        mitsuba("llvm_ad_rgb")
    except ImportError as why:
        print(why)
    return worst < 0.02


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(sys.argv[1], Path(scratch)) else "a part differs by over 2%")

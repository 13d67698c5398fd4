#!/usr/bin/env python3
"""Runs an engine and Bevy alternately on the same scenes and measures both from outside (Linux only)."""

import argparse
import fcntl
import json
import os
import select
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
WARMUP, FRAMES = 10, 30
COMMON = (
    f"--size 960x540 --warmup {WARMUP} --frames {FRAMES} --aa none --tonemap none --exposure 1 --ambient 0 --env none"
)
# Bevy's winning flags: those for every scene, then two configurations for each.
PEER_COMMON = "--flatten --serial-systems"
PEER_FLAGS = {
    "city": ["--no-clusters --occlusion", "--no-clusters --occlusion --no-cpu-culling"],
    "lights": [
        "--deferred --first-slice 15 --clusters 32x18x128 --cpu-clustering",
        "--deferred --first-slice 15 --clusters 16x9x24",
    ],
    "swarm": ["--no-clusters --no-indirect --no-bindless", "--no-clusters"],
    "crowd": [
        "--no-clusters --no-frustum-culling --no-indirect",
        "--no-clusters --no-frustum-culling --no-cpu-culling --no-static-transforms",
    ],
    "shadows": ["--deferred --cpu-clustering --no-indirect", "--deferred --cpu-clustering --no-cpu-culling"],
}
# For a file of the user's own, which nobody has tuned.
OWN_FLAGS = ["--mipmaps --occlusion", "--mipmaps --deferred --cpu-clustering --no-indirect"]
METRICS = ["wall_ms", "host_ms", "driver_ms", "start_s", "rss_mib"]
# Loose enough for a 5% change in brightness; tight enough to catch a quarter of the objects missing.
# The most error, the most outliers and the least overlap.
LIMITS = 0.03, 0.02, 0.9
# Texture filters and the edges of shadows and leaves differ between engines.
OWN_LIMITS = 0.04, 0.08, 0.85
TIMEOUT_S = 1800

Metrics = dict[str, float]


class Sample(NamedTuple):
    """A process's counters: CPU seconds in total and on driver threads, and peak memory."""

    cpu: float
    driver: float
    rss_mib: float


class Case(NamedTuple):
    scene: Path
    has_shadows: bool
    peer_flags: list[str]
    limits: tuple[float, float, float]


def sample(pid: int, thread_log: Path) -> Sample:
    # The process's CPU clock, unlike its task list, also covers threads that have exited.
    cpu = time.clock_gettime(~pid << 3 | 2)
    stats = [Path(f"/proc/{pid}/task/{thread}/schedstat") for thread in thread_log.read_text().split()]
    driver = sum(int(path.read_text().split()[0]) for path in stats if path.exists()) / 1e9
    peak_kib = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return Sample(cpu, driver, int(peak_kib) / 1024)


def measure(command: list[str], shim: Path) -> Metrics:
    """Runs `command` once and measures it between its `measuring` and `measured` lines."""
    thread_log, errors = shim.with_name("threads"), shim.with_name("stderr")
    thread_log.write_text("")
    env = os.environ | {"LD_PRELOAD": str(shim), "DRIVER_THREADS": str(thread_log)}
    marks: dict[bytes, tuple[float, Sample, float]] = {}
    launched, pending = time.perf_counter(), b""
    with errors.open("w") as log, subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log) as process:
        assert process.stdout
        pipe, pid = process.stdout.fileno(), process.pid
        try:
            # The kernel pauses the program whenever it prints, so counters are read exactly at the line.
            fcntl.fcntl(pipe, fcntl.F_SETOWN, pid)
            fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGSTOP)
            fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
            while select.select([pipe], [], [], TIMEOUT_S)[0] and (data := os.read(pipe, 65536)):
                printed = time.perf_counter()
                os.kill(pid, signal.SIGSTOP)
                state = os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                *lines, pending = (pending + data).split(b"\n")
                for line in {b"measuring", b"measured"}.intersection(lines):
                    if state and state.si_code == os.CLD_STOPPED:
                        marks[line] = (printed, sample(pid, thread_log), time.perf_counter())
                os.kill(pid, signal.SIGCONT)
            os.kill(pid, signal.SIGCONT)
            process.wait(60)
        except subprocess.TimeoutExpired:
            pass
        finally:
            process.kill()
    if process.returncode or len(marks) < 2:
        seen = [line.decode() for line in marks]
        sys.exit(
            f"{' '.join(command)}\nfailed with status {process.returncode} after printing {seen}\n{errors.read_text()[-2000:]}"
        )
    (ready, before, resumed), (finished, after, _) = marks[b"measuring"], marks[b"measured"]
    if not before.driver:
        print("warning: no driver threads found; host time includes the driver's", file=sys.stderr)
    driver, per_frame = after.driver - before.driver, 1000 / FRAMES
    return {
        "wall_ms": (finished - resumed) * per_frame,
        "host_ms": (after.cpu - before.cpu - driver) * per_frame,
        "driver_ms": driver * per_frame,
        "start_s": ready - launched,
        "rss_mib": after.rss_mib,
    }


def read_png(path: Path) -> NDArray[np.float64]:
    """Decodes an 8-bit RGB or RGBA file to RGB in 0..1."""
    data, at, packed = path.read_bytes(), 8, b""
    width, height, depth, kind, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if depth != 8 or kind not in (2, 6) or interlaced:
        sys.exit(f"{path} is not a plain 8-bit RGB or RGBA image")
    while at < len(data):
        size, tag = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + size] if tag == b"IDAT" else b""
        at += size + 12
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1)
    filters, residuals = rows[:, :1], rows[:, 1:].reshape(height, width, -1)[..., :3]
    out = np.zeros((height + 1, width + 1, 3), int)
    # Pixels on one anti-diagonal do not depend on each other.
    for diagonal in range(height + width - 1):
        y = np.arange(max(0, diagonal - width + 1), min(height, diagonal + 1))
        x = diagonal - y
        left, up, corner = near = np.array([out[y + 1, x], out[y, x + 1], out[y, x]])
        paeth = np.choose(abs(left + up - corner - near).argmin(0), near)
        out[y + 1, x + 1] = (residuals[y, x] + np.choose(filters[y], [0 * up, left, up, (left + up) // 2, paeth])) % 256
    return out[1:, 1:] / 255


def similarity(first: Path, second: Path) -> Metrics:
    """Mean error of 4x4 pixel cells, share of cells that are far off, and overlap of the non-black pixels."""
    a, b = read_png(first), read_png(second)
    if a.shape != b.shape:
        return {"error": 1, "outliers": 1, "overlap": 0}
    errors = abs((a - b).reshape(len(a) // 4, 4, -1, 4, 3).mean((1, 3)))
    lit_a, lit_b = a.max(2) > 0.03, b.max(2) > 0.03
    return {
        "error": float(errors.mean()),
        "outliers": float((errors.max(2) > 0.15).mean()),
        "overlap": float((lit_a & lit_b).sum() / max(1, (lit_a | lit_b).sum())),
    }


def row(label: str, values: Metrics, note: str = "") -> None:
    print(
        f"  {label:<13}" + "".join(f"{values[metric]:>11.2f}" for metric in METRICS) + f"  {note}".rstrip(), flush=True
    )


def compare(case: Case, out: Path, engine: list[str], peer: Path, rounds: int, shim: Path) -> dict[str, Any]:
    scene = case.scene
    common = ["bench", str(scene), *COMMON.split(), *([] if case.has_shadows else ["--no-shadows"])]
    flags = {f"bevy-{i + 1}": f"{PEER_COMMON} {text}" for i, text in enumerate(case.peer_flags)}
    commands = {"engine": [engine[0], *common, *engine[1:]]} if engine else {}
    commands |= {label: [str(peer), *common, *text.split()] for label, text in flags.items()}
    frames = {label: out / f"{scene.stem}.{label}.png" for label in commands}
    runs: dict[str, list[Metrics]] = {label: [] for label in commands}
    for _ in range(rounds):
        for label, command in commands.items():
            frames[label].unlink(missing_ok=True)
            runs[label].append(measure([*command, "-o", str(frames[label])], shim))
            if not frames[label].exists():
                sys.exit(f"{command[0]} saved no frame")

    medians = {label: {m: statistics.median(run[m] for run in runs[label]) for m in METRICS} for label in runs}
    best = {m: min(medians[label][m] for label in flags) for m in METRICS}
    result: dict[str, Any] = {"flags": flags, "runs": runs, "medians": medians, "bevy_best": best}
    print(f"{scene.stem:<15}" + "".join(f"{metric:>11}" for metric in METRICS))
    for label, values in medians.items():
        row(label, values, flags.get(label, ""))
    row("bevy best", best)
    if engine:
        result["ratios"] = {m: best[m] / max(medians["engine"][m], 1e-9) for m in METRICS}
        row("bevy/engine", result["ratios"], "above 1: the engine wins")
        for label, pick in (("least round", min), ("greatest", max)):
            rivals = [{m: min(runs[it][n][m] for it in flags) for m in METRICS} for n in range(rounds)]
            pairs = list(zip(rivals, runs["engine"]))
            row(label, {m: pick(theirs[m] / max(ours[m], 1e-9) for theirs, ours in pairs) for m in METRICS})
        likeness = result["similarity"] = similarity(frames["bevy-1"], frames["engine"])
        error, outliers, overlap = likeness.values()
        most_error, most_outliers, least_overlap = case.limits
        result["similar"] = error <= most_error and outliers <= most_outliers and overlap >= least_overlap
        verdict = "match" if result["similar"] else "DIFFER"
        print(f"  pictures {verdict}: error {error:.4f}, outliers {outliers:.4f}, overlap {overlap:.3f}", flush=True)
    return result


def program(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not an executable file")
    return Path(text).absolute()


def model(text: str) -> Path:
    if not (os.path.isfile(text) and Path(text).suffix.lower() in (".gltf", ".glb")):
        raise argparse.ArgumentTypeError(f"{text} is not a .gltf or .glb file, which is what Bevy reads")
    return Path(text).absolute()


def generated(name: str, folder: Path, seed: str) -> Case:
    scene = folder / f"{name}.glb"
    if not scene.exists():
        subprocess.run([sys.executable, HERE / "scenes.py", folder, "--only", name, "--seed", seed], check=True)
    return Case(scene, name == "shadows", PEER_FLAGS[name], LIMITS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=model, help="your own scenes, in place of the generated ones")
    parser.add_argument("--shadows", action="store_true", help="in your own scenes")
    parser.add_argument("--bevy", action="append", metavar="FLAGS", help="one configuration of Bevy for those")
    parser.add_argument("--engine", type=program, help="omit to measure only Bevy")
    parser.add_argument("--peer", type=program, required=True)
    parser.add_argument("--scenes", type=Path, help="keeps scenes and last frames here; missing scenes are generated")
    parser.add_argument("--only", choices=PEER_FLAGS)
    parser.add_argument("--seed", default="1", help="of the scenes that are generated")
    parser.add_argument("--no-lod", action="store_true", help="runs the engine at full detail, as Bevy is")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    results = {}
    engine = [str(args.engine), *(["--no-lod"] if args.no_lod else [])] if args.engine else []
    with tempfile.TemporaryDirectory() as temporary:
        shim, scenes = Path(temporary, "driver_threads.so"), args.scenes or Path(temporary)
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", HERE / "driver_threads.c", "-o", shim, "-ldl"], check=True)
        scenes.mkdir(parents=True, exist_ok=True)
        own = [Case(it, args.shadows, args.bevy or OWN_FLAGS, OWN_LIMITS) for it in args.files]
        for case in own or (generated(it, scenes, args.seed) for it in ([args.only] if args.only else PEER_FLAGS)):
            name = str(case.scene) if own else case.scene.stem
            results[name] = compare(case, scenes, engine, args.peer, args.rounds, shim)
            if args.json:
                args.json.write_text(json.dumps(results, indent=1) + "\n")
    if engine:
        means = {m: statistics.geometric_mean(it["ratios"][m] for it in results.values()) for m in METRICS}
        row("all, mean", means, "geometric")
    if not all(result.get("similar", True) for result in results.values()):
        sys.exit("the pictures differ, so the ratios do not count")


if __name__ == "__main__":
    main()

"""cap-haralick beside the paper's sequential algorithm and Orfeo Toolbox, and the paper's own comparisons."""

import array
import math
import os
import random
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import NormalDist

from harness import Bench, Done, Measure, Skip, benchmark, check, execute, first_cpus, running

Shape = tuple[int, ...]
PROGRAM = "haralick/cap-haralick"
PAPER = (256, 256, 32, 32)
RATE = "k/s"  # thousands of windows a second, from file to file
ENTROPIES = "entropy,sum_entropy,difference_entropy,imc1,imc2"

# Each turns a random byte into a voxel's high byte. Uniform noise fills every cell of every matrix, the worst case.
NOISE = {
    "uniform": bytes(range(256)),
    "normal": bytes(round(NormalDist(128, 24).inv_cdf((k + 0.5) / 256)) for k in range(256)),
    "quiet": bytes(round(NormalDist(128, 6).inv_cdf((k + 0.5) / 256)) for k in range(256)),
}


@dataclass(frozen=True)
class Image:
    path: Path
    shape: Shape

    @property
    def thousands(self) -> float:
        return math.prod(size - 4 for size in self.shape) / 1000


def image_of(bench: Bench, shape: Shape, noise: str = "uniform") -> Image:
    """16-bit voxels. The first and last span the type, so that the noise keeps its width in levels."""
    shape = bench.size(shape, quick=tuple(min(size, 12) for size in shape))
    image = Image(bench.scratch / f"{noise}-{'x'.join(map(str, shape))}.raw", shape)
    if not image.path.exists():
        generator = random.Random(1)
        with image.path.open("wb") as file:
            for _ in range(math.prod(shape[2:])):
                file.write(generator.randbytes(2 * shape[0] * shape[1]).translate(NOISE[noise]))
            file.seek(-2, 1)
            file.write(b"\xff\xff")
            file.seek(0)
            file.write(b"\0\0")
    return image


def analyse(bench: Bench, image: Image, *options: object, cpus: int = 2, memory: bool = False,
            build: Path | None = None) -> Done:
    shutil.rmtree(bench.scratch / "maps", ignore_errors=True)
    os.sync()  # so that no run waits for what another left to be written
    return execute(build / PROGRAM if build else bench.program(PROGRAM), image.path, "--raw",
                   "uint16:" + ",".join(map(str, image.shape)), "-o", bench.scratch / "maps", *options,
                   cpus=first_cpus(cpus), memory=memory)


def rate(bench: Bench, image: Image, *options: object, cpus: int = 2, build: Path | None = None) -> Measure:
    return lambda: image.thousands / analyse(bench, image, *options, cpus=cpus, build=build).seconds


def baseline(bench: Bench, noise: str) -> Measure:
    """Its rate does not depend on the size, so it gets a small image, on which its maps must equal ours."""
    program, image = bench.program("bench/haralick/haralick-baseline"), image_of(bench, (36, 24, 16, 14), noise)
    levels, results = image.path.with_suffix(".u8"), bench.scratch / "baseline.f64"
    levels.write_bytes(bytes(high >> 3 for high in image.path.read_bytes()[1::2]))
    execute(program, levels, *image.shape, results)
    analyse(bench, image, "--range", "0,65536")
    theirs = array.array("d", results.read_bytes())
    for nth, name in enumerate(["asm", "correlation", "variance", "idm"]):
        ours = array.array("f", (bench.scratch / "maps" / f"{name}.nii").read_bytes()[-len(theirs):])
        check(all(math.isclose(a, b, rel_tol=1e-6) for a, b in zip(ours, theirs[nth::4])), f"{name} differs")
    return lambda: float(execute(program, levels, *image.shape, cpus=first_cpus(1)).output.split()[-5]) / 1000


def beside_baseline(bench: Bench, noise: str) -> None:
    bench.compare(f"256x256x32x32, {noise} noise", RATE, {"two cores": rate(bench, image_of(bench, PAPER, noise))},
                  {"baseline, one core": baseline(bench, noise)}, rate=True, at_least=45, rounds=3)


@benchmark
def uniform(bench: Bench) -> None:
    """The default job at the paper's size, on noise that fills all 32 levels."""
    beside_baseline(bench, "uniform")


@benchmark
def normal(bench: Bench) -> None:
    """The same on normal noise with a standard deviation of three levels."""
    beside_baseline(bench, "normal")


@benchmark
def cores(bench: Bench) -> None:
    """Two cores beside one."""
    image = image_of(bench, (256, 256, 18, 18))
    bench.compare("256x256x18x18", RATE, {"two cores": rate(bench, image)}, {"one core": rate(bench, image, cpus=1)},
                  rate=True, at_least=1.9)


@benchmark
def jobs(bench: Bench) -> None:
    """Other dimensions, features, windows and levels."""
    for shape, small in [((2048, 2048), (512, 512)), ((256, 256, 64), (128, 64, 16)),
                         ((132, 60, 18, 18), (68, 32, 10, 10))]:
        image = image_of(bench, shape)
        bench.report(f"{len(shape)}D", RATE, {
            "default": rate(bench, image),
            "the five with entropies": rate(bench, image, "--features", ENTROPIES),
            "average": rate(bench, image, "--directions", "average"),
            "256 levels": rate(bench, image_of(bench, small), "--levels", 256),
            "all, with mcc": rate(bench, image_of(bench, small), "--features", "all"),
        }, rounds=3)


def beside_other_build(bench: Bench, shape: Shape, target: float, *options: object) -> None:
    image = image_of(bench, shape)
    others = {"the other build": rate(bench, image, *options, build=bench.beside)} if bench.beside else {}
    bench.compare("x".join(map(str, image.shape)), RATE, {"cap-haralick": rate(bench, image, *options)}, others,
                  rate=True, at_least=target, rounds=3)


@benchmark
def default(bench: Bench) -> None:
    """The default job. The target is for --beside a build of 1.0."""
    beside_other_build(bench, PAPER, 1.3)


@benchmark
def average(bench: Bench) -> None:
    """--directions average in 3D. The target is for --beside a build of 1.0."""
    beside_other_build(bench, (256, 256, 64), 2.5, "--directions", "average")


@benchmark
def mcc(bench: Bench) -> None:
    """--features all in 3D. The target is for --beside a build of 1.0."""
    beside_other_build(bench, (128, 128, 32), 3, "--features", "all")


def cube_mask(bench: Bench, shape: Shape, side: int) -> Path:
    """A cube of ones in a corner of the image, as MetaImage."""
    width, height, depth = shape
    side = min(side, *shape)
    plane = (b"\1" * side).ljust(width, b"\0") * side + bytes(width * (height - side))
    path = bench.scratch / f"cube-{side}.mha"
    header = f"NDims = 3\nDimSize = {width} {height} {depth}\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
    path.write_bytes(header.encode() + plane * side + bytes(width * height * (depth - side)))
    return path


@benchmark
def masks(bench: Bench) -> None:
    """Cubes of several sizes in a scan of 256x256x128: a table, and a map of mcc."""
    image = image_of(bench, (256, 256, 128))

    def seconds(side: int, *options: str) -> Measure:
        mask = cube_mask(bench, image.shape, side)
        return lambda: analyse(bench, image, "--mask", mask, *options).seconds

    bench.report("--window whole", "s", {f"side {side}": seconds(side, "--window", "whole") for side in (16, 64, 128)})
    bench.report("a map of mcc", "s", {f"side {side}": seconds(side, "--features", "mcc") for side in (16, 32, 64)},
                 rounds=3)


@benchmark
def labels(bench: Bench) -> None:
    """The 116 labels of the AAL atlas on a brain, beside one label."""
    templates = Path("/usr/share/mricron/templates")
    if not (templates / "aal.nii.gz").exists():
        raise Skip("this needs mricron-data")

    def seconds(label: str) -> Measure:
        return lambda: execute(bench.program(PROGRAM), templates / "ch2.nii.gz", "--mask", templates / "aal.nii.gz",
                               "--window", "whole", "--label", label).seconds

    bench.compare("ch2.nii.gz", "s", {"--label each": seconds("each")}, {"--label 1": seconds("1")})


@benchmark
def orfeo(bench: Bench) -> None:
    """2D, beside Orfeo Toolbox, which takes one direction where we take four; eight features each, on two cores."""
    program = bench.installed("otbcli_HaralickTextureExtraction", "otb-bin")
    image = image_of(bench, (1024, 1024))
    picture = bench.scratch / "noise.pgm"
    picture.write_bytes(b"P5 %d %d 255\n" % image.shape + image.path.read_bytes()[1::2])

    def theirs() -> float:
        settings = {"xrad": 2, "yrad": 2, "xoff": 1, "yoff": 0, "min": 0, "max": 255, "nbbin": 32}
        words = [word for name, value in settings.items() for word in (f"-parameters.{name}", value)]
        done = execute(program, "-in", picture, "-texture", "simple", "-out", bench.scratch / "orfeo.tif", *words,
                       cpus=first_cpus(2), env={"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "2"})
        return math.prod(image.shape) / 1000 / done.seconds

    features = "asm,entropy,correlation,idm,contrast,variance,sum_average,sum_variance"
    bench.compare("1024x1024", RATE, {"cap-haralick": rate(bench, image, "--features", features)},
                  {"Orfeo Toolbox": theirs}, rate=True, rounds=3)


def measure_memory(bench: Bench, shape: Shape, limit: int) -> None:
    image = image_of(bench, shape, "normal")
    done = analyse(bench, image, "--memory", f"{limit}M", memory=True)
    bench.report(f"{'x'.join(map(str, image.shape))}, --memory {limit}M", "MiB", {"peak": lambda: done.peak_mib},
                 at_most=limit, rounds=1)
    bench.note(f"  {done.seconds:.1f} s, {image.thousands / done.seconds:,.0f} {RATE}")


@benchmark
def memory(bench: Bench) -> None:
    """Peak memory at the paper's size."""
    for limit in (512, 64):
        measure_memory(bench, PAPER, limit)


@benchmark
def tenfold(bench: Bench) -> None:
    """Ten times the paper's size, which needs 11 GB of disk."""
    measure_memory(bench, (256, 256, 32, 320), 512)
    shutil.rmtree(bench.scratch / "maps")


def two_processes(bench: Bench, threads: str) -> list[object]:
    cpus = first_cpus(2)
    if len(cpus) < 2:
        raise Skip("this needs two CPUs")
    path = bench.scratch / "two.cnf"
    path.write_text(f'configuration {{ processes: A ("user", cpus = "{cpus[0]}"); B ("localhost", cpus = "{cpus[1]}");'
                    f" threads: {threads} }};")
    return ["--cap-config", path, "--cap-transport", "tcp"]


@benchmark
def filters(bench: Bench) -> None:
    """The paper's Figures 7 and 8: HMP against split, and full against sparse matrices, in two processes over TCP."""
    layout = two_processes(bench, '"HMP[0..1]" (A, B); "HCC[0]" (A); "HPC[0]" (B);')
    for noise in ("quiet", "uniform"):
        image = image_of(bench, (68, 32, 12, 12), noise)
        bench.report(f"{noise} noise", RATE, {
            f"{kind}, {form}": rate(bench, image, "--filters", kind, "--matrix", form, *layout)
            for kind in ("hmp", "split") for form in ("full", "sparse")}, rounds=3)


@benchmark
def schedules(bench: Bench) -> None:
    """The paper's Figure 11: demand against round robin, when one of two processes shares its core with three loops."""
    image = image_of(bench, (256, 60, 18, 18))
    options = [*two_processes(bench, '"HMP[0..1]" (A, B);'), "--chunk", "20,18,18,18", "--schedule"]
    measure = partial(rate, bench, image, *options)
    with ExitStack() as loops:
        for _ in range(3):
            loops.enter_context(running("sh", "-c", "while :; do :; done", cpus=first_cpus(2)[1:]))
        bench.compare("256x60x18x18", RATE, {"demand": measure("demand")}, {"round robin": measure("round-robin")},
                      rate=True, rounds=3)

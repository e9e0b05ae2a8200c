"""Each model: its input, its network and what it learns from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor, nn

from training.data.sources import PARTS, Source
from training.networks.inputs import Input, Window
from training.networks.resnet import MassScorer, ResNet34
from training.networks.unets import MResUNet2D, Slicewise, StridedUNet3D, UNet3D, slices
from training.simulate.anatomy_samples import simulate_anatomy
from training.simulate.bank import Bank
from training.simulate.draw import Draw, inside
from training.simulate.eye_samples import Shares, simulate_eyes
from training.simulate.head_samples import simulate_heads
from training.simulate.mass_samples import simulate_masses, simulate_patterns
from training.train.losses import anatomy_loss, class_loss, mass_loss, region_loss

SOFT, WIDE = Window("CT", -160, 200), Window("CT", -1000, 1400)
DENSE = Window("CT", 0, 130)
MR, MR_DARK = Window("MR", 0, 1.4), Window("MR", 0, 0.45)
# It holds the apex even behind a globe that is pushed 10 mm forward.
WHOLE_ORBIT = Input("eye", 1.0, (64, 80, 64), (4, 19, -4), (SOFT, WIDE, MR), True)
BY_THE_BONE: dict[str, float | bool] = {"bare_fat": True, "rim_entrance": True}
AXES = [2, 3, 4]
CONTEXT = [-6, -2, 0, 2, 6]


@dataclass(frozen=True)
class Batching:
    """`rounds` of `volumes` for each modality are simulated. Their samples are then shuffled and
    shown `showings` times, `batch` at a time: on a CPU, simulating costs as much as learning,
    and a GPU simulates many volumes in the time of one. With `ahead`, another thread simulates
    while the network learns, which stays seeded only if the network draws no random numbers."""

    volumes: int
    rounds: int
    showings: int
    batch: int
    ahead: bool = False


@dataclass(frozen=True)
class Recipe:
    description: str
    input: Input
    outputs: tuple[str, ...]
    network: Callable[[Input], nn.Module]
    simulate: Callable[[Bank, Draw, Input], tuple[Tensor, Tensor]]
    uses: Callable[[Source], bool]
    batching: dict[str, Batching]  # by device
    steps: int  # of the first stage
    parent: str | None = None  # the role whose weights it begins with, as far as they fit
    loss: Callable[[Tensor, Tensor], Tensor] = region_loss
    manifest: dict[str, float | bool] = field(default_factory=dict)  # a site's models lack these
    # Added to the logits at export, so that volumes are unbiased on the training heads.
    shifts: dict[str, float] = field(default_factory=dict)
    # It learns the parts, from pairs: each half of a batch has the same orbits, and a pair counts
    # as one sample.
    whole_orbit: bool = False

    @property
    def modalities(self) -> list[str]:
        return sorted({window.modality for window in self.input.windows})

    def choose(self, sources: list[Source]) -> list[Source]:
        """Those that it learns from. For MR, CT is repainted."""
        return [s for s in sources if self.uses(s) and s.modality in (*self.modalities, "CT")]


def _globe_slices(bank: Bank, draw: Draw, spec: Input) -> tuple[Tensor, Tensor]:
    """Every third slice along each axis, and fewer of the outermost, which are mostly empty."""
    shares = Shares(injured=0.5, fractured=0.05, pushed=0.25, with_mass=0.2, treated=0.5)
    inputs, truth = simulate_eyes(bank, draw, spec, shares)
    globe = inside(truth.globe, 2 * spec.spacing_mm)[:, None]
    shown, wanted = [], []
    for axis in AXES:
        which = torch.arange(3, inputs.size(axis) - 6, 3, device=inputs.device)
        which = which + int(bank.rng.integers(-3, 7))
        shown.append(slices(inputs, axis, which, CONTEXT))
        wanted.append(slices(globe, axis, which, [0]))
    return torch.cat(shown), torch.cat(wanted)


def _orbit_volumes(bank: Bank, draw: Draw, spec: Input) -> tuple[Tensor, Tensor]:
    shares = Shares(injured=0.12, fractured=0.7, pushed=0.3, with_mass=0.12, treated=0.3)
    inputs, truth = simulate_eyes(bank, draw, spec, shares)
    region = inside(truth.orbit, 2 * spec.spacing_mm)
    boundary = (-0.5 * truth.orbit**2).exp()
    return inputs, torch.stack([region, boundary], 1)


def _globe_recipe(
    modality: str, windows: tuple[Window, ...], steps: int, parent: str | None
) -> Recipe:
    return Recipe(
        f"MRes-UNET2D on axial, coronal and sagittal slices of {modality} around one globe",
        Input("eye", 0.75, (64, 64, 64), (0, 0, 0), windows, True),
        ("globe",),
        lambda spec: Slicewise(
            MResUNet2D(spec.channels * len(CONTEXT), 16), AXES, CONTEXT, 2, True
        ),
        _globe_slices,
        lambda source: source.globe_usable,
        {"cpu": Batching(1, 16, 1, 19), "cuda": Batching(16, 1, 1, 456)},
        steps,
        parent,
    )


RECIPES = {
    "locator": Recipe(
        "3D U-Net that marks each eye and the back of each orbit",
        Input("patient", 4.0, (32, 32, 32), (0, 0, 0), (SOFT, WIDE, MR), True),
        ("eye", "depth"),
        lambda spec: UNet3D(spec.channels, (16, 24, 48, 64), 2),
        simulate_heads,
        lambda source: True,
        {"cpu": Batching(4, 16, 2, 4), "cuda": Batching(16, 1, 1, 32)},
        4000,
    ),
    "globe": replace(
        _globe_recipe("CT", (SOFT, WIDE), 9000, None), manifest={"small_globe_certainty": 0.75}
    ),
    "globe-mr": _globe_recipe("MR", (MR, MR_DARK), 4000, "globe"),
    "orbit": Recipe(
        "3D U-Net that gives one bony orbit as a region and as a boundary map",
        WHOLE_ORBIT,
        ("orbit", "boundary"),
        lambda spec: UNet3D(spec.channels, (16, 32, 64, 96), 2),
        _orbit_volumes,
        lambda source: source.eyes.size > 0,
        {"cpu": Batching(1, 16, 2, 2), "cuda": Batching(16, 1, 1, 8)},
        5000,
        manifest=BY_THE_BONE,
    ),
    "anatomy": Recipe(
        "3D U-Net that gives the globe, the bony orbit and all that lies in one orbit",
        WHOLE_ORBIT,
        ("globe", "orbit", *PARTS, "mass"),
        lambda spec: StridedUNet3D(spec.channels, (32, 64, 96), 3 + len(PARTS)),
        simulate_anatomy,
        lambda source: source.parts.size > 0,
        {"cpu": Batching(1, 12, 2, 1, True), "cuda": Batching(2, 8, 1, 4)},
        16000,
        None,
        anatomy_loss,
        manifest={"thickest_mr_mm": 7.25, "unexplained_masses": True, "small_globe_certainty": 0.89}
        | BY_THE_BONE,
        shifts={"globe": 0.1, "lens": 0.6, "optic_nerve": 0.5, "lacrimal_gland": 0.35},
        whole_orbit=True,
    ),
    "mass": Recipe(
        "3D U-Net that marks masses in one orbit",
        Input("eye", 1.25, (48, 56, 48), (4, 15, -1), (SOFT, WIDE, DENSE), True),
        ("mass",),
        lambda spec: UNet3D(spec.channels, (16, 32, 64, 96), 1),
        simulate_masses,
        lambda source: source.eyes.size > 0 and source.modality == "CT",
        {"cpu": Batching(1, 60, 2, 3), "cuda": Batching(8, 16, 1, 16)},
        6000,
        "orbit",
        mass_loss,
    ),
    "classifier": Recipe(
        "ResNet-34 that scores one mass from nine slices through it",
        Input("eye", 1.4, (48, 48, 48), (4, 15, -1), (SOFT, DENSE), False, True),
        ("score",),
        lambda spec: MassScorer(ResNet34(spec.channels, 12)),
        simulate_patterns,
        lambda source: source.eyes.size > 0 and source.modality == "CT",
        {"cpu": Batching(2, 96, 4, 16), "cuda": Batching(32, 1, 1, 32)},
        600,
        None,
        class_loss,
    ),
}

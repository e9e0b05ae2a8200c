"""The kinds of mass that are planted: where each grows, in what shape, and how a scan shows it."""

from dataclasses import replace

import numpy as np

from training.evaluate.orbit_space import OrbitSpace
from training.evaluate.planted import Growth, Seat

# These two overlap in every feature, and are what the score is to tell apart.
SCORED = ("haemangioma", "lymphoma")
# The least and the greatest volume in mL, which is drawn evenly in the logarithm. A swollen nerve
# or gland includes the healthy one.
VOLUMES_ML = {
    "haemangioma": (0.55, 10.0),
    "lymphoma": (0.55, 10.0),
    "infiltrating": (0.8, 8.0),
    "fatty": (0.55, 5.0),
    "cystic": (0.55, 5.0),
    "calcified": (0.55, 5.0),
    "along the nerve": (1.2, 5.0),
    "in the gland": (1.6, 7.0),
    "inside the globe": (0.55, 2.5),
    "from a sinus": (2.0, 9.0),
    "through bone": (1.5, 7.0),
}
NEED_PARTS = ("along the nerve", "in the gland")
THROUGH_WALL = ("from a sinus", "through bone")
MOULDS_FROM = 0.5


def draw_growth(
    rng: np.random.Generator,
    kind: str,
    space: OrbitSpace,
    enhanced: bool = False,
    volume_ml: float | None = None,
) -> Growth:
    volume_ml = volume_ml or float(np.exp(rng.uniform(*np.log(VOLUMES_ML[kind]))))
    solid = _solid(rng, kind != "haemangioma", volume_ml, space, enhanced)
    tense = replace(solid, creep=rng.uniform(0, 0.25))
    tones, between = space.tones, rng.uniform
    match kind:
        case "infiltrating":
            return replace(solid, creep=between(0.3, 0.6), fraying=between(0.6, 1))
        case "fatty" | "cystic":
            fat = between(0.6, 1.05) if kind == "fatty" else between(-0.1, 0.05)
            tone = tones.water + fat * (tones.fat - tones.water)
            wall = solid.tone if space.is_ct else min(solid.tone, 1.2 * tones.muscle)
            return replace(tense, tone=tone, wall_tone=wall)
        case "calcified":
            return replace(tense, calcified=between(0.01, 0.12))
        case "along the nerve":
            sheath = rng.random() < 0.5
            nerve = replace(solid, seat="optic_nerve", behind_mm=between(19, 26), creep=0.3)
            return replace(nerve, spares_nerve=sheath)
        case "in the gland":
            gland = replace(solid, seat="lacrimal_gland", behind_mm=3, angle_deg=35)
            return replace(gland, creep=between(0.2, 0.7))
        case "inside the globe":
            # A melanoma is denser than muscle, and on MRI brighter on T1 and as dark on T2.
            eye = replace(solid, seat="globe", behind_mm=between(3, 40), angle_deg=between(0, 360))
            tone = 1.2 * tones.muscle if space.is_t2 else max(solid.tone, 1.3 * tones.muscle)
            return replace(eye, tone=tone, creep=between(0.3, 0.55))
        case "from a sinus" | "through bone":
            angle = between(175, 260) if kind == "from a sinus" else between(-10, 60)
            wall_mass = replace(solid, seat="wall", behind_mm=between(12, 22), angle_deg=angle)
            return replace(wall_mass, creep=between(0.2, 0.4), fraying=between(0.1, 0.4))
    return solid


def _solid(
    rng: np.random.Generator, lymphoid: bool, volume_ml: float, space: OrbitSpace, enhanced: bool
) -> Growth:
    """A lymphoma or else a haemangioma, after the shares in published series."""
    diffuse = rng.random() < (0.7 if lymphoid else 0.05)
    intraconal = rng.random() < (0.29 if lymphoid else 0.865)
    if not intraconal and rng.random() < (0.55 if lymphoid else 0.1):
        behind, angle = rng.uniform(0, 8), rng.normal(40, 12)
    else:
        ranges = (15, 27) if intraconal else (4, 24)
        behind, angle = rng.uniform(*ranges), rng.normal(45, 70) if lymphoid else rng.normal(0, 100)
    creep = rng.uniform(MOULDS_FROM, 1) if diffuse else rng.uniform(0, 0.45 if lymphoid else 0.25)
    tone, patchiness = _tone(rng, lymphoid, space, enhanced)
    seat: Seat = "cone" if intraconal else "periphery"
    return Growth(volume_ml, float(tone), patchiness, creep, seat, behind, angle)


def _tone(
    rng: np.random.Generator, lymphoid: bool, space: OrbitSpace, enhanced: bool
) -> tuple[float, float]:
    """Its mean, and how much that varies from patch to patch."""
    muscle, water = space.tones.muscle, space.tones.water
    if enhanced:
        patchiness = rng.uniform(2, 9) if lymphoid else rng.uniform(6, 28)
        hu = rng.normal(85, 14) if lymphoid else np.clip(rng.normal(100, 27), 55, 160)
    else:
        patchiness = rng.uniform(1, 4) if lymphoid else rng.uniform(1, 6)
        hu = rng.normal(55, 7) if lymphoid else rng.normal(54, 6)
    if space.is_ct:
        return hu, patchiness
    if space.is_t2:
        wet = rng.uniform(0.1, 0.35) if lymphoid else rng.uniform(0.4, 0.8)
        return muscle + wet * (water - muscle), 0.01 * patchiness * water
    # On T1 a mass is to muscle much as it is on CT, before contrast and after.
    return muscle * hu / 55, muscle * patchiness / 55

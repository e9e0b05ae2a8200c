"""What each model needs of a site."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    structure: str  # whose masks it learns from and is measured against
    modalities: tuple[str, ...]
    upstream: tuple[str, ...] = ("locator",)  # the models whose work it builds on
    shipped: str = ""  # the shipped model that does its work, if that is not the one of its name


ROLES = {
    "locator": Role("globe", ("CT", "MR"), ("globe", "globe-mr")),
    "globe": Role("globe", ("CT",)),
    "globe-mr": Role("globe", ("MR",), shipped="anatomy"),
    "orbit": Role("orbit", ("CT", "MR")),
    "mass": Role("mass", ("CT",), shipped="anatomy"),
    "classifier": Role("mass", ("CT",), ("locator", "mass")),
}

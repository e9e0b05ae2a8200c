"""Which structure a mask's name speaks of. Its side is never taken from the name."""

import fnmatch
import re

STRUCTURES = ("globe", "orbit", "mass")
IGNORE, UNNAMED = "ignore", "unnamed"

_MASS = re.compile(r"mass(es)?|tumou?rs?|lesions?|neoplasm|lymphoma|ha?emangioma|gtv")
_NAMES = {"globe": re.compile(r"(globe|eye|eyeball)s?"), "orbit": re.compile(r"orbits?")}
_FILLER = re.compile(
    r"[lr]|left|right|o[ds]|both|bony|of|seg|segment(s|ation)?|label(s|map)?|masks?|roi|tissue"
    r"|case|patient|ct|mri?"
)


def structure_of(name: str, labels: list[tuple[str, str]]) -> str | None:
    """One of STRUCTURES, IGNORE, UNNAMED for a name such as "Segment_1", or None for any other.
    `labels` are the user's patterns with their structures."""
    for pattern, structure in labels:
        if fnmatch.fnmatchcase(name.casefold(), pattern.casefold()):
            return structure
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    words = [word for word in re.findall(r"[^\W\d_]+", parted) if not _FILLER.fullmatch(word)]
    if not words:
        return UNNAMED
    if any(map(_MASS.fullmatch, words)):
        return "mass"
    return next((s for s, known in _NAMES.items() if all(map(known.fullmatch, words))), None)

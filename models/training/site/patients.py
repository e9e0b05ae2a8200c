"""Tells patients apart, splits them, and marks those that a model has seen."""

import hashlib
import re

HOLD_OUT = 0.3


def patient_key(patient_id: str) -> str:
    """Without what a spreadsheet changes: case, spaces and a number's leading zeros."""
    text = " ".join(patient_id.split()).casefold()
    return re.sub(r"^0+(?=\d+$)", "", text)


def is_held_out(key: str, share: float) -> bool:
    """It depends on the ID alone, so that it is the same for every role and as the data grow."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4]) < share * 2**32


def patient_mark(key: str, salt: str) -> str:
    """IDs are short enough to be guessed, so each guess is made slow."""
    return hashlib.scrypt(key.encode(), salt=salt.encode(), n=2**13, r=8, p=1, dklen=8).hex()

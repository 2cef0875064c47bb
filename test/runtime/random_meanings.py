"""What the functions of random_schedules.ph compute, and what a piece of a random schedule is."""

from typing import NamedTuple

MASK = 2**32 - 1


def scramble(value, salt):
    value = (value * 2654435761 + salt * 40503 + 1) & MASK
    return value ^ value >> 15


def combine(left, right, is_ordered):
    """`compose`, or a sum."""
    if not is_ordered:
        return (left + right) & MASK
    factor = right >> 16 | 1
    return ((left >> 16 | 1) * factor << 16 | ((left & 0xffff) * factor + right) & 0xffff) & MASK


class TooLong(Exception):
    pass


class Run:
    """One sequential evaluation. It notes each function's outcome."""

    def __init__(self):
        self.outcomes = []

    def apply(self, value, salt):
        self.outcomes.append(scramble(value, salt))
        if len(self.outcomes) > 2500:
            raise TooLong
        return self.outcomes[-1]


class Code(NamedTuple):
    """C text, and the function of (run, variables, token value) that it means."""
    text: str
    meaning: object

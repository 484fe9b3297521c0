"""Giving a version a share of the calls, by whole-number weights or by whole instances. Pure."""

from collections.abc import Sequence

from nacosctl.model.registry import MAX_WEIGHT

OVERSHOOT = 1.5  # a step may give the new version this many times the share that was asked for


def by_weight(new: Sequence[float], old: Sequence[float], percent: int) -> tuple[list[int], list[int]]:
    """The smallest whole weights that give `new` the share and keep each version's own proportions.

    Small ones, because an instance that joins in mid-step brings its own weight, usually 1."""

    def scaled(weights: Sequence[float], total: float) -> list[int]:
        whole = sum(weights)
        return [min(max(round(total * weight / whole), 1), MAX_WEIGHT) for weight in weights]

    def error(pair: tuple[list[int], list[int]]) -> float:
        return abs(share(sum(pair[0]), sum(pair[1])) - percent)

    def keeps_proportions(given: list[int], own: Sequence[float]) -> bool:
        ratios = [weight / original for weight, original in zip(given, own, strict=True)]
        return max(ratios) <= 1.1 * min(ratios)

    def derived(lightest: float) -> tuple[list[int], list[int]]:
        """The version with the lighter instances starts from `lightest`; the other's weights follow from it."""
        odds = percent / (100 - percent)
        new_total, old_total = (lightest * sum(own) / min(own) for own in (new, old))
        if new_total >= old_total * odds:
            given = scaled(new, new_total)
            return given, scaled(old, sum(given) / odds)
        given = scaled(old, old_total)
        return scaled(new, sum(given) * odds), given

    for pair in map(derived, range(1, 101)):
        close = error(pair) <= 0.01 * min(percent, 100 - percent)
        if close and keeps_proportions(pair[0], new) and keeps_proportions(pair[1], old):
            return pair
    # The weights hit their ceiling: the share matters more than the proportions.
    return min(map(derived, (100, 10, 1, 0.1, 0.01, 0)), key=error)


def by_instances(new: int, old: int, percent: int) -> tuple[int, int]:
    """How many of each come nearest to the share, with no fewer in all than `old`, or than `new` if it has fewer."""
    options = [(count, old) for count in range(1, new + 1)] + [
        (new, count) for count in range(old - 1, 0, -1)
    ]
    fitting = [pair for pair in options if not overshoots(share(*pair), percent)] or options
    return min(fitting, key=lambda pair: abs(share(*pair) - percent))


def share(part: float, rest: float) -> float:
    return 100 * part / (part + rest) if part else 0.0


def overshoots(actual: float, asked: int) -> bool:
    return actual > asked * OVERSHOOT

# ruff: noqa
"""Values that are worked out are facts. Literals, and whatever varies, are not."""

MINUTE = 60


def worked_out(count):
    minutes = 5
    seconds = minutes * 60  # proven: constant_propagation 300
    name = f"{'a'.upper()}-{minutes}"[:2]  # proven: constant_propagation 'A-'
    hour = MINUTE * 60  # inferred: constant_propagation 3600
    if seconds in (1, 300):  # proven: constant_propagation true
        step = 1
    else:
        step = count  # proven: dead_code
    return step + 1  # proven: constant_propagation 2


def varies(items):
    total = 0
    for _ in items:
        total += 1
    sizes = [1]
    sizes.append(2)
    found = 2 in sizes
    huge = 2**10000
    return total

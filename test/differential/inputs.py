"""The calls of a generated function: the values of its arguments, and where its arrays lie."""

import math

from nest import Scalar

MAX_ITERATIONS = 3_000_000
MAX_ARRAY_BYTES = 6 << 20
MAX_FIXED_TRIPS = 35
SMALL_STACK_KIB = 64
# The rescheduled version runs only from a dozen iterations on.
SMALL, MEDIUM = (13, 24), (25, 75)
BYTE_EDGES = [127, 128, 129, 200, 254, 255, 256, 257]
SHORT_EDGES = [32767, 32768, 40000, 65535, 65536]


def sizes_of(f):
    return [scalar for scalar in f.scalars.values() if scalar.values is None]


def draw_sizes(f, usual, special=None, value=None):
    """Sizes in the range `usual`, but `value` for the size `special`, as far as each allows."""
    wanted = {size.name: value if size is special else f.dice.randint(*usual)
              for size in sizes_of(f)}
    return {size.name: min(max(wanted[size.name], size.low), size.high) for size in sizes_of(f)}


def is_affordable(f, sizes):
    return (all(math.prod(max(i.top(sizes), 1) for i in nest) <= MAX_ITERATIONS
                for nest in f.iterations)
            and all(math.prod(array.needs(sizes)) * array.cell.bytes <= MAX_ARRAY_BYTES
                    for array in f.arrays.values()))


def draw_constant_sizes(f):
    for usual in [f.dice.choice([(40, 130), (100, 320), (64, 64), (256, 256)]), (60, 130), MEDIUM]:
        sizes = draw_sizes(f, usual)
        if is_affordable(f, sizes):
            break
    return [sizes] * (2 if len(sizes) == len(f.scalars) else 5)


def draw_run_time_sizes(f):
    dice, sizes = f.dice, sizes_of(f)
    wanted = [draw_sizes(f, MEDIUM), draw_sizes(f, (76, 140))]
    for size in sizes:
        edges = [edge for edge in BYTE_EDGES if edge <= size.high] or [size.high]
        wanted.append(draw_sizes(f, SMALL, size, size.high if size.high < 256
                                 else dice.choice(edges)))
        if size.high < 256:
            wanted.append(draw_sizes(f, SMALL, size, dice.choice(edges)))
        elif not f.layout.has_constant_rows and dice.random() < (0.03 if size.high >> 16 else 0.8):
            edge = dice.choice([size.high, dice.choice(SHORT_EDGES)])
            wanted.append(draw_sizes(f, (13, 14), size, edge))
    wanted.append(draw_sizes(f, SMALL, dice.choice(sizes), dice.randint(1, 12)))
    if dice.takes("empty-loops", 0.4):
        wanted.append(draw_sizes(f, SMALL, dice.choice(sizes), dice.choice([0, 0, -1, -9])))
    calls = [draw_sizes(f, SMALL)]
    for sizes in wanted:
        # Constant extents have to hold the largest value of each size at once.
        held = calls if f.layout.has_constant_rows else []
        if is_affordable(f, {name: max(call[name] for call in [*held, sizes]) for name in sizes}):
            calls.append(sizes)
    return calls


def choose_rows(f, calls):
    """Gives each array its row lengths: constants, sizes that are long enough, or arguments."""
    padding = f.dice.choice([0, 0, 0, 1, 3, 8])
    is_constant = f.layout.has_constant_rows or f.is_constant
    may_share = max(max(sizes.values()) for sizes in calls) < 400 and f.dice.random() < 0.6
    candidates = sizes_of(f)
    for array in f.arrays.values():
        array.rows = []
        for axis in range(1, array.rank):
            needs = [array.needs(sizes)[axis] for sizes in calls]
            fitting = [size.name for size in candidates
                       if all(need <= sizes[size.name] <= 2 * need + 9
                              for need, sizes in zip(needs, calls))]
            if is_constant:
                array.rows.append(max(needs) + padding)
            elif fitting and not padding:
                array.rows.append(fitting[0])
            else:
                name = "ld" if may_share and array.rank == 2 else f"ld{array.name}{axis}"
                f.scalars.setdefault(name, Scalar(name, f.integer, values=[]))
                for need, sizes in zip(needs, calls):
                    sizes[name] = max(sizes.get(name, 0), need + padding)
                array.rows.append(name)


def draw_values(f):
    """For each call, the value of every scalar argument and the first extent of every array."""
    calls = draw_constant_sizes(f) if f.is_constant else draw_run_time_sizes(f)
    calls = [dict(sizes) for sizes in calls]
    choose_rows(f, calls)
    for scalar in f.scalars.values():
        if scalar.values:
            values = f.dice.sample(scalar.values, len(scalar.values))
            for number, call in enumerate(calls):
                value = values[number % len(values)]
                most = max(MAX_FIXED_TRIPS, *(call[size.name] for size in sizes_of(f)))
                call[scalar.name] = value(most) if callable(value) else value
    for array in f.arrays.values():
        heights = [array.needs(call)[0] for call in calls]
        for call, height in zip(calls, heights):
            call[array.height] = max(heights) if f.layout.has_constant_rows else height
    return calls


def draw_distance(dice, cells, row):
    """How many cells one array starts after another, which has `cells` in rows of `row`."""
    if dice.random() < 0.4:
        return dice.choice([0, 1, 2, row, row + 1, cells - 1])
    # A test that forgets a part of an array passes wherever the other lies in that part alone.
    return int(cells * dice.uniform(dice.choice([0, 0.5]), 1))


def place_arrays(f, values, overlaps):
    """The driver's description of each array. With `overlaps`, one lies in another's memory."""
    arrays = list(f.arrays.values())
    hosts = list(range(len(arrays)))
    offsets = [array.cell.alignment * f.dice.choice([0, 0, 1, 2, 3, 5]) for array in arrays]
    pairs = [(host, guest) for guest in hosts for host in range(guest)
             if arrays[host].cell == arrays[guest].cell]
    lengths = [math.prod(array.extents(values)) * array.cell.bytes for array in arrays]
    if overlaps and pairs:
        host, guest = f.dice.choice(pairs)
        hosts[guest] = host
        lower, upper = f.dice.sample([host, guest], 2)
        extents = arrays[lower].extents(values)
        cells = draw_distance(f.dice, math.prod(extents), extents[-1])
        offsets[upper] = offsets[lower] + cells * arrays[lower].cell.bytes
    words = []
    for number, array in enumerate(arrays):
        end = max(offsets[other] + lengths[other] for other, host in enumerate(hosts)
                  if host == hosts[number])
        cell = array.cell
        words += [cell.kind, -(-end // 64) * 64, (offsets[number] + cell.first) % cell.stride,
                  cell.stride, hosts[number], offsets[number]]
    return words


def write_calls(f, calls):
    """The driver's input. One call is repeated on overlapping arrays, and one on a small stack."""
    plans = [(values, False, 0) for values in calls] + [(calls[0], False, SMALL_STACK_KIB)]
    if f.may_overlap and len(f.arrays) > 1:
        plans += [(values, True, 0) for values in calls[:2]]
    return [" ".join(map(str, [f"enter_{f.name}", stack_kib, len(f.value_names()),
                               *(values[name] for name in f.value_names()), len(f.arrays),
                               *place_arrays(f, values, overlaps)]))
            for values, overlaps, stack_kib in plans]

"""Files that would take far more memory to read than they hold, each read under a memory cap.

It runs as a process of its own, and prints each file's name and then how it ended.
"""

import io
import resource
import zipfile
from functools import cache, partial

import numpy as np
import psutil

from app.gradebooks.columns import Gradebook
from app.http import bodies
from app.http.errors import problem_of
from app.layouts.posted_policies import PolicyQuery, posted_policy
from app.layouts.routes import _parse_layout
from app.settings import MB, Settings
from rlcore.checker.verdict import UpdateLog, check_updates
from rlcore.exact.evaluation.report import evaluate
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.maps import MapOptions, read_map

SETTINGS = Settings()
SPARE_MEMORY, COPIES = 120 * MB, 4  # A reader may use this, and so many copies of its file.
STEP = b'{"state":%d,"action":0,"reward":0,"next_state":0,"q":0}'
HEADER = b"state,action,next_state,probability,reward\n"


@cache
def world(side):
    return compile_layout(Layout(grid=["S" + "." * (side - 1)] + ["." * side] * (side - 1)))


def policy(data, side=4, stated="auto"):
    evaluate(world(side), posted_policy(data, PolicyQuery(stated), world(side), SETTINGS).spec)


large_policy = partial(policy, side=320)


def imported(data):
    read_map(data, MapOptions(), None, SETTINGS.max_cells, SETTINGS.max_outcomes)


def layout(data):
    _parse_layout(data, SETTINGS)


def log(data):
    check_updates(bodies.parse(UpdateLog, data, SETTINGS))


def listed(entry, count):
    return b"[" + (entry + b",") * (count - 1) + entry + b"]"


def fields(count):
    return b",".join(b'"f%d":1' % number for number in range(count))


def npy(shape, dtype="|i1", length=0):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue() + bytes(length)


def npz(array, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression, compresslevel=1) as archive:
        archive.writestr("q.npy", array)
    return file.getvalue()


def sparse_first_table():
    rows = b'[{"0":0,' + fields(999) + b"}" + b",{}" * 29_999 + b"]"
    steps = b",".join(STEP % state for state in range(30_000))
    return b'{"alpha":1,"gamma":1,"initial_q":%s,"transitions":[%s]}' % (rows, steps)


WALLED = compile_layout(Layout(grid=["S" + "#" * 99, *["#" * 100] * 98, "#" * 99 + "."]))
WIDE = b"1," * 9999 + b"1\n"
# The reader of each file, a function that makes the file, and its refusal if not `too_large`.
FILES = {
    "policy: two wide rows around empty ones": (
        policy,
        lambda: WIDE + b",\n" * 9998 + WIDE,
        "bad_policy",
    ),
    "policy: the same, where empty rows may be walls": (
        lambda data: posted_policy(data, PolicyQuery("auto"), WALLED, SETTINGS),
        lambda: WIDE + b",\n" * 9998 + WIDE,
    ),
    "policy: short lines": (large_policy, lambda: b"1,1,1\n" * 15 * MB),
    "policy: empty lines": (large_policy, lambda: b"1" + b"\n" * 30 * MB),
    "policy: one line": (large_policy, lambda: b"11," * 2 * MB),
    "policy: long lines": (large_policy, lambda: (b"11 " * 1000 + b"\n") * 10_000),
    "policy: arrows": (large_policy, lambda: (b"<< " * 320 + b"\n") * 20_000),
    "policy: empty lists": (policy, lambda: listed(b"[]", 3 * MB)),
    "policy: records": (policy, lambda: b"[{%s}%s]" % (fields(10_000), b",{}" * 10_000)),
    "policy: a long key": (policy, lambda: b'{"%s":[1]}' % (b"11 " * 6 * MB), "bad_policy"),
    "policy: unknown fields": (
        partial(policy, stated=None),
        lambda: b'{"actions":0,%s}' % fields(400_000),
        "unknown_field",
    ),
    "policy: printed": (policy, lambda: b"[" + b"[] " * 5 * MB + b"]"),
    "policy: npy of bytes": (policy, lambda: npy((5 * MB, 3), length=15 * MB)),
    "policy: npy of empty rows": (partial(policy, stated="actions"), lambda: npy((10**9, 0))),
    "policy: npy of long texts": (policy, lambda: npy((16,), "<U100000000")),
    "policy: npz": (policy, lambda: npz(npy((10 * MB, 4), length=40 * MB))),
    "policy: npz in bzip2": (
        policy,
        lambda: npz(npy((16, 4), length=64), zipfile.ZIP_BZIP2),
        "bad_policy",
    ),
    "map: lines": (imported, lambda: b"S,G\n" + b"\n" * 4 * MB),
    "map: cells": (imported, lambda: b"S" + b",." * 5 * MB),
    "map: a wide row above short ones": (imported, lambda: b"S " * 20_000 + b"\n#" * 20_000),
    "map: nested lists": (imported, lambda: listed(b"[" * 50 + b"]" * 50, 200_000)),
    "table: wide rows": (imported, lambda: HEADER + (b"11," * 300_000 + b"\n") * 40, "bad_table"),
    "table: one endless row": (imported, lambda: HEADER + b'"1\n",' * 8 * MB, "bad_table"),
    "table: a large state number": (
        layout,
        lambda: (
            b'{"transitions":{"state":[19999999],"action":[0],"next_state":[0],'
            b'"probability":[1],"reward":[0]}}'
        ),
    ),
    "table: empty states": (layout, lambda: b'{"table":%s}' % listed(b"[]", 12 * MB)),
    "table: too many numbers": (layout, lambda: b'{"R":[0],"P":%s}' % listed(b"0", 14 * MB)),
    "layout: strings": (layout, lambda: b'{"grid":%s}' % listed(b'""', 9 * MB)),
    "layout: bad rows": (layout, lambda: b'{"grid":%s}' % listed(b"0", MB), "invalid_field"),
    "layout: bad names": (layout, lambda: b'{"goals":%s}' % listed(b'""', MB), "invalid_field"),
    "layout: bad tiles": (layout, lambda: b'{"tiles":{%s}}' % fields(300_000), "invalid_field"),
    "log: empty updates": (
        log,
        lambda: b'{"gamma":1,"transitions":%s}' % listed(b"{}", 300_000),
        "invalid_field",
    ),
    "log: a sparse first table": (log, sparse_first_table),
    "gradebook: cells": (Gradebook, lambda: b"id,mark\n" + b"," * 9 * MB),
    "gradebook: quotes": (Gradebook, lambda: b"id,mark\n" + b'""x' * 3 * MB),
    "gradebook: page breaks": (
        Gradebook,
        lambda: b"id,mark\n" + b"xx\f" * 3 * MB + b',"',
        "bad_gradebook",
    ),
}


def outcome(read, data):
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + SPARE_MEMORY + COPIES * len(data)
    resource.setrlimit(resource.RLIMIT_AS, (cap, most))
    try:
        read(data)
    except ValueError as error:
        return problem_of(error).code
    except MemoryError:
        return "out of memory"
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    return "accepted"


if __name__ == "__main__":
    for side in (4, 320):  # The kernels are loaded before any cap is set.
        world(side)
    layout(b'{"table":[[[[1,0,0,0]]]]%s}' % (b" " * MB))
    for name, (read, make, *code) in FILES.items():
        print(name, end="\t", flush=True)  # If the process dies, this shows where.
        found, [expected] = outcome(read, make()), code or ["too_large"]
        print("refused" if found == expected else found)

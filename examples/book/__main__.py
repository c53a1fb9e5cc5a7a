"""Draw the results named on the command line, or all of them, into PNG files."""

import argparse
import time
from pathlib import Path

from PIL.Image import Quantize

import gridlab

from .contents import RESULTS

parser = argparse.ArgumentParser("python -m examples.book", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(RESULTS)}")
parser.add_argument("--to", type=Path, default=Path("book"), help="a folder; by default, book")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(RESULTS):
    parser.error(f"there is no {unknown.pop()}; choose from {', '.join(RESULTS)}")

arguments.to.mkdir(parents=True, exist_ok=True)
began = time.perf_counter()
with gridlab.Client() as client:  # It reads GRIDLAB_URL and GRIDLAB_TOKEN.
    for name in arguments.names or RESULTS:
        file, before = arguments.to / f"{name}.png", time.perf_counter()
        picture = RESULTS[name](client)
        picture.thumbnail((1800, 1400))
        picture.quantize(128, Quantize.FASTOCTREE).save(file)  # Few colours keep the file small.
        print(f"{file}: {time.perf_counter() - before:.1f} s", flush=True)
print(f"In all: {time.perf_counter() - began:.1f} s")

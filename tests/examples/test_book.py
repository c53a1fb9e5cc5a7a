"""Each of the book's results can be made, and the manual shows it."""

import inspect
import subprocess
import sys

import pytest
from PIL import Image

import gridlab
from examples.book.contents import RESULTS
from tests.server import ROOT, environment

SMALL = {"runs": 2, "episodes": 500, "long_episodes": 200, "mazes": 2}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_drawn_and_the_manual_shows_it(name, server):
    parameters = inspect.signature(RESULTS[name]).parameters
    with gridlab.Client(server.url) as client:
        picture = RESULTS[name](client, **{key: SMALL[key] for key in parameters if key in SMALL})
    saturation = picture.convert("HSV").getchannel("S")
    assert saturation.getextrema()[1] > 100  # Axes and text are grey, so the colour is the data.
    assert f"(images/book/{name}.png)" in (ROOT / "docs/book.md").read_text("utf-8")


def test_the_command_saves_the_results_that_it_is_given(server, tmp_path):
    command = [sys.executable, "-m", "examples.book", "figure_3_5", "--to", tmp_path]
    subprocess.run(command, cwd=ROOT, env=environment(url=server.url), check=True, timeout=120)
    [file] = tmp_path.iterdir()
    with Image.open(file) as picture:
        assert (file.name, picture.format) == ("figure_3_5.png", "PNG")

"""Features on the command line."""

import json
from pathlib import Path


def test_a_projection_takes_short_forms_and_files(run):
    assert "0.0078" in run("project", "random-walk-1000", "--features", "fourier:5")
    baird = ["project", "baird", "--policy", "solid", "--behavior", "[0.857,0.143]"]
    assert "TD(0) diverges" in run(*baird)
    Path("one.json").write_text(json.dumps([[1]] * 7))
    assert json.loads(run(*baird, "--features", "one.json", "--json"))["stable"]
    assert "tiles:TILINGS:BINS" in run(*baird, "--features", "tiles:8", status=1)


def test_features_can_be_swept_in_their_short_forms(run):
    swept = ["--sweep", "features=groups:10,fourier:2", "--episodes", 5]
    printed = run("train", "random-walk-1000", "--algorithm", "semi_gradient_td", *swept)
    assert "groups (10 bins)" in printed
    assert "Fourier order 2" in printed

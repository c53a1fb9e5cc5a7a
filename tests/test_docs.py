"""The manual's examples print what it shows, its links work, and it lists settings and errors.

An example that prints anything is followed by a `text` block with its output, in which `…` stands
for any text. The spaces between words do not count.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from app.http.errors import STATUSES
from app.settings import Settings
from tests.server import ROOT, WINDOWS, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

# A refused request must fail the example, as it would not with plain curl.
STRICT = 'set -euo pipefail\ncurl() { command curl --show-error --fail-with-body "$@"; }\n'

END = "-- The example ends here. --"
PRINT_END = {"bash": f"echo '{END}'\n", "python": f"print('{END}', flush=True)\n"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def shown_outputs(page, language):
    """What the page says that each example prints."""
    example = rf"^```{language}\n.*?^```\n(?:\n```text\n(.*?)^```)?"
    return re.findall(example, page.read_text("utf-8"), re.M | re.S)


def shows(shown, printed):
    pieces = ["".join(piece.split()) for piece in shown.split("…")]
    return bool(re.fullmatch(".*".join(map(re.escape, pieces)), "".join(printed.split())))


def run(page, language, server, folder, **more_variables):
    """What each of a page's examples in one language prints, when they run in order."""
    script = "".join(block + PRINT_END[language] for block in blocks(page, language))
    script = script.replace("localhost:8000", server.url.split("//")[1])
    if language == "bash" and (WINDOWS or not shutil.which("curl")):
        pytest.skip("these examples need a POSIX shell and curl")
    command = (
        ["bash", "-c", STRICT + script] if language == "bash" else [sys.executable, "-c", script]
    )
    variables = environment(url=server.url) | {"NO_PROXY": "127.0.0.1"} | more_variables
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), variables["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout.split(END + "\n")[:-1]


@pytest.mark.parametrize(
    ("page", "language"),
    [
        (page, language)
        for page in PAGES
        for language in ("bash", "python")
        if blocks(page, language)
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_pages_examples_print_what_it_shows(page, language, server, tmp_path):
    printed = run(page, language, server, tmp_path)
    for shown, output in zip(shown_outputs(page, language), printed, strict=True):
        assert shown.strip() != "…", "This would match any output."
        assert shows(shown, output), f"The page shows:\n{shown}\nThe example prints:\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert heading in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles
            ]


def test_every_setting_is_documented_and_every_limit_with_its_default():
    rows = dict(
        re.findall(
            r"\| `GRIDLAB_(\w+)` \| (.*?) \|", (ROOT / "docs/settings.md").read_text("utf-8")
        )
    )
    assert list(rows) == [name.upper() for name in Settings.model_fields]
    for name, field in Settings.model_fields.items():
        if name.startswith(("max_", "student_")):
            assert rows[name.upper()] == f"{field.default:,}"


def test_every_error_code_with_a_status_of_its_own_is_documented():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    for code, status in STATUSES.items():
        assert re.search(rf"\| {status} \|.*`{code}`", page), code

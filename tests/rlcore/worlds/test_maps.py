"""Map files, as Windows, spreadsheets and people save them."""

import pickle
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.exact.solver.optimum import solve
from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.maps import MapOptions, read_map

FILES = {file.name: file.read_bytes() for file in (Path(__file__).parent / "map_files").iterdir()}
TRAP = ["...G", ".#.X", "S..."]
NUMBERS = "0:floor,1:wall,2:start,3:goal,4:trap"
MOVING_AI = "type octile\nheight 2\nwidth 4\nmap\n.G@T\nS..W\n"


def read(content, base=None, max_cells=1000, **options):
    data = content if isinstance(content, bytes) else FILES.get(content, content.encode())
    return read_map(data, MapOptions(**options), base and catalogue()[base], max_cells)


def refusal(content, **options):
    with pytest.raises(Refusal) as caught:
        read(content, **options)
    return caught.value


def steps_to_goal(layout):
    cells = {(r, c): s for r, row in enumerate(layout.grid) for c, s in enumerate(row) if s != "#"}
    reached = {cell for cell, symbol in cells.items() if symbol == "S"}
    for steps in range(len(cells)):
        if any(cells[cell] == "G" for cell in reached):
            return steps
        moves = [(0, 1), (1, 0), (0, -1), (-1, 0)]
        reached = {(r + dr, c + dc) for r, c in reached for dr, dc in moves} & cells.keys()
    return None


@pytest.mark.parametrize(
    "content",
    [
        *["plain.txt", "rows.json", "spaced.txt", "notepad.txt", "spreadsheet.csv"],
        "...G\r.#.X\rS...",
        "...G\r\r\n.#.X\r\r\nS...\r\r\n",
        "...G\n\n.#.X\n\nS...\n",
        "    ...G\n    .#.X\n    S...\n",
        "\t...G\t\n\t.#.X\n\tS...\n",
        "   G\n # X\nS\n",
        ".\xa0.\xa0.\xa0G\n.  #  .  X\nS . . .",
        "Walls, traps; and a goal\n\n...G\n.#.X\nS...",
        "```text\n...G\n.#.X\nS...\n```\n",
        '"...G"\n".#.X"\n"S..."\n',
        "\t\t\tG\n\t#\t\tX\nS\t\t\t\n",
        'sep=,\n".", ".", ".", "G"\n.,#,.,X,\nS,.,.,.\n',
        "Week 2;;;\r\n;;;\r\n;;;G\r\n;#;;X\r\n  \r\nS\r\n;;;\r\n",
        '[[".",".",".","G"],[null,"#","","X"],["S",".",".","."]]',
        '[["...G"],[".#.X"],["S..."]]',
        '{"grid": ["...G", ".#.X", "S..."]}',
    ],
)
def test_each_way_of_writing_the_trap_gives_the_same_world(content):
    assert read(content).digest == catalogue()["trap-4x3"].digest


@pytest.mark.parametrize(
    "content",
    [
        "numbers.csv",
        "0003\n0104\n2000\n",
        "0 0 0 3\n0 1 0 4\n2 0 0 0\n",
        "0.000e+00 0 0 3.000e+00\n0 1 0 4\n2 0 0 0\n",
        "0,0;0,0;0,0;3,0\n0,0;1,0;0,0;4,0\n2,0;0,0;0,0;0,0\n",
        ",0,1,2,3\n0,0,0,0,3\n1,0,1,0,4\n2,2,0,0,0\n",
        "0,0,0,3\n\n0,1,0,4\n2,0,0,0\n",
        "[[0,0,0,3],[0,1,0,4.0],[2,0,0,0]]",
    ],
)
def test_numbers_need_a_legend(content):
    assert refusal(content).code == "unknown_symbol"
    assert read(content, legend=NUMBERS).grid == TRAP


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_a_title_reads_right_in_each_encoding_that_windows_saves(encoding):
    layout = read("Piège – café\r\n\r\n...G\r\n.#.X\r\nS...\r\n".encode(encoding))
    assert (layout.name, layout.grid) == ("Piège – café", TRAP)


def test_the_name_given_replaces_the_title():
    assert read("notepad.txt").name == "Week 2: the trap"
    assert read("notepad.txt", name="Mine").name == "Mine"


def test_the_files_name_is_used_only_for_a_map_without_a_title():
    assert read("notepad.txt", filename="notepad.txt").name == "Week 2: the trap"
    assert read('{"name": "Mine", "grid": ["SG"]}', filename="a.json").name == "Mine"
    assert read("plain.txt", filename="C:\\maps\\plain.txt").name == "plain"


@pytest.mark.parametrize(
    ("content", "grid", "remark"),
    [
        ("map-blank-last-row.txt", ["S..#...", "...#..G", "......."], "read as floor"),
        ("map-blank-or-spaced.txt", ["S.#.G", "..#..", "....."], "read as floor"),
        ("   \nS#G\n", ["...", "S#G"], "read as floor"),
        (" S#G \n  #  \n", [".S#G.", "..#.."], "read as floor"),
        ("S  #\n   #G\n\n", ["S..#.", "...#G"], "left out"),
        ("S.#G\n    \n", ["S.#G"], "left out"),
        ("S #\n\n#  \n\n#G#", ["S.#", "#..", "#G#"], "empty lines between rows"),
        ("S # G\n# # #", ["S#G", "###"], "gaps between cells"),
        ("G\n\n #S", ["G..", "...", ".#S"], None),
        ("  ####  \n  #SG#\n  ####\n   \n", ["####", "#SG#", "####"], None),
    ],
)
def test_a_text_map_never_loses_a_row_or_column_in_silence(content, grid, remark):
    layout = read(content)
    assert layout.grid == grid
    assert remark in layout.description if remark else layout.description is None


@pytest.mark.parametrize(
    "content",
    [
        "map-size-line.txt",
        'Mine\n\n"3","5"\n#####\n#S.G#\n#####',
        "5 3\r\n#####\r\n#S.G#\r\n#####",
        "3x5\n\n#####\n#S.G#\n#####",
    ],
)
def test_a_first_line_may_give_the_size(content):
    assert read(content).grid == ["#####", "#S.G#", "#####"]


def test_a_first_row_of_two_numbers_is_not_a_size():
    assert read("2 2\n0 1\n0 3\n", legend=NUMBERS).grid == ["SS", ".#", ".G"]


def test_a_map_whose_cells_are_words_is_offered_a_legend():
    content = "wall,wall,wall,wall\nwall,robot,empty,gold\nwall,empty,lava,wall\n"
    assert refusal(content).symbols == ["wall", "robot", "empty", "gold", "lava"]


def test_a_title_that_looks_like_a_tables_header_is_still_a_title():
    assert read("State, action, reward\n\nS.G\n").grid == ["S.G"]


def test_a_legend_gives_rewards():
    layout = read("map-payoffs.txt", legend="_:floor,5:goal=5,20:goal=20")
    assert [layout.all_tiles[symbol].reward for symbol in layout.grid[0][::5]] == [5, 20]
    assert layout.actions[solve(compile_layout(layout), 0.95).actions[2]] == "right"
    traps = read("-10 . S G", legend="-10:trap=-10,G:goal=2.5")
    assert [traps.all_tiles[symbol].reward for symbol in traps.grid[0][::3]] == [-10, 2.5]


def test_a_symbol_that_a_legend_adds_gives_no_meaning_to_the_same_symbol_in_the_file():
    assert refusal("20 . S b 30", legend="20:goal=20,30:goal=30").symbols == ["b"]


def test_a_refusal_lists_the_symbols_that_need_a_legend():
    assert pickle.loads(pickle.dumps(refusal("map-payoffs.txt"))).symbols == ["5", "_", "20"]


@pytest.mark.parametrize(
    "content",
    [
        "other-format.mdp",
        "import numpy as np\n\nprint(np.zeros(3))\n",
        "name,mark\nfirst student,7\nsecond pupil,10\n",
        '{"cells": [], "metadata": {}}',
    ],
)
def test_a_file_that_is_no_map_is_told_the_forms_and_offered_no_legend(content):
    detail = refusal(content).detail
    assert "not a map or a table" in detail
    assert "`P` and `R`" in detail
    assert "legend" not in detail


@pytest.mark.parametrize(
    "content",
    [
        "a,go,b,0.5,1\na,go,a,0.5,0\nb,go,a,1,0\n",
        "0;0;0,5;1;-1;False\n0;0;0,5;0;-1;False\n",
        "".join(f"{state} 0 {state + 1} 1 0\n" for state in range(30)),
    ],
)
def test_a_table_without_a_header_is_told_to_add_one(content):
    assert "needs a header" in refusal(content).detail


def test_a_map_in_digits_with_a_column_of_ones_is_still_asked_for_a_legend():
    assert refusal("2,0,1,0,3\n0,0,1,0,0\n1,0,1,0,0\n").code == "unknown_symbol"


def test_a_row_that_an_editor_cut_short_is_filled_with_floor():
    layout = read("spaces.txt", legend="B:goal")
    assert (layout.grid[2], steps_to_goal(layout)) == ("#.###..", 6)


def test_pacman_walks_to_the_food():
    assert steps_to_goal(read("small.lay")) == 5


def test_moving_ai_has_ground_where_a_layout_has_a_start_or_goal():
    assert read(MOVING_AI, start="0,0", goal="1, 2").grid == ["S.##", "..G#"]


def test_empty_cells_are_floor_inside_the_map_and_reported_outside_it():
    assert read("S;;\n;;\n;;G\n").grid == ["S..", "...", "..G"]
    layout = read(";;\nS;;G\n")
    assert layout.grid == ["S.G"]
    assert "left out" in layout.description


def test_a_base_gives_its_rules_and_symbols():
    lake = read("sfff\nfhfh\nfffh\nhffg\n", base="frozen-lake")
    assert (lake.base, lake.digest) == (None, catalogue()["frozen-lake"].digest)
    assert read("S1G", base="frozen-lake", legend="1:H").grid == ["SHG"]
    assert read(".A\nS.\n..\n..\n..", base="teleport-5x5").grid[0] == ".A"


def test_a_layout_in_json_keeps_its_settings():
    layout = read('{"base": "frozen-lake", "grid": ["SLG"], "tiles": {"L": {"kind": "trap"}}}')
    assert (layout.grid, layout.gamma) == (["SLG"], 0.99)
    assert read('{"family": {"kind": "maze", "size": 5}, "slip": 0.1}').n_states == 25


def test_a_legend_may_define_punctuation():
    assert read("S,:\n|,G", legend=",:floor,::trap,|:wall").grid == ["S.X", "#.G"]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("ragged.txt", {}, "row 1 has 3 cells, and the others have 4"),
        (". . G\n. #\nS . .", {}, "row 1 has 2 cells"),
        (" ...G\n.#.X\nS...", {}, "row 0 has 5 cells"),
        ("numbers.csv", {}, "'0' at row 0, column 0"),
        ("spaces.txt", {}, "`legend=B:KIND`"),
        ("%%%%%\n%PG.%\n%%%%%", {}, "'G' at row 1, column 2"),
        ("My map\nS.G", {}, "a title of one line and a blank line"),
        ("S,G,my own note", {}, "if it is a note"),
        ("...G\n\n.#.X\nS...", {}, "blank line splits the map at row 1"),
        ("####\n#S #\n\n# G#\n####", {}, "blank line splits the map at row 2"),
        (b"", {}, "empty"),
        (";;\n;;\n", {}, "blank"),
        (b"PK\x03\x04\x14\x00", {}, "save a workbook as CSV"),
        ("S.G".encode("utf-16-le"), {}, "UTF-8"),
        ('["S.G",]', {}, "line 1 column 8"),
        ('{"grid": ["SG"], "slip": 2}', {}, "`slip`"),
        ('{"grid": ["SG"], "base": "mine"}', {}, "not built in"),
        ("S.G", {"format": "json"}, "JSON is not valid"),
        (MOVING_AI, {}, "start=row,column"),
        (MOVING_AI[:-3], {}, "cut short"),
        (MOVING_AI, {"start": "0,2"}, "is a wall"),
        (MOVING_AI, {"start": "2,0"}, "outside the 2×4 map"),
        (MOVING_AI, {"start": "-1,0"}, "`row,column`"),
        ("S.G", {"goal": "0,1"}, "marks another goal"),
        ("4,5\n#####\n#S.G#\n#####", {}, "gives the size 4×5, but the map below it is 3×5"),
        ("S1G", {"legend": "1:wall=3"}, "a wall has none"),
        ("S1G", {"legend": "1:goal=much"}, "a reward is a number"),
        ("S1G", {"legend": "1=wall"}, "`1:wall,2:start`"),
        ("S1G", {"legend": "1:lava"}, "'lava' is not a meaning"),
        ("S1G", {"legend": "1:wall,1:floor"}, "two meanings"),
    ],
)
def test_a_refusal_names_the_cause(content, options, words):
    assert words in refusal(content, **options).detail


@pytest.mark.parametrize(
    "content",
    [
        "S" + "." * 1000,
        "S" + " " * 3000 + "G\n" + "#\n" * 3000,
        "S" + "\n" * 200_000 + "G",
        "S" + "," * 200_000 + "G",
        '["S' + "." * 1000 + '"]',
        "type octile\nheight 99999\nwidth 99999\nmap\n.",
    ],
    ids=["row", "to be filled", "lines", "cells", "json", "header"],
)
def test_too_many_cells_are_refused_before_they_are_made(content):
    tracemalloc.start()
    try:
        assert refusal(content).code == "too_large"
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_a_map_at_the_limit_is_read():
    assert read("S" + ", ." * 999).n_states == 1000


PIECES = [*'SG.#XAP%01 ,;\t\r"[]{}:é\ufeff', "\n", "\n\n", "sep=", "null", '"grid"', MOVING_AI]
PIECES += ["s,a,to,p,r\n", "0,0,1,1,2\n", "2,2\n"]
JSON = st.recursive(
    st.sampled_from(["null", "1", "-0.5", "true", '"SG"', '"S"', '""', '"frozen-lake"', "1e400"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
        | st.dictionaries(
            st.sampled_from(["grid", "tiles", "base", "table", "start", "wind", "S", "kind"]), inner
        ).map(lambda fields: "{" + ",".join(f'"{k}":{v}' for k, v in fields.items()) + "}")
    ),
    max_leaves=6,
)
NOISE = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
DAMAGED = st.builds(
    lambda data, at, noise, cut: data[:at] + noise.encode() + data[at + cut :],
    st.sampled_from([FILES[name] for name in sorted(FILES)]),
    st.integers(0, 40),
    NOISE.map(lambda noise: noise[:2]),
    st.integers(0, 3),
)
PLACES = st.sampled_from(["0,0", "1,2", "9,9", "x"])
OPTIONS = {
    "format": st.sampled_from(["text", "csv", "json", "pacman", "movingai", "transitions"]),
    "base": st.sampled_from(["frozen-lake", "teleport-5x5", "windy-5x5", "gambler"]),
    "legend": st.just(NUMBERS) | st.text("01S:, ", max_size=6),
    "start": PLACES,
    "goal": PLACES,
}


@given(
    st.binary(max_size=40) | DAMAGED | (NOISE | JSON).map(str.encode),
    st.just({}) | st.fixed_dictionaries({}, optional=OPTIONS),
)
@settings(derandomize=True, deadline=None, max_examples=500)
def test_any_file_gives_a_layout_or_a_refusal(data, options):
    try:
        outcome = compile_layout(read(data, **options)).table.starts
    except Refusal as error:
        outcome = error.detail.encode()
    assert 0 < len(outcome) < 1000


def test_column_numbers_without_row_numbers_are_not_taken_for_a_row():
    rows = "0,0,0,3\n0,1,0,4\n2,0,0,0\n"
    assert "header=False" in refusal("0,1,2,3\n" + rows, legend=NUMBERS).detail
    assert read(".,1,2,3\n" + rows, legend=NUMBERS).grid == [".#SG", *TRAP]

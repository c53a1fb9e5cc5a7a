import json

from hypothesis import given
from hypothesis import strategies as st

from rlcore.json_size import json_size

TEXTS = st.text('"\\[]{},é', max_size=4)
DOCUMENTS = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(TEXTS, inner, min_size=1),
    max_leaves=10,
)


def values_and_depth(document):
    if not isinstance(document, list | dict):
        return 0, 0
    entries = document.values() if isinstance(document, dict) else document
    values, depths = zip(*map(values_and_depth, entries), strict=True)
    return len(entries) + sum(values), 1 + max(depths)


@given(DOCUMENTS)
def test_it_counts_what_parsing_finds(document):
    assert json_size(json.dumps(document).encode()) == values_and_depth(document)


def test_a_string_and_a_list_may_span_megabytes():
    assert json_size(json.dumps([["[," * 2**20, [[0] * 2**21]]]).encode()) == (4 + 2**21, 4)

"""The tables that a job keeps."""

import io

import numpy as np

from tests.app.calls import ok, refused, run_job


def test_a_kept_table_is_read_as_json_and_as_a_file(api):
    path = run_job(api, layout="trap-4x3", episodes=20, runs=3, seed=0, keep=["q"])
    assert ok(api.get(path))["spec"]["keep"] == ["q"]
    for query in ({"run": 2}, {"at": 5}):
        q = ok(api.get(f"{path}/q", params=query))["q"]
        assert ok(api.get(f"{path}/tables/q", params=query))["table"] == q
        file = api.get(f"{path}/tables/q.npy", params=query).content
        assert np.load(io.BytesIO(file)).tolist() == q
    assert "it keeps q" in refused(api.get(f"{path}/tables/counts"), 404)

"""Turning the copies that the loop makes at its stops into outputs, metrics and snapshots."""

import numpy as np

from rlcore.arrays import Floats
from rlcore.learning.kept import stored_name
from rlcore.learning.lockstep.group import Group, Sample
from rlcore.learning.records import Chunk
from rlcore.learning.running.snapshots import snapshot_rows, ungraded
from rlcore.statistics.metrics import Runs
from rlcore.statistics.outputs import WEIGHTS, estimates_by_output


def output_arrays(group: Group, sample: Sample) -> dict[str, Floats]:
    """What the learner declares that it produces, from the copies of its tables."""
    produces, arrays = group.variant.produces, {}
    for name, estimates in estimates_by_output(produces).items():
        arrays[WEIGHTS if produces.linear else name] = sample.tables[estimates.table]
    if produces.policy == "own":
        arrays["probabilities"] = sample.tables["probabilities"]
    return arrays


def stored_arrays(group: Group, sample: Sample) -> dict[str, Floats]:
    """The outputs, and the tables that the job keeps."""
    kept = {stored_name(table): sample.tables[table] for table in group.variant.kept}
    return output_arrays(group, sample) | kept


def measure(group: Group, sample: Sample) -> Floats:
    """(metrics, copies) each of the variant's `point_metrics`, for each copy in the sample."""
    variant, metrics = group.variant, group.variant.point_metrics
    arrays = output_arrays(group, sample) if any(each.reads_outputs for each in metrics) else {}
    steps, measured = sample.variables["steps"], np.empty((len(metrics), len(sample.variables)))
    for rows, outputs in variant.by_world(group.worlds, steps, arrays, group.shared):
        runs = Runs(**vars(outputs), variables=sample.variables[rows], max_steps=variant.max_steps)
        for values, metric in zip(measured, metrics, strict=True):
            assert metric.measure
            values[rows] = np.resize(metric.measure(runs), len(runs.variables))
    return measured


def snapshot_chunks(group: Group, first: int, sample: Sample) -> list[Chunk]:
    """Snapshots are stored without grades, so that the job does not wait for them."""
    runs, arrays = sample.variables, stored_arrays(group, sample)
    at = runs["steps" if group.variant.by_steps else "episode"]
    rows = snapshot_rows(at, ungraded(len(runs)), runs["steps"])
    chunks = [Chunk(f"snapshot_{name}", first, array) for name, array in arrays.items()]
    return [Chunk("snapshots", first, rows), *chunks]

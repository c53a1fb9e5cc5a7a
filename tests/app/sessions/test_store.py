"""Saving many sessions at once."""

import asyncio
from contextlib import closing

import numpy as np

from app.lifecycle import Lifecycle
from app.sessions import store
from app.sessions.live import Totals
from app.sessions.specs import SessionSpec
from app.settings import Settings

SAVES = [1, 700, 2, 700, 3]  # The episodes in each save. They fill one chunk and begin another.


def test_each_session_gets_its_own_episodes_and_a_deleted_one_is_skipped(tmp_path):
    lifecycle = Lifecycle(settings := Settings(data=tmp_path))
    database, teacher = lifecycle.database, lifecycle.people.teacher
    spec = SessionSpec(layout="trap-4x3")
    create = (store.create, settings, teacher, spec, "trap-4x3", None, 9, None)
    returns = np.random.default_rng(0).random((70, sum(SAVES)))

    async def main():
        await lifecycle.people.load()
        await lifecycle.layouts.add_built_ins()
        ids = [(await database.write(*create, durable=False)).id for _ in returns]
        for count, stop in zip(SAVES, np.cumsum(SAVES).tolist(), strict=True):
            changes = []
            for id, own in zip(ids, returns, strict=True):
                episodes = [(each, 1, False) for each in own[stop - count : stop].tolist()]
                totals = Totals(stop, stop, 0, own[:stop].sum().item())
                changes.append(store.Unsaved(id, totals, episodes, [], False))
            await database.write(store.save, changes)
            await database.delete(store.delete, ids[0])
        return [await database.read(store.read, id, teacher) for id in ids]

    with closing(database):
        deleted, *rows = asyncio.run(main())
        assert deleted is None
        for row, own in zip(rows, returns[1:], strict=True):
            chunks = [each.rows for each in store.read_episodes(database.path, row.id, 0, 9999)]
            assert list(map(len, chunks)) == [1403, 3]
            assert np.concatenate(chunks)["returns"].tolist() == own.tolist()
            assert (row.episodes, row.return_sum) == (1406, own.sum())
            assert row.bytes == 1000 + sum(chunk.nbytes for chunk in chunks)

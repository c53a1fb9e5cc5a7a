"""An agent's snapshots and diagnosis, through the client and the command."""

import numpy as np


def test_the_client_and_the_command_show_the_same_agent(run, client):
    q = np.array([[0, 0, 0, 1.0], [0, 0, 0, 0]])
    with client.start_session(client.add_layout(["SG"]), max_steps=0, name="stuck") as session:
        session.reset()
        for _ in range(400):
            session.step("left")
        assert session.snapshot(q).text() == "→G\n"
        assert session.q().tolist() == q.tolist()
        assert session.diagnosis().findings[0].code == "stopped_exploring"
    assert "stuck" in run("sessions")
    assert "0% of its actions were optimal" in run("diagnose", session.id)
    np.save("q.npy", -q)
    assert "mistake" in run("snapshot", session.id, "q.npy")
    assert not session.policy().evaluation.optimal

"""What a browser on a shared computer needs from the server."""


def test_no_response_of_the_api_may_be_stored(lab, teacher):
    responses = [
        teacher.get("/me"),
        teacher.get("/layouts/trap-4x3/mdp.csv"),
        teacher.get("/jobs/none"),
        lab.client().get("/me"),
    ]
    assert [each.headers.get_list("cache-control") for each in responses] == [["no-store"]] * 4


def test_the_cookie_of_a_lab_on_another_port_is_ignored(lab):
    token, port = lab.settings["teacher_token"], lab.settings["port"]
    assert dict(lab.client(token).post("/sign-in").cookies) == {f"gridlab_token_{port}": token}
    other = {"Cookie": f"gridlab_token_{port + 1}={token}"}
    assert lab.client().get("/me", headers=other).status_code == 401


def test_a_join_is_repeated_only_with_its_own_key_and_until_the_token_is_replaced(lab, teacher):
    body = {"code": lab.settings["join_code"], "name": "Repeater", "retry_key": "a" * 22}
    first = lab.client().post("/join", json=body).json()
    assert lab.client().post("/join", json=body).json() == first
    assert lab.client(first["token"]).get("/me").json()["name"] == "Repeater"
    assert lab.client().post("/join", json=body | {"retry_key": "b" * 22}).status_code == 409
    teacher.delete(f"/class/students/{first['id']}/token")
    assert lab.client().post("/join", json=body).status_code == 409

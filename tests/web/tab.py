"""One browser tab on the page, and the things that a user does in it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.server import ROOT, WINDOWS, environment, eventually

LOST = "no response"  # It can be one of the expected statuses.
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 700}
GO_WITHIN = """(address) => new Promise((done) => {
    if (location.href === address) done();
    onhashchange = () => done();
    location.href = address;
})"""


class Tab:
    def __init__(self, context, server):
        self.server = server
        self.page = page = context.new_page()
        self.errors, self.requests, self.questions = [], [], []
        self.expected_statuses = set()  # Chromium logs every failed request as an error.
        context.grant_permissions(["clipboard-read"])
        page.set_default_timeout(60_000)
        page.on("console", self._note)
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("request", lambda request: self.requests.append((request.method, request.url)))
        page.on("dialog", self._answer)

    def _note(self, message):
        failure = re.search(r"responded with a status of (\d+)|(net::ERR)", message.text)
        status = failure and (int(failure[1]) if failure[1] else LOST)
        if message.type == "error" and status not in self.expected_statuses:
            self.errors.append(f"{message.text} at {message.location}")

    def _answer(self, dialog):
        if dialog.type != "confirm":
            self.errors.append(f"a script opened a dialog: {dialog.message}")
        self.questions.append(dialog.message)
        dialog.accept()

    def check_clean(self):
        """Since the last check, nothing has gone wrong and no other host has been asked."""
        errors, requests = self.errors, self.requests
        self.errors, self.requests, self.expected_statuses = [], [], set()
        assert errors == [], errors
        assert all(
            url.removeprefix("blob:").startswith("http://127.0.0.1:") for _, url in requests
        ), requests

    def visit(self, view):
        """Within the page, the old view stays for a moment after the address has changed."""
        address = f"{self.server.url}/#/{view}"
        if self.page.url.startswith(f"{self.server.url}/#"):
            self.page.evaluate(GO_WITHIN, address)
        else:
            self.page.goto(address)
        expect(self.page.locator("main:not([inert]) h1")).to_be_visible()

    def delete_what_is_shown(self, label="Delete"):
        """A request that is already on its way may reach the server after the deletion."""
        self.expected_statuses.add(404)
        self.press(label)

    def join(self, name):
        """Join the lab from its first screen, and return the token."""
        self.type("code", self.server.settings["join_code"])
        self.type("name", name)
        self.press("Join")
        token = self.page.locator(".token").inner_text()
        self.press("I have saved it")
        expect(self.page.locator("#account")).to_contain_text(name)
        return token

    def sign_in(self, token):
        self.page.locator("details").evaluate("details => details.open = true")
        self.type("token", token)
        self.press("Sign in")
        expect(self.page.locator("#account")).to_contain_text("Sign out")

    def back(self):
        """Press Back within the page, and wait until the view has changed."""
        self.page.evaluate("new Promise(done => { onhashchange = done; history.back(); })")
        expect(self.page.locator("main:not([inert]) h1")).to_be_visible()

    def comes_back(self):
        """The person returns from another window, which makes the page refresh what it shows."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def reload(self, once_address_has="#"):
        expect(self.page).to_have_url(re.compile(once_address_has))
        self.page.reload()

    @contextmanager
    def requests_held_back(self):
        """In this block, the page cannot notice a change on the server by one of its own checks."""
        self.page.route("**/v1/**", lambda route: None)
        yield
        self.page.unroute("**/v1/**")  # This lets the held requests go on.

    def eventually(self, condition):
        """Playwright reports requests and other events only while it is being called."""
        return eventually(lambda: self.page.evaluate("null") or condition())

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def field(self, name):
        return self.page.locator(f'[data-field="{name}"]')

    def box(self, name):
        return self.field(name).locator("input").first

    def type(self, name, text):
        self.box(name).fill(text)

    def choose(self, name, value):
        self.field(name).locator("select").first.select_option(value)

    def upload(self, name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content.encode()}
        self.page.locator("[type=file]").set_input_files(file)

    def plotted(self, number=0):
        """The traces of one of the view's charts."""
        chart = self.page.locator(".plot").nth(number)
        expect(chart.locator(".trace").first).to_be_attached()
        return chart.evaluate("chart => chart.data")

    def record(self, view):
        """The id in the address, once the address is that of a record in this view."""
        pattern = re.compile(rf"#/{view}/(\w+)")
        expect(self.page).to_have_url(pattern)
        return pattern.search(self.page.url)[1]

    def error(self, name):
        return self.field(name).locator("> .error")

    def statistic(self, name):
        return self.page.locator(f'dt:text-is("{name}") + dd')

    def download(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return download.value.path().read_bytes()

    def point_at(self, row, column):
        """Move the mouse to a cell of the view's grid."""
        floor = self.page.locator(".workspace > div .floor").first
        floor.scroll_into_view_if_needed()
        box = floor.bounding_box()
        side = box["width"] / (float(floor.get_attribute("width")) / 100)
        self.page.mouse.move(box["x"] + (column + 0.5) * side, box["y"] + (row + 0.5) * side)

    def paint(self, brush, *cells):
        """One stroke through these cells."""
        self.page.locator(".brushes").get_by_role("button", name=brush).first.click()
        self.point_at(*cells[0])
        self.page.mouse.down()
        for cell in cells[1:]:
            self.point_at(*cell)
        self.page.mouse.up()

    def asked(self, method, path):
        """How many requests had this method, and a path below /v1 that matches."""
        pattern = re.compile(rf"/v1{path}(\?|$)")
        return sum(own == method and bool(pattern.search(url)) for own, url in self.requests)

    def run_copied(self, language, **variables):
        """Copy the view's call, run it, and return what it printed."""
        if language == "curl" and WINDOWS:
            pytest.skip("this call needs a POSIX shell")
        self.press(language)
        self.page.locator(".takeaway").get_by_role("button", name=re.compile("^Cop")).click()
        code = self.page.evaluate("navigator.clipboard.readText()")
        command = ["bash", "-ec", code] if language == "curl" else [sys.executable, "-c", code]
        path = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
        variables = environment(**variables) | {"PYTHONPATH": path, "no_proxy": "*"}
        ran = subprocess.run(
            command, env=variables, cwd=self.server.folder, capture_output=True, encoding="utf-8"
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

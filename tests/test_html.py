"""The report page, in headless Chromium."""

import json
import os
import shutil
import subprocess
from contextlib import suppress

import pytest

import verify
from verify.api import report
from verify.checking.details import PICTURE
from verify.checking.results import Result, Scope
from verify.run.tally import Run
from verify.spec.claim import Verdict

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
FORGETS_THE_SIGN = """
    from verify import Types, add, overflowing, raise_if, strategy

    @strategy(ops=[add], types=Types.MIXED)
    def careless(op, a, b):
        result, overflow = overflowing(op, a, b.to(a.type))
        raise_if(overflow)
        return result
"""
# Resolves once the page has handled a change of its address.
OPENED = """new Promise((done) => {
    new MutationObserver(() => done(panel.innerText)).observe(panel, {childList: true});
    %s.click();
})"""


class Browser:
    """Chromium's debugging protocol, over a pair of pipes."""

    def __init__(self, profile):
        flags = ["--headless", "--disable-background-networking", "--disable-gpu", "--no-first-run"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        flags += ["--remote-debugging-pipe", f"--user-data-dir={profile}", "about:blank"]
        redirected = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        self.process = subprocess.Popen(
            ["sh", "-c", redirected, "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.session, self.events = {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log":
            self.call(f"{domain}.enable")

    def receive(self):
        data = b""
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "the browser has gone"
            data += byte
        self.events.append(json.loads(data))
        return self.events[-1]

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()

    def call(self, method, **params):
        self.send(method, **params)
        while "id" not in (reply := self.receive()):
            pass
        return reply["result"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not any(each.get("method") == "Page.loadEventFired" for each in self.events):
            self.receive()

    def ask(self, code):
        reply = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        problems = {"Runtime.exceptionThrown", "Log.entryAdded"}
        assert not [each for each in self.events if each.get("method") in problems]
        assert "exceptionDetails" not in reply
        return reply["result"].get("value")

    def click(self, selector):
        """The text of the panel that opens."""
        return self.ask(OPENED % f"document.querySelector({json.dumps(selector)})")

    def close(self):
        self.session = {}
        with suppress(BrokenPipeError):
            self.send("Browser.close")
        self.process.communicate(timeout=60)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def page_of(results, path):
    run = Run()
    for result in results:
        run.add(result)
    report(run, "html", path)
    return path


def cell(row, column):
    return f"table tr:nth-of-type({row + 2}) td:nth-of-type({column + 1}) a"


def test_the_picture_is_the_arithmetic(write):
    path = write("mine.py", FORGETS_THE_SIGN)
    (result,) = verify.check(path, function="i8_add_u8", details=True, fuzz=0, jobs=1)

    def pixel(a, b):
        fits, seems_to = -128 <= a + b <= 127, -128 <= a + (b ^ 128) - 128 <= 127
        return "X" if fits != seems_to else "." if fits else "s"

    assert result.details[PICTURE] == "".join(
        pixel(a, b) for a in range(-128, 128) for b in range(256)
    )


def test_a_cell_opens_its_obligation(browser, cli, write, tmp_path):
    write("mine.py", FORGETS_THE_SIGN)
    cli("check", "mine.py", "--types=i8,u8", "--fuzz=100", "--jobs=1", "--report=html=page.html")
    browser.open(tmp_path / "page.html")
    marks = "[...document.querySelectorAll('td')].map((cell) => cell.innerText).join('')"
    assert browser.ask(marks) == "+XX+"

    text = browser.click(cell(0, 0))
    for part in "i8_add_i8: proved", "65,536 cases", " ms", "define i8 @i8_add_i8", "integer form":
        assert part in text
    assert "(declare-const" in browser.ask("panel.textContent")
    assert browser.ask("panel.querySelector('canvas')") is None

    text = browser.click(cell(0, 1))
    assert "path through @i8_add_u8" in text
    assert "wrong: 32,768" in text
    row = "panel.querySelector('canvas').getContext('2d').getImageData(0, 200, 256, 1).data"
    greens = browser.ask(f"[...{row}]")[1::4]
    assert greens[20] == 255  # 72 + 20 is right.
    assert greens[230] < 50  # 72 + 230 is taken for 72 - 26.
    assert browser.ask("performance.getEntriesByType('resource').length") == 0


def test_users_text_is_not_markup(browser, tmp_path):
    text = "</script></pre><img src=x><i>&amp;"
    result = Result(text, text, reason=text, assumptions=(text,), details={text: text})
    browser.open(page_of([result], tmp_path / "page.html"))
    assert browser.click(".loose a").count(text) >= 5
    assert browser.ask("document.querySelectorAll('img, i').length") == 0


def test_ten_thousand_obligations(browser, tmp_path):
    types = [f"{sign}{width}" for sign in "iu" for width in range(8, 58)]
    sweep = (
        Result("swept", f"{a}_add_{b}", Verdict.PROVED, types=(a, b), scope=Scope.SWEEP)
        for a in types
        for b in types
    )
    browser.open(page_of([*sweep, Result("slow", "one")], tmp_path / "page.html"))
    visible = """[...document.querySelectorAll('.subject:not([hidden])')]
        .map((each) => [each.querySelector('b').innerText, each.open])"""
    assert browser.ask(visible) == [["slow", True], ["swept", False]]
    browser.ask("document.querySelector('.subject:not([open]) summary').click()")
    assert "u57_add_u56: proved" in browser.click(cell(99, 98))
    browser.ask("document.getElementById('problems').click()")
    assert browser.ask(visible) == [["slow", True]]

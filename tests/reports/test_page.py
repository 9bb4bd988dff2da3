import pytest

import causalarc
from tests.evaluators.support import problem, write_run
from tests.reports.chromium import PROGRAM, chromium

TRAP = "</script><img src=x onerror='window.sprung=1'><script>window.sprung=1</script>"
DOT = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="


def problems(right):
    many = [problem(k, "L1", right(k), theme=("even", "odd")[k % 2]) for k in range(150)]
    miss = {"attempts": [{"verdict": "wrong", "value": [[1, 0], [0, 4]], "reply": TRAP}]}
    code = {
        "verdict": "correct",
        "value": "def transform(g): ...",
        "evidence": {"fit": "3 of 3"},
        "findings": {TRAP: 7},
    }
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in (DOT, "http://127.0.0.1:9/x.png")]
    return [
        *many,
        problem("miss", "L3", False, miss, expected=[[1, 2], [3, 4]], theme=TRAP, note=TRAP),
        problem(
            "code", None, True, {"attempts": [code]}, form="program", messages=[{"role": "user", "content": parts}]
        ),
    ]


@pytest.mark.skipif(not PROGRAM, reason="needs chromium")
@pytest.mark.slow
def test_the_page_works_offline_and_keeps_foreign_text_as_text(tmp_path):
    runs = [
        write_run(tmp_path / "a", problems(lambda k: k != 141), TRAP),
        write_run(tmp_path / "b", problems(lambda k: k < 100), "second"),
    ]
    causalarc.report(runs, tmp_path / "report.html")
    with chromium() as page:
        page.open(tmp_path / "report.html")
        count = lambda: page.run("document.querySelector('#count').textContent").split()[-1]  # noqa: E731
        assert "prompt 0" in page.wait_for_problem("0:ar0:all")
        assert page.run("document.images[0].id == 'ladder' && document.images[0].naturalWidth > 0")
        assert "99.3% 149/150" in page.run("document.querySelector('table').textContent")
        assert (count(), page.run("document.querySelectorAll('#list button').length")) == ("152", 20)
        page.run("document.querySelector('#next').click()")
        page.wait_for_problem("20:ar0:all")

        page.choose("verdict", "wrong")
        page.choose("theme", "odd")
        assert "prompt 141" in page.wait_for_problem("141:ar0:all")
        assert count() == "1"
        page.choose("run", "second")
        assert count() == "25"

        page.choose("theme", TRAP)
        view = page.wait_for_problem("miss:cr0:all")
        assert f"reply{TRAP}" in view
        assert "wrong cells: 2" in view
        crosses = page.run("document.querySelector('#detail path').getAttribute('d')")
        assert [cross.split("l")[0] for cross in crosses.split("M")[1:]] == ["1.25 0.25", "0.25 1.25"]

        page.choose("theme", "any")
        page.choose("verdict", "any")
        page.choose("id", "CODE")
        view = page.wait_for_problem("code:ps0:all")
        assert all(text in view for text in ("def transform(g)", "3 of 3", f"findings: {TRAP}7"))
        assert page.run("[...document.querySelectorAll('#detail img')].map((image) => image.src)") == [DOT]

        assert page.run("window.sprung") is None
        assert page.heard("Runtime.exceptionThrown") == page.heard("Log.entryAdded") == []
        assert {r["request"]["url"].split(":")[0] for r in page.heard("Network.requestWillBeSent")} == {"file", "data"}

"""The package as a user gets it: in a new environment, away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from causalarc.generators.suites import RELEASES

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source archive, so that what the archive lacks is missed."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def test_the_demo_works_from_a_wheel(wheel, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "pip", "install", "--quiet", "--no-compile", wheel, cwd=tmp_path)
    home = run(programs / "python", "-c", "import causalarc; print(causalarc.__file__)", cwd=tmp_path)
    assert Path(home.strip()).resolve().is_relative_to(tmp_path.resolve())

    printed = run(programs / "causalarc", "demo", "-o", "demo", cwd=tmp_path)
    page = (tmp_path / "demo" / "report.html").read_text("utf-8")
    for word in ("L1", "L2", "L3", "carry-over"):
        assert word in printed
        assert word in page
    checked = json.loads(run(programs / "causalarc", "validate", "demo/tasks.jsonl", "--json", cwd=tmp_path))
    assert checked["recomputed"] == checked["tasks"] > 0


def test_the_wheel_has_the_type_marker_the_templates_and_the_releases(wheel):
    templates = {path.relative_to(CHECKOUT).as_posix() for path in CHECKOUT.glob("causalarc/*/templates/*")}
    assert {"causalarc/prompts/templates/cr.txt", "causalarc/reports/templates/report.html"} <= templates
    releases = {f"causalarc/generators/releases/{name}.jsonl.xz" for name in RELEASES}
    with zipfile.ZipFile(wheel) as archive:
        assert {"causalarc/py.typed", *templates, *releases} - set(archive.namelist()) == set()


@pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url_gives_the_same_files(wheel, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", f"git+{CHECKOUT.as_uri()}", cwd=tmp_path)
    with zipfile.ZipFile(wheel) as built, zipfile.ZipFile(tmp_path / wheel.name) as cloned:
        assert sorted(cloned.namelist()) == sorted(built.namelist())

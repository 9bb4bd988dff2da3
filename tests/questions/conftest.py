import tomllib
from pathlib import Path

import pytest

import causalarc
from causalarc.questions import registry

PLUGIN = Path(causalarc.__file__).parents[1] / "examples" / "question_plugin"


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    registry.built_in()
    monkeypatch.setattr(registry, "_kinds", dict(registry._kinds))
    yield
    registry._found_or_not.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Writes what pip would, for a package with these entry points."""

    def install(points):
        record = tmp_path / "site" / "plugin-1.0.dist-info"
        record.mkdir(parents=True)
        (record / "METADATA").write_text("Name: plugin\nVersion: 1.0\n")
        lines = "".join(f"{name} = {target}\n" for name, target in points.items())
        (record / "entry_points.txt").write_text(f"[causalarc.questions]\n{lines}")
        monkeypatch.syspath_prepend(record.parent)

    return install


@pytest.fixture
def plugin(install, monkeypatch):
    install(tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]["causalarc.questions"])
    monkeypatch.syspath_prepend(PLUGIN)
    return PLUGIN


@pytest.fixture(scope="session")
def circuits():
    return causalarc.generate("circuit", n=6, options={"level": 1, "null_effects": 0})

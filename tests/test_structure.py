"""What the import contract cannot say. Imports inside functions count as any other."""

import ast
import re
from collections import defaultdict, namedtuple
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import causalarc

PACKAGE = Path(causalarc.__file__).parent
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
Module = namedtuple("Module", "text imports classes")


@pytest.fixture(scope="module")
def modules():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        tree = ast.parse(text := path.read_text("utf-8"))
        classes = [node.name for node in tree.body if isinstance(node, ast.ClassDef)]
        found[name] = Module(text, set(imports_in(tree)), classes)
    return found


def imports_in(node):
    """Those that can run, so none under `if TYPE_CHECKING`."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
        for block in BLOCKS:
            for child in getattr(node, block, ()):
                yield from imports_in(child)


def test_no_import_goes_round_in_a_circle(modules):
    graph = {
        name: {target if target in modules else target.rpartition(".")[0] for target in module.imports}
        for name, module in modules.items()
    }
    assert "causalarc.reports.task_figure" in graph["causalarc.api"]  # which imports it inside a function
    TopologicalSorter(graph).prepare()


def test_only_the_registries_import_a_module_by_its_name(modules):
    """Such an import would be hidden from the contract, and from the test above."""
    by_name = re.compile(r'resolve_name|import_module\(f?"(causalarc|\{__package__)')
    users = {name for name, module in modules.items() if by_name.search(module.text)}
    registries = {"causalarc.scms.registry", "causalarc.questions.registry"}
    assert users == {"causalarc", "causalarc.cli", "causalarc.hooks", *registries}


def test_no_two_classes_have_one_name(modules):
    homes = defaultdict(set)
    for name, module in modules.items():
        for defined in module.classes:
            homes[defined].add(name)
    # Users' programs import both of these, as the manual has always told them to.
    documented = {"Entry": {"causalarc.scms.regions", "causalarc.datasets.loader"}}
    assert {name: places for name, places in homes.items() if len(places) > 1} == documented

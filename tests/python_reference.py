"""Makes docs/python.md from the public names' signatures and docstrings. Run this module to write it again."""

import ast
import inspect
import pkgutil
import textwrap

from tests.manual import DOCS

_HEAD = """# Python reference

Look up a function or a class here. This page is made from the docstrings, so `help(causalarc.evaluate)` says the same,
with the types. For whole examples, see the pages that the [README](../README.md#manual) lists. The declarations of a
world are in [Worlds](worlds.md), and the parts of a kind of question in [Extending](extending.md).
"""
# Each name is under `causalarc`. A class lists the methods after its colon, or else all that have a docstring.
SECTIONS = {
    "Make and load tasks": "generate load save show Task LabelTask",
    "Score a solver": """evaluate horizon make_prompts score score_submission
        Run:summary,table,records,problems,messages report reports.report.Report:names,markdown,latex,csv,save
        InputError""",
    "Models": "Endpoint Traffic LocalModel Model models.metered.MeteredModel:send Reply",
    "Write a solver": """Solver Problem:grids problems.problem.Example problems.problem.Query Solution Attempt
        PromptImage Labelled Scene Thing Drawing""",
    "Worlds and labs": """world
        SCM:probability,posterior,sample_units,units_of,run,do,counterfactual,describe,graph,equations,latex,to_dot
        scms.Posterior Episode ActionError""",
    "Run programs": "Sandbox Limits",
    "Read datasets": "Source:entries Loader Entry File shared_tasks",
    "Train a model": "train TTTSolver training.streams.Stream training.rewards.Reward",
    "Augment, search and combine": """Augmentation:count,variants View:grid AugArc solvers.search.SearchSolver
        Ensemble: Member: load_ensemble combine""",
    "Study errors": "TwoStage Perceiver ModelPerceiver attribute",
}
NAMES = [entry.partition(":")[0] for entries in SECTIONS.values() for entry in entries.split()]


def python_reference():
    index, parts = ["| section | names |", "|---|---|"], []
    for title, entries in SECTIONS.items():
        names = [entry.partition(":")[0].rpartition(".")[2] for entry in entries.split()]
        index.append(f"| [{title}](#{title.lower().replace(',', '').replace(' ', '-')}) | `{'`, `'.join(names)}` |")
        parts += [f"## {title}", *map(_entry, entries.split())]
    return "\n\n".join([_HEAD.strip(), "\n".join(index), *parts]) + "\n"


def _entry(entry):
    name, chooses, chosen = entry.partition(":")
    source = inspect.getsource(pkgutil.resolve_name(f"causalarc.{name}"))
    [node] = ast.parse(source).body
    assert ast.get_docstring(node), f"{name} has no docstring"
    methods = {part.name: part for part in node.body if isinstance(part, ast.FunctionDef)}
    if isinstance(node, ast.FunctionDef) or "__init__" in methods:
        shown = textwrap.fill(_call(f"causalarc.{name}", methods.get("__init__", node)), 110, subsequent_indent="    ")
    else:
        fields = [part for part in node.body if isinstance(part, ast.AnnAssign) and part.target.id[0] != "_"]
        shown = "\n    ".join([f"causalarc.{name}", *(_field(part, source.splitlines()) for part in fields)])
    documented = [name for name, method in methods.items() if name[0] != "_" and ast.get_docstring(method)]
    listed = [methods[name] for name in (filter(None, chosen.split(",")) if chooses else documented)]
    lines = [f"- **`{_call(f'.{one.name}', one)}`** {' '.join(ast.get_docstring(one).split())}" for one in listed]
    parts = [f"### {node.name}", f"```text\n{shown}\n```", ast.get_docstring(node), "\n".join(lines)]
    return "\n\n".join(filter(None, parts))


def _call(name, function):
    if any("property" in ast.unparse(decorator) for decorator in function.decorator_list):
        return name
    function.args.args = [argument for argument in function.args.args if argument.arg not in ("self", "cls")]
    for argument in ast.walk(function.args):
        argument.annotation = None
    return f"{name}({ast.unparse(function.args)})"


def _field(node, lines):
    """Its name and type, any plain default, and the comment on its line."""
    value = ast.unparse(node.value) if isinstance(node.value, ast.Constant | ast.Tuple) else "..."
    default, remark = f" = {value}" if node.value else "", "".join(lines[node.lineno - 1].partition("  # ")[1:])
    return f"{node.target.id}: {ast.unparse(node.annotation)}{default}{remark}"


if __name__ == "__main__":
    (DOCS / "python.md").write_text(python_reference(), "utf-8")

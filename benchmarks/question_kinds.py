"""For the settings open, graph, nested and chance: whether an answer can be guessed, and what a question costs.

    python -m benchmarks.question_kinds [SUITE[:EQUATIONS:LEVEL]=TASKS]...

It exits with 1 if `ideal` is ever wrong or if, among 100 questions or more, over a quarter have one answer.
"""

import sys
from collections import Counter
from time import process_time

from benchmarks.mistakes import tasks_of
from causalarc.prompts.cases import Composer
from causalarc.solvers.ideal import Ideal

KINDS = ("open", "graph", "nested", "chance")
SUITES = (
    *("circuit:hidden:1=100", "circuit:hidden:4=100", "circuit:hidden:14=2"),
    *("circuit:shown:1=100", "circuit:shown:4=100", "circuit:shown:10=2", "composed=20", "ladder=40"),
)


def main(suites):
    print("| tasks | setting | asked of | questions | ideal | commonest answer | best baseline | CPU ms a task |")
    passed = True
    for suite, _, n in (each.partition("=") for each in suites or SUITES):
        tasks = tasks_of(suite, int(n))
        for kind in KINDS:
            start, composer = process_time(), Composer([kind])
            drawn = [composer.cases_of(task, suite) for task in tasks]
            cost, cases = (process_time() - start) / len(tasks), [case for own in drawn for case in own]
            if not cases:
                continue
            right, hits = 0, Counter()
            for case in cases:
                [attempt] = Ideal().solve(case.problem_with("class"), 1).attempts
                right += case.question_type.score(case.question.expected, attempt.value, None).value == 1
                hits.update(case.question_type.shortcuts(case.question, case.problem, None))
            commonest = max(Counter(case.question.answer for case in cases).values())
            shares = " | ".join(f"{count / len(cases):.0%}" for count in (right, commonest, max(hits.values())))
            asked = f"{sum(map(bool, drawn))} of {n}"
            print(f"| {suite} | {kind} | {asked} | {len(cases)} | {shares} | {cost * 1000:.0f} |", flush=True)
            passed &= right == len(cases) and (len(cases) < 100 or commonest <= len(cases) / 4)
    return passed


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))

"""`an.cached` and the audit of reads, in a real IPython shell in a subprocess."""

import json
import os
import subprocess
import sys

import pytest

from analysis import audit
from analysis.project import pre_render
from analysis.project.book import open_book
from analysis.project.invocation import Invocation
from tests.support.environment import ROOT
from tests.support.projects import format_page, write_file

IMPORTS = "import functools, importlib, os, sys\nimport numpy as np\nimport analysis as an"


def execute_cells(root, *cells):
    """Return the words that `cells` print as the chapter `index`, and the untracked inputs that they read."""
    write_file(root / "index.qmd", format_page(*cells))
    audit.get_log_path(root, "index").unlink(missing_ok=True)
    pre_render.publish_state(open_book(), Invocation(os.getpid()), {})
    output = subprocess.check_output(
        [sys.executable, "-B", "-m", "tests.support.kernel", "index"],
        input=json.dumps([IMPORTS, *cells]),
        env=os.environ | {"PYTHONPATH": str(ROOT), "LOKY_MAX_CPU_COUNT": "2"},
        text=True,
    )
    return output.split(), audit.read_log(root, "index")


def define_cached(expression, calls="print(compute())"):
    return f"@an.cached\ndef compute(value=None):\n    print('ran')\n    return {expression}\n{calls}"


def test_a_result_is_reused_until_an_earlier_cell_or_a_project_file_changes(store, root):
    compute = define_cached("np.fromfile('data.txt', sep=' ').sum() + eval('offset')")
    write_file(root / "data.txt", "1")
    assert execute_cells(root, "offset = 10", compute) == (["ran", "11.0"], [])
    assert execute_cells(root, "offset = 10", compute, "print('later')")[0] == ["11.0", "later"]
    assert execute_cells(root, "offset = 20", compute)[0] == ["ran", "21.0"]
    write_file(root / "data.txt", "2")
    assert execute_cells(root, "offset = 10", compute)[0] == ["ran", "12.0"]


@pytest.mark.parametrize(
    ("definition", "expression"),
    [
        ("import pandas as pd\nlimit = {}", "len(pd.DataFrame(dict(x=[1, 2, 3])).query('x <= @limit'))"),
        ("class Model:\n    def predict(self):\n        return {}", "Model().predict()"),
        ("@functools.cache\ndef helper():\n    return {}", "helper()"),
        ("helper = functools.partial(max, 0, {})", "helper()"),
    ],
)
def test_an_edit_to_any_earlier_definition_is_seen(store, root, definition, expression):
    for value in "12":
        assert execute_cells(root, definition.format(value), define_cached(expression))[0] == ["ran", value]


def test_draws_from_a_global_generator_are_those_of_uncached_code(store, root):
    cells = ["rng = np.random.default_rng(1)", define_cached("rng.random()", "print(compute(), compute(), compute())")]
    first, _ = execute_cells(root, *cells)
    second, _ = execute_cells(root, *cells, "print(rng.random())")
    assert len(set(first[3:])) == 3 and second[:6] == first and second[6] not in first


def test_repeated_calls_and_parallel_calls_keep_their_own_results(store, root):
    cell = define_cached("next(counter)", "print(compute(), compute(), *an.in_parallel(compute, [5], threads=True))")
    assert execute_cells(root, "counter = iter(range(9))", cell)[0] == ["ran"] * 3 + list("012")
    assert execute_cells(root, "counter = iter(range(9))", cell)[0] == list("012")


OUTSIDE_READS = {
    "open(os.path.join(os.pardir, 'payroll [2024]' + '.txt')).read()": "payroll [2024].txt",
    "os.listdir(os.path.join(os.pardir, 'lib'))": "lib",
    "sys.path.append(os.path.join(os.pardir, 'lib')); importlib.import_module('helper')": "helper.py",
    "import sqlite3; sqlite3.connect(os.path.join(os.pardir, 'games.db'))": "games.db",
    "open('.hidden' + 'x'[1:]).read()": ".hidden",
    "os.getenv('SEASON')": "SEASON",
    "os.system('true')": "subprocess",
    "an.in_parallel(lambda name: open(os.path.join(os.pardir, name)).read(), ['worker.txt'] * 2)": "worker.txt",
}


def test_every_kind_of_untracked_read_is_logged_and_disables_the_cache(store, root):
    for name in ("payroll [2024].txt", "lib/helper.py", "worker.txt", "my book/.hidden"):
        write_file(root.parent / name, "x = 1")
    words, log = execute_cells(root, *(f"{code};" for code in OUTSIDE_READS), define_cached("1"))
    assert [name for name in OUTSIDE_READS.values() if not any(line.endswith(name) for line in log)] == []
    assert words[-2:] == ["ran", "1"]
    for text in ("old", "new"):
        write_file(root.parent / "worker.txt", text)
        cell = define_cached("open(os.path.join(os.pardir, 'worker' + '.txt')).read()")
        assert execute_cells(root, cell)[0] == ["ran", text]


def test_libraries_temporary_files_and_project_files_are_not_logged(store, root):
    write_file(root / "lib/helper.py", "x = 1")
    _, log = execute_cells(
        root,
        "sys.path.append('lib'); import helper, tempfile; os.listdir('lib');",
        "games = an.simulate_league().games; an.fit_poisson(games[:500]); an.published();",
        "an.plot_intervals(an.fit_poisson(games[:500]).teams, 'team', 'score', 'Score')._repr_svg_();",
        "an.in_parallel(lambda count: an.fit_poisson(games[:count]).cutoff, [300, 400]);",
    )
    assert log == []

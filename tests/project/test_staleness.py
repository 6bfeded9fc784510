"""Ordinary edits and Quarto options, through real renders of a two-page book."""

import os
import signal
import subprocess
import time
import zipfile

import pytest

from tests.support.projects import format_page, read_files, replace_text, run_quarto, write_file

pytestmark = pytest.mark.slow
START = "import analysis as an\nan.start_chapter()"


def render(root, *arguments, target="."):
    process = run_quarto(root / target, *arguments)
    assert process.returncode == 0, process.stderr
    return process.stderr


def read_page(root, name="index"):
    return (root / "_site" / f"{name}.html").read_text()


def test_inputs_inside_and_outside_the_project_are_never_stale(root):
    write_file(root / "index.qmd", format_page("%run helper.py", "print('inside', value * 11)"))
    outside_code = "import os\nprint('outside', open(os.path.join(os.pardir, 'a' + '.txt')).read())"
    write_file(root / "chapters/other.qmd", format_page(outside_code))
    write_file(root / "helper.py", "value = 1")
    write_file(root.parent / "a.txt", "one")
    assert "a.txt, so it is executed on every render" in render(root)

    write_file(root.parent / "a.txt", "two")
    assert "Computed: other\n" in render(root)
    assert "outside two" in read_page(root, "chapters/other")

    write_file(root / "helper.py", "value = 2")
    render(root)
    assert "inside 22" in read_page(root)


def test_a_page_rendered_alone_is_stored_and_undoing_its_edit_invalidates_it(root):
    write_file(root / "index.qmd", format_page(START, "print(6 * 7)"))
    write_file(root / "chapters/other.qmd", format_page(START, "print(111 * 2)"))
    assert "on every render" not in render(root)
    replace_text(root / "chapters/other.qmd", "111 * 2", "111 * 3")
    render(root, target="chapters/other.qmd")
    assert "333" in read_page(root, "chapters/other") and "42" in read_page(root)
    assert "Computed: none" in render(root)

    replace_text(root / "chapters/other.qmd", "111 * 3", "111 * 2")
    render(root, target="index.qmd")
    assert "Out of date" in read_page(root, "chapters/other")

    replace_text(root / "_quarto.yml", ", chapters/other.qmd", "")
    render(root)
    assert not (root / "_site/chapters").exists()


def test_profiles_parameters_and_other_formats(root):
    cells = [
        "#| tags: [parameters]\nfactor = 1",
        "from analysis import report\nprint('seed', report.settings().seed * factor)",
    ]
    write_file(root / "index.qmd", format_page(*cells))
    write_file(root / "chapters/other.qmd", "# No code\n")
    write_file(root / "_quarto-x.yml", "analysis: {seed: 7}")
    render(root, "--profile", "x")
    assert "seed 7" in read_page(root)
    render(root, "-P", "factor:5")
    assert "seed 5" in read_page(root)
    render(root)
    assert "seed 1" in read_page(root)

    assert "Computed: none" in render(root, "--to", "docx")
    assert b"seed 1" in zipfile.ZipFile(root / "_site/report.docx").read("word/document.xml")
    assert "--to typst" in run_quarto(root, "--to", "pdf").stderr


def test_a_failed_or_killed_render_keeps_the_site_and_the_stored_results(root):
    render(root)
    before = read_files(root / "_site"), read_files(root / "_freeze")
    write_file(root / "index.qmd", format_page("3"))
    write_file(root / "chapters/other.qmd", format_page("1", "#| label: divide\n1 / 0"))
    error = run_quarto(root).stderr
    assert all(text in error for text in ("chapters/other.qmd failed", "divide", "ZeroDivisionError"))
    assert (read_files(root / "_site"), read_files(root / "_freeze")) == before

    marker = root.parent / "started"
    write_file(root / "index.qmd", format_page(f"import time\nopen({str(marker)!r}, 'w')\ntime.sleep(60)"))
    with subprocess.Popen(["quarto", "render"], start_new_session=True, stderr=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + 120
        while not marker.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGKILL)
    assert marker.exists()
    assert (read_files(root / "_site"), read_files(root / "_freeze")) == before


def test_a_chapter_reads_the_file_that_an_earlier_one_writes(root):
    write_file(root / "index.qmd", format_page("import time\ntime.sleep(2)\nopen('shared.txt', 'w').write('first');"))
    write_file(root / "chapters/other.qmd", format_page("print(open('shared.txt').read() * 2)"))
    render(root)
    assert "firstfirst" in read_page(root, "chapters/other")
    replace_text(root / "index.qmd", "first", "second")
    render(root)
    assert "secondsecond" in read_page(root, "chapters/other")


def test_a_result_computed_while_its_input_was_edited_is_not_reused(root):
    write_file(root / "value.txt", "1")
    edit_during_read = (
        "open('value.txt', 'w').write('2'); value = open('value.txt').read(); open('value.txt', 'w').write('1');"
    )
    write_file(root / "index.qmd", format_page(START, edit_during_read))
    write_file(root / "chapters/other.qmd", "# No code\n")
    render(root, target="index.qmd")
    assert "Computed: index" in render(root)

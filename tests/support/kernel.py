"""Runs cells as an audited kernel does, without Quarto: `python -m tests.support.kernel CHAPTER < cells.json`."""

import json
import os
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from analysis import audit

if __name__ == "__main__":
    execute_info = Path(".quarto/execute-info.json")
    execute_info.write_text(json.dumps({"document-path": f"{sys.argv[1]}.qmd", "format": {"metadata": {}}}))
    os.environ["QUARTO_EXECUTE_INFO"] = str(execute_info.resolve())
    os.environ[audit.ROOT_VARIABLE] = str(Path.cwd())
    os.environ[audit.CHAPTER_VARIABLE] = sys.argv[1]
    shell = InteractiveShell.instance()
    audit.start_kernel_audit(shell)
    for cell in json.load(sys.stdin):
        shell.run_cell(cell, store_history=True).raise_error()

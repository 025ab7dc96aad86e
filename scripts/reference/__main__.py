"""Write the reference pages into a folder: `python -m scripts.reference docs`."""

import sys
from pathlib import Path

from scripts.reference.pages import render_pages

folder = Path(sys.argv[1])
for file_name, text in render_pages().items():
    (folder / file_name).write_text(text, encoding="utf-8")

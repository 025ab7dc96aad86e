"""The list of generated pages."""

from scripts.reference import api_page, commands_page

_NOTICE = "<!-- `make docs` generates this page. Edit the code, not this file. -->"
# Each function returns a page's blocks: its headings, paragraphs, tables and code blocks.
GENERATED_PAGES = {"commands.md": commands_page.page_blocks, "api.md": api_page.page_blocks}


def render_pages() -> dict[str, str]:
    """Return the Markdown text of each generated page, by file name."""
    pages = {}
    for file_name, page_blocks in GENERATED_PAGES.items():
        blocks = [block for block in page_blocks() if block]
        pages[file_name] = "\n\n".join([_NOTICE, *blocks]) + "\n"
    return pages

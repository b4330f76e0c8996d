"""Sphinx's settings. The source directory is the repository's root, so links work as they do on a git host."""

import re
import sys
from pathlib import Path

from sphinx.application import Sphinx

sys.path.insert(0, str(Path(__file__).parents[2] / "sdk/python/src"))

project = "dialgym"
root_doc = "README"
include_patterns = ["*.md", "docs/**"]
exclude_patterns = [".*", "build*", "dist", "runs"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 4
highlight_language = "none"
smartquotes_action = "D"  # Dashes only: docstrings quote Python strings.
suppress_warnings = ["misc.highlighting_failure"]  # Pygments has no lexer for CSV or Mermaid.

default_role = "code"
autodoc_default_options = {"members": True, "show-inheritance": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_mock_imports = ["stable_baselines3", "torch"]
napoleon_custom_sections = [("Keywords", "params_style"), ("Class attributes", "params_style")]
napoleon_use_ivar = True
python_use_unqualified_type_names = True
maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "dialgym"
html_extra_path = ["index.html"]
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
html_theme_options = {"top_of_page_buttons": list[str]()}


def format_navigation(readme: str) -> str:
    """Returns a toctree for each subsection of the README, with the pages that begin the rows of its table."""
    toctrees = ""
    for caption, body in re.findall(r"^### (.+)\n((?:(?!#).*\n)+)", readme, re.MULTILINE):
        pages = re.findall(r"^\| \[(.+?)\]\((\S+)\.md\)", body, re.MULTILINE)
        entries = "".join(f"{title} <{path}>\n" for title, path in pages)
        toctrees += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"
    return toctrees


def convert_source(app: Sphinx, docname: str, source: list[str]) -> None:
    """Adds the markup that only Sphinx reads, so that the pages themselves stay plain Markdown."""
    source[0] = re.sub(r'^```(\w+) title="(.+)"$', r"```{code-block} \1\n:caption: \2\n", source[0], flags=re.MULTILINE)
    if docname == root_doc:
        source[0] += format_navigation(source[0])


def skip_tuple_field(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """A named tuple's signature already shows its fields."""
    return (member.__doc__ or "").startswith("Alias for field number") or None


def setup(app: Sphinx) -> None:
    app.connect("source-read", convert_source)
    app.connect("autodoc-skip-member", skip_tuple_field)

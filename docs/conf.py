"""The manual as a site: python -m sphinx -W docs build/site"""

import inspect
import re

import irmetrics
from irmetrics.hints import EvaluateOptions

project = "irmetrics"
release = irmetrics.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc"]
html_theme = "furo"
html_show_copyright = False
exclude_patterns = ["**/.ipynb_checkpoints"]
html_static_path = ["site.css"]
html_css_files = ["site.css"]
smartquotes_action = "D"  # only dashes: the quotes of "id" are Python's

myst_heading_anchors = 3
nb_execution_mode = "force"
nb_execution_timeout = 120
nb_execution_raise_on_error = True

default_role = "literal"  # docstrings put code in single backticks
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "inherited-members": "Mapping,tuple,Exception,BaseException,object",  # from all but these
}
autoclass_content = "both"
autodoc_member_order = "groupwise"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"


def as_restructured_text(app, kind, name, thing, options, lines):
    """Docstrings are plain text, with a line "name: text" for each argument."""
    arguments = set()
    if kind in ("function", "method", "class"):
        arguments = set(inspect.signature(thing).parameters)
        if "options" in arguments:
            arguments |= EvaluateOptions.__annotations__.keys()
    if lines[:1] and lines[0].startswith("Alias for field"):  # Python's own, for a named tuple
        lines.clear()
    for at, line in enumerate(lines):
        if line.startswith(">>>"):
            break
        line = re.sub(r"(`[^`]*`)|[|*]", lambda found: found[1] or "\\" + found[0], line)
        argument, colon, text = line.partition(": ")
        lines[at] = f":param {argument}: {text}" if colon and argument in arguments else line


def without_private_arguments(app, kind, name, thing, options, signature, returned):
    """Only the library makes a class whose arguments begin with an underscore."""
    return ("", None) if signature and signature.startswith("(_") else None


def setup(app):
    app.connect("autodoc-process-docstring", as_restructured_text)
    app.connect("autodoc-process-signature", without_private_arguments)

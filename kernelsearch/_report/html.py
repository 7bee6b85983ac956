"""The templates, which escape all text."""

import re
from functools import cache
from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kernelsearch._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["percent"] = "{:.0%}".format
    environment.filters["file_name"] = _file_name
    environment.filters["split_at_flags"] = re.compile(r"(?<= )(--[a-z-]{1,20})").split
    return environment


def _file_name(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower().replace("γ", "gamma")))[:100]

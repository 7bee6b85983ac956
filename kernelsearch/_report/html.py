"""The templates, which escape all text."""

from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kernelsearch._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["number"] = lambda value, spec: "–" if value is None else f"{value:{spec}}"
    return environment.get_template(template).render(values)

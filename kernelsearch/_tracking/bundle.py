"""The copy of this package that a logged model runs on."""

import hashlib
import re
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(r"^( *from )kernelsearch\b", re.MULTILINE)


def write_bundle(folder: Path) -> tuple[Path, Path]:
    """Write the package and the script that loads a model with it, and return their paths.

    MLflow puts a model's code first on the import path. So the copy is named after its content:
    it hides neither an installed kernelsearch nor another model's code, and neither hides it.
    """
    sources = {
        path.relative_to(_PACKAGE): path.read_text(encoding="utf-8")
        for path in sorted(_PACKAGE.rglob("*.py"))
    }
    name = f"kernelsearch_{hashlib.sha256(''.join(sources.values()).encode()).hexdigest()[:12]}"
    for path, source in sources.items():
        copy = folder / name / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(_OWN_IMPORT.sub(rf"\1{name}", source), encoding="utf-8")
    return folder / name, folder / name / "_tracking" / "served.py"

"""Messages on standard error."""

import shutil
import sys
from textwrap import TextWrapper


def printable(text: object) -> str:
    """Spell out the control characters with which a label could take over the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def note(message: str) -> None:
    """Print above any bar, wrapped if it goes to a terminal."""
    from tqdm import tqdm

    lines = [printable(line) for line in message.split("\n")]
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        wrapper = TextWrapper(
            width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
        )
        lines = list(map(wrapper.fill, lines))
    tqdm.write("\n".join(lines), file=sys.stderr)
    sys.stderr.flush()

"""Rendering of a transcript as text or as an image."""

import textwrap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .escaping import escape_control_characters

RENDER_MODES = ["ansi", "rgb_array"]

_FRAME_SIZE = (640, 480)  # Constant, as video encoders require.
_MARGIN_PIXELS = 8
_LINE_HEIGHT_PIXELS = 14
_COLUMN_COUNT = 104  # The font is 6 pixels wide.


def validate_render_mode(render_mode: str | None) -> str | None:
    if render_mode is not None and render_mode not in RENDER_MODES:
        raise ValueError(f"render_mode must be None or one of {RENDER_MODES}, got {render_mode!r}")
    return render_mode


def render_transcript(transcript: dict[str, Any], render_mode: str) -> str | NDArray[np.uint8]:
    """Renders the system's acts and the n-best lists that it received, as text if the transcript has that."""
    lines = []
    for turn_index, turn in enumerate(transcript["turns"]):
        if turn_index == 0:
            lines.append(f"system  {turn['system']}")
        if "text" in turn:
            lines += [f"user    {line}" for line in turn["text"].split("\n")]
        else:
            lines += [f"heard   {act}  {score:.2f}" for act, score in turn.get("nbest", [])]
        if "reply" in turn:
            lines.append(f"system  {turn['reply']}")
    text = escape_control_characters("\n".join(lines) + "\n")
    return text if render_mode == "ansi" else _draw_text(text)


def _draw_text(text: str) -> NDArray[np.uint8]:
    """Draws as many of the last lines as fit in a frame."""
    from PIL import Image, ImageDraw, ImageFont  # Imported here to keep `import dialgym` fast.

    text = text.encode("latin-1", "backslashreplace").decode("latin-1")  # The font's character set.
    rows = [row for line in text.splitlines() for row in textwrap.wrap(line, _COLUMN_COUNT, subsequent_indent=" " * 8)]
    max_row_count = (_FRAME_SIZE[1] - 2 * _MARGIN_PIXELS) // _LINE_HEIGHT_PIXELS
    image = Image.new("RGB", _FRAME_SIZE, "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default_imagefont()
    for row_index, row in enumerate(rows[-max_row_count:]):
        draw.text((_MARGIN_PIXELS, _MARGIN_PIXELS + row_index * _LINE_HEIGHT_PIXELS), row, "black", font)
    return np.array(image)

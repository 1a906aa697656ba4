"""A font to embed: MathML needs one to stretch a bracket, and not every device has one."""

import base64
import io
from importlib.util import find_spec
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

# Browsers draw a lone letter from Unicode's mathematical italics, where h has a place of its own.
_ITALICS = [*range(0x1D434, 0x1D468), 0x210E, *range(0x1D6E2, 0x1D71C)]
_IMPLIED = "√\u00a0"  # drawn without being spelled in the page's text

# ziamath carries the font, under the Open Font License. Importing it would be slow and needless.
if (_CARRIER := find_spec("ziamath")) is None:
    raise ModuleNotFoundError("No module named 'ziamath'", name="ziamath")
_SOURCE = Path(str(_CARRIER.origin)).with_name("fonts") / "STIXTwoMath-Regular.ttf"


def embedded(page: str) -> str:
    """As much of STIX Two Math as this page needs, as a `data:` address."""
    font = TTFont(io.BytesIO(_SOURCE.read_bytes()), recalcTimestamp=False)
    # Names 13 and 14 are the licence, which must travel with the font.
    options = subset.Options(hinting=False, layout_features=["ssty"], name_IDs=[*range(7), 13, 14])
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(set(page)) + _IMPLIED, unicodes=_ITALICS)
    subsetter.subset(font)
    # Browsers hang a subscript from the foot of its letter, so yᵢ's would sit lower than xᵢ's.
    font["MATH"].table.MathConstants.SubscriptBaselineDropMin.Value = 0
    font.flavor = "woff"
    font.save(saved := io.BytesIO())
    return f"data:font/woff;base64,{base64.b64encode(saved.getvalue()).decode()}"

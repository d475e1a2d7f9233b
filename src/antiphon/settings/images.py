from pydantic import PositiveFloat, PositiveInt

from antiphon.settings.section import Section


class ImageSettings(Section):
    max_bytes: PositiveInt = 20 * 1024 * 1024
    """One upload."""
    max_pixels: PositiveInt = 64_000_000
    """One upload's width times its height."""
    max_side: PositiveInt = 1568
    """Longer images are scaled down to this many pixels."""
    max_unused: PositiveInt = 200
    """One user's images that are attached to nothing yet. As many files may wait too."""
    keep_unused_hours: PositiveFloat = 24
    """How long an image or a file stays that no draft or message uses."""

from pydantic import PositiveInt

from antiphon.settings.section import Section


class FileSettings(Section):
    max_bytes: PositiveInt = 1024**3
    """One file that a user uploads or an agent shows."""
    quota_bytes: PositiveInt = 10 * 1024**3
    """All such files of one user."""

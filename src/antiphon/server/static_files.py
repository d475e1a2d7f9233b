from pathlib import Path

STATIC = Path(__file__).with_name("static")
WEB_APP = STATIC / "web"
"""The built reference app, if it was built."""

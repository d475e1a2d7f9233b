"""`antiphon serve --demo`, used as its output says."""

import re

from tests.production.forked import Node
from tests.support.servers import ServerProcess


def flags_for(place):
    database = ["--database", place["database"]] if place["database"] else []
    return ["--demo", "--data-dir", str(place["data_dir"]), *database]


class _Visited:
    @property
    def printed_tokens(self):
        return re.findall(r"/graphql#token=(\S+)", self.output)

    def visitor(self):
        return self.client(token=self.printed_tokens[-1])


class Demo(_Visited, Node):
    def __init__(self, place, **settings):
        super().__init__(flags=flags_for(place), **place, **settings)


class InstalledDemo(_Visited, ServerProcess):
    """Run by `sys.executable`, from its start."""

    def __init__(self, place):
        super().__init__(*flags_for(place), **place)

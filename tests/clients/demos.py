import re

from tests.support.servers import ServerProcess


class Demo(ServerProcess):
    """`antiphon serve --demo`, used as its output says."""

    def __init__(self, place, *flags, **settings):
        where = ["--data-dir", str(place["data_dir"])]
        if place["database"]:
            where += ["--database", place["database"]]
        super().__init__("--demo", *where, *flags, **place, **settings)

    @property
    def printed_tokens(self):
        return re.findall(r"/graphql#token=(\S+)", self.output)

    def visitor(self):
        return self.client(token=self.printed_tokens[-1])

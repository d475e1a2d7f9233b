import pytest

from tests.support.sites import Sites


@pytest.fixture
def sites(tmp_path, stack):
    running = stack.enter_context(Sites(tmp_path))
    running.pkg = running.add("pkg.test")
    running.other = running.add("other.test")
    running.add("docs.test")
    return running


@pytest.fixture
def looked_up():
    return []


@pytest.fixture
def settings(settings, sites, looked_up):
    async def resolver(host):
        looked_up.append(host)
        return ["127.0.0.1"]

    sandbox = {
        "hosts": sites.hosts,
        "ca_file": sites.ca_file,
        "default_domains": ["docs.test"],
        "forbidden_domains": ["never.test"],
    }
    return settings | {"sandbox": sandbox, "resolver": resolver}


class Agent:
    """Plays the model in one conversation."""

    def __init__(self, client, model):
        self.client, self.model, self.chat = client, model, client.start()
        self.call = None

    def begin(self, tool, **arguments):
        if self.call is None:
            self.chat.send("Go")
            self.call = self.model.next_call()
        self.call.use_tool(tool, arguments)
        self.call.finish()
        self.call = None

    def result(self):
        self.call = self.model.next_call()
        return self.call.tool_results[-1]

    def use(self, tool, **arguments):
        self.begin(tool, **arguments)
        return self.result()

    def ask_for(self, *domains):
        self.begin("request_network_access", domains=domains, reason="To install a package")
        return self.chat.until_status("AWAITING_INPUT").request

    def be_granted(self, *domains):
        self.client.do("grantNetworkAccess", requestId=self.ask_for(*domains)["id"])
        self.result()

    def finish(self):
        self.call.reply("Done")
        self.call = None
        return self.chat.until_status("IDLE")


@pytest.fixture
def new_agent(ada, model):
    return lambda: Agent(ada, model)


@pytest.fixture
def agent(new_agent):
    return new_agent()

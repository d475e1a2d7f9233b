import base64

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.integrations.receiver import Receiver
from tests.support.sites import Sites
from tests.support.storage import sql
from tests.support.waiting import eventually

LOG = """{ viewer { webhooks { nodes {
    deliveries { nodes { id status attempts responseStatus error notificationId } }
} } } }"""
OPERATORS_SECRET = "whsec_" + base64.b64encode(b"k" * 32).decode()


@pytest.fixture
def receiver(stack):
    return stack.enter_context(Receiver())


@pytest.fixture
def addresses():
    """What the injected resolver answers."""
    return {"inside.test": ["127.0.0.1"]}


@pytest.fixture
def settings(settings, receiver, addresses):
    async def resolver(host):
        return addresses.get(host, [])

    sandbox = {
        "hosts": {"hooks.test": f"127.0.0.1:{receiver.server_port}"},
        "forbidden_domains": ["never.test"],
    }
    return settings | {"sandbox": sandbox, "resolver": resolver, "webhook": {"retry_seconds": [0, 0]}}


def settled(client):
    def latest():
        [webhook] = client.query(LOG)["viewer"]["webhooks"]["nodes"]
        return [each for each in webhook["deliveries"]["nodes"][:1] if each["status"] != "PENDING"]

    return eventually(latest)[0]


def test_a_notification_is_delivered_signed_to_its_owners_webhook_alone(ada, bob, echo, receiver):
    secret = ada.do("createWebhook", url="http://Hooks.test/push?app=1")["secret"]
    inbox = ada.inbox()
    bob.start("Not this").until_status("IDLE")
    chat = ada.start("日本").until_status("IDLE")

    body, headers, _ = receiver.next()

    data = Webhook(secret).verify(body, headers)["data"]
    assert (data["kind"], data["preview"], data["conversation"]["id"]) == ("REPLIED", "Re: 日本", chat.id)
    with pytest.raises(WebhookVerificationError):
        Webhook(OPERATORS_SECRET).verify(body, headers)
    delivery = settled(ada)
    assert (delivery["id"], delivery["status"], headers["Host"]) == (
        headers["webhook-id"],
        "DELIVERED",
        "hooks.test",
    )
    assert delivery["notificationId"] == data["id"] == inbox.check().of_type("NotificationRaised")[0]["id"]


@pytest.mark.parametrize(
    ("statuses", "outcome"),
    [([500, 302], ("DELIVERED", 3, 204)), ([500, 500, 503], ("FAILED", 3, 503)), ([410], ("FAILED", 1, 410))],
)
def test_a_delivery_is_retried_under_one_id_and_logged(ada, echo, receiver, statuses, outcome):
    receiver.statuses = list(statuses)
    ada.do("createWebhook", url="http://hooks.test/")
    ada.start("A")

    delivery = settled(ada)

    assert (delivery["status"], delivery["attempts"], delivery["responseStatus"]) == outcome
    assert {receiver.next()[1]["webhook-id"] for _ in range(outcome[1])} == {delivery["id"]}


def test_a_waiting_delivery_outlives_a_restart(server, ada, echo, receiver, place):
    server.restart(webhook={"retry_seconds": [3600]})
    receiver.statuses = [503]
    ada.do("createWebhook", url="http://hooks.test/")
    ada.do("sendMessage", text="A")
    eventually(lambda: sql(place, "SELECT attempts FROM delivery WHERE due_at > 0") == [(1,)])
    server.stop()
    sql(place, "UPDATE delivery SET due_at = due_at - 3600")

    server.restart()

    assert settled(ada)["status"] == "DELIVERED"


def test_the_operators_webhook_gets_every_users_notifications(serve, echo, receiver):
    server = serve(webhook={"url": f"http://127.0.0.1:{receiver.server_port}/", "secret": OPERATORS_SECRET})
    for name in ("ada", "bob"):
        server.client(name).start("A")

    names = {Webhook(OPERATORS_SECRET).verify(*receiver.next()[:2])["data"]["user"]["name"] for _ in range(2)}

    assert names == {"ada", "bob"}


def test_a_users_url_must_pass_the_gates_address_rules(ada, receiver):
    own = receiver.server_port
    for url in (
        *(f"http://127.0.0.1:{own}/", f"http://hooks.test:{own}/", "http://[::1]/", "http://inside.test/"),
        *("http://unknown.test/", "https://a.never.test/", "ftp://hooks.test/", "http://me:pw@hooks.test/"),
        *("hooks.test", "http://", "http://xn--/", "http://hooks.test/a\nb", " "),
    ):
        assert ada.refusal("createWebhook", url=url) == "INVALID", url


def test_the_address_is_checked_again_at_each_delivery(server, ada, echo, addresses, receiver):
    ada.do("createWebhook", url="http://hooks.test/")
    addresses["hooks.test"] = ["127.0.0.1"]
    server.restart(sandbox={})

    ada.do("sendMessage", text="A")

    assert "non-public" in settled(ada)["error"]


@pytest.mark.once
def test_https_is_checked_against_the_urls_name(serve, echo, tmp_path, stack):
    sites = stack.enter_context(Sites(tmp_path))
    site = sites.add("secure.test")
    hosts = sites.hosts | {"impostor.test": f"127.0.0.1:{site.ports[443]}"}
    server = serve(sandbox={"hosts": hosts, "ca_file": sites.ca_file})
    outcomes = []
    for name in ("secure", "impostor"):
        client = server.client(name)
        client.do("createWebhook", url=f"https://{name}.test/")
        client.start("A")
        outcomes.append(settled(client)["error"])

    assert outcomes == [None, "The certificate is not trusted."]


def test_only_its_owner_deletes_a_webhook(ada, bob):
    webhook = ada.do("createWebhook", url="http://hooks.test/")["webhook"]["id"]

    assert bob.refusal("deleteWebhook", webhookId=webhook) == "NOT_FOUND"
    ada.do("deleteWebhook", webhookId=webhook)
    assert ada.query(LOG)["viewer"]["webhooks"]["nodes"] == []

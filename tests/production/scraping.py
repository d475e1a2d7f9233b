import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import NO_TLS, WAIT_SECONDS

METRICS_TOKEN = "for-prometheus"


def scrape(server):
    """Each sample's value, under its name followed by its labels' values."""
    response = httpx.get(
        f"{server.url}/metrics",
        headers={"Authorization": f"Bearer {METRICS_TOKEN}"},
        timeout=WAIT_SECONDS,
        trust_env=False,
        verify=NO_TLS,
    )
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(response.raise_for_status().text)
        for sample in family.samples
    }

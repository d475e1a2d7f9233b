"""Commands that arrive together end as if they had come one after the other."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.integrations.test_automations import YEARLY, create, read
from tests.trackers.lab import png


def at_once(*actions):
    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(lambda action: action(), actions))


def codes(payloads):
    return sorted(error["code"] for payload in payloads for error in payload["userErrors"])


def test_a_new_schedule_and_a_resume_leave_a_next_firing(ada):
    for _ in range(15):
        automation, _ = create(ada, trigger={"http": True})
        ada.do("pauseAutomation", automationId=automation)
        at_once(
            partial(ada.do, "updateAutomation", automationId=automation, trigger=YEARLY),
            partial(ada.do, "resumeAutomation", automationId=automation),
        )
        assert read(ada, automation)["nextFiringAt"]


def test_an_automation_made_while_its_project_is_deleted_is_refused_or_paused(ada):
    for _ in range(10):
        project = ada.do("createProject", name="P")["project"]["id"]
        made, _ = at_once(
            partial(ada.attempt, "createAutomation", name="A", prompt="B", trigger=YEARLY, projectId=project),
            partial(ada.do, "deleteProject", projectId=project),
        )
        assert codes([made]) == ["NOT_FOUND"] or read(ada, made["automation"]["id"])["isPaused"]


@pytest.mark.settings(limits={"owned_objects": 2, "memories": 2}, images={"max_unused": 2})
def test_no_limit_on_what_a_user_owns_is_passed(ada):
    for mutation, fields in [
        ("createProject", {}),
        ("createAgent", {}),
        ("createMemory", {"text": "T"}),
        ("createAutomation", {"prompt": "P", "trigger": YEARLY}),
    ]:
        payloads = at_once(*(partial(ada.attempt, mutation, name=name, **fields) for name in "abcdefgh"))
        assert codes(payloads) == ["LIMIT_REACHED"] * 6, mutation
    uploads = at_once(*[partial(ada.http.post, "/images", content=png())] * 8)
    assert [response.status_code for response in uploads].count(200) == 2


def test_two_memories_never_get_one_name(ada):
    ids = [ada.do("createMemory", name=name, text="T")["memory"]["id"] for name in "abcdef"]
    payloads = at_once(*(partial(ada.attempt, "updateMemory", memoryId=each, name="same") for each in ids))
    assert codes(payloads) == ["INVALID"] * 5

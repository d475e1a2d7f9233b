"""A client's copy of the server's state: a snapshot, with events applied to it.

When a test ends, every replica that it made and that is still connected must equal a fresh snapshot.
"""

from tests.support import documents

made = []


def utf16(text):
    return text.encode("utf-16-le")


class Replica:
    def __init__(self, client, protocol="graphql-transport-ws", after=None):
        """With `after`, it starts from nothing at that sequence, not from a snapshot."""
        self.client = client
        self.events = []
        self._protocol = protocol
        self.socket = None
        self.resynced_at = 0
        self.sequence, self.state = self.snapshot() if after is None else (after, self.empty())
        self.connect()
        made.append(self)

    def is_connected(self):
        """False too if the test has stopped its server or revoked its token."""
        return bool(self.socket) and self.socket.is_open()

    def connect(self, client=None):
        """From the last event, as after a dropped connection."""
        self.disconnect()
        self.client = client or self.client
        self.socket = self.subscribe(self.client.socket(self._protocol))

    def disconnect(self):
        if self.socket:
            self.socket.close()
            self.socket = None

    def next_event(self):
        event = self.socket.event()
        if event["__typename"] == "ResyncRequired":
            sequence, self.state = self.snapshot()
            self.resynced_at = sequence or 0
        else:
            assert event["sequence"] > self.sequence, event
            self.apply(event)
        self.sequence = event["sequence"]
        self.events.append(event)
        return event

    def until(self, condition):
        """Read events until the condition is true of the replica, and return its value."""
        while not (value := condition()):
            try:
                self.next_event()
            except TimeoutError:
                raise AssertionError(f"The awaited event never came. The state is {self.state}") from None
        return value

    def of_type(self, name):
        return [event for event in self.events if event["__typename"] == name]

    def check(self):
        """Catch up, and compare with a snapshot during which nothing changed."""
        for _ in range(200):
            sequence, state = self.snapshot()
            if sequence is None:
                return self.until(lambda: self.state is None) and self
            self.until(lambda sequence=sequence: self.sequence >= sequence)
            if self.sequence == sequence and (self.state == state or self.snapshot()[0] == sequence):
                assert self.state == state
                return self
        raise AssertionError("The state never came to rest.")


class Chat(Replica):
    def __init__(self, client, conversation_id, **options):
        self.id = conversation_id
        super().__init__(client, **options)

    def empty(self):
        return {"conversation": None, "items": {}, "turns": {}}

    def snapshot(self):
        conversation = self.client.query(documents.SNAPSHOT, id=self.id)["conversation"]
        if conversation is None:
            return None, None
        items, turns = conversation.pop("items"), conversation.pop("turns")["nodes"]
        return items["sequence"], {
            "conversation": conversation,
            "items": {item["id"]: item for item in items["nodes"]},
            "turns": {item["turn"]["id"]: item["turn"] for item in turns if item["turn"]},
        }

    def subscribe(self, socket):
        return socket.subscribe(documents.CONVERSATION_EVENTS, id=self.id, after=self.sequence)

    def apply(self, event):
        match event["__typename"]:
            case "ItemChanged":
                item = dict(event["item"])
                held = self.state["items"].get(item["id"], {})
                if event["sequence"] > self.resynced_at:  # An earlier one is older than the snapshot.
                    assert item.get("text", "").startswith(held.get("text", "")), "Text only ever grows."
                self.state["items"][item["id"]] = item
            case "TextAppended" if event["sequence"] > self.resynced_at:
                item = self.state["items"][event["itemId"]]
                held, start = utf16(item["text"]), event["offset"] * 2
                assert start <= len(held), "The text would leave a hole."
                item["text"] = (held + utf16(event["text"])[len(held) - start :]).decode("utf-16-le")
            case "TurnChanged":
                self.state["turns"][event["turn"]["id"]] = event["turn"]
            case "ConversationChanged":
                self.state["conversation"] = event["conversation"]
            case "ConversationDeleted":
                self.state = None

    def __getitem__(self, field):
        return self.state["conversation"][field]

    def items(self, *types):
        ordered = sorted(self.state["items"].values(), key=lambda item: item["position"])
        return [item for item in ordered if not types or item["__typename"] in types]

    @property
    def said(self):
        return [item["text"] for item in self.items("UserMessage", "AgentMessage")]

    @property
    def asked(self):
        return [item["text"] for item in self.items("UserMessage")]

    @property
    def queued(self):
        return [message["text"] for message in self["queue"]]

    @property
    def turns(self):
        ids = dict.fromkeys(item["turn"]["id"] for item in self.items("UserMessage"))
        return [self.state["turns"][turn_id] for turn_id in ids]

    @property
    def request(self):
        return self.state["items"][self["pendingRequest"]["id"]]

    def do(self, mutation, /, **fields):
        """A mutation that names this conversation. Afterwards the replica has caught up."""
        payload = self.client.do(mutation, conversationId=self.id, **fields)
        self.check()
        return payload

    def send(self, text, **fields):
        return self.do("sendMessage", text=text, **fields)

    def enqueue(self, *texts):
        """Their ids in the queue."""
        return [self.send(text)["queuedMessage"]["id"] for text in texts]

    def regenerate(self, turn=None, **fields):
        """The latest turn, unless another is given."""
        turn_id = (turn or self.check()["latestTurn"])["id"]
        payload = self.client.do("regenerateTurn", turnId=turn_id, **fields)
        self.check()
        return payload

    def select(self, turn):
        self.client.do("selectTurnVersion", turnId=turn["id"])
        return self.check()

    def stop(self):
        self.client.do("stopTurn", turnId=self.check()["latestTurn"]["id"])
        return self.check()

    def until_status(self, status):
        """From the server's present state on."""
        self.check().until(lambda: self["status"] == status)
        return self.check()

    def until_said(self, text):
        return self.until(lambda: any(item.get("text") == text for item in self.items()))


class Inbox(Replica):
    def empty(self):
        return {"conversations": {}, "unreadCount": 0}

    def snapshot(self):
        data = self.client.query(documents.INBOX)
        listed = data["conversations"]["nodes"] + data["archived"]["nodes"]
        state = {"conversations": {each["id"]: each for each in listed}, **data["viewer"]}
        return data["conversations"]["sequence"], state

    def subscribe(self, socket):
        return socket.subscribe(documents.INBOX_EVENTS, after=self.sequence)

    def apply(self, event):
        self.state |= event["viewer"]
        if event["__typename"] == "ConversationChanged":
            self.state["conversations"][event["conversation"]["id"]] = event["conversation"]
        elif event["__typename"] == "ConversationDeleted":
            self.state["conversations"].pop(event["conversationId"], None)

    @property
    def notifications(self):
        return [(event["kind"], event["preview"]) for event in self.of_type("NotificationRaised")]

"""A help desk that has a login and tickets of its own, and mounts Antiphon at /ai.

    pip install fastapi
    ANTIPHON_MODEL=qwen3 ANTIPHON_MODEL_URL=http://localhost:11434/v1 uvicorn fastapi_app:app
    curl localhost:8000/login -H 'Content-Type: application/json' -d '{"name": "ada", "password": "example"}'

Send the token that it answers to /ai/graphql, or open /ai/#token=TOKEN in a browser.
"""

import secrets

from fastapi import FastAPI, HTTPException
from fastapi.requests import HTTPConnection
from pydantic import BaseModel

from antiphon import Antiphon, Settings, ToolContext, tool

# These three stand for your own database.
PASSWORDS = {"ada": "example", "bob": "example"}
TICKETS = [
    {"id": 1, "owner": "ada", "title": "The nightly run fails", "is_open": True},
    {"id": 2, "owner": "ada", "title": "Renew the certificate", "is_open": False},
    {"id": 3, "owner": "bob", "title": "The disk is full", "is_open": True},
]
sessions: dict[str, str] = {}


@tool
async def list_tickets(context: ToolContext, only_open: bool = True) -> list[dict[str, object]]:
    """List the caller's tickets.

    Args:
        only_open: Leave out the tickets that are closed.
    """
    own = [ticket for ticket in TICKETS if ticket["owner"] == context.user.name]
    return [ticket for ticket in own if ticket["is_open"] or not only_open]


async def authenticate(request: HTTPConnection, token: str | None) -> str | None:
    return sessions.get(token or "")


antiphon = Antiphon(Settings(data_dir="data"), tools=[list_tickets], authenticate=authenticate)
app = FastAPI(lifespan=antiphon.lifespan)
app.mount("/ai", antiphon)


class Login(BaseModel):
    name: str
    password: str


@app.post("/login")
async def login(given: Login) -> dict[str, str]:
    password = PASSWORDS.get(given.name)
    if password is None or not secrets.compare_digest(password.encode(), given.password.encode()):
        raise HTTPException(401, "Wrong name or password.")
    token = secrets.token_urlsafe()
    sessions[token] = given.name
    return {"token": token}

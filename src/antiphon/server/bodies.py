from starlette.requests import Request


class BodyTooLarge(Exception):
    def __init__(self, limit: int) -> None:
        super().__init__(f"The request is larger than the limit of {limit:,} bytes.")


async def read_body(request: Request, limit: int) -> bytes:
    """Refuses as soon as the header or the bytes so far pass the limit."""
    if int(request.headers.get("content-length") or 0) > limit:
        raise BodyTooLarge(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise BodyTooLarge(limit)
    return bytes(body)

from starlette.responses import Response


def playground() -> Response:
    return Response()

"""The console: static pages that hold no data, and call the REST API with the user's token."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from emberwatch_stream.regions import regions

_STATIC = Path(__file__).with_name("static")
_PAGES = (
    *("/", "/alerts", "/alerts/{_}", "/groups", "/groups/{_}", "/topics", "/topics/{_}"),
    *("/reviews", "/try"),
)
_HEADERS = {
    # Pages show strangers' words. Only our own files may run, and no link tells where it was.
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


def mount(app: FastAPI) -> None:
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html", headers=_HEADERS)

    async def region_names() -> JSONResponse:
        return JSONResponse(regions())

    for path in _PAGES:
        app.add_api_route(path, page, include_in_schema=False)
    app.add_api_route("/console/regions.json", region_names, include_in_schema=False)
    app.mount("/console", StaticFiles(directory=_STATIC))

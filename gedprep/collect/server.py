"""`gedprep collect serve`."""

import logging
from pathlib import Path
from wsgiref.types import WSGIApplication

from gedprep.collect.leasing import Leases
from gedprep.collect.rules import Rules
from gedprep.collect.store import StudyStore, default_store
from gedprep.core import remote
from gedprep.core.errors import GedprepError, require_extra
from gedprep.core.files import StrPath, check_output
from gedprep.core.summary import log

THREADS = 8
# A browser opens up to six.
MAX_CONNECTIONS = 900


def collect_serve(
    manifest: StrPath,
    *,
    store: StrPath | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    unit_size: int = 12,
    cap: int = 3,
    lease_minutes: float = 30,
    max_units: int = 1,
    max_skips: int = 3,
    completion_code: str | None = None,
    completion_url: str | None = None,
    language: str = "English",
    instructions: str | None = None,
    columns: dict[str, str] | None = None,
    encoding: str | None = None,
) -> None:
    """Serve the items of `manifest` to workers until interrupted. The workers' link is printed to stdout.

    Args:
        manifest: A sheet with a row for each item: `source`, and optionally `id`, `recording`, `audio`,
            `segment_start`, `segment_end` and `prompt`.
        store: The study's SQLite file, by default the manifest's path with the suffix `.sqlite`. If it exists, the
            study goes on where it stopped, under the same link.
        host: The address to listen on.
        port: The port to listen on; 0 takes a free one.
        unit_size: Submissions that earn a completion code.
        cap: Submissions wanted for each item.
        lease_minutes: How long an item is held for a worker.
        max_units: Units that one worker may do.
        max_skips: Items that a worker may skip in a unit.
        completion_code: One code for every unit, in place of random ones.
        completion_url: A link shown with the code. Its `cc=` sets the code, and `{code}` is replaced by the code.
        language: The language that the page names.
        instructions: Text to show above every item.
        columns: The manifest's column for each role that it names differently, such as `{"source": "transcript"}`.
        encoding: The manifest's encoding, if it is not UTF-8.
    """
    for path in filter(remote.is_remote, filter(None, (manifest, store))):
        raise GedprepError(f"{path}: the app keeps a live database, so it needs its manifest and store on a disk")
    require_extra("collect", "flask", "waitress", "soundfile")
    from waitress import create_server

    from gedprep.collect.app import MAX_REQUEST_BYTES, create_app
    from gedprep.collect.manifest import read_manifest, store_items

    rules = Rules(unit_size, cap, lease_minutes, max_units, completion_code, max_skips, completion_url)
    if not 0 <= port <= 65535:
        raise GedprepError("--port must be from 0 to 65535")
    manifest = Path(manifest)
    items, summary = read_manifest(manifest, columns or {}, encoding)
    path = Path(store) if store else default_store(manifest)
    check_output(path, {manifest, *(item.audio for item in items if item.audio)})
    with StudyStore(path, create=True) as opened:
        app: WSGIApplication
        # The port is taken before the store is changed, so that starting a study twice leaves the first as it was.
        try:
            server = create_server(
                lambda environ, start_response: app(environ, start_response),
                host=host,
                port=port,
                threads=THREADS,
                connection_limit=MAX_CONNECTIONS,
                max_request_body_size=MAX_REQUEST_BYTES,
                asyncore_use_poll=True,
            )
        except (OSError, ValueError) as error:
            raise GedprepError(
                f"cannot listen on {host}, port {port} ({error}); try another --port or --host"
            ) from None
        try:
            store_items(opened, items, manifest, summary)
            app = create_app(opened, Leases(opened, rules), language=language, instructions=instructions)
            summary.report("collect serve", path, "item")
            bound_port = getattr(server, "effective_port", None) or server.effective_listen[0][1]
            if host not in ("127.0.0.1", "::1", "localhost"):
                log.warning("warning: plain HTTP shows the link and the recordings to the network; use an HTTPS proxy")
            log.info("Give each worker this link, with their own id in place of ID. Ctrl-C stops the server.")
            print(f"http://{f'[{host}]' if ':' in host else host}:{bound_port}/{opened.secret}/?worker=ID", flush=True)
            # Requests that wait their turn in a rush are no cause for alarm.
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)
            server.run()
        finally:
            server.close()

import threading
from contextlib import contextmanager

import pytest
import waitress

import gedprep


@contextmanager
def serving(model, **options):
    """The address of `serve` itself, in a thread."""
    servers, ready, create = [], threading.Event(), waitress.create_server

    def recording(*arguments, **settings):
        servers.append(create(*arguments, **settings))
        ready.set()
        return servers[0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(waitress, "create_server", recording)
        threading.Thread(target=gedprep.serve, args=[model], kwargs={"port": 0, **options}, daemon=True).start()
        assert ready.wait(120)
    assert servers[0].effective_host == "127.0.0.1"
    yield f"http://127.0.0.1:{servers[0].effective_port}"
    servers[0].trigger.pull_trigger(servers[0].close)

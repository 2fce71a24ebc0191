"""Files in buckets, and at any other address that fsspec knows.

Stages see only local files. A public function is given a copy for each address (`boundary`), which is brought up to
date when it is first looked at, and uploaded when it is written (`sessions`). What is stored or shown passes through
`addresses.as_addresses`, which turns a copy's path back into its address.
"""

from gedprep.core.remote.sessions import (
    LISTING,
    fetch_all,
    fetch_matches,
    fetch_output,
    fetched,
    is_remote,
    located,
    named_by_user,
    publish,
    remove,
    session,
    uploading,
)

__all__ = [
    "LISTING",
    "fetch_all",
    "fetch_matches",
    "fetch_output",
    "fetched",
    "is_remote",
    "located",
    "named_by_user",
    "publish",
    "remove",
    "session",
    "uploading",
]

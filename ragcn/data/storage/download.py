"""Downloads, verified by checksum."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ragcn.core.errors import RagcnError

CONNECTIONS = 4
RETRY_SECONDS = (2.0, 10.0, 30.0)  # the waits when a server says that it is busy
TIMEOUT_SECONDS = 15


def download(base_url: str, checksums: Mapping[str, str], folder: Path, advice: str) -> None:
    """Fetch the files that `folder` lacks. One appears there only once its SHA-256 is right, so a retry resumes."""
    pending = [name for name in checksums if not (folder / name).exists()]
    if not pending:
        return
    import pooch
    from tqdm.auto import tqdm

    def fetch(name: str) -> None:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        for wait in (*RETRY_SECONDS, None):
            try:
                pooch.retrieve(base_url + name, f"sha256:{checksums[name]}", name, folder, downloader=downloader)
                return
            except OSError as error:
                status = getattr(getattr(error, "response", None), "status_code", None)
                if wait is None or status not in (429, 502, 503):
                    raise
                time.sleep(wait)

    logger, pool = pooch.get_logger(), ThreadPoolExecutor(CONNECTIONS)
    level = logger.level
    logger.setLevel("WARNING")  # pooch would print a line for each file
    try:
        fetch(pending[0])  # alone, so that having no network fails once and at once
        done = len(checksums) - len(pending) + 1
        fetched = pool.map(fetch, pending[1:])
        for _ in tqdm(fetched, f"Downloading {folder.name}", len(checksums), initial=done, unit="file", leave=False):
            pass
    except (OSError, ValueError) as error:
        cause = "a file's checksum is wrong" if "hash of downloaded file" in str(error) else type(error).__name__
        raise RagcnError(f"Could not download from {base_url} ({cause}). {advice}") from error
    finally:
        pool.shutdown(cancel_futures=True)
        logger.setLevel(level)

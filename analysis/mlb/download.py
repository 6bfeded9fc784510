"""Requests to the data sources, or to the mirror that MATCHUPS_MIRROR names."""

import functools
import logging
import os
import time
from collections.abc import Callable
from datetime import datetime
from email.utils import formatdate
from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import Retry
from urllib3.exceptions import InvalidHeader

from analysis.errors import DataUnavailableError, SourceNotFoundError

# Raises ValueError if a response body is not the requested content.
type Validator = Callable[[bytes], object]

BASE_URLS = {
    "retrosheet": "https://www.retrosheet.org",
    "fivethirtyeight": "https://raw.githubusercontent.com/fivethirtyeight/checking-our-work-data"
    "/f6d5b2e1d6da2889345d381c41431f9a4ee208dd",
    "statsapi": "https://statsapi.mlb.com",
}
TIMEOUT_SECONDS = 30.0
# An update check is optional, so an unreachable server must not delay the caller for long.
UPDATE_TIMEOUT_SECONDS = 5.0
# Retrosheet's server drops connections under sustained requests. `download_content` applies this
# policy itself, because an HTTPAdapter does not retry a truncated body.
RETRIES = Retry(total=2, backoff_factor=1)
MAX_RETRY_DELAY_SECONDS = 30.0
CONNECTION_HINT = "Check the connection and try again, or set MATCHUPS_MIRROR to a copy of data/downloads."

logger = logging.getLogger("analysis")


class SourceConnectionError(DataUnavailableError):
    """A transient failure. `retry_after` is the delay in seconds that the server requested, if any."""

    retry_after: float | None = None


@functools.cache
def warn_once(message: str) -> None:
    """Log `message` as a warning, at most once per process."""
    logger.warning(message)


def get_mirror() -> str:
    return os.environ.get("MATCHUPS_MIRROR", "").rstrip("/")


def is_directory_mirror() -> bool:
    return bool(get_mirror()) and not get_mirror().startswith(("http://", "https://"))


def _get_location(source: str, name: str) -> str:
    base = f"{get_mirror()}/{source}" if get_mirror() else BASE_URLS[source]
    return f"{base}/{name}"


def _strip_query(url: str) -> str:
    return url.partition("?")[0]


def _validate_content(content: bytes, validate: Validator, location: str) -> bytes:
    try:
        validate(content)
    except ValueError as error:
        raise DataUnavailableError(f"Cannot use {location}: {error}. Try again later.") from error
    return content


def _read_mirror_file(location: str, validate: Validator) -> bytes:
    if not Path(get_mirror()).expanduser().is_dir():
        raise SourceConnectionError(
            f"MATCHUPS_MIRROR must be a directory or a URL, got {get_mirror()!r}. Correct or unset it."
        )
    try:
        content = Path(location).expanduser().read_bytes()
    except FileNotFoundError as error:
        raise SourceNotFoundError(f"There is no {location}. Add it to the mirror, or unset MATCHUPS_MIRROR.") from error
    except OSError as error:
        raise DataUnavailableError(f"Cannot read {location}: {error.strerror}.") from error
    return _validate_content(content, validate, location)


def _create_connection_error(url: str, reason: str) -> SourceConnectionError:
    return SourceConnectionError(f"Cannot download {_strip_query(url)}: {reason}. {CONNECTION_HINT}")


def _parse_retry_after(response: requests.Response) -> float | None:
    try:
        return RETRIES.parse_retry_after(response.headers["Retry-After"])
    except KeyError, InvalidHeader:
        return None


def _raise_for_status(response: requests.Response, url: str) -> None:
    status = response.status_code
    if status == HTTPStatus.NOT_FOUND:
        hint = "Add it to the mirror, or unset MATCHUPS_MIRROR." if get_mirror() else "Check the season."
        raise SourceNotFoundError(f"There is no {_strip_query(url)}. {hint}")
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        error = SourceConnectionError(f"{_strip_query(url)} is limiting the request rate (HTTP {status}).")
        error.retry_after = _parse_retry_after(response) or RETRIES.backoff_factor
        raise error
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise _create_connection_error(url, f"the server failed (HTTP {status})")
    if not response.ok:
        raise DataUnavailableError(f"{_strip_query(url)} refused the request (HTTP {status}).")


def _send_request(url: str, timeout: float, headers: dict[str, str] | None = None) -> requests.Response:
    try:
        response = requests.get(url, headers=headers, timeout=timeout)
    except requests.exceptions.ChunkedEncodingError as error:
        raise _create_connection_error(url, "the response was truncated") from error
    except requests.RequestException as error:
        raise _create_connection_error(url, "the server could not be reached, or timed out") from error
    _raise_for_status(response, url)
    return response


def _download_once(url: str, validate: Validator) -> bytes:
    response = _send_request(url, TIMEOUT_SECONDS)
    try:
        return _validate_content(response.content, validate, _strip_query(url))
    except DataUnavailableError as error:
        if "Content-Length" in response.headers or "Transfer-Encoding" in response.headers:
            raise
        # Without either header, a dropped connection looks like the end of the body.
        raise SourceConnectionError(str(error)) from error


def _wait_before_retry(error: SourceConnectionError, attempt: int) -> None:
    if error.retry_after is None:
        time.sleep(RETRIES.backoff_factor * 2**attempt)
    elif error.retry_after <= MAX_RETRY_DELAY_SECONDS:
        logger.warning(f"{error} Retrying in {error.retry_after:.0f} s.")
        time.sleep(error.retry_after)
    else:
        raise SourceConnectionError(f"{error} Try again in {error.retry_after:,.0f} s.") from error


def download_content(source: str, name: str, validate: Validator, request_path: str | None = None) -> bytes:
    """Return the content of the file `name` of `source`, retrying transient failures.

    A server is asked for `request_path` instead of `name` if it is given.
    """
    if is_directory_mirror():
        return _read_mirror_file(_get_location(source, name), validate)
    url = _get_location(source, request_path or name)
    for attempt in range(RETRIES.total or 0):
        try:
            return _download_once(url, validate)
        except SourceConnectionError as error:
            _wait_before_retry(error, attempt)
    return _download_once(url, validate)


def download_if_modified(source: str, name: str, validate: Validator, since: datetime) -> bytes | None:
    """Return the content of the file `name`, or None if it is unchanged since `since`. There is no retry."""
    location = _get_location(source, name)
    if is_directory_mirror():
        return _read_mirror_file(location, validate)
    headers = {"If-Modified-Since": formatdate(since.timestamp(), usegmt=True)}
    response = _send_request(location, UPDATE_TIMEOUT_SECONDS, headers)
    if response.status_code == HTTPStatus.NOT_MODIFIED:
        return None
    return _validate_content(response.content, validate, location)

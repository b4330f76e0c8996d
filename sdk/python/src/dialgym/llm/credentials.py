"""Which credentials an endpoint gets, and their removal from text."""

import base64
import contextlib
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

_REPLACEMENT = "[redacted]"
_MIN_PATH_SECRET_LENGTH = 16
_OPENAI_ORIGIN = "https://api.openai.com"
_CREDENTIAL_NAME = re.compile(r"(key|token|auth|authorization|headers)$|secret|password|credential", re.IGNORECASE)


class EndpointUrl:
    """The parts of a base URL. Any but `origin` may hold a key."""

    def __init__(self, base_url: str) -> None:
        try:
            parts = urlsplit(base_url.strip())
            is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except (AttributeError, ValueError):
            is_valid = False
        if not is_valid or not base_url.strip().isprintable():
            raise ValueError(
                "base_url must be an http or https URL such as 'http://127.0.0.1:8000/v1'; "
                "its value is not shown, because it may hold a key"
            )
        self.origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self.without_query = parts._replace(query="", fragment="").geturl()
        self.query = dict(parse_qsl(parts.query, keep_blank_values=True))
        self.secrets = [value or name for name, value in self.query.items()]
        self.secrets += [unquote(each) for each in parts.path.split("/") if len(each) >= _MIN_PATH_SECRET_LENGTH]
        if parts.username or parts.password:
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            self.secrets += [user, password, base64.b64encode(f"{user}:{password}".encode()).decode()]
            self.secrets += [parts.username or "", parts.password or ""]

    def owns_ambient_credentials(self) -> bool:
        """Whether OPENAI_API_KEY and the other OPENAI_ variables are meant for this endpoint."""
        if configured_url := os.environ.get("OPENAI_BASE_URL"):
            return self.without_query.rstrip("/") == configured_url.partition("?")[0].rstrip("/")
        return self.origin == _OPENAI_ORIGIN


def get_ambient_headers() -> dict[str, str]:
    """Returns the headers that the openai client takes from environment variables, except the key."""
    lines = [line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
    return {
        "OpenAI-Organization": os.environ.get("OPENAI_ORG_ID", ""),
        "OpenAI-Project": os.environ.get("OPENAI_PROJECT_ID", ""),
        **{name.strip(): value.strip() for name, separator, value in lines if separator},
    }


def remove_credentials(value: Any) -> Any:
    """Returns a JSON value without the members, at any depth, whose names are those of credentials."""
    if isinstance(value, Mapping):
        return {
            name: remove_credentials(member)
            for name, member in value.items()
            if not (_CREDENTIAL_NAME.search(str(name)) and any(list_strings(member)))
        }
    return list(map(remove_credentials, value)) if isinstance(value, list | tuple) else value


def list_strings(value: Any) -> Iterator[str]:
    """Yields the strings of a JSON value at any depth, except the names of members."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from list_strings(member)


class Redactor:
    """Replaces the secrets of at least `min_length` characters, also where they are escaped for a URL or for JSON."""

    def __init__(self, secrets: Iterable[str], min_length: int) -> None:
        forms = {
            form
            for secret in secrets
            if len(secret) >= min_length
            for form in (secret, quote(secret), quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1])
        }
        self._pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)")

    def redact(self, text: str) -> str:
        return self._pattern.sub(_REPLACEMENT, text)

    @contextlib.contextmanager
    def filter_logger(self, name: str) -> Iterator[None]:
        def redact_record(record: logging.LogRecord) -> bool:
            record.msg, record.args = self.redact(record.getMessage()), None
            return True

        logger = logging.getLogger(name)
        logger.addFilter(redact_record)
        try:
            yield
        finally:
            logger.removeFilter(redact_record)

"""What a run says about itself: log lines that hold no credential, and errors that carry their trail."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus

logger = logging.getLogger("ingest")
logging.getLogger("urllib3").propagate = False  # it logs whole URLs

URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=\S\?)[^\s'\"]+")
SHORTEST_REAL_SECRET = 8  # shorter ones are user names and fillers, such as "api" and "X"


class LoadError(Exception):
    """A fault of the API or of the settings. Its message says all there is to say."""


@contextmanager
def step(description: str) -> Iterator[None]:
    """Adds to the trail of an error that passes through."""
    try:
        yield
    except Exception as error:
        vars(error).setdefault("trail", []).insert(0, description)
        raise


class RunLog:
    def __init__(self, run_id: str, source: str) -> None:
        self._context = {"run_id": run_id, "source": source}
        self._secrets: set[str] = set()
        self.turn_to("*", "*")

    def turn_to(self, endpoint: str, target: str) -> None:
        self._context |= {"endpoint": endpoint, "target": target}
        self.warnings: list[str] = []

    def info(self, message: str) -> None:
        logger.info("%s", self.redact(message), extra=self._context)

    def warn(self, message: str) -> None:
        message = self.redact(message)
        if message not in self.warnings:
            self.warnings.append(message)
            logger.warning("%s", message, extra=self._context)

    def error(self, error: Exception) -> str:
        """Logs an error with its trail, and returns that line."""
        cause = str(error) if isinstance(error, LoadError) else f"{type(error).__name__}: {error}"
        message = self.redact(" > ".join([*getattr(error, "trail", []), cause]))
        frames = self.redact("".join(traceback.format_tb(error.__traceback__)))
        logger.error("%s", message, extra=self._context | {"traceback": frames})
        return message

    def hide(self, secret: str) -> str:
        """Keeps a secret out of all that is logged from now on, in each form that an error may quote."""
        forms = {secret, quote(secret), quote(secret, safe=""), quote_plus(secret), repr(secret.encode())[2:-1]}
        escaped = json.dumps(secret)[1:-1]
        self._secrets |= (forms | {escaped, escaped.replace("/", "\\/")}) - {""}
        return secret

    def holds_secret(self, text: str) -> bool:
        return any(len(secret) >= SHORTEST_REAL_SECRET and secret.lower() in text.lower() for secret in self._secrets)

    def redact(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            pattern = re.escape(secret)
            text = re.sub(
                f"(?i){pattern}" if len(secret) >= SHORTEST_REAL_SECRET else rf"(?<!\w){pattern}(?!\w)", "***", text
            )
        return URL_CREDENTIALS.sub("***", text).encode(errors="backslashreplace").decode()

"""HTTP to one source: timeouts, retries, the rate limit, redirects and the run's time budget."""

import json
import random
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from functools import lru_cache
from itertools import count
from typing import Any
from urllib.parse import quote, unquote, urlencode, urljoin, urlsplit

import exact_json
import requests
from auth import Auth
from runlog import LoadError, RunLog, step

MAX_RESPONSE_BYTES = 64 << 20
MAX_REDIRECTS = 10
MAX_BACKOFF_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 15 * 60

Origin = tuple[str, str | None, int]


class OutOfTime(Exception):
    """The run's time budget is spent."""


class Refused(LoadError):
    """The API answered with a status that no retry will change."""


@dataclass(frozen=True)
class Reply:
    response: requests.Response  # for its status and headers; the content has been read
    content: bytes
    began: datetime  # by the server's clock, and never later than it began to answer


class Api:
    def __init__(self, settings: dict[str, Any], secret: Callable[[str], str], deadline: float, log: RunLog) -> None:
        self._settings, self._deadline, self._log = settings, deadline, log
        self._auth = Auth(settings["auth"], secret, self._post_form, log)
        self._origin = origin(settings["base_url"])
        self._sessions: dict[Origin, requests.Session] = defaultdict(new_session)  # so that no cookie strays
        self._next_request = 0.0

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()

    def url(self, path: str, params: dict[str, Any]) -> str:
        url = f"{self._settings['base_url'].rstrip('/')}/{path.partition('#')[0].lstrip('/')}"
        return add_params(url, params)

    def request(self, method: str, url: str, body: Any, accepted: Collection[Any]) -> Reply:
        """Returns a reply whose status is 2xx or among those accepted."""
        for _ in range(MAX_REDIRECTS):
            note = "" if self._is_ours(url) else " (another host, so without credentials)"
            with step(f"{method} {url.partition('?')[0]}{note}"):
                reply = self._authorized(method, url, body)
                if not reply.response.is_redirect:
                    return self._checked(reply, accepted)
            url = self.resolve(reply, reply.response.headers["Location"])
            if reply.response.status_code == 303:
                method, body = "GET", None
        raise LoadError(f"the API redirected {MAX_REDIRECTS} times in a row")

    def resolve(self, reply: Reply, link: str) -> str:
        """Makes a link absolute, and takes out the API key if the API echoed it."""
        url = urlsplit(urljoin(reply.response.url, link))
        if url.scheme == "http" and self._is_ours(url._replace(scheme="https").geturl()):
            url = url._replace(scheme="https")  # from an API that does not know of the proxy before it
        pairs = url.query.split("&")
        if self._is_ours(url.geturl()):
            pairs = [pair for pair in pairs if unquote(pair.partition("=")[0]) not in self._auth.params()]
        else:  # where a parameter of that name may be the other host's own
            pairs = [pair for pair in pairs if not self._log.holds_secret(pair)]
        return url._replace(query="&".join(pairs)).geturl()

    def excerpt(self, text: str) -> str:
        return " ".join(self._log.redact(text[:20_000])[:300].split())  # cut last, or half a secret could remain

    def parse(self, reply: Reply) -> Any:
        try:
            return exact_json.parse(reply.content)
        except ValueError as error:
            kind = reply.response.headers.get("Content-Type", "of no type")
            raise LoadError(f"the response ({kind}) is not JSON in UTF-8: {error}") from None

    def _is_ours(self, url: str) -> bool:
        return origin(url) == self._origin

    def _authorized(self, method: str, url: str, body: Any) -> Reply:
        if not self._is_ours(url):
            return self._retried(lambda: self._send(method, url, {}, json=body))

        def send() -> Reply:
            headers = self._settings["headers"] | self._auth.headers()
            return self._send(method, add_params(url, self._auth.params()), headers, json=body)

        reply = self._retried(send)
        return self._retried(send) if reply.response.status_code == 401 and self._auth.renew() else reply

    def _post_form(self, url: str, form: dict[str, str], headers: dict[str, str]) -> Any:
        return self.parse(self._checked(self._retried(lambda: self._send("POST", url, headers, data=form)), ()))

    def _checked(self, reply: Reply, accepted: Collection[Any]) -> Reply:
        status = reply.response.status_code
        if status // 100 != 2 and status not in accepted:
            raise Refused(self._describe(reply))
        return reply

    def _describe(self, reply: Reply) -> str:
        excerpt = self.excerpt(reply.content.decode(errors="replace"))
        return f"HTTP {reply.response.status_code} {excerpt or reply.response.reason}"

    def _retried(self, send: Callable[[], Reply]) -> Reply:
        for attempt in count(1):
            wait = backoff(attempt)
            try:
                reply = send()
            except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError) as error:
                problem = f"{type(error).__name__}: {root_cause(error)}"
            else:
                status, asked = reply.response.status_code, retry_after(reply.response)
                # Some APIs say "slow down" with a 403.
                if not (status in (408, 429) or status >= 500 or status == 403 and asked is not None):
                    break
                problem = self._describe(reply)
                if status == 429:  # the default retries then outlast a limit per minute
                    wait = backoff(attempt + 2)
                if asked is not None:
                    wait = asked * random.uniform(1, 1.1)
                    if asked > MAX_RETRY_AFTER_SECONDS:
                        raise LoadError(f"{problem}; the API asks for a wait of {asked:.0f} s, so the next run goes on")
            if attempt > self._settings["retries"]:
                raise LoadError(problem if attempt == 1 else f"{problem} (tried {attempt} times)")
            self._log.info(f"{problem}; trying again in {wait:.1f} s")
            self._next_request = max(self._next_request, time.monotonic() + wait)
        return reply

    def _send(self, method: str, url: str, headers: dict[str, str], **body: Any) -> Reply:
        if max(time.monotonic(), self._next_request) >= self._deadline:
            raise OutOfTime
        time.sleep(max(self._next_request - time.monotonic(), 0))
        sent = time.monotonic()
        self._next_request = sent + self._settings["request_interval"]
        # requests would follow a redirect to another host with every header but Authorization.
        with self._sessions[origin(url)].request(
            method, url, headers=headers, timeout=self._settings["timeout"], allow_redirects=False, stream=True, **body
        ) as response:
            began = server_time(response) - timedelta(seconds=time.monotonic() - sent)
            content = bytearray()
            for chunk in response.iter_content(1 << 16):
                content += chunk
                if len(content) > MAX_RESPONSE_BYTES:
                    raise LoadError(f"the response is larger than {MAX_RESPONSE_BYTES >> 20} MB; ask for smaller pages")
                if time.monotonic() > self._deadline + self._settings["timeout"]:
                    raise OutOfTime
        return Reply(response, bytes(content), began)


def add_params(url: str, params: dict[str, Any]) -> str:
    pairs = [
        (name, json.dumps(item) if isinstance(item, bool) else item)
        for name, value in params.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    parts = urlsplit(url)
    query = urlencode(pairs, safe="$,", quote_via=quote)
    return parts._replace(query="&".join(filter(None, [parts.query, query]))).geturl()


def new_session() -> requests.Session:
    session = requests.Session()
    session.auth = lambda request: request  # or requests would look for credentials in ~/.netrc
    session.headers["Accept"] = "application/json"
    return session


@lru_cache(maxsize=4)
def origin(url: str) -> Origin:
    parts = urlsplit(requests.Request("GET", url).prepare().url or "")  # as it will be sent, whatever it looks like
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc)


def server_time(response: requests.Response) -> datetime:
    return http_date(response.headers.get("Date", "")) or datetime.now(timezone.utc)


def backoff(attempt: int) -> float:
    return min(2.0 ** min(attempt - 1, 10), MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)


def retry_after(response: requests.Response) -> float | None:
    text = response.headers.get("Retry-After", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    if moment := http_date(text):
        return max((moment - server_time(response)).total_seconds(), 0)
    reset = response.headers.get("X-RateLimit-Reset", "")
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():  # seconds from now, or from 1970
        return max(int(reset) - server_time(response).timestamp(), 1) if int(reset) > 10**9 else float(reset)
    return None

"""The credentials that go with each request."""

import base64
import math
import time
from collections.abc import Callable
from typing import Any

from exact_json import find
from runlog import LoadError, RunLog, step

# Posts a form with some headers to a URL, and returns the JSON that came back.
PostForm = Callable[[str, dict[str, str], dict[str, str]], Any]

RENEW_EARLY_SECONDS = 30


class Auth:
    def __init__(self, settings: dict[str, Any], secret: Callable[[str], str], post: PostForm, log: RunLog) -> None:
        self._settings, self._read_secret, self._post, self._log = settings, secret, post, log
        self._type: str = settings.get("type", "none")
        self._secrets: dict[str, str] = {}
        self._access_token, self._expiry = "", -math.inf

    def params(self) -> dict[str, str]:
        own = {self._settings["param"]: self._secret("key").strip()} if "param" in self._settings else {}
        return own | self._more("secret_params")

    def headers(self) -> dict[str, str]:
        return self._own_headers() | self._more("secret_headers")

    def renew(self) -> bool:
        """Forgets a token that the API refused. Returns whether there is another to try."""
        self._expiry = -math.inf
        return self._type.startswith("oauth")

    def _own_headers(self) -> dict[str, str]:
        if self._type == "basic":
            return self._basic("user", "password")
        if self._type == "bearer":
            return {"Authorization": "Bearer " + self._secret("token").strip()}
        if "header" in self._settings:
            return {self._settings["header"]: self._settings.get("prefix", "") + self._secret("key").strip()}
        if self._type.startswith("oauth"):
            if time.monotonic() >= self._expiry:
                with step("get an OAuth token"):
                    self._fetch_token()
            return {"Authorization": "Bearer " + self._access_token}
        return {}

    def _more(self, key: str) -> dict[str, str]:
        return {name: self._named(secret).strip() for name, secret in self._settings.get(key, {}).items()}

    def _secret(self, purpose: str) -> str:
        return self._named(self._settings[purpose]) if purpose in self._settings else ""

    def _named(self, name: str) -> str:
        if name not in self._secrets:
            with step(f"read the secret {name}"):
                self._secrets[name] = self._read_secret(name).strip("\r\n")
            self._log.hide(self._secrets[name].strip())
        return self._secrets[name]

    def _basic(self, user: str, password: str) -> dict[str, str]:
        pair = base64.b64encode(f"{self._secret(user)}:{self._secret(password)}".encode()).decode()
        return {"Authorization": "Basic " + self._log.hide(pair)}

    def _fetch_token(self) -> None:
        form = {"grant_type": self._type.removeprefix("oauth_"), "scope": self._settings.get("scope", "")}
        form |= {purpose: self._secret(purpose).strip() for purpose in ("client_id", "client_secret", "refresh_token")}
        headers = {}
        if self._settings.get("client_auth") == "basic":
            headers = self._basic("client_id", "client_secret")
            del form["client_id"], form["client_secret"]
        form = {name: value for name, value in form.items() if value} | self._settings.get("params", {})
        asked = time.monotonic()
        reply = self._post(self._settings["token_url"], form, headers)
        if not isinstance(token := find(reply, "access_token"), str):
            raise LoadError("the reply holds no access_token; check token_url and the client's secrets")
        self._access_token = self._log.hide(token)
        lifetime = float(find(reply, "expires_in")) if reply.get("expires_in") else math.inf
        self._expiry = asked + max(lifetime - RENEW_EARLY_SECONDS, lifetime / 2)
        if "refresh_token" in form and (rotated := reply.get("refresh_token")) and rotated != form["refresh_token"]:
            self._secrets[self._settings["refresh_token"]] = self._log.hide(rotated)
            self._log.warn("the API issued a new refresh token, which only this run has; the stored one may expire")

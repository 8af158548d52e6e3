"""The conversation with the sandbox: a line of JSON for each message, over standard input and output."""

import json
import os
import queue
import threading
from typing import Any, NoReturn


class Channel:
    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        # What the handler prints or reads must stay out of the conversation.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._telling = threading.Lock()
        self._asking = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self._input:
            self._answers.put(line)
        os._exit(1)  # the sandbox is gone

    def tell(self, kind: str, content: Any, appendix: bytes = b"") -> None:
        line = json.dumps({kind: content}).encode() + b"\n"
        with self._telling:
            self._output.write(line + appendix)
            self._output.flush()

    def ask(self, kind: str, content: Any, appendix: bytes = b"") -> Any:
        with self._asking:
            self.tell(kind, content, appendix)
            return json.loads(self._answers.get())

    def end(self, kind: str, content: Any) -> NoReturn:
        """Say the last word, and leave without running any more of the handler."""
        self.tell(kind, content)
        os._exit(0)

    def decline(self, what: str) -> NoReturn:
        """Stop at what the sandbox lacks. A handler could catch an exception, and take a path that is not its own."""
        self.end("unsupported", what)


channel = Channel()

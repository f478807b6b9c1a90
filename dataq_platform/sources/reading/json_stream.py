"""One pass over JSON of any size, holding one member at a time.

ijson builds objects for only one path in a pass, and its events cost more than the whole of `json.load`. This
steps through the outer levels itself and hands each member to the standard library's C decoder.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from dataq_platform.errors import InputError
from dataq_platform.limits import PAST_JSON_LIMITS

MAX_VALUE_CHARACTERS = 2**27
_CHUNK = 2**18
_MARGIN = 32  # A number or a literal this near the buffer's end may go on in the next chunk.
_TOKEN = re.compile(r"[^ \t\r\n]")
_PLAIN_KEY = re.compile(r'[ \t\r\n]*"([^"\\]*)"[ \t\r\n]*:[ \t\r\n]*')
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonStream:
    def __init__(self, file: TextIO, label: str, head: str = "") -> None:
        self._file, self._label = file, label
        self._buffer, self._position = head, 0
        self._lines_dropped = 0
        self._ended = False

    def peek(self) -> str:
        """Return the next character that is not a space, or nothing at the end."""
        if (first := self._buffer[self._position : self._position + 1]) > " ":
            return first
        while not (found := _TOKEN.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._fill():
                return ""
        self._position = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                short = error.msg.startswith("Unterminated") or error.pos + _MARGIN > len(self._buffer)
                if short and self._fill():
                    continue
                raise self._error(error.msg.removesuffix(" starting at"), error.pos) from None
            except (ValueError, RecursionError):
                raise self._error(PAST_JSON_LIMITS, self._position) from None
            if end + _MARGIN <= len(self._buffer) or not self._fill():
                self._position = end
                return value

    def members(self) -> Iterator[str]:
        """Step through an object. Read or skip each key's value before asking for the next."""
        for _ in self._elements("{", "}"):
            if plain := _PLAIN_KEY.match(self._buffer, self._position):
                self._position = plain.end()
                yield plain[1]
                continue
            if self.peek() != '"':
                raise self._error("expected a key", self._position)
            key = self.value()
            self._expect(":")
            yield key

    def items(self) -> Iterator[Any]:
        return (self.value() for _ in self._elements("[", "]"))

    def skip(self) -> None:
        for _ in self.members() if self.peek() == "{" else [None]:
            self.value()

    def finish(self) -> None:
        if self.peek():
            raise self._error("there is more after the end of the document", self._position)

    def _elements(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._position += 1
                yield
        self._expect(closing)

    def _expect(self, token: str) -> None:
        if self.peek() != token:
            raise self._error(f'expected "{token}"', self._position)
        self._position += 1

    def _fill(self) -> bool:
        buffered = len(self._buffer) - self._position
        if buffered > MAX_VALUE_CHARACTERS:
            raise InputError(f"{self._label} has a value of more than {MAX_VALUE_CHARACTERS:,} characters.")
        more = "" if self._ended else self._file.read(max(_CHUNK, buffered))
        if more:
            if "\n" in self._buffer:  # Far quicker than counting, and dbt writes one line.
                self._lines_dropped += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        self._ended = not more
        return bool(more)

    def _error(self, cause: str, position: int) -> InputError:
        line = self._lines_dropped + self._buffer.count("\n", 0, position) + 1
        if cause.startswith("Unterminated") or (self._ended and not self._buffer[position:].strip()):
            return InputError(f"{self._label} is cut off at line {line}: its JSON is not complete.")
        return InputError(f"{self._label} is not valid JSON at line {line}: {cause}.")

"""Seeded changes to valid input, and the rule that every parser is held to."""

import copy
import json
import os
import random
import re
import signal
import traceback

import pytest

from dataq_platform.errors import InputError

SEED = os.environ.get("FUZZ_SEED", "1")
SCALE = float(os.environ.get("FUZZ_SCALE", "1"))
SLOW_SECONDS = 3
PUMPED = 30_000
"""At this length a quadratic search is slow, and a linear one is not."""
PIECES = [
    *"\0\t\r\n \"'`\\/.,;:|&*+-_=#%$@!?^~()[]{}<>01a",
    *(
        "é",
        "İ",
        "ß",
        "²",
        "٣",
        "😀",
        "\u2028",
        "\ufeff",
        "\x1a",
        "\x85",
        "${",
        "${A:-",
        "...",
        "://",
        "--",
        "/*",
    ),
    *(
        "1e999",
        "-0",
        "nan",
        "inf",
        "null",
        "9" * 30,
        "0000-00-00",
        "9999-12-31T23:59:59-23:59",
        "*a",
        "&a ",
        "!!",
    ),
]
VALUES = [
    *(None, True, 0, -1, 0.5, 1e308, 2**63, -(10**400), float("nan"), float("inf"), "", " ", "\0", "\ud800"),
    *(
        [],
        {},
        [None],
        [[]],
        [{}],
        {"": None},
        {"name": []},
        ["a", 1],
        "0001-01-01T00:00:00+23:59",
        "x" * 3000,
    ),
]


def changed_text(rng, text):
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randint(0, len(text))
        end = min(len(text), start + rng.choice((0, 1, 2, 8, 40)))
        part = text[start:end] or rng.choice(PIECES)
        match rng.randrange(10):
            case 0:
                new = (unit := rng.choice((part, rng.choice(PIECES)))) * (PUMPED // len(unit))
            case 1:
                new, end = "", len(text)
            case 2:
                new = ""
            case 3 | 4:
                new = rng.choice(re.findall(r"\w+|\W", text[:2000]) or PIECES)
            case _:
                new = rng.choice(PIECES)
        text = text[:start] + new + text[end:]
    return text


def changed_bytes(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice((1, 2, 8))):
        content[rng.randrange(len(content))] = rng.choice((0, 255, rng.randrange(256)))
    return bytes(content[: rng.choice((None, None, rng.randrange(len(content))))])


def changed_value(rng, value):
    """Return a copy in which some keys or values are gone, of another type, or misspelt."""
    value = copy.deepcopy(value)
    for _ in range(rng.choice((1, 1, 2, 3))):
        if not (places := list(_places(value))):
            break
        parent, key = rng.choice(places)
        match rng.randrange(8):
            case 0:
                del parent[key]
            case 1 if isinstance(key, str):
                parent[changed_text(rng, key)] = parent.pop(key)
            case 2:
                other, at = rng.choice(places)
                parent[key] = copy.deepcopy(other[at])
            case 3 | 4 | 5 if isinstance(parent[key], str):
                parent[key] = changed_text(rng, parent[key])
            case _:
                parent[key] = copy.deepcopy(rng.choice(VALUES))
    return value


def changed_json(rng, value):
    if rng.random() < 0.15:
        return changed_text(rng, json.dumps(value))
    return json.dumps(changed_value(rng, value))


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


class TooSlow(BaseException):
    """Not an `Exception`, which the code under test may catch."""


def fuzz(parse, seeds, change=changed_text, *, rounds, refusal=InputError):
    """Each seed must parse. Each changed seed must give a result or the refusal, and soon."""
    for seed in seeds:
        parse(json.dumps(seed) if change is changed_json else seed)

    def too_slow(*_):
        raise TooSlow

    failures, before = {}, signal.signal(signal.SIGPROF, too_slow)
    for turn in range(int(rounds * SCALE)):
        given = change(random.Random(f"{SEED}/{turn}"), seeds[turn % len(seeds)])
        try:
            signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
            try:
                parse(given)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except refusal:
            pass
        except (Exception, TooSlow) as error:
            ours = [f for f in traceback.extract_tb(error.__traceback__) if "dataq_platform/" in f.filename]
            place = ours and f"{ours[-1].filename.rpartition('dataq_platform/')[2]}:{ours[-1].lineno}"
            shown = re.sub(r"(.{1,40}?)\1{20,}", r"\1\1…", ascii(given))[:600]
            failures.setdefault(place or "", f"{place}: {error!r:.200}, in round {turn} on {shown}")
    signal.signal(signal.SIGPROF, before)
    if failures:
        pytest.fail("\n".join([f"With FUZZ_SEED={SEED}:", *failures.values()]), pytrace=False)

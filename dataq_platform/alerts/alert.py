"""An alert: the JSON that a webhook receives, and the message that the other channels make of it."""

import re
import textwrap
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.project import Config
from dataq_platform.incidents.incident import Incident
from dataq_platform.results.result import Status, figures_and_links
from dataq_platform.times import now

Alert = dict[str, Any]

MAX_RELATED = 1000
MAX_BLAST_RADIUS = 200
_LISTED = 5
_DOWNSTREAM = 20
ENDINGS = ("recovered", "resolved")


def build_alert(
    event: str,
    lead: Incident,
    related: Sequence[Incident],
    *,
    url: str,
    run_url: str | None,
    include_values: bool,
    note: str | None = None,
) -> Alert:
    return {
        "version": 1,
        "delivery_id": str(uuid.uuid4()),
        "event": event,
        "url": url,
        "run_url": run_url,
        "note": note,
        "incident": lead.to_json()
        | {"evidence": lead.evidence and _for_alert(lead.evidence, include_values)},
        "related": [incident.to_json() | {"evidence": None} for incident in related[:MAX_RELATED]],
        "related_count": len(related),
    }


def _for_alert(card: dict[str, Any], include_values: bool) -> dict[str, Any]:
    card = card | {"blast_radius": card["blast_radius"][:MAX_BLAST_RADIUS]}
    if include_values:
        return card
    return card | {
        "summary": card["summary_without_values"],
        "metadata": figures_and_links(card.get("metadata", {})),
        "segments": [],
        "failing_values": [],
        "profile_diff": [],
    }


@dataclass(frozen=True)
class Message:
    """Plain text throughout. Each channel escapes it in its own way."""

    title: str
    summary: str
    facts: tuple[tuple[str, str], ...]
    related: tuple[str, ...]
    links: tuple[tuple[str, str], ...]
    severity: str
    """The worst severity in the group, or `pass` if the incident has ended."""
    downstream: tuple[str, ...] = ()

    @property
    def ended(self) -> bool:
        return self.severity == "pass"

    def as_card(self) -> str:
        """Return everything but the links, with lines short enough for a block that does not wrap."""
        lines = [self.title, "", self.summary, "", *(f"{name}: {value}" for name, value in self.facts)]
        for head, listed in (("Also affected:", self.related), ("Downstream:", self.downstream)):
            lines += ["", head, *(f"- {line}" for line in listed)] if listed else []
        return "\n".join(
            textwrap.fill(line, 100, break_long_words=False, break_on_hyphens=False) for line in lines
        )

    def as_text(self) -> str:
        related = ["", "Also affected:", *(f"- {line}" for line in self.related)] if self.related else []
        facts, links = ([f"{name}: {value}" for name, value in pairs] for pairs in (self.facts, self.links))
        return "\n".join([self.summary, "", *facts, *related, "", *links])


def to_message(alert: Alert) -> Message:
    """Return an alert's JSON as plain text: a title, a summary, facts and links."""
    incident, related = alert["incident"], alert["related"]
    ended, card = alert["event"] in ENDINGS, incident["evidence"] or {}
    severity = max((i["severity"] for i in (incident, *related)), key=["warn", "fail", "critical"].index)
    head = {"opened": severity.upper(), "worsened": f"Worsened {severity.upper()}"}.get(
        alert["event"], alert["event"].capitalize()
    )
    summary = card.get("summary") or incident["message"] or "The check failed."
    if not ended and severity != incident["severity"]:
        worst = next(i for i in related if i["severity"] == severity)
        summary += f" It makes {worst['check']} on {worst['asset']['name']} {severity}."
    if ended:
        by_hand = incident["resolved_by"] == "user" or incident["resolution"] in ("retired", "merged")
        outcome = f"Resolved as {incident['resolution']}." if by_hand else "The check passes again."
        summary = f"{outcome} It was: {incident['message'] or 'failing'}"
    facts = {
        "Incident": f"{incident['id']} (dataq incidents show {incident['id']})",
        "Owner": incident["owner"] or "nobody",
        "Partitions": ", ".join(incident["partitions"][:_LISTED])
        + (", …" if incident["partitions"][_LISTED:] else ""),
        "Other owners": ", ".join(sorted({i["owner"] for i in related if i["owner"]} - {incident["owner"]})),
    }
    # Slack takes ten facts at most. Links come first.
    own = sorted(card.get("metadata", {}).items(), key=lambda e: ("://" not in str(e[1]), e[0]))
    if not ended:
        facts["About"] = card.get("description") or ""
        facts |= {safe_line(name, 60): str(value) for name, value in own[:_LISTED] if name not in facts}
    lines = [
        f"{i['check']} on {i['asset']['name']} ({'passing' if i['recovered'] else i['severity']})"
        for i in related[:_LISTED]
    ]
    lines += [f"and {alert.get('related_count', len(related)) - _LISTED:,} more"] if related[_LISTED:] else []
    reached = [] if ended else card.get("blast_radius", [])
    downstream = [
        f"{a['name']} (owner: {a['owner'] or 'nobody'}{'; possibly affected' if a.get('possible') else ''})"
        for a in reached[:_DOWNSTREAM]
    ]
    downstream += ["and more"] if reached[_DOWNSTREAM:] else []
    runbook = None if ended else quote(card.get("runbook") or "", safe=":/?#@!$&'*+,;=%")
    links = {"Open the incident": alert["url"], "Dagster run": alert["run_url"], "Runbook": runbook}
    return Message(
        title=safe_line(f"{head}: {incident['check']} on {incident['asset']['name']}", 150),
        summary=safe_line(" ".join(filter(None, [alert["note"], summary])), 1500),
        facts=tuple((name, safe_line(value, 300)) for name, value in facts.items() if value),
        related=tuple(safe_line(line, 200) for line in lines),
        links=tuple((name, url) for name, url in links.items() if url),
        severity="pass" if ended else severity,
        downstream=tuple(safe_line(line, 200) for line in downstream),
    )


def safe_line(text: str, limit: int) -> str:
    """Return text as one line of at most `limit` characters, in which no chat service finds a mention."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
    line = re.sub(
        r"(?i)@(?=channel|here|everyone|all|room)|(?<!\w)@|<(?=[!@#]|at\b|users/)", "\\g<0>\u200b", line
    )
    return line if len(line) <= limit else line[: limit - 1] + "…"


def sample_incident(config: Config) -> Incident:
    return Incident(
        id=0,
        asset=AssetId(config.lake_namespace, "sample.orders"),
        group_id=0,
        check="not_null_customer_id",
        suite="sample",
        status="open",
        severity=Status.FAIL,
        occurrences=1,
        opened_at=now(),
        last_seen_at=now(),
        message="customer_id is null in 18 of 100 rows (18%)",
    )

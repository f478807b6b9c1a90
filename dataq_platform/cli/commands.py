"""The table of commands."""

from typing import NamedTuple


class Command(NamedTuple):
    home: str
    """`module:attribute` in this package: a function, or a Typer of subcommands."""
    panel: str
    summary: str


COMMANDS = {
    "init": Command("init:init", "Project", "Start a new project."),
    "run": Command("run:run", "Project", "Materialize, check, record and alert."),
    "up": Command("up:up", "Project", "Run the UIs and Dagster's daemon in the foreground."),
    "down": Command("up:down", "Project", "Stop the project's private Postgres."),
    "exec": Command("exec:exec_", "Project", "Run a command in the project's environment."),
    "sql": Command("sql:sql", "Project", "Read the lake."),
    "schema": Command("schema:schema", "Project", "Print the JSON Schema of dataq.yaml."),
    "check": Command("check:check", "Files, with no project", "Check a file."),
    "profile": Command("profile:profile", "Files, with no project", "Describe a file's columns."),
    "suggest": Command(
        "suggest:suggest", "Files, with no project", "Suggest checks for a file, or a connection's tables."
    ),
    "incidents": Command("incidents:app", "Incidents", "List, read and work incidents."),
    "results": Command("results:app", "Incidents", "Record results from other tools."),
    "report": Command("report:report", "Incidents", "Count incidents and how fast they were handled."),
    "mute": Command("mute:mute", "Alerts", "Hold some assets' alerts for a while."),
    "unmute": Command("mute:unmute", "Alerts", "End a mute."),
    "channels": Command("channels:app", "Alerts", "Test channels and see undelivered alerts."),
    "assets": Command("assets:app", "Catalog", "List and describe assets."),
    "lineage": Command("lineage:app", "Catalog", "Load, walk and edit the lineage graph."),
    "impact": Command("impact:impact", "Catalog", "Show what a change would reach."),
    "serve": Command("serve:serve", "Operating", "Run the web app and API alone."),
    "users": Command("users:app", "Operating", "Add users and grant them suites."),
    "tokens": Command("tokens:app", "Operating", "Create and revoke API tokens."),
    "lake": Command("lake:app", "Operating", "Verify, maintain and roll back the lake."),
    "backup": Command("backup:app", "Operating", "Back up and restore the database."),
    "doctor": Command("doctor:doctor", "Operating", "Test each dependency and say how to fix it."),
    "audit": Command("audit:audit", "Operating", "Read the audit log."),
}

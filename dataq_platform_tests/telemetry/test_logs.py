import json
import logging


def test_json_logs_are_one_object_a_line_without_secrets(make_project, capsys):
    make_project(
        """
        telemetry: {log_format: json, log_level: info}
        channels: {hook: {type: webhook, url: 'http://127.0.0.1:9/T0/hush-hush'}}
        """
    )
    log = logging.getLogger("dataq.test")
    log.debug("too fine")
    try:
        raise OSError("cannot reach http://127.0.0.1:9/T0/hush-hush")
    except OSError:
        log.exception("two\nlines at %s", "postgres://u:hunter22@db")
    out, err = capsys.readouterr()
    (line,) = map(json.loads, err.splitlines())
    assert (line["level"], line["logger"]) == ("error", "dataq.test")
    assert line["message"] == "two\nlines at postgres://u:***@db"
    assert line["exception"].endswith("OSError: cannot reach ***")
    assert line["at"].endswith("Z") and not out


def test_by_default_only_warnings_show_and_as_text(make_project, capsys):
    make_project(), make_project()
    logging.getLogger("dataq").info("routine")
    logging.getLogger("dataq").warning("once")
    assert capsys.readouterr().err == "warning: once\n"

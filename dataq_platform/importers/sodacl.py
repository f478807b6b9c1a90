"""SodaCL, the language of Soda Core 3."""

import re
from typing import Any

from dataq_platform.errors import InputError
from dataq_platform.importers import columns, measures, soda_values
from dataq_platform.importers.interval import ZERO, Interval, Levels
from dataq_platform.importers.rules import Check, Rule, Value, all_of, any_broken, enclosed
from dataq_platform.importers.source import NUMBER, Keys, UntranslatableError, number
from dataq_platform.importers.translation import Suite, Translation

_SECTION = re.compile(r"(checks for|filter|configurations for) ++(.+?)(?:(?<! ) *\[(.+)\])?")
_METRIC = re.compile(r"(\w++) *+(?:\((.*?)\))? *+((?:[<>=!]|between |not between ).*)?")
_REFERENCE = re.compile(r"values in ++\(?(.+?)\)?(?<! ) ++must (not )?exist in ++(\S++) ++\(?(.+?)\)?")
_AGE = r"(?:\d+[dhms])+"
_HOURS = {"d": 24, "h": 1, "m": 1 / 60, "s": 1 / 3600}
_FORMAT_KEYS = ("missing_format", "valid_format", "invalid_format")
_OPTIONS = soda_values.MISSING | soda_values.VALIDITY | dict.fromkeys(_FORMAT_KEYS, str)
_AGGREGATES = {
    **{name: name for name in ("min", "max", "avg", "sum", "min_length", "max_length", "avg_length")},
    **{name: name for name in ("stddev_pop", "stddev_samp", "var_pop", "var_samp")},
    **{"stddev": "stddev_samp", "variance": "var_samp"},
}


def translate(document: Keys, translation: Translation) -> None:
    sections = {key: found.groups() for key in document if (found := _SECTION.fullmatch(key))}
    tables = {table for kind, table, _ in sections.values() if kind == "checks for"}
    if translation.table and len(tables) > 1:
        raise InputError(f"--table names one table, and the file has checks for {len(tables)}.")
    filters, defaults = {}, dict[str, dict[str, dict[str, Any]]]()
    for key, (kind, table, part) in sections.items():
        with translation.rule(document.places[key], key, document[key]):
            if kind == "filter":
                filters[table, part] = document.need(key, Keys).need("where", str)
            elif kind == "configurations for":
                defaults[table] = _configurations(document.need(key, Keys))
    for key in document:
        kind, table, part = sections.get(key, ("", "", None))
        with translation.rule(document.places[key], key, document[key]):
            if kind == "checks for":
                entries = document.take(key, list, [])
                soda_values.refuse_variables(key)
                if part and (table, part) not in filters:
                    raise UntranslatableError(f'the file has no "filter {table} [{part}]"')
                suite = translation.suite(translation.table or table)
                scope = _Scope(
                    suite, document.places[key], filters.get((table, part)), defaults.get(table, {})
                )
                scope.add_all(entries, f" [{part}]" if part else "")
            elif re.fullmatch(r"for each (dataset|table) \S+", key):
                section = document.need(key, Keys)
                patterns = _patterns(section.names("tables" if "tables" in section else "datasets"))
                _Scope(translation.suite(key, patterns), section.place, None, {}).add_all(
                    section.need("checks", list)
                )
            elif key == "checks":
                entries = document.take(key, list, [])
                if not (table := translation.table or (next(iter(tables)) if len(tables) == 1 else "")):
                    raise UntranslatableError("its checks name no table. Give one with --table")
                _Scope(translation.suite(table), document.places[key], None, {}).add_all(entries)


def _patterns(datasets: list[str]) -> list[str]:
    soda_values.refuse_variables(datasets)
    if any(name.startswith("exclude ") for name in datasets):
        raise UntranslatableError('DataQ\'s "tables" cannot exclude a table')
    return [name.removeprefix("include ").strip().replace("%", "*") for name in datasets]


def _configurations(section: Keys) -> dict[str, dict[str, Any]]:
    options: dict[str, dict[str, Any]] = {}
    for key in section:
        name, _, column = key.partition(" for ")
        if (option := name.replace(" ", "_")) in _OPTIONS and column:
            options.setdefault(_unquoted(column), {})[option] = section.need(key, _OPTIONS[option])
    return options


def _unquoted(name: str) -> str:
    return re.sub(r'^["`\[](.*)["`\]]$', r"\1", name.strip())


def _interval(text: str, *, ages: bool) -> Interval:
    value = _AGE if ages else NUMBER

    def read(given: str) -> float:
        return (
            sum(int(n) * _HOURS[unit] for n, unit in re.findall(r"(\d+)(\w)", given))
            if ages
            else number(given)
        )

    if found := re.fullmatch(rf"(<=|>=|!=|<>|<|>|=) *({value}) *%?", text):
        return Interval.of(found[1], read(found[2]))
    if found := re.fullmatch(
        rf"(not +)?between *([(\[]?) *({value}) *%? +and +({value}) *%? *([)\]]?)", text
    ):
        return Interval(read(found[3]), read(found[4]), found[2] == "(", found[5] == ")", bool(found[1]))
    raise UntranslatableError(f'the threshold "{text}" is not one that DataQ can read')


def _levels(
    inline: str | None, options: Keys, default: Interval | None = None, *, ages: bool = False
) -> Levels:
    """A threshold in the check's line says what passes. Those under `warn` and `fail` say what does not."""
    if inline:
        return [("fail", _interval(inline, ages=ages))]
    given = {level: options.take(level, str) for level in ("fail", "warn")}
    levels = [
        (level, _interval(text.removeprefix("when").strip(), ages=ages).inverse())
        for level, text in given.items()
        if text
    ]
    if not levels and default is None:
        raise UntranslatableError("it has no threshold")
    return levels or [("fail", default or ZERO)]


class _Scope:
    """One list of checks, with the filter and the columns' options that apply to it."""

    def __init__(
        self, suite: Suite, place: str, where: str | None, defaults: dict[str, dict[str, Any]]
    ) -> None:
        self.suite, self.place, self.where, self.defaults = suite, place, where, defaults

    def add_all(self, entries: list[Any], suffix: str = "") -> None:
        for entry in entries:
            keyed = isinstance(entry, Keys) and len(entry) == 1
            line = next(iter(entry)) if keyed else str(entry)
            with self.suite.translation.rule(entry.place if keyed else self.place, line, entry):
                options = entry.take(line, Keys, Keys()) if keyed else Keys()
                soda_values.refuse_variables(entry, self.where)
                options.skip("identity", "attributes")
                checks = self.checks(line.strip(), options)
                self.suite.add(str(options.take("name", default=line)) + suffix, checks)

    def checks(self, line: str, options: Keys) -> list[Check]:
        if line == "schema":
            return self.schema(options)
        if line == "failed rows" and "fail query" in options:
            return measures.returned_rows(options.need("fail query", str), _levels(None, options, ZERO))
        if line == "failed rows":
            rule = Rule(options.need("fail condition", str))
            return _within(
                self.where, measures.failing_rows(rule, _levels(None, options, ZERO), self.suite.dialect)
            )
        if found := _REFERENCE.fullmatch(line):
            return _within(self.where, self.reference(*found.groups()))
        if (found := re.fullmatch(r"row_count same as (\S+)", line)) and not self.where:
            return measures.aggregate(f"COUNT(*) - (SELECT COUNT(*) FROM {found[1]})", [("fail", ZERO)])
        if not (found := _METRIC.fullmatch(re.sub(r"^freshness using (\S+)", r"freshness(\1)", line))):
            raise UntranslatableError("DataQ does not translate this type of check")
        metric, arguments, threshold = found.groups()
        if f"{metric} query" in options:
            return measures.scalar(options.need(f"{metric} query", str), _levels(threshold, options))
        names = [_unquoted(name) for name in re.findall(r'"[^"]*"|[^,\s][^,]*', arguments or "")]
        levels = _levels(threshold, options, ages=metric == "freshness")
        return _within(
            all_of(self.where, options.take("filter", str)), self.metric(metric, names, levels, options)
        )

    def metric(self, metric: str, names: list[str], levels: Levels, options: Keys) -> list[Check]:
        if f"{metric} expression" in options:
            return measures.aggregate(enclosed(options.need(f"{metric} expression", str)), levels)
        if metric == "row_count":
            return measures.row_count(levels)
        key, percent = [self.suite.column(name) for name in names], metric.endswith("_percent")
        if percent:
            levels = [(level, passing.before_rounding()) for level, passing in levels]
        if metric in ("duplicate_count", "duplicate_percent") and key:
            return measures.duplicates(key, levels, "keys", percent_of="table" if percent else None)
        if len(key) != (2 if metric == "percentile" else 1):
            raise UntranslatableError("DataQ does not translate this metric with these arguments")
        if metric == "freshness":
            return measures.freshness(names[0], levels, 1)
        value, settings = key[0], self.settings(names[0], options)
        absent, dialect = soda_values.missing(value, settings), self.suite.dialect
        if metric in ("missing_count", "missing_percent"):
            return measures.failing_rows(absent, levels, dialect, percent=percent)
        if "numeric" in settings and (
            "valid_min" in settings or "valid_max" in settings or "valid" not in metric
        ):
            raise UntranslatableError("Soda would turn the column's text into numbers by its format")
        if metric in ("invalid_count", "invalid_percent"):
            rule = soda_values.invalid(absent, soda_values.validity(value, settings))
            return measures.failing_rows(rule, levels, dialect, percent=percent)
        # For the other metrics, Soda looks at the `invalid` keys only if there is no `valid` key.
        valid = {option: given for option, given in settings.items() if option.startswith("valid")}
        counted = (
            f"NOT {enclosed(any_broken([absent, *soda_values.validity(value, valid or settings)]).failing)}"
        )
        if settings:
            value = Value(f"CASE WHEN {counted} THEN {value.sql} END", dialect)
        if metric == "valid_count":
            return measures.aggregate(f"COUNT({value.sql})", levels)
        if metric == "percentile" and re.fullmatch(NUMBER, names[1]):
            return measures.aggregate(
                f"PERCENTILE_DISC({names[1]}) WITHIN GROUP (ORDER BY {value.sql})", levels
            )
        if metric in _AGGREGATES:
            return measures.statistic(_AGGREGATES[metric], value, levels)
        raise UntranslatableError("DataQ does not translate this metric")

    def settings(self, column: str, options: Keys) -> dict[str, Any]:
        """Return what is missing and valid. A check's lists add to its column's, and its other keys replace."""
        if options.take("include null"):
            raise UntranslatableError('"include null" is not translated')
        settings = dict(self.defaults.get(column, {}))
        for option, kind in _OPTIONS.items():
            if (given := options.take(option.replace("_", " "), kind)) not in (None, []):
                settings[option] = [*given, *settings.get(option, ())] if kind is list else given
        soda_values.refuse_variables(settings)
        if soda_values.NUMERIC_FORMAT.fullmatch(settings.get("valid_format", "")):
            settings["numeric"] = True
        for option in settings.keys() & _FORMAT_KEYS:
            settings[option] = soda_values.format_regex(settings[option])
        if "missing_format" in settings:
            regexes = filter(None, (settings.get("missing_regex"), settings["missing_format"]))
            settings["missing_regex"] = "|".join(regexes)
        return settings

    def reference(self, own: str, negated: str | None, table: str, other: str) -> list[Check]:
        key, others = ([self.suite.column(_unquoted(n)) for n in names.split(",")] for names in (own, other))
        if len(key) == len(others) == 1 and not negated:
            rule = key[0].found_in(table, _unquoted(other), self.suite.translation.connection)
            return measures.failing_rows(rule, [("fail", ZERO)], self.suite.dialect)
        scope = " OR ".join(value.present for value in key)
        return [
            {"kind": "sql", "query": measures.reference(key, table, others, scope, forbidden=bool(negated))}
        ]

    def schema(self, options: Keys) -> list[Check]:
        checks = []
        for level in ("fail", "warn"):
            rules, found = options.take(level, Keys, Keys()), dict[str, Check]()
            if rules.take(key := "when required column missing"):
                found["required"] = columns.required(self.suite, dict.fromkeys(rules.names(key)))
            if rules.take(key := "when forbidden column present"):
                # Soda matches only the start of a name.
                starts = ["^" + re.sub("[%*]", ".*", name) for name in rules.names(key)]
                found["forbidden"] = columns.forbidden(self.suite, starts)
            if types := rules.take("when wrong column type", Keys):
                tests = {name: columns.has_type(self.suite, types.need(name, str)) for name in types}
                found["types"] = columns.required(self.suite, tests)
            if places := rules.take("when wrong column index", Keys):
                tests = {name: f"place = {places.need(name, int)}" for name in places}
                found["order"] = columns.required(self.suite, tests)
            checks += [check | {"part": part, "severity": level} for part, check in found.items()]
        if not checks:
            raise UntranslatableError('it lists no columns. For "when schema changes", use {kind: schema}')
        return checks


def _within(where: str | None, checks: list[Check]) -> list[Check]:
    return [check | {"where": where} for check in checks]

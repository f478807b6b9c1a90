"""`dataq schema`."""

from dataq_platform.config.json_schema import schema_text


def schema() -> None:
    """Print the JSON Schema of dataq.yaml, with which an editor completes and checks it.

    Example: dataq schema > dataq.schema.json
    """
    print(schema_text(), end="")

import json

import click

from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.tree import Checkout
from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import say, say_json
from dodo_flow.cli.tables import say_table
from dodo_flow.ops.config import cast, json_schema, values
from dodo_flow.ops.openspec.items import project_root

_WIDEST_VALUE = 60


@click.command("config")
@click.argument("key", required=False)
@click.option("--schema", is_flag=True, help="Print the JSON Schema of flow.yaml, for editors.")
@json_option
def command(key: str | None, schema: bool, as_json: bool) -> None:
    """Show each setting, its source, and who plays each role.

    Your own file lies under the project's flow.yaml, which lies under `flow --config PATH`.

    \b
    Examples:
      flow config
      flow config limits.usd
      flow config --schema > flow.schema.json
    """
    if schema:
        say_json(json_schema())
        return
    loaded = load_settings(Checkout(project_root()))
    roles = cast(loaded.sound())
    found = values(loaded, key)
    if as_json:
        say_json({"version": 1, "values": found, "roles": roles})
        return
    shown = [each for each in found if key or each.source != "default" or each.value not in (None, "", [], {})]
    rows = [(each.key, _written(each.value, whole=key is not None), each.source) for each in shown]
    say_table(("KEY", "VALUE", "SOURCE"), rows)
    if key is None:
        say()
        say_table(
            ("ROLE", "AGENT", "USE", "MODEL", "CHOSEN BY", "FALLBACK"),
            [(r.role, r.agent, r.use, r.model or "", r.chosen_by, ", ".join(r.fallback)) for r in roles],
        )


def _written(value: object, *, whole: bool) -> str:
    is_plain = isinstance(value, str) and value and "\n" not in value
    text = str(value) if is_plain else json.dumps(value, ensure_ascii=False)
    return text if whole or len(text) <= _WIDEST_VALUE else f"{text[: _WIDEST_VALUE - 3]}..."

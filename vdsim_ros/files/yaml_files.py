"""YAML as users expect it: `1e-3` is a number, `no` is a word, and a repeated key is an error."""

import copy
import functools
import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.text import OTHER_CODE_PAGE, read_text

MAX_BYTES = 2**20
MAX_DEPTH = 32
MAX_VALUES = 200_000

_TAG = "tag:yaml.org,2002:"
_SCALARS = {  # the YAML 1.2 core schema, and merge keys
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]{1,30}",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)"
    r"|\.(nan|NaN|NAN)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """Counts values as they would be after alias expansion, while it parses."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._deepest = self._values = 0
        self._extent: dict[int, tuple[int, int]] = {}  # values in, and depth of, a finished node

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark, alias = self.peek_event().start_mark, self.check_event(yaml.AliasEvent)
        before, deepest = self._values, self._deepest
        self._deepest = self._depth = self._depth + 1
        self._values += 1
        self._check_limits(mark)
        node = super().compose_node(parent, index)
        if alias:
            values, depth = self._extent.get(id(node), (0, MAX_DEPTH))  # unfinished: it is a loop
            self._values += values
            self._deepest += depth
            self._check_limits(mark)
        else:
            self._extent[id(node)] = (self._values - before, self._deepest - self._depth)
            if isinstance(node, yaml.MappingNode):
                _refuse_repeats(node)
        self._depth -= 1
        self._deepest = max(deepest, self._deepest)
        return node

    def _check_limits(self, mark: yaml.Mark) -> None:
        if self._deepest > MAX_DEPTH:
            raise yaml.MarkedYAMLError(None, None, f"nested deeper than {MAX_DEPTH} levels", mark)
        if self._values > MAX_VALUES:
            problem = f"more than {MAX_VALUES} values once aliases are expanded"
            raise yaml.MarkedYAMLError(None, None, problem, mark)


class _Dumper(yaml.SafeDumper):
    """Quotes text that either YAML 1.1 or `_Loader` would read as something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _refuse_repeats(mapping: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in lines:
                problem = f"the key '{key.value}' is repeated from line {lines[key.value]}"
                raise yaml.MarkedYAMLError(None, None, problem, key.start_mark)
            lines[key.value] = key.start_mark.line + 1


for _name, _pattern in _SCALARS.items():
    for _class in (_Loader, _Dumper):
        _class.add_implicit_resolver(_TAG + _name, re.compile(f"^(?:{_pattern})$"), None)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


def parse_yaml(text: str, source: object) -> Any:
    """The one document in `text`. Errors name `source` and the line."""
    text = "\n".join(line.rstrip(" \t") for line in text.replace("\xa0", " ").split("\n"))
    try:
        documents = [item for item in yaml.load_all(text, _Loader) if item is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{source}: line {line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise InputError(
            f"{source}: line {line}: has a control character; {OTHER_CODE_PAGE}"
        ) from None
    except (yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source}: is not valid YAML: {error}") from None
    if len(documents) > 1:
        raise InputError(f"{source}: has {len(documents)} YAML documents, and must have one")
    return documents[0] if documents else None


def read_yaml(path: Path) -> Any:
    """The one document in a file."""
    return copy.deepcopy(_parsed(read_text(path, MAX_BYTES), path))


_parsed = functools.lru_cache(maxsize=32)(parse_yaml)  # a sweep reads the same files for each run


def format_yaml(data: Any) -> str:
    """YAML text that `parse_yaml` reads back exactly."""
    return yaml.dump(
        data,
        Dumper=_Dumper,
        sort_keys=False,
        default_flow_style=None,
        width=100,
        allow_unicode=True,
    )

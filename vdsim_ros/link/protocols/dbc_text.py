"""Cut a DBC file down to the messages that a link uses, so that a fault elsewhere cannot stop it."""

import re
from collections.abc import Collection

_STATEMENT = re.compile(
    r"^(?=[ \t]*(?:BO_|CM_|BA_|VAL_|VAL_TABLE_|BA_DEF_\w*|BA_REL_|BO_TX_BU_|SIG_\w+|SG_MUL_VAL_|EV_)"
    r"[ \t]+\S)",
    re.MULTILINE,
)
_MESSAGE = re.compile(r"\s*BO_\s+(\d+)\s+([^\s:]+)")
_HEADER = re.compile(
    r"\s*BO_\s+\d+\s+[A-Za-z_]\w*\s*:\s*\d+\s+[A-Za-z_]\w*[ \t]*(?=\n|$)", re.ASCII
)
_OWNER = re.compile(
    r'\s*(?:BA_\s+"[^"]*"\s+(?:BO_|SG_)|VAL_|BO_TX_BU_|SIG_\w+|SG_MUL_VAL_)\s+(\d+)'
)
_LONG_NAME = re.compile(r'"SystemMessageLongSymbol"\s+BO_\s+(\d+)\s+"(\w+)"')
_REMARK = re.compile(r"\s*(?:CM_|VAL_TABLE_|EV_)\s")
_EXTENDED = 2**31


def only_messages(text: str, names: Collection[str]) -> str:
    """Every line keeps its number. Other messages keep only their names, for suggestions."""
    first, *statements = _STATEMENT.split(text)
    named = [found.groups() for found in map(_MESSAGE.match, statements) if found]
    used = {number for number, name in named + _LONG_NAME.findall(text) if name in names}
    return first + "".join(_kept(statement, used) for statement in statements)


def _kept(statement: str, used: set[str]) -> str:
    blank = "\n" * statement.count("\n")
    if statement.split(None, 1)[0] == "BO_":
        if (message := _MESSAGE.match(statement)) and message[1] in used:
            return statement
        header = _HEADER.match(statement)
        is_valid = (
            header
            and message
            and (int(message[1]) < 2**11 or _EXTENDED <= int(message[1]) < _EXTENDED + 2**29)
        )
        return header[0] + blank if header and is_valid else blank
    owner = _OWNER.match(statement)
    return blank if _REMARK.match(statement) or (owner and owner[1] not in used) else statement

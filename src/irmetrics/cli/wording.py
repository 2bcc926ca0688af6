"""Messages name the library's options. The commands give them as flags."""

import re

_AS_FLAGS = (
    (r"ir\.Qrels\(\.\.\., labels=\{\.\.\.\}\)", "--labels"),
    (r"""(?:ir\.Qrels\(\.\.\., )?labels=\{["'](.*?)["']: (?:None|(\d))\}\)?""", r"--labels \1=\2"),
    (r" to ir\.Qrels\b", ""),
    (r"\btest=None", "--test none"),
    (r'\b(order|ties|duplicates|test|combine)=["\'](\w+)["\']', r"--\1 \2"),
    (r"\bskip_missing(=True)?", "--skip-missing"),
    (r"\bskip_no_relevant(=True)?", "--skip-no-relevant"),
    (r"\bcollection_size\b", "--collection-size"),
    (r'ir\.(?:Run|Qrels)\(path, encoding="([\w-]+)"\)', r"--encoding \1"),
    (r" A bare string is read as a path.*", ""),
    (r"use ir\.evaluate", "use irmetrics evaluate"),
)


def as_flags(message: str) -> str:
    message = re.sub(r"columns=\{([^{}]*)\}", _columns_flag, message)
    for option, flag in _AS_FLAGS:
        message = re.sub(option, flag, message)
    return message


def _columns_flag(match: re.Match[str]) -> str:
    roles = re.sub(r"""["']|(?<=,) |None""", "", match[1].replace(": ", "="))
    # Advice on one file must not change how the other is read.
    side = "qrels-" if "label=" in roles else "run-" if re.search("score=|rank=", roles) else ""
    return f"--{side}columns {roles}"

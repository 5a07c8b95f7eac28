"""Where clients keep their files on this machine, and how they should start MemTether."""

import os
import re
import shlex
import sys
import sysconfig
from pathlib import Path
from string import Template


def locate(pattern: str) -> Path:
    """The first of a pattern's `|`-separated paths whose variables are all set.

    Besides the environment there are `$APP` (the system's folder for applications' settings), `$XDG` and `$DATA`, and,
    each on one system only, `$LINUX_XDG`, `$ROAMING` and `$CLAUDE_MSIX`.
    """
    variables = _variables()
    options = map(Template, pattern.split("|"))
    chosen = next(option for option in options if variables.keys() >= set(option.get_identifiers()))
    return Path(chosen.substitute(variables)).expanduser()


def _variables() -> dict[str, str]:
    found = {name: value for name, value in os.environ.items() if value}
    found["XDG"] = found.get("XDG_CONFIG_HOME", "~/.config")
    found["DATA"] = found.get("XDG_DATA_HOME", "~/.local/share")
    if system() == "win32":
        found["APP"] = found["ROAMING"] = found.get("APPDATA", "~/AppData/Roaming")
        packages = Path(found.get("LOCALAPPDATA", "~/AppData/Local"), "Packages").expanduser()
        if package := next(packages.glob("Claude_*"), None):
            found["CLAUDE_MSIX"] = str(package / "LocalCache/Roaming")
    elif system() == "darwin":
        found["APP"] = "~/Library/Application Support"
    else:
        found["APP"] = found["LINUX_XDG"] = found["XDG"]
    return found


def system() -> str:
    return sys.platform


def launcher() -> list[str]:
    """The command that runs this installation, whatever a client's PATH is."""
    script = Path(sysconfig.get_path("scripts"), "memtether.exe" if os.name == "nt" else "memtether")
    # -P: a client starts us inside a repository, whose own `memtether` folder must not be imported.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "memtether"]


def shell_line(command: list[str]) -> str:
    if system() != "win32":
        return shlex.join(command)
    # A client may use cmd, PowerShell or Git Bash. PowerShell takes a line that opens with a quote for a string, and
    # Bash eats backslashes, so use forward slashes and quote only the folder names that need it.
    return " ".join(
        "/".join(part if re.fullmatch(r"[\w.:~-]*", part) else f'"{part}"' for part in re.split(r"[\\/]", word))
        for word in command
    )

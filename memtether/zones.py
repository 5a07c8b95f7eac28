"""The user's time zone: the one that the settings name, or else the system's."""

import functools
import os
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from memtether.errors import ConfigError

_RECHECK_SECONDS = 600  # a laptop changes zone while its service runs


def zone_name(written: str) -> str | None:
    """The IANA name that was meant, whatever its case and spacing, if there is one."""
    return _names().get("_".join(written.lower().split()))


def system_zone() -> ZoneInfo:
    """The system's zone. Its `key` is always an IANA name, which Arrow and DuckDB need."""
    return _system_zone(os.environ.get("TZ"), time.time() // _RECHECK_SECONDS)


@functools.cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


@functools.lru_cache(maxsize=1)
def _system_zone(_variable: str | None, _period: float) -> ZoneInfo:
    import tzlocal

    try:
        return ZoneInfo(tzlocal.reload_localzone().key)
    except (ZoneInfoNotFoundError, ValueError):  # it has no name: TZ=CST-8, or /etc/localtime copied into a container
        return _zone_with_the_systems_offsets()


def _zone_with_the_systems_offsets() -> ZoneInfo:
    now = datetime.now(UTC)
    weeks = [(now - timedelta(weeks=back)).astimezone() for back in range(53)]
    for name in sorted(_names().values(), key=lambda name: (not name.startswith("Etc/"), name)):
        zone = ZoneInfo(name)
        if all(moment.astimezone(zone).utcoffset() == moment.utcoffset() for moment in weeks):
            return zone
    raise ConfigError("The system's time zone is not a known one. Set `timezone` to a name such as Europe/Lisbon.")

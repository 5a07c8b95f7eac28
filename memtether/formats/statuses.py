"""Whether a table marks a row as current."""

import re

from memtether.text import fold

_ENDED = """superseded retired archived deleted removed inactive expired obsolete outdated deprecated replaced cancelled
canceled withdrawn revoked rejected dismissed disabled paused invalid void trash trashed
删除 刪除 归档 歸檔 封存 过期 過期 失效 无效 無效 作废 作廢 废弃
弃用 停用 禁用 取消 撤销 撤回 替换 取代 替代 移除 暂停 过时 退役"""
_CURRENT = """active current valid enabled live open ok new approved confirmed accepted done completed
有效 正常 启用 啟用 生效 当前 活跃 确认 完成"""
_STATUSES = dict.fromkeys(_ENDED.split(), False) | dict.fromkeys(["", *_CURRENT.split()], True)
_DECORATION = re.compile(r"[\W_]|^[已被]+|[中了]$")
_NO = ("0", "false", "no", "n", "f", "否")
_BLANK = ("", "null", "none", "n/a", "-")


def is_current(status: str) -> bool | None:
    """None for a status that is not known."""
    return _STATUSES.get(_DECORATION.sub("", fold(status)))


def is_no(cell: str) -> bool:
    return fold(cell) in _NO


def is_yes(cell: str) -> bool:
    """A tick of any kind, or the date on which it happened."""
    return fold(cell) not in _NO + _BLANK and not cell.startswith("未")

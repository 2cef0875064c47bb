"""Deselects what a sanitizer build leaves out, so that a skip always means that something is missing."""

from support import SANITIZED, SANITIZER


def is_left_out(item):
    return SANITIZED and any(not mark.args or mark.args[0] in SANITIZER.split(",")
                             for mark in item.iter_markers("left_out_under"))


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]

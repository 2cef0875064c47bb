"""CAP in gdb: open arrays print with their elements, leaves go by their CAP names, and each stop names the CAP thread.

Load it with `source PREFIX/share/cap/cap-gdb.py`, for example in ~/.gdbinit.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import gdb  # type: ignore[import]
from gdb.FrameDecorator import FrameDecorator  # type: ignore[import]

ARRAY_PREFIX = "cap_array_"


def open_array_name(field: Any) -> str | None:
    """An open array is an unnamed union of its pointer and the runtime's record."""
    if field.name or field.type.code != gdb.TYPE_CODE_UNION:
        return None
    first = str(field.type.fields()[0].name) if field.type.fields() else ""
    return first.removeprefix(ARRAY_PREFIX) if first.startswith(ARRAY_PREFIX) else None


def elements_of(union: Any, name: str) -> Any:
    count = int(union[ARRAY_PREFIX + name]["cap_count_"])
    if count == 0:
        return "{}"
    # gdb refuses to fetch more than max-value-size, and would print only the first elements anyway.
    pointer = union[name]
    room = gdb.parameter("max-value-size") or count * pointer.type.target().sizeof
    shown = max(1, min(count, room // max(1, pointer.type.target().sizeof)))
    return pointer.cast(pointer.type.target().array(shown - 1).pointer()).dereference()


class TokenPrinter:
    """For a token, or a thread's variables."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def children(self) -> Iterator[tuple[str, Any]]:
        for field in self.value.type.strip_typedefs().fields():
            if name := open_array_name(field):
                union = self.value[field]
                yield f"{name}[{int(union[ARRAY_PREFIX + name]['cap_count_'])}]", elements_of(union, name)
            else:
                yield field.name or "", self.value[field]


def find_printer(value: Any) -> TokenPrinter | None:
    kind = value.type.strip_typedefs()
    has_open_array = kind.code == gdb.TYPE_CODE_STRUCT and any(map(open_array_name, kind.fields()))
    return TokenPrinter(value) if has_open_array else None


def c_name(text: str) -> str:
    return re.sub(r"\b(\w+)::(\w+)", r"cap_body_\1__\2", text)


class CapFrame(FrameDecorator):  # type: ignore[misc]
    def function(self) -> Any:
        name = super().function()
        if not isinstance(name, str):
            return name
        return re.sub(r"^cap_for\d+_in_", "parallel for in ", re.sub(r"^cap_body_(\w+?)__", r"\1::", name))


class FrameNames:
    name, priority, enabled = "cap", 100, True

    def filter(self, frames: Iterable[Any]) -> Iterator[CapFrame]:
        return map(CapFrame, frames)


def current_thread() -> str | None:
    """Asks the runtime, with the other threads held still."""
    locking = gdb.parameter("scheduler-locking")
    try:
        gdb.execute("set scheduler-locking on", to_string=True)
        try:
            thread, process = (gdb.parse_and_eval(f"((const char *(*)(void))cap_{what}_name)()").string()
                               for what in ("thread", "process"))
        finally:
            gdb.execute(f"set scheduler-locking {locking}", to_string=True)
    except gdb.error:  # no program is running, or it is not one of CAP's
        return None
    return f"CAP thread {thread}, in process {process}" if thread else None


def show_thread_at_stop(event: Any) -> None:
    # A call into the program would swallow a signal that is waiting to be delivered.
    if isinstance(event, gdb.BreakpointEvent) and (description := current_thread()):
        print(f"[{description}]")


class Cap(gdb.Command):  # type: ignore[misc]
    """Run a command with CAP's names, or show the current CAP thread.
Usage: cap break WorkerT::Square [if CONDITION], and likewise tbreak, list, until and others
       cap thread"""

    def __init__(self) -> None:
        super().__init__("cap", gdb.COMMAND_USER)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument.strip() in ("", "thread"):
            print(current_thread() or "No CAP function is running on this thread.")
        else:
            gdb.execute(c_name(argument), from_tty)


gdb.pretty_printers.append(find_printer)
gdb.frame_filters[FrameNames.name] = FrameNames()
gdb.events.stop.connect(show_thread_at_stop)
Cap()

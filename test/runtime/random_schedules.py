"""Random well-typed schedules, each as CAP text together with a sequential evaluation of it.

A token is one number (and, in C, an array that depends on it). Every function scrambles the number, and fails its call
if the outcome is the call's `poison`, so any function of a run can be chosen to fail.
"""

import random
from typing import NamedTuple

from random_meanings import MASK, Code, Run, TooLong, combine, scramble
from random_teams import team

TYPES = ["AT", "BT", "void"]
THREADS = {
    "TopT": ["Main", "Worker[{} % cap_count(Worker)]", "Worker[*]", "Fixed[{} % 3]", "Fixed[*]",
             "Node[{} % 2].Boss", "Node[{} % 2].Cell[*]"],
    "NodeT": ["Boss", "Cell[{} % 2]", "Cell[*]"],
}
EVERY_THREAD = {"TopT": ["Worker[..]", "Node[..].Cell[..]", "Node[..].Boss", "Node[{} % 2].Cell[..]"],
                "NodeT": ["Cell[..]"]}
LEAVES = [("Pass", "AT", "AT"), ("Renew", "AT", "AT"), ("Later", "AT", "AT"), ("Nap", "BT", "BT"), ("ToB", "AT", "BT"),
          ("ToA", "BT", "AT"), ("DropA", "AT", "void"), ("DropB", "BT", "void"), ("MakeA", "void", "AT"),
          ("MakeB", "void", "BT"), ("Idle", "void", "void")]


class Place(NamedTuple):
    owner: str
    variables: tuple = ("salt",)
    slots: int = 0
    is_held: bool = False  # whether `here` is sure to name a thread
    has_member: bool = False


class Operation(NamedTuple):
    owner: str
    name: str
    input: str
    output: str
    body: Code


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.operations = []

    def number(self, place, token):
        name = self.random.choice(place.variables + (() if token == "void" else ("",)))
        plus = self.random.randrange(100)
        if name:
            return Code(f"((unsigned){name} + {plus}u)", lambda run, scope, value: (scope[name] + plus) & MASK)
        return Code(f"(thisTokenP->value + {plus}u)", lambda run, scope, value: (value + plus) & MASK)

    def thread(self, place, token):
        index = self.number(place, token).text
        if place.slots and self.random.random() < 0.5:
            index = f"cap_fcindex{self.random.randrange(place.slots)}"
        if place.has_member and self.random.random() < 0.6:
            return "member"
        return self.random.choice(THREADS[place.owner]).format(index)

    def home(self, place, token):
        if self.random.random() < 0.15:
            return "caller"
        return "here" if place.is_held and self.random.random() < 0.3 else self.thread(place, token)

    def retry(self):
        return "retry (1000) " * (self.random.random() < 0.35)

    def result(self, place, source, target):
        start = self.number(place, source)
        results = [Code(f"{target} Result(.value = {start.text})", start.meaning),
                   Code(f"{target} Result", lambda run, scope, value: 0)]
        if target == source:
            results.append(Code(f"{target} Result(thisTokenP)", lambda run, scope, value: value))
        return Code("void", lambda run, scope, value: 0) if target == "void" else self.random.choice(results)

    def every_thread(self, place, source, target, depth):
        name = self.random.choice([name for name, *types in LEAVES if types == [source, target]])
        salt = self.number(place, source)
        path = self.random.choice(EVERY_THREAD[place.owner]).format(self.number(place, source).text)
        return Code(f"{path}.{name}({salt.text}, poison)",
                    lambda run, scope, value: 0 * run.apply(value, salt.meaning(run, scope, value)))

    def perhaps_dropping(self, place, source, target, depth):
        """A part's schedule, whose meaning is None if it drops the part."""
        body = self.schedule(place, source, target, depth)
        if self.random.random() < 0.75:
            return body
        test = self.number(place, target)

        def meaning(run, scope, value):
            value = body.meaning(run, scope, value)
            return value if test.meaning(run, scope, value) % 3 else None
        return Code(f"{body.text} >-> if ({test.text} % 3 == 0) (drop)", meaning)

    def leaf(self, place, source, target, depth):
        name = self.random.choice([name for name, *types in LEAVES if types == [source, target]])
        salt = self.number(place, source)

        def meaning(run, scope, value):
            outcome = run.apply(value, salt.meaning(run, scope, value))
            return 0 if target == "void" else outcome
        return Code(f"{self.thread(place, source)}.{name}({salt.text}, poison)", meaning)

    def chain(self, place, source, target, depth):
        middle = self.random.choice(TYPES)
        if self.random.random() < 0.5:
            first, place = self.leaf(place, source, middle, depth), place._replace(is_held=True)
        else:
            first = self.schedule(place, source, middle, depth)
        second = self.schedule(place, middle, target, depth)
        return Code(f"({first.text}\n>-> {second.text})",
                    lambda run, scope, value: second.meaning(run, scope, first.meaning(run, scope, value)))

    def choice(self, place, source, target, depth):
        test, yes = self.number(place, source), self.schedule(place, source, target, depth)
        if source == target and self.random.random() < 0.5:
            no, text = Code("", lambda run, scope, value: value), f"if ({test.text} % 2) ({yes.text})"
        else:
            no = self.schedule(place, source, target, depth)
            text = f"ifelse ({test.text} % 2) ({yes.text}) ({no.text})"
        return Code(text, lambda run, scope, value: (yes if test.meaning(run, scope, value) % 2 else no)
                    .meaning(run, scope, value))

    def for_loop(self, place, source, target, depth):
        name, count = f"i{len(place.variables)}", self.random.randrange(4)
        body = self.schedule(place._replace(variables=place.variables + (name,)), source, source, depth)

        def meaning(run, scope, value):
            for i in range(count):
                value = body.meaning(run, scope | {name: i}, value)
            return value
        return Code(f"for (int {name} = 0; {name} < {count}; {name}++) ({body.text})", meaning)

    def while_loop(self, place, source, target, depth):
        body = self.schedule(place, source, source, depth)
        last = self.leaf(place, source, source, depth)

        def meaning(run, scope, value):
            while value % 3 == 0:
                value = last.meaning(run, scope, body.meaning(run, scope, value))
            return value
        return Code(f"while (thisTokenP->value % 3 == 0) ({body.text} >-> {last.text})", meaning)

    def invocation(self, place, source, target, depth):
        fitting = [each for each in self.operations if (each.input, each.output) == (source, target)
                   and each.owner in (place.owner, "NodeT")]
        if not fitting:
            return self.leaf(place, source, target, depth)
        callee, salt = self.random.choice(fitting), self.number(place, source)
        path = "" if callee.owner == place.owner else f"Node[{self.number(place, source).text} % 2]."
        return Code(f"{path}{callee.name}({salt.text}, poison)", lambda run, scope, value:
                    callee.body.meaning(run, {"salt": salt.meaning(run, scope, value)}, value))

    def branch(self, place, source, target, depth, form, is_ordered):
        """Returns the split, body and merge as text, and a function of (run, variables, input, index, result)."""
        part = self.random.choice(["AT", "BT"])
        split, salt = f"{form}_{source}_{part}", self.number(place._replace(variables=("salt",)), "void")
        count = self.random.choice([0, 1, 3, 5, 40])
        split += f"({count}, {salt.text}, poison)" if form == "next" else f"({salt.text}, poison)"
        built_in = form != "next" and self.random.choice([None, None, "void", "cap_copy", "cap_share"])
        if built_in and (source != "void" or built_in == "void"):
            split, part = built_in, "void" if built_in == "void" else source
        else:
            built_in = None
        returned = self.random.choice(TYPES)
        schedule = self.schedule if form == "fork" else self.perhaps_dropping
        body = schedule(place._replace(is_held=True), part, returned, depth)
        drops = self.random.random() < 0.15
        merge = "void" if drops else f"{'gather' if form == 'cut' else 'merge'}_{target}_{returned}" \
                                     f"({int(is_ordered)}, poison)"

        def meaning(run, scope, value, index, result):
            if not built_in:
                value = run.apply(value, salt.meaning(run, scope, value) + index)
                if value % 7 == 0 and form != "next":  # Such a split leaves its part NULL.
                    return result
            value = body.meaning(run, scope, 0 if part == "void" else value)
            if drops or value is None:
                return result
            value = run.apply(value, index if form == "cut" else 0)
            return scramble(result, value) if is_ordered else (result + value) & MASK
        return split, body.text, merge, meaning, count

    def construct(self, place, source, target, depth):
        home, result = self.home(place, source), self.result(place, source, target)
        on = f" on {self.home(place, source)}" * (self.random.random() < 0.3)
        form, name, modifiers = self.random.choice(["next", "cut", "fork"]), f"i{len(place.variables)}", ""
        is_ordered = form != "fork" and self.random.random() < 0.4
        if form != "fork" and self.random.random() < 0.5:
            modifiers = f"flow_control({self.random.choice([1, 2, 7])}) "
            place = place._replace(slots=place.slots + 1)
        modifiers += "ordered " * is_ordered + self.retry() * (form != "fork")
        if form == "cut":
            place = place._replace(variables=place.variables + (name,))
        branches = [self.branch(place, source, target, depth, form, is_ordered)
                    for _ in range(self.random.randint(1, 3) if form == "fork" else 1)]
        split, body, merge, _, count = branches[0]
        listed = "".join("\n({}, {}, {})".format(*branch) for branch in branches)
        text = {
            "next": f"{modifiers}parallel while ({split}{on}, {merge}, {home}, {result.text})\n({body})",
            "cut": f"{modifiers}indexed (int {name} = 0; {name} < {count}; {name}++)\n"
                   f"parallel ({split}{on}, {merge}, {home}, {result.text})\n({body})",
            "fork": f"parallel ({home}, {result.text}) ({listed})",
        }[form]

        def meaning(run, scope, value):
            total = result.meaning(run, scope, value)
            for branch in branches:
                for index in range(1 if form == "fork" else count):
                    total = branch[3](run, scope | {name: index}, value, index, total)
            return 0 if target == "void" else total
        return Code(text, meaning)

    def reduce(self, place, source, target, depth):
        home, result, name = self.home(place, source), self.result(place, source, target), f"i{len(place.variables)}"
        is_ordered, part = self.random.random() < 0.5, self.random.choice(["AT", "BT"])
        indices = range(self.random.randrange(3), self.random.choice([0, 2, 7, 60]), self.random.choice([1, 1, 3]))
        body = self.perhaps_dropping(place._replace(variables=place.variables + (name,), is_held=False), part, target,
                                     depth)
        merge = "void" if target == "void" else f"{'compose' if is_ordered else 'sum'}_{target}"

        def meaning(run, scope, value):
            total = result.meaning(run, scope, value)
            for index in indices:
                outcome = run.apply(value, scope["salt"] + index)
                outcome = body.meaning(run, scope | {name: index}, outcome) if outcome % 7 else None
                total = total if outcome is None else combine(total, outcome, is_ordered)
            return 0 if target == "void" else total
        return Code(f"{self.retry()}{'ordered ' * is_ordered}reduce indexed (int {name} = {indices.start}; "
                    f"{name} < {indices.stop}; {name} += {indices.step})\n"
                    f"parallel (cut_{source}_{part}(salt, poison), {merge}, {home}, {result.text})\n({body.text})",
                    meaning)

    def team(self, place, source, target, depth):
        return team(self, place, source, target, depth)

    def schedule(self, place, source, target, depth):
        forms = [self.leaf, self.invocation] + [self.every_thread] * (target == "void")
        if depth > 0:
            forms += [self.chain, self.chain, self.choice, self.reduce, self.team] + [self.construct] * 3
            forms += [self.for_loop] * (source == target) + [self.while_loop] * (source == target != "void")
        return self.random.choice(forms)(place, source, target, depth - 1)

    def add_operation(self, owner, source, target):
        """Adds an operation that is neither trivial nor too long, and returns its result and outcomes for (1, 2)."""
        while True:
            body, run = self.schedule(Place(owner), source, target, 4), Run()
            try:
                result = body.meaning(run, {"salt": 1}, 0 if source == "void" else 2)
            except TooLong:
                continue
            if len(run.outcomes) >= 8 and len(body.text) < 6000:
                self.operations.append(Operation(owner, f"Op{len(self.operations)}", source, target, body))
                return result, run.outcomes


def signature(operation):
    return (f"{operation.name} (unsigned salt, long poison) "
            f"in {operation.input} *input out {operation.output} *output")


def splits(source, part):
    outcome = f"apply(value_of_{source}(input), salt + (unsigned)index, poison)"
    return f"""
int next_{source}_{part}({source} *input, {part} *previous, {part} **next, int count, unsigned salt, long poison)
{{
    int index = previous ? previous->index + 1 : 0;
    if (index < count)
        (*next = new_{part}({outcome}))->index = index;
    return index + 1 < count;
}}
void cut_{source}_{part}(const {source} *input, {part} **part, int index, unsigned salt, long poison)
{{
    unsigned outcome = {outcome};
    if (outcome % 7)
        *part = new_{part}(outcome);
}}
void fork_{source}_{part}({source} *input, {part} **part, unsigned salt, long poison)
{{
    cut_{source}_{part}(input, part, 0, salt, poison);
}}
"""


def deal(source):
    return f"""
void deal_{source}({source} *input, AT **part, int index, unsigned salt, long poison)
{{
    *part = new_AT(apply(value_of_{source}(input), salt + (unsigned)index, poison));
}}
"""


def merges(result, part):
    total = "into" if result == "void" else "&into->value"
    return f"""
void gather_{result}_{part}({result} *into, {part} *part, int index, int is_ordered, long poison)
{{
    fold({total}, apply(value_of_{part}(part), (unsigned)index, poison), is_ordered);
}}
void merge_{result}_{part}({result} *into, {part} *part, int is_ordered, long poison)
{{
    gather_{result}_{part}(into, part, 0, is_ordered, poison);
}}
"""


def write_program(seed, count):
    """Returns a program of `count` schedules to follow random_schedules.ph, and what it must print."""
    generator, calls, expected, survivors = Generator(seed), [], [], []
    for _ in range(count // 2):
        generator.add_operation(generator.random.choice(["NodeT", "TopT"]), *generator.random.choices(TYPES, k=2))
    for _ in range(count):
        result, outcomes = generator.add_operation("TopT", "AT", "AT")
        name, poison = generator.operations[-1].name, generator.random.choice(outcomes)
        # The outer construct lets the call survive any loss.
        survivor = ("retry (1000) indexed (int i = 0; i < 1; i++) "
                    f"parallel (cap_copy, sum_AT, caller, AT Result) ({name}(salt, poison))")
        survivors.append(Operation("TopT", f"Safe{name}", "AT", "AT", Code(survivor, None)))
        name = f"Safe{name}"
        for given, line in (-1, result), (poison, f"poisoned by {poison}"), (-1, result):
            calls.append(f"    call Top.{name}(1, {given}) in new_AT(2) out result else {{ puts(cap_error()); }}\n"
                         "    show(result);\n")
            expected.append(f"{line}\n")
        calls.insert(-1, f"    call Top.{name}(1, -1) in new_AT(2) out result every (patience()) {{ cap_cancel(); }}\n"
                         f"    else {{ if (cap_error_kind() != cap_cancelled) puts(cap_error()); }}\n"
                         f"    if (result && result->value != {result}u) puts(\"wrong, if not cancelled\");\n"
                         "    cap_delete(result);\n")
    generator.operations += survivors

    def declarations(owner):
        return "".join(f"    {signature(each)};\n" for each in generator.operations if each.owner == owner)

    text = f"""#include "random_schedules.ph"
process NodeT {{
subprocesses:
    WorkerT Boss;
    WorkerT Cell[2];
operations:
{declarations("NodeT")}}};
process TopT {{
subprocesses:
    WorkerT Main;
    WorkerT Worker[];
    WorkerT Fixed[3];
    NodeT Node[2];
operations:
{declarations("TopT")}}};
TopT Top;
"""
    text += "".join(splits(a, b) * (b != "void") + merges(a, b) for a in TYPES for b in TYPES)
    text += "".join(deal(a) for a in TYPES)
    for each in generator.operations:
        text += f"operation {each.owner}::{signature(each)}\n{{\n{each.body.text};\n}}\n"
    return text + "int main(void)\n{\n    AT *result;\n" + "".join(calls) + "}\n", "".join(expected)

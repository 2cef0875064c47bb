"""Random teams for random_schedules.py. The meaning of a team's step maps the values of all members to their next."""

from functools import reduce

from random_meanings import MASK, Code, combine, scramble


class Team:
    def __init__(self, generator, place, size):
        self.generator, self.random, self.size = generator, generator.random, size
        self.index = place.variables[-1]

    def each(self, scope, values):
        return [(scope | {self.index: i}, value) for i, value in enumerate(values)]

    def own_step(self, place, loops, depth):
        step = self.generator.schedule(place, "AT", "AT", min(depth, self.random.randrange(3)))
        return Code(step.text, lambda run, scope, values: [step.meaning(run, *own) for own in self.each(scope, values)])

    def source(self, place, loops):
        """Gives the text, and a function of the reader's variables that lists each (member, salt) that it reads."""
        i, size, shift = self.index, max(self.size, 1), self.random.randrange(-2, 3)
        form = self.random.choice(["near", "near", "ring", "all"] + ["moving"] * len(loops))
        ends = f"offer((unsigned){i}, poison), absorb((unsigned){i}, poison)"
        if form == "all":
            return (f"indexed (int j = 0; j < {i} % 4; j++) (from 2 * j, offer((unsigned)j, poison), "
                    "absorb((unsigned)j, poison))", lambda scope: [(2 * j, j) for j in range(scope[i] % 4)])
        if form == "near":
            return f"(from {i} + {shift}, {ends})", lambda scope: [(scope[i] + shift, scope[i])]
        step = self.random.choice(loops) if form == "moving" else None
        return (f"(from ({i} + {step or 1}) % {size}, {ends})",
                lambda scope: [((scope[i] + scope.get(step, 1)) % size, scope[i])])

    def exchange(self, place, loops, depth):
        sources = [self.source(place, loops) for _ in range(self.random.randint(1, 3))]

        def meaning(run, scope, values):
            after = []
            for own_scope, value in self.each(scope, values):
                for member, salt in [read for _, reads in sources for read in reads(own_scope)]:
                    part = run.apply(values[member], salt) if 0 <= member < len(values) else 0
                    value = run.apply(value, (part + salt) & MASK) if part % 7 else value
                after.append(value)
            return after
        return Code(f"exchange ({' '.join(text for text, _ in sources)})", meaning)

    def allreduce(self, place, loops, depth):
        is_ordered = self.random.random() < 0.5

        def meaning(run, scope, values):
            parts = [part for i, value in enumerate(values) if (part := run.apply(value, i)) % 7]
            total = reduce(lambda left, right: combine(left, right, is_ordered), parts) if parts else None
            return values if total is None else [run.apply(value, (total + i) & MASK) for i, value in enumerate(values)]
        return Code(f"{'ordered ' * is_ordered}allreduce (offer((unsigned){self.index}, poison), "
                    f"{'compose' if is_ordered else 'sum'}_AT, absorb((unsigned){self.index}, poison))", meaning)

    def vote(self, place, loops, depth):
        yes, no = self.steps(place, loops, depth), self.steps(place, loops, depth)
        word, test, holds = self.random.choice([("any", "== 0", lambda values: any(v % 5 == 0 for v in values)),
                                                ("all", "!= 0", lambda values: all(v % 5 for v in values))])
        return Code(f"ifelse {word} (thisTokenP->value % 5 {test}) ({yes.text}) ({no.text})",
                    lambda run, scope, values: (yes if holds(values) else no).meaning(run, scope, values))

    def loop(self, place, loops, depth):
        name, count = f"i{len(place.variables)}", self.random.choice([2, 3, 25])
        body = self.steps(place._replace(variables=place.variables + (name,)), loops + [name], depth)
        return Code(f"for (int {name} = 0; {name} < {count}; {name}++) ({body.text})", lambda run, scope, values:
                    reduce(lambda now, k: body.meaning(run, scope | {name: k}, now), range(count), values))

    def steps(self, place, loops, depth):
        forms = [self.own_step, self.exchange, self.exchange, self.allreduce]
        forms += [self.vote, self.loop, self.loop] * (depth > 0)
        steps = [self.random.choice(forms)(place, loops, depth - 1) for _ in range(self.random.randint(1, 2))]
        return Code("\n>-> ".join(step.text for step in steps), lambda run, scope, values:
                    reduce(lambda now, step: step.meaning(run, scope, now), steps, values))


def team(generator, place, source, target, depth):
    name, size = f"i{len(place.variables)}", generator.random.choice([0, 1, 2, 3, 6, 11])
    home, result = generator.home(place, source), generator.result(place, source, target)
    path = generator.thread(place._replace(variables=(name,), slots=0, has_member=False), "void")
    inner = place._replace(variables=place.variables + (name,), is_held=True, has_member=True)
    body, is_ordered = Team(generator, inner, size).steps(inner, [], max(depth, 1)), generator.random.random() < 0.5

    def meaning(run, scope, value):
        total = result.meaning(run, scope, value)
        values = body.meaning(run, scope, [run.apply(value, scope["salt"] + i) for i in range(size)])
        for i, end in enumerate(values):
            total = scramble(total, run.apply(end, i)) if is_ordered else (total + run.apply(end, i)) & MASK
        return 0 if target == "void" else total
    return Code(f"{generator.retry()}{'ordered ' * is_ordered}team ({path}) "
                f"indexed (int {name} = 0; {name} < {size}; {name}++)\n"
                f"parallel (deal_{source}(salt, poison), gather_{target}_AT({int(is_ordered)}, poison), {home}, "
                f"{result.text})\n({body.text})", meaning)

"""Seeded choices among named forms."""

import random
import re


class Dice(random.Random):
    """Remembers the forms that it drew. A forced form wins every draw in which it takes part.

    A favoured form wins where no forced one takes part.
    """

    def __init__(self, seed, forced):
        super().__init__(seed)
        self.forced, self.favoured = forced, []
        self.forms = set()

    def form(self, weights):
        """One of the names in `weights`."""
        offered = [name for name, weight in weights.items() if weight]
        names = ([name for name in offered if name in self.forced]
                 or [name for name in offered if name in self.favoured] or offered)
        name = self.choices(names, [weights[name] for name in names])[0]
        self.forms.add(name)
        return name

    def row(self, table):
        """The second member of a row of `table`, which maps names to (weight, anything)."""
        return table[self.form({name: row[0] for name, row in table.items()})][1]

    def takes(self, name, chance):
        """Whether to use a form that has no alternative."""
        taken = self.random() < chance or name in self.forced or name in self.favoured
        if taken:
            self.forms.add(name)
        return taken


def enter(table, weight):
    """Decorates a function or class to make it a row of `table`, under its own name."""
    def add(form):
        table[re.sub(r"_|(?<=.)(?=[A-Z])", "-", form.__name__).lower()] = (weight, form)
        return form
    return add

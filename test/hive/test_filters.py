"""Seeded random filters in the metastore dialect select what Hive selects."""
import random

import pytest

import samples
from engines import ALL


class Filters:
    """Makes filters on a sample table, from values that it holds and values close to them."""

    def __init__(self, table, seed, with_like):
        self.random = random.Random(seed)
        self.with_like = with_like
        self.types = {key["name"]: key["type"] for key in samples.TABLES[table]["partitionKeys"]}
        self.rows = [dict(zip(self.types, p["values"])) for p in samples.partitions_of(table)]
        # Hive runs LIKE only where every key in the filter is a string.
        self.keys = [key for key, type in self.types.items() if type == "string" or not with_like]

    def literal(self, key, row=None):
        value = (row or self.random.choice(self.rows))[key]
        if self.types[key] == "string":
            return self.quote(self.random.choice([value] * 4 + [value[:-1] or "a", value + "0"]))
        if value == samples.DEFAULT_PARTITION:
            return self.literal(key)
        if self.types[key] == "int":
            return str(int(value) + self.random.choice([0, 0, 0, 1, -1]))
        return value

    def quote(self, text):
        mark = self.random.choice([mark for mark in "'\"" if mark not in text])
        # A last backslash would shield the closing mark.
        return mark + text.rstrip("\\") + mark

    def pattern(self, key):
        value = self.random.choice(self.rows)[key]
        cut = self.random.randrange(len(value))
        return self.quote(self.random.choice([
            value[:cut] + ".*", ".*" + value[cut:], value[:cut] + "." + value[cut + 1:],
            ".*" + value[cut] + ".*", value[:cut] + "%", value[:cut] + "_" + value[cut + 1:]]))

    def test(self):
        choice = self.random.choice
        key = choice(self.keys)
        negation = choice(["", "", "not "])
        operator = choice(["=", "=", "!=", "<>", "<", "<=", ">", ">="])
        form = choice(["key first"] * 3 + ["key last", "between", "in"]
                      + ["struct"] * (len(self.keys) > 1) + ["like"] * 5 * self.with_like)
        if form == "key first":
            return f"{key} {operator} {self.literal(key)}"
        if form == "key last":
            return f"{self.literal(key)} {operator} {key}"
        if form == "between":
            return f"{key} {negation}between {self.literal(key)} and {self.literal(key)}"
        if form == "like":
            return f"{key} like {self.pattern(key)}"
        count = self.random.randint(1, 4)
        if form == "in":
            return f"({key}) {negation}in ({', '.join(self.literal(key) for _ in range(count))})"
        keys = self.random.sample(self.keys, 2)
        tuples = (", ".join(self.literal(key, row) for key in keys)
                  for row in self.random.sample(self.rows, count))
        return (f"(struct({', '.join(keys)})) {negation}in "
                f"({', '.join(f'const struct({values})' for values in tuples)})")

    def filter(self, depth=2):
        if depth == 0 or self.random.random() < 0.3:
            return self.test()
        text = (self.filter(depth - 1) + self.random.choice([" and ", " AND ", " or ", " Or "])
                + self.filter(depth - 1))
        return self.random.choice([text, f"({text})"])


@pytest.mark.parametrize("name, with_like, count", [
    ("typed", False, 400), ("typed", True, 150), ("events", False, 150), ("events", True, 25)])
def test_random_filters(db, hive, name, with_like, count):
    table = ("web", name)
    filters = Filters(table, seed=1, with_like=with_like)
    sizes = set()
    for _ in range(count):
        text = filters.filter()
        expected = hive.call("get_partitions_by_filter", *table, text, ALL)
        found = samples.ours(db, "list_partitions(%s, %s, %s, dialect => 'metastore')",
                             *table, text)
        assert [p["values"] for p in found] == [p["values"] for p in expected], text
        assert found == expected, text
        sizes.add(len(found))
    assert len(sizes) > 10

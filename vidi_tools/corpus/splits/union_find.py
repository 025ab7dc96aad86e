"""A union-find (disjoint-set forest) over names, from which every kind of group is built."""

from collections.abc import Iterable


class UnionFind[Name: (str, int)]:
    """Disjoint sets of names, which may be numbers. Each starts in a set of its own.

    The representative of a set is its smallest name, so it does not depend on the order of the
    unions.
    """

    def __init__(self, names: Iterable[Name]) -> None:
        self._parent: dict[Name, Name] = {name: name for name in names}

    def __contains__(self, name: Name) -> bool:
        return name in self._parent

    def names(self) -> Iterable[Name]:
        """Return every name once, in the order in which the names were given."""
        return self._parent.keys()

    def find(self, name: Name) -> Name:
        """Return the representative of the set that holds `name`."""
        parent = self._parent
        while parent[name] != name:
            grandparent = parent[parent[name]]
            parent[name] = grandparent  # Path halving keeps the trees shallow.
            name = grandparent
        return name

    def union(self, first: Name, second: Name) -> None:
        """Merge the sets that hold the two names."""
        smaller, larger = sorted((self.find(first), self.find(second)))
        self._parent[larger] = smaller

    def representatives(self) -> dict[Name, Name]:
        """Return a mapping from each name to the representative of its set."""
        return {name: self.find(name) for name in self._parent}

"""A union-find (disjoint-set forest) over names, from which every kind of group is built."""

from collections.abc import Iterable


class UnionFind:
    """Disjoint sets of names. Each name starts in a set of its own.

    The representative of a set is its smallest name, so it does not depend on the order of the
    unions.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._parent = {name: name for name in names}

    def __contains__(self, name: str) -> bool:
        return name in self._parent

    def names(self) -> Iterable[str]:
        """Return every name once, in the order in which the names were given."""
        return self._parent.keys()

    def find(self, name: str) -> str:
        """Return the representative of the set that holds `name`."""
        parent = self._parent
        while parent[name] != name:
            grandparent = parent[parent[name]]
            parent[name] = grandparent  # Path halving keeps the trees shallow.
            name = grandparent
        return name

    def union(self, first: str, second: str) -> None:
        """Merge the sets that hold the two names."""
        smaller, larger = sorted((self.find(first), self.find(second)))
        self._parent[larger] = smaller

    def representatives(self) -> dict[str, str]:
        """Return a mapping from each name to the representative of its set."""
        return {name: self.find(name) for name in self._parent}

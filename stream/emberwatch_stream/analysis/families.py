"""Which groups are close enough for their flare-ups to be one event."""

from collections import Counter

from emberwatch_models.lexicon import Lexicon
from emberwatch_stream.analysis.records import Episode

_LARGEST = 20
"""A parent of more groups than this, such as Europeans, is too broad to make them a family."""


class Families:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        children = Counter(parent for group in lexicon.groups.values() for parent in group.parents)
        self.broad = {group for group, count in children.items() if count > _LARGEST}

    def with_parents(self, *groups: str) -> list[str]:
        parents = [parent for group in groups for parent in self.lexicon.ancestors(group)]
        return list(dict.fromkeys([*groups, *parents]))

    def of(self, group: str | None) -> set[str]:
        return {group, *set(self.lexicon.ancestors(group)) - self.broad} if group else set()

    def kin(self, group: str | None, other: str | None) -> bool:
        return not self.of(group).isdisjoint(self.of(other))

    def core(self, episode: Episode) -> list[str]:
        """The target and its family. The other groups are only named in passing."""
        return [group for group in episode.groups if self.kin(group, episode.alert.group_id)]

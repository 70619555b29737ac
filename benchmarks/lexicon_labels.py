"""From RuEthnoHate's labels, which are Russian words, to the dictionary's groups."""

from emberwatch_models.lexicon import Lexicon


def groups_of_label(lexicon: Lexicon, label: str) -> tuple[str, ...]:
    """The group that `emberwatch groups LABEL` gives, or none. Parents do not count."""
    group = lexicon.lookup(label)
    return (group,) if group else ()

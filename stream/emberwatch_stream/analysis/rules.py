"""What the user may set about analysis."""

from dataclasses import dataclass

GROUP_SHARE = 0.85
"""The share of the false alerts that groups may spend. Topics have the rest."""


@dataclass(frozen=True)
class Rules:
    false_alerts: float = 1.0
    """A week, over the whole deployment."""
    lateness: int = 60
    history_age: float = 6 * 3600
    retention: float = 90 * 86400
    lease: float = 15.0

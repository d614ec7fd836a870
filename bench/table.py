"""A line of the table of results."""

from dataclasses import dataclass

HEADER = "| Work | Ours | Peer | Ratio | Aim | Floor |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    aim: str = ""
    floor: str = ""
    holds: bool = True

    def __str__(self) -> str:
        aim = self.aim if self.holds else f"**{self.aim}: short**"
        return f"| {' | '.join([self.work, self.ours, self.peer, self.ratio, aim, self.floor])} |"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def rates(work: str, ours: float, peer: float, aim: float | None, best: float | None = None) -> Row:
    """Tokens a second. `best` is the rate at the floor."""
    shown = [f"{figure(rate)}/s" if rate else "" for rate in (ours, peer, best)]
    return compared(work, shown, ours / peer, aim)


def times(work: str, ours: float, peer: float, aim: float, least: float | None) -> Row:
    shown = [f"{figure(seconds)} s" if seconds else "" for seconds in (ours, peer, least)]
    return compared(work, shown, peer / ours, aim)


def compared(work: str, shown: list[str], ratio: float, aim: float | None) -> Row:
    ours, peer, floor = shown
    return Row(work, ours, peer, f"{ratio:.2f}", str(aim or ""), floor, ratio >= (aim or 0))

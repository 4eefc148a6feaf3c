"""What `keenfit update` did, for the terminal and as JSON."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from keenfit.prepare.schema import counted
from keenfit.report.records import plain
from keenfit.report.results import Finding, Scored
from keenfit.report.terminal import notes, score_lines, section, unwrapped

_MISFITS = {
    "clustering": ("mean_squared_distance", "Mean squared distance from the nearest centre"),
    "compression": ("reconstruction_error", "Mean reconstruction error"),
}


@dataclass(eq=False)
class Update:
    """`scored`, or without a target `misfit`, is of the model before it learned the rows.

    `file` is None if nothing was written.
    """

    task: str
    target: str | None
    source: str
    rows_read: int
    rows_learned: int
    findings: list[Finding]
    scored: Scored | None = None
    misfit: float | None = None
    forgetting: float = 1.0
    file: Path | None = None


def update_summary(result: Update, seconds: float) -> str:
    scores, learned = [], "Nothing: the model is as it was."
    if result.scored:
        scores = list(score_lines(result.scored))
    elif result.misfit is not None:
        scores = [f"{_MISFITS[result.task][1]} {result.misfit:.4g}"]
    if result.rows_learned:
        scores.append("That is before learning, so these rows were a fair test.")
        fading = f" Earlier ones count {result.forgetting:g} times as much as they did."
        learned = f"{counted(result.rows_learned, 'row')}.{fading * (result.forgetting < 1)}"
    parts = [
        section("Data", [f"{result.source}: {counted(result.rows_read, 'row')}"]),
        notes(result.findings),
        section("Score", scores),
        section("Learned", [learned]),
        unwrapped(
            {"Time": f"{seconds:.2f} s"} | ({"Wrote": str(result.file)} if result.file else {})
        ),
    ]
    return "\n".join(filter(None, parts))


def update_record(result: Update) -> dict[str, Any]:
    scores = result.scored.scores if result.scored else {}
    if result.misfit is not None:
        scores = {"total": result.rows_learned, _MISFITS[result.task][0]: result.misfit}
    record = {
        "task": result.task,
        "target": result.target,
        "rows": {
            "read": result.rows_read,
            "test": result.rows_learned,
            "learned": result.rows_learned,
        },
        "test": scores,
        "intervals": result.scored.intervals if result.scored else {},
        "forgetting": result.forgetting,
        "findings": [asdict(finding) for finding in result.findings],
        "file": result.file and str(result.file),
    }
    return dict(plain(record))

"""The runs' past as one strip."""

from tugmap.view.board import Board
from tugmap.view.frames import Message
from tugmap.view.text import cut

_MOST_MARKS = 120
_SHARE_APART = 0.01


def timeline(board: Board) -> Message:
    """The phases of the longest run, and the changes to all. A drag, or the turn of a dial, is one mark."""
    longest = max(board.runs, key=lambda run: run.status.steps)
    pasts = [run.timeline for run in board.runs]
    near = _SHARE_APART * longest.status.steps
    marks: list[Message] = []
    for past in pasts:
        own: list[Message] = []
        for step, text in past.marks:
            kind = "hand" if text.startswith(("held", "let go")) else "dial"
            last = own[-1] if own else None
            still_held = last is not None and last["text"] == text and text.startswith("held")
            if last and last["kind"] == kind and (still_held or text == "let go" or step - last["until"] <= near):
                last.update(until=step, text=f"{last['text']}, let go" if text == "let go" else text)
            else:
                own.append({"step": step, "until": step, "kind": kind, "text": text})
        marks += [mark for mark in own if mark not in marks]
    return {
        "earliest": min(past.earliest for past in pasts),
        "furthest": max(past.furthest for past in pasts),
        "phases": [[step, name] for step, name in longest.timeline.phases[-_MOST_MARKS:]],
        "marks": [mark | {"text": cut(mark["text"])} for mark in marks[-_MOST_MARKS:]],
    }

"""What a memory says over valid time, and how corrections reshape that. No I/O."""

from memtether.clock import FOREVER
from memtether.store.records import Segment

Timeline = list[Segment]  # in order, with no overlap


def ended(timeline: Timeline, at: int) -> Timeline:
    return [segment._replace(end=min(segment.end, at)) for segment in timeline if segment.start < at]


def corrected(timeline: Timeline, content: str, start: int | None) -> Timeline:
    """With a start, the content takes over from then on. Without one, it was so all along.

    Where the content is what it already says, the start moves.
    """
    if start is None:
        return [Segment(content, timeline[0].start, timeline[-1].end)]
    end = timeline[-1].end if timeline and timeline[-1].end > start else FOREVER
    if timeline and timeline[-1].content == content and timeline[-1].end > start:
        timeline = _without_last(timeline)
    return [*ended(timeline, start), Segment(content, start, end)]


def _without_last(timeline: Timeline) -> Timeline:
    """As if the last segment had not come, so that the one that it ended goes on."""
    *earlier, last = timeline
    return reopened(earlier) if earlier and earlier[-1].end == last.start else earlier


def reopened(timeline: Timeline) -> Timeline:
    return [*timeline[:-1], timeline[-1]._replace(end=FOREVER)]


def present(timeline: Timeline, now: int) -> Segment:
    """The segment that holds now, else the first that will, else the last that did."""
    return next((segment for segment in timeline if segment.end > now), timeline[-1])


def next_change(timeline: Timeline, now: int) -> int | None:
    """The first moment after `now` at which a segment starts or ends."""
    return min((at for segment in timeline for at in (segment.start, segment.end) if now < at < FOREVER), default=None)

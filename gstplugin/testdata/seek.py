"""Plays a pipeline into an appsink, seeks once, and prints what it saw as JSON.

Arguments: the pipeline; the PTS at which to seek; the seek's start and stop (-1 for none).
"""

import json
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
seek_at, start, stop = (int(word) for word in sys.argv[2:])
pipeline = Gst.parse_launch(sys.argv[1] + " ! appsink name=sink sync=false max-buffers=1")
sink = pipeline.get_by_name("sink")
report: dict[str, object] = {}
before: list[int] = []
after: list[int] = []

pipeline.set_state(Gst.State.PLAYING)
while not before or before[-1] < seek_at:
    before.append(sink.emit("pull-sample").get_buffer().pts)

seeking = Gst.Query.new_seeking(Gst.Format.TIME)
if pipeline.query(seeking):
    _, report["Seekable"], report["First"], report["Last"] = seeking.parse_seeking()
report["Duration"] = pipeline.query_duration(Gst.Format.TIME)[1]
report["Position"] = pipeline.query_position(Gst.Format.TIME)[1]

stop_type = Gst.SeekType.SET if stop >= 0 else Gst.SeekType.NONE
report["Sought"] = pipeline.seek(1.0, Gst.Format.TIME, Gst.SeekFlags.FLUSH, Gst.SeekType.SET, start, stop_type, stop)
while sample := sink.emit("pull-sample"):
    after.append(sample.get_buffer().pts)
pipeline.set_state(Gst.State.NULL)
print(json.dumps(report | {"Before": before, "After": after}))

#!/usr/bin/python3
"""Copies one recording to another, each frame exactly once, however often it is killed.

    eval "$(reel env)"
    examples/copy_stream.py yard/gate yard/gate-copy

It follows the recording until that is sealed. The checkpoint is kept in a table
named after the copy.
"""

import argparse
import signal
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402


def build(source: str, target: str) -> Gst.Pipeline:
    pipeline = Gst.parse_launch("pravegasrc name=source ! pravegatc name=checkpoint ! pravegasink name=sink sync=false")
    pipeline.get_by_name("source").set_property("stream", source)
    pipeline.get_by_name("checkpoint").set_property("table", target)
    pipeline.get_by_name("sink").set_property("stream", target)
    return pipeline


def run(pipeline: Gst.Pipeline) -> int:
    """Plays until the end, an error or a signal, and returns the exit status."""
    loop = GLib.MainLoop()
    errors: list[str] = []

    def on_error(_bus: Gst.Bus, message: Gst.Message) -> None:
        errors.append(message.parse_error().gerror.message)
        loop.quit()

    bus = pipeline.get_bus()
    bus.add_signal_watch()
    bus.connect("message::error", on_error)
    bus.connect("message::warning", lambda _bus, message: print(message.parse_warning().gerror.message, file=sys.stderr))
    bus.connect("message::eos", lambda *_: loop.quit())
    for number in (signal.SIGINT, signal.SIGTERM):
        GLib.unix_signal_add(GLib.PRIORITY_DEFAULT, number, loop.quit)

    pipeline.set_state(Gst.State.PLAYING)
    loop.run()
    pipeline.set_state(Gst.State.NULL)
    if errors:
        print(errors[0], file=sys.stderr)
    return 1 if errors else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", help="scope/stream to read")
    parser.add_argument("target", help="scope/stream to write")
    arguments = parser.parse_args()
    Gst.init(None)
    return run(build(arguments.source, arguments.target))


if __name__ == "__main__":
    sys.exit(main())

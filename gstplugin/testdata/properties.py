"""Sets an element's properties from NAME=text arguments, and prints all of them as JSON."""

import json
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
element = Gst.ElementFactory.make(sys.argv[1])
for setting in sys.argv[2:]:
    Gst.util_set_object_arg(element, *setting.split("=", 1))
values = {spec.name: element.get_property(spec.name) for spec in element.list_properties() if spec.owner_type == element.__gtype__}
print(json.dumps({name: str(getattr(value, "value_nick", value)) for name, value in values.items()}))

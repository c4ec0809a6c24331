//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"github.com/go-gst/go-glib/glib"

	"reel/gstplugin/retime"
	"reel/index"
)

var inputModes = &enum{typeName: "GstPravegaInputTimestampMode", values: []enumValue{
	{int(retime.NTP), "ntp", "They count from 1900 UTC, as from rtspsrc with ntp-sync"},
	{int(retime.TAI), "tai", "They count from 1970 TAI already"},
	{int(retime.StartAtCurrentTime), "start-at-current-time", "Put the first buffer at the current time"},
	{int(retime.StartAtCurrentTime), "relative", "The same as start-at-current-time"},
	{int(retime.StartAtFixedTime), "start-at-fixed-time", "Put the first buffer at start-utc"},
}}

// converter is timestampcvt.
type converter struct {
	filter
	mode      int
	startTime utcTime

	// Used by the streaming thread.
	stream          retime.Converter
	begun, dropping bool
}

func (*converter) New() glib.GoObjectSubclass {
	c := &converter{}
	c.properties = []property{
		{"input-timestamp-mode", "What the input's timestamps mean", enumField{inputModes, &c.mode}},
		{"start-utc", "The first buffer's time for start-at-fixed-time, in RFC 3339", utcField{&c.startTime, 0}},
	}
	return c
}

func (c *converter) ClassInit(class *glib.ObjectClass) {
	c.New().(*converter).describeFilter(class, description{
		name: converterName, longName: "Timestamp converter", classification: "Generic",
		summary: "Converts timestamps to TAI, which recordings use",
	})
}

func (c *converter) InstanceInit(object *glib.Object) { c.attachFilter(object, converterName, false) }

func (c *converter) start() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stream, c.begun = retime.Converter{Mode: retime.Mode(c.mode), Start: c.startTime.time, Now: index.Now}, false
	return c.startTime.problem
}

func (c *converter) stop() error { return nil }

func (c *converter) forward(buffer *C.GstBuffer) C.GstFlowReturn {
	if !c.begun {
		c.begun, c.stream.Live = true, C.reel_upstream_is_live(c.self) != C.FALSE
	}
	in := retime.Timing{PTS: uint64(buffer.pts), DTS: uint64(buffer.dts), Delta: isDelta(buffer)}
	out, keep, err := c.stream.Convert(in)
	if !keep && !c.dropping {
		c.log(C.GST_LEVEL_WARNING, "dropping buffers that have no usable timestamp")
	}
	if c.dropping = !keep; c.dropping {
		if C.gst_buffer_unref(buffer); err != nil {
			return c.fail(err)
		}
		return C.GST_FLOW_OK
	}
	if c.logs(C.GST_LEVEL_LOG) {
		c.log(C.GST_LEVEL_LOG, "PTS %d becomes %s", in.PTS, index.Time(out.PTS))
	}
	return c.push(C.reel_buffer_retime(buffer, C.GstClockTime(out.PTS), C.GstClockTime(out.DTS)))
}

func (c *converter) filterEvent(event *C.GstEvent) *C.GstEvent {
	switch event._type {
	case C.GST_EVENT_SEGMENT:
		return C.reel_open_segment(event)
	case C.GST_EVENT_FLUSH_STOP:
		c.stream.Flush()
	}
	return event
}

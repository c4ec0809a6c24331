//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"errors"

	"github.com/go-gst/go-glib/glib"

	"reel/gstplugin/fragment"
)

// payloader is fragmp4pay. All of it belongs to the streaming thread.
type payloader struct {
	filter
	cutter fragment.Cutter
	warned bool
}

func (*payloader) New() glib.GoObjectSubclass { return &payloader{} }

func (p *payloader) ClassInit(class *glib.ObjectClass) {
	p.describeFilter(class, description{
		name: payloaderName, longName: "Fragmented MP4 payloader", classification: "Generic",
		summary: "Makes one buffer of each MP4 fragment, with the headers in front of every key frame",
	})
}

func (p *payloader) InstanceInit(object *glib.Object) { p.attachFilter(object, payloaderName, true) }

func (p *payloader) start() error { return nil }

func (p *payloader) stop() error {
	p.cutter, p.warned = fragment.Cutter{}, false
	return nil
}

func (p *payloader) consume(buffer *C.GstBuffer, data []byte) C.GstFlowReturn {
	flow := C.GstFlowReturn(C.GST_FLOW_OK)
	err := p.cutter.Push(data, fragment.Meta{
		PTS: uint64(buffer.pts), DTS: uint64(buffer.dts), Duration: uint64(buffer.duration),
		Offset: uint64(buffer.offset), OffsetEnd: uint64(buffer.offset_end),
		Delta: isDelta(buffer), Discont: hasFlag(buffer, C.GST_BUFFER_FLAG_DISCONT),
	}, func(f fragment.Fragment) {
		// The input must be read to its end in any case, or the next would start inside a box.
		if flow == C.GST_FLOW_OK {
			flow = p.emit(f)
		}
	})
	if err != nil {
		p.cutter.Flush()
		return p.fail(err)
	}
	if p.cutter.Dropped > 0 && !p.warned {
		p.warned = true
		p.warn(errors.New("dropping media that has no moov and moof before it; set streamable=true and fragment-duration on mp4mux"))
	}
	return flow
}

func (p *payloader) emit(f fragment.Fragment) C.GstFlowReturn {
	if p.logs(C.GST_LEVEL_LOG) {
		p.log(C.GST_LEVEL_LOG, "fragment of %d bytes, PTS %d, delta %t", len(f.Media), f.PTS, f.Delta)
	}
	out := newBuffer(f.Init, f.Media, f.Delta, f.Discont)
	out.pts, out.dts, out.duration = C.GstClockTime(f.PTS), C.GstClockTime(f.DTS), C.GstClockTime(f.Duration)
	out.offset, out.offset_end = C.guint64(f.Offset), C.guint64(f.OffsetEnd)
	return p.push(out)
}

func (p *payloader) filterEvent(event *C.GstEvent) *C.GstEvent {
	if event._type == C.GST_EVENT_EOS && p.cutter.Incomplete() {
		p.warn(errors.New("the input ends inside a fragment, which is dropped"))
	}
	if event._type == C.GST_EVENT_FLUSH_STOP || event._type == C.GST_EVENT_EOS {
		p.cutter.Flush()
	}
	return event
}

//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"math"
	"time"
	"unsafe"

	"reel/gstplugin/checkpoint"
	"reel/index"
	"reel/video"
)

// none is a missing timestamp or offset.
const none = math.MaxUint64

func isDelta(buffer *C.GstBuffer) bool { return hasFlag(buffer, C.GST_BUFFER_FLAG_DELTA_UNIT) }

func hasFlag(buffer *C.GstBuffer, flags C.guint) bool { return buffer.mini_object.flags&flags != 0 }

// newBuffer copies head and body.
func newBuffer(head, body []byte, delta, discont bool) *C.GstBuffer {
	buffer := C.reel_buffer_new(unsafe.Pointer(unsafe.SliceData(head)), C.gsize(len(head)), unsafe.Pointer(unsafe.SliceData(body)), C.gsize(len(body)))
	if delta {
		buffer.mini_object.flags |= C.GST_BUFFER_FLAG_DELTA_UNIT
	}
	if discont {
		buffer.mini_object.flags |= C.GST_BUFFER_FLAG_DISCONT
	}
	return buffer
}

// describeBuffer reads all but the payload, taking the PTS for TAI.
func describeBuffer(buffer *C.GstBuffer, size int) (described checkpoint.Buffer) {
	described.Key = !isDelta(buffer)
	described.Discontinuity = hasFlag(buffer, C.GST_BUFFER_FLAG_DISCONT|C.GST_BUFFER_FLAG_RESYNC)
	if buffer.pts != none {
		described.Time = index.Time(buffer.pts)
	}
	if buffer.duration <= math.MaxInt64 {
		described.Duration = time.Duration(buffer.duration)
	}
	// Only pravegasrc gives a buffer a range that is longer than its bytes by just a frame's header.
	if buffer.offset < buffer.offset_end && buffer.offset_end <= math.MaxInt64 && int(buffer.offset_end-buffer.offset) == video.HeaderSize+size {
		described.SourceOffset, described.SourceEnd = int64(buffer.offset), int64(buffer.offset_end)
	}
	return described
}

//go:build gstreamer

// Command plugin is libgstpravega.so, when built with -buildmode=c-shared.
//
// go-gst registers the types and their properties, and ties each GObject to its
// Go value. Calls on the streaming path come through shim.c instead, with plain
// pointers: go-gst's wrappers are released by finalizers, which lag under load.
package main

// #cgo pkg-config: gstreamer-1.0 gstreamer-base-1.0
// #include "shim.h"
import "C"

import (
	"fmt"
	"runtime/debug"
	"unsafe"

	"github.com/go-gst/go-glib/glib"
	"github.com/go-gst/go-gst/gst"
	"github.com/go-gst/go-gst/gst/base"

	_ "reel/deepstream/adapter/exports" // for libnvds_pravega_proto.so
)

const (
	sinkName        = "pravegasink"
	sourceName      = "pravegasrc"
	coordinatorName = "pravegatc"
	converterName   = "timestampcvt"
	payloaderName   = "fragmp4pay"
)

func main() {}

//export reelPluginInit
func reelPluginInit(pointer *C.GstPlugin) C.gboolean {
	plugin := gst.FromGstPluginUnsafeNone(unsafe.Pointer(pointer))
	return cBool(gst.RegisterElement(plugin, sinkName, gst.RankNone, &sink{}, base.ExtendsBaseSink) &&
		gst.RegisterElement(plugin, sourceName, gst.RankPrimary, &source{}, base.ExtendsPushSrc, uriHandler{}) &&
		gst.RegisterElement(plugin, coordinatorName, gst.RankNone, &coordinator{}, gst.ExtendsElement) &&
		gst.RegisterElement(plugin, converterName, gst.RankNone, &converter{}, gst.ExtendsElement) &&
		gst.RegisterElement(plugin, payloaderName, gst.RankNone, &payloader{}, gst.ExtendsElement))
}

// What the elements do for the shim. Unless it says otherwise, a method only borrows its arguments.
type (
	// runner is called on the thread that changes the state, while nothing streams.
	runner interface {
		start() error
		stop() error
	}
	// blocker may wait for the store in the streaming thread. Any thread interrupts it.
	blocker interface{ interrupt(on bool) }
	// consumer is called in the streaming thread.
	consumer interface {
		consume(buffer *C.GstBuffer, data []byte) C.GstFlowReturn
	}
	// forwarder is called in the streaming thread, and takes the buffer.
	forwarder interface {
		forward(buffer *C.GstBuffer) C.GstFlowReturn
	}
	// eventFilter takes an event from upstream, and returns the one to pass on.
	eventFilter interface {
		filterEvent(event *C.GstEvent) *C.GstEvent
	}
)

// call is the way in from the shim. It turns a panic into an element error.
func call[E, R any](self *C.GstElement, failure R, do func(E) R) (result R) {
	defer postPanic(self)
	result = failure //nolint:wastedassign // it stands after a panic
	return do(glib.FromObjectUnsafePrivate(unsafe.Pointer(self)).(E))
}

// postPanic must itself be the deferred call.
func postPanic(self *C.GstElement) {
	if cause := recover(); cause != nil {
		post(self, C.GST_MESSAGE_ERROR, fmt.Errorf("internal error: %v", cause), string(debug.Stack()))
	}
}

func succeeded(self *C.GstElement, err error) C.gboolean {
	if err != nil {
		post(self, C.GST_MESSAGE_ERROR, err, "")
	}
	return cBool(err == nil)
}

func cBool(b bool) C.gboolean {
	if b {
		return C.TRUE
	}
	return C.FALSE
}

//export reelStart
func reelStart(self *C.GstElement) C.gboolean {
	return call(self, C.FALSE, func(e runner) C.gboolean { return succeeded(self, e.start()) })
}

//export reelStop
func reelStop(self *C.GstElement) C.gboolean {
	// A failure is posted, but never keeps a pipeline from shutting down.
	call(self, C.FALSE, func(e runner) C.gboolean { return succeeded(self, e.stop()) })
	return C.TRUE
}

//export reelInterrupt
func reelInterrupt(self *C.GstElement, on C.gboolean) C.gboolean {
	return call(self, C.FALSE, func(e blocker) C.gboolean {
		e.interrupt(on != C.FALSE)
		return C.TRUE
	})
}

//export reelConsume
func reelConsume(self *C.GstElement, buffer *C.GstBuffer, data *C.guint8, size C.gsize) C.GstFlowReturn {
	return call(self, C.GST_FLOW_ERROR, func(e consumer) C.GstFlowReturn { return e.consume(buffer, unsafe.Slice((*byte)(data), size)) })
}

//export reelForward
func reelForward(self *C.GstElement, buffer *C.GstBuffer) C.GstFlowReturn {
	return call(self, C.GST_FLOW_ERROR, func(e forwarder) C.GstFlowReturn { return e.forward(buffer) })
}

//export reelFilterEvent
func reelFilterEvent(self *C.GstElement, event *C.GstEvent) *C.GstEvent {
	return call(self, nil, func(e eventFilter) *C.GstEvent { return e.filterEvent(event) })
}

//export reelSinkEnd
func reelSinkEnd(self *C.GstElement) C.gboolean {
	return call(self, C.FALSE, func(s *sink) C.gboolean { return succeeded(self, s.end()) })
}

//export reelSourceCreate
func reelSourceCreate(self *C.GstElement, buffer **C.GstBuffer) C.GstFlowReturn {
	return call(self, C.GST_FLOW_ERROR, func(s *source) C.GstFlowReturn { return s.create(buffer) })
}

//export reelSourceSeek
func reelSourceSeek(self *C.GstElement, segment *C.GstSegment) C.gboolean {
	return cBool(call(self, false, func(s *source) bool { return s.seek(segment) }))
}

//export reelSourceExtent
func reelSourceExtent(self *C.GstElement, first, last *C.gint64) C.gboolean {
	return cBool(call(self, false, func(s *source) bool { return s.extent(first, last) }))
}

//export reelSourceURI
func reelSourceURI(self *C.GstElement) *C.gchar {
	return call(self, nil, func(s *source) *C.gchar { return newCText(s.currentURI()) })
}

// reelSourceSetURI returns what is wrong, for the caller to free, or NULL.
//
//export reelSourceSetURI
func reelSourceSetURI(self *C.GstElement, uri *C.gchar) *C.gchar {
	return call(self, nil, func(s *source) *C.gchar {
		if err := s.setURI(C.GoString(uri)); err != nil {
			return newCText(err.Error())
		}
		return nil
	})
}

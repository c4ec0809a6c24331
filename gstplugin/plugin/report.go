//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"

	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

// newCText returns valid UTF-8 for C to free, or NULL for no text.
func newCText(text string) *C.gchar {
	if text == "" {
		return nil
	}
	return C.CString(strings.ToValidUTF8(text, "\uFFFD"))
}

func post(self *C.GstElement, kind C.GstMessageType, err error, debug string) {
	domain, code := classify(err)
	text, details := newCText(err.Error()), newCText(debug)
	defer C.free(unsafe.Pointer(text))
	defer C.free(unsafe.Pointer(details))
	C.reel_post(self, kind, domain, code, text, details)
}

func classify(err error) (domain C.GQuark, code C.gint) {
	resource, stream := C.gst_resource_error_quark(), C.gst_stream_error_quark()
	switch {
	case errors.Is(err, store.ErrInvalid):
		return resource, C.GST_RESOURCE_ERROR_SETTINGS
	case errors.Is(err, store.ErrNotFound):
		return resource, C.GST_RESOURCE_ERROR_NOT_FOUND
	case errors.Is(err, store.ErrOwned), errors.Is(err, store.ErrFenced):
		return resource, C.GST_RESOURCE_ERROR_BUSY
	case errors.Is(err, store.ErrUnavailable):
		return resource, C.GST_RESOURCE_ERROR_OPEN_READ_WRITE
	case errors.Is(err, fs.ErrPermission):
		return resource, C.GST_RESOURCE_ERROR_NOT_AUTHORIZED
	case errors.Is(err, syscall.ENOSPC):
		return resource, C.GST_RESOURCE_ERROR_NO_SPACE_LEFT
	case errors.Is(err, store.ErrCorrupt), errors.Is(err, fmp4.ErrMalformed), errors.Is(err, video.ErrTimeOrder):
		return stream, C.GST_STREAM_ERROR_FAILED
	}
	return resource, C.GST_RESOURCE_ERROR_FAILED
}

// fail posts an error, and returns the flow that goes with one.
func (e *element) fail(err error) C.GstFlowReturn {
	post(e.self, C.GST_MESSAGE_ERROR, err, "")
	return C.GST_FLOW_ERROR
}

func (e *element) warn(err error) {
	e.log(C.GST_LEVEL_WARNING, "%v", err)
	post(e.self, C.GST_MESSAGE_WARNING, err, "")
}

// logs costs no call into C, so it may be asked for every buffer.
func (e *element) logs(level C.GstDebugLevel) bool {
	return atomic.LoadInt32((*int32)(&e.category.threshold)) >= int32(level)
}

func (e *element) log(level C.GstDebugLevel, format string, args ...any) {
	if e.logs(level) {
		logText(e.category, level, e.self, fmt.Sprintf(format, args...))
	}
}

func logText(category *C.GstDebugCategory, level C.GstDebugLevel, self *C.GstElement, line string) {
	text := newCText(line)
	defer C.free(unsafe.Pointer(text))
	C.reel_log(category, level, self, text)
}

// logger sends a store's log to the element's category. It does not refer to the
// element itself, which the store's goroutines may outlive.
func (e *element) logger() *slog.Logger {
	return slog.New(debugHandler{category: e.category})
}

type debugHandler struct {
	category *C.GstDebugCategory
	attrs    string
}

func (debugHandler) Enabled(context.Context, slog.Level) bool { return true }
func (h debugHandler) WithGroup(string) slog.Handler          { return h }

func (h debugHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += " " + attr.String()
	}
	return h
}

func (h debugHandler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message + h.attrs
	for attr := range record.Attrs {
		line += " " + attr.String()
	}
	level := C.GstDebugLevel(C.GST_LEVEL_DEBUG)
	if record.Level >= slog.LevelWarn {
		level = C.GST_LEVEL_WARNING
	} else if record.Level >= slog.LevelInfo {
		level = C.GST_LEVEL_INFO
	}
	logText(h.category, level, nil, line)
	return nil
}

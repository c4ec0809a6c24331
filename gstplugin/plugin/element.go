//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"sync"
	"unsafe"

	"github.com/go-gst/go-glib/glib"
	"github.com/go-gst/go-gst/gst"
)

// element is what the five have in common.
type element struct {
	self     *C.GstElement
	category *C.GstDebugCategory

	// mutex guards the fields behind the properties, which any thread may set.
	mutex      sync.Mutex
	properties []property
}

// description is what gst-inspect-1.0 shows of an element.
type description struct {
	name, longName, classification, summary string
	pads                                    []gst.PadDirection
}

var (
	padNames   = map[gst.PadDirection]string{gst.PadDirectionSink: "sink", gst.PadDirectionSource: "src"}
	filterPads = []gst.PadDirection{gst.PadDirectionSink, gst.PadDirectionSource}
)

// describe is called on a new element, whose fields give the properties' defaults.
func (e *element) describe(class *glib.ObjectClass, about description) {
	elementClass := gst.ToElementClass(class)
	elementClass.SetMetadata(about.longName, about.classification, about.summary, "Reel")
	for _, direction := range about.pads {
		elementClass.AddPadTemplate(gst.NewPadTemplate(padNames[direction], direction, gst.PadPresenceAlways, gst.NewAnyCaps()))
	}
	var specs []*glib.ParamSpec
	for _, p := range e.properties {
		specs = append(specs, p.spec())
	}
	class.InstallProperties(specs)
	categories.Store(about.name, C.reel_category(C.CString(about.name), C.CString(about.summary)))
}

// categories maps an element's type name to its debug category.
var categories sync.Map

func (e *element) attach(object *glib.Object, name string) {
	category, _ := categories.Load(name)
	e.self, e.category = (*C.GstElement)(object.Unsafe()), category.(*C.GstDebugCategory)
}

func (e *element) name() string {
	name := C.gst_object_get_name((*C.GstObject)(unsafe.Pointer(e.self)))
	defer C.g_free(C.gpointer(name))
	return C.GoString(name)
}

// eachSibling visits the elements of one kind in e's pipeline, at any depth.
func eachSibling[E any](e *element, factory string, visit func(E)) {
	name := C.CString(factory)
	defer C.free(unsafe.Pointer(name))
	found := C.reel_siblings(e.self, name)
	defer C.g_ptr_array_unref(found)
	for _, sibling := range unsafe.Slice(found.pdata, found.len) {
		visit(glib.FromObjectUnsafePrivate(unsafe.Pointer(sibling)).(E))
	}
}

// filter is an element with one pad in and one out.
type filter struct {
	element
	output *C.GstPad
}

func (f *filter) describeFilter(class *glib.ObjectClass, about description) {
	about.pads = filterPads
	f.describe(class, about)
	C.reel_filter_class_init(C.gpointer(class.Unsafe()))
}

func (f *filter) attachFilter(object *glib.Object, name string, readsBytes bool) {
	f.attach(object, name)
	f.output = C.reel_filter_init(f.self, cBool(readsBytes))
}

// push gives the buffer away.
func (f *filter) push(buffer *C.GstBuffer) C.GstFlowReturn { return C.gst_pad_push(f.output, buffer) }

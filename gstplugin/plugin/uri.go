//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/go-gst/go-glib/glib"

	"reel/gstplugin/sourceuri"
)

// uriHandler is GstURIHandler, as a glib.Interface.
type uriHandler struct{}

func (uriHandler) Type() glib.Type { return glib.Type(C.gst_uri_handler_get_type()) }

func (uriHandler) Init(instance *glib.TypeInstance) {
	C.reel_uri_handler_init(C.gpointer(instance.GTypeInstance))
}

func (s *source) currentURI() string {
	set := s.currentSettings()
	if set.uri == "" && set.target != "" {
		return "pravega:///" + set.target
	}
	return set.uri
}

func (s *source) setURI(uri string) error {
	properties, err := sourceuri.Parse(uri)
	if err != nil {
		return err
	}
	for name, text := range properties {
		cName, cText := C.CString(name), C.CString(text)
		valid := C.reel_set_from_text(s.self, cName, cText) != C.FALSE
		C.free(unsafe.Pointer(cName))
		C.free(unsafe.Pointer(cText))
		if !valid {
			return fmt.Errorf("the URI's %s=%.60q is not a setting of %s", name, text, sourceName)
		}
	}
	s.element.mutex.Lock()
	defer s.element.mutex.Unlock()
	s.settings.uri, s.settings.uriController = uri, cmp.Or(properties["controller"], s.settings.uriController)
	return nil
}

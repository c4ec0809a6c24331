//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/go-gst/go-glib/glib"

	"reel/index"
	"reel/store"
)

// property ties a GObject property to a field of one element.
type property struct {
	name, blurb string
	// field is a *string, *bool, *uint32, *uint64, *float64, *utcTime (as nanoseconds), enumField or utcField.
	field any
}

// enum is a GEnum type. A value may have several nicks, of which the first is read back.
type enum struct {
	typeName string
	values   []enumValue
	gType    C.GType
}

type enumValue struct {
	value       int
	nick, blurb string
}

type enumField struct {
	*enum
	value *int
}

// utcField shows a time as RFC 3339. A setter cannot fail, so bad text waits in problem for the start.
type utcField struct {
	*utcTime
	unset index.Time
}

type utcTime struct {
	time    index.Time
	problem error
}

// register leaks its values on purpose, as a type lives as long as the process.
func (e *enum) register() {
	values := unsafe.Slice((*C.GEnumValue)(C.g_malloc0_n(C.gsize(len(e.values)+1), C.sizeof_GEnumValue)), len(e.values))
	for i, v := range e.values {
		values[i] = C.GEnumValue{value: C.gint(v.value), value_name: C.CString(v.blurb), value_nick: C.CString(v.nick)}
	}
	e.gType = C.g_enum_register_static(C.CString(e.typeName), &values[0])
}

func (p property) spec() *glib.ParamSpec {
	const flags = glib.ParameterReadWrite
	switch field := p.field.(type) {
	case *string:
		if *field != "" {
			return glib.NewStringParam(p.name, p.name, p.blurb, field, flags)
		}
	case *bool:
		return glib.NewBoolParam(p.name, p.name, p.blurb, *field, flags)
	case *uint32:
		return glib.NewUintParam(p.name, p.name, p.blurb, 0, math.MaxUint32, uint(*field), flags)
	case *uint64:
		return glib.NewUint64Param(p.name, p.name, p.blurb, 0, math.MaxUint64, *field, flags)
	case *float64:
		// Any number is let in, as GObject would ignore one that is out of range, where the start refuses it.
		return glib.NewFloat64Param(p.name, p.name, p.blurb, -math.MaxFloat64, math.MaxFloat64, *field, flags)
	case *utcTime:
		return glib.NewUint64Param(p.name, p.name, p.blurb, 0, math.MaxUint64, uint64(field.time), flags)
	case enumField:
		field.register()
		name := C.CString(p.name)
		return glib.ToParamSpec(unsafe.Pointer(C.g_param_spec_enum(name, name, C.CString(p.blurb), field.gType, C.gint(*field.value), C.GParamFlags(flags))))
	}
	return glib.NewStringParam(p.name, p.name, p.blurb, nil, flags)
}

// SetProperty implements glib.GoObject.
func (e *element) SetProperty(_ *glib.Object, id uint, from *glib.Value) {
	defer postPanic(e.self)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	value := (*C.GValue)(from.Unsafe())
	switch field := e.properties[id].field.(type) {
	case *string:
		*field = C.GoString(C.g_value_get_string(value))
	case *bool:
		*field = C.g_value_get_boolean(value) != C.FALSE
	case *uint32:
		*field = uint32(C.g_value_get_uint(value))
	case *uint64:
		*field = uint64(C.g_value_get_uint64(value))
	case *float64:
		*field = float64(C.g_value_get_double(value))
	case *utcTime:
		*field = utcTime{time: index.Time(C.g_value_get_uint64(value))}
	case enumField:
		*field.value = int(C.g_value_get_enum(value))
	case utcField:
		field.parse(e.properties[id].name, C.GoString(C.g_value_get_string(value)))
	}
}

func (f utcField) parse(property, text string) {
	if *f.utcTime = (utcTime{time: f.unset}); text == "" {
		return
	}
	if t, err := index.ParseTime(text); err != nil {
		f.problem = fmt.Errorf("%w %s: %w", store.ErrInvalid, property, err)
	} else {
		f.time = t
	}
}

// GetProperty implements glib.GoObject.
func (e *element) GetProperty(_ *glib.Object, id uint) *glib.Value {
	defer postPanic(e.self)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var plain any
	switch field := e.properties[id].field.(type) {
	case *string:
		if *field != "" {
			plain = *field
		}
	case *bool:
		plain = *field
	case *uint32:
		plain = uint(*field)
	case *uint64:
		plain = *field
	case *float64:
		plain = *field
	case *utcTime:
		plain = uint64(field.time)
	case utcField:
		if field.time != field.unset {
			plain = field.time.String()
		}
	case enumField:
		value, err := glib.ValueInit(glib.Type(field.gType))
		if err == nil {
			C.g_value_set_enum((*C.GValue)(value.Unsafe()), C.gint(*field.value))
		}
		return value
	}
	if plain == nil {
		return nil // leaves a string NULL
	}
	value, _ := glib.GValue(plain) // it knows all of the types above
	return value
}

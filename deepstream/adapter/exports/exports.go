//go:build gstreamer

// Package exports offers the adapter to C. It is linked into libgstpravega.so,
// since a process can have only one Go runtime; see ../proto.
package exports

// #include "msgapi.h"
import "C"

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/time/rate"

	"reel/deepstream/adapter"
	"reel/store"
)

var (
	logger = slog.New(slog.NewTextHandler(os.Stderr, nil)).With("library", "nvds_pravega_proto")
	// logLimit keeps an application that ignores errors from logging one for every frame.
	logLimit = rate.NewLimiter(rate.Every(time.Second), 20)

	// connections maps handles, which are never used twice, to *adapter.Connection.
	connections sync.Map
	lastHandle  atomic.Uintptr

	errHandle = errors.New("the handle is not that of an open connection")
)

func statusOf(err error) C.int {
	switch {
	case err == nil:
		return C.MSGAPI_OK
	case errors.Is(err, adapter.ErrUnknownTopic):
		return C.MSGAPI_UNKNOWN_TOPIC
	}
	return C.MSGAPI_ERR
}

// call is the only way in from C. A status names no cause, so it logs that, and a panic's too.
func call(function string, do func() error) (status C.int) {
	defer func() {
		if cause := recover(); cause != nil {
			logger.Error(function+" failed", "panic", cause, "stack", string(debug.Stack()))
			status = C.MSGAPI_ERR
		}
	}()
	err := do()
	if err != nil && logLimit.Allow() {
		logger.Error(function+" failed", "error", err)
	}
	return statusOf(err)
}

func callOn(handle C.uintptr_t, function string, do func(*adapter.Connection) error) C.int {
	return call(function, func() error {
		connection, found := connections.Load(handle)
		if !found {
			return errHandle
		}
		return do(connection.(*adapter.Connection))
	})
}

func callWithMessage(handle C.uintptr_t, function string, payload unsafe.Pointer, size C.size_t, do func(*adapter.Connection, []byte) error) C.int {
	return callOn(handle, function, func(connection *adapter.Connection) error {
		if payload == nil && size > 0 || size > store.MaxEventSize {
			return fmt.Errorf("a message of %d bytes at %p: it must not be NULL, or have more than %d", size, payload, store.MaxEventSize)
		}
		return do(connection, unsafe.Slice((*byte)(payload), size))
	})
}

//export reel_msgapi_connect
func reel_msgapi_connect(address, configFile *C.char) (handle C.uintptr_t) {
	call("connect", func() error {
		settings, err := adapter.ReadSettings(C.GoString(address), C.GoString(configFile), logger)
		if err != nil {
			return err
		}
		connection, err := adapter.Connect(settings, logger)
		if err == nil {
			handle = C.uintptr_t(lastHandle.Add(1))
			connections.Store(handle, connection)
		}
		return err
	})
	return handle
}

//export reel_msgapi_send
func reel_msgapi_send(handle C.uintptr_t, topic *C.char, payload unsafe.Pointer, size C.size_t) C.int {
	return callWithMessage(handle, "send", payload, size, func(connection *adapter.Connection, message []byte) error {
		return connection.Send(C.GoString(topic), message)
	})
}

//export reel_msgapi_send_async
func reel_msgapi_send_async(handle C.uintptr_t, topic *C.char, payload unsafe.Pointer, size C.size_t, callback C.msgapi_send_callback, user C.uintptr_t) C.int {
	return callWithMessage(handle, "send_async", payload, size, func(connection *adapter.Connection, message []byte) error {
		return connection.SendAsync(C.GoString(topic), message, sendCallback(handle, callback, user))
	})
}

//export reel_msgapi_subscribe
func reel_msgapi_subscribe(handle C.uintptr_t, topics **C.char, count C.int, callback C.msgapi_receive_callback, user C.uintptr_t) C.int {
	return callOn(handle, "subscribe", func(connection *adapter.Connection) error {
		if topics == nil || count < 1 || callback == nil {
			return errors.New("it takes at least one topic, and a callback")
		}
		var names []string
		for _, topic := range unsafe.Slice(topics, count) {
			names = append(names, C.GoString(topic))
		}
		return connection.Subscribe(names, receiveCallback(handle, callback, user))
	})
}

//export reel_msgapi_disconnect
func reel_msgapi_disconnect(handle C.uintptr_t) C.int {
	return callOn(handle, "disconnect", func(connection *adapter.Connection) error {
		if inCallbackOf(handle) {
			return errors.New("it waits for the connection's callbacks, and so cannot be called from one")
		}
		if !connections.CompareAndDelete(handle, connection) {
			return errHandle
		}
		return connection.Disconnect()
	})
}

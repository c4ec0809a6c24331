//go:build gstreamer

package exports

/*
#include "msgapi.h"

// The connection whose callback this thread is in.
static __thread uintptr_t calling_back;

static uintptr_t current_callback(void) { return calling_back; }

static void call_sent(uintptr_t handle, msgapi_send_callback callback, uintptr_t user, int status) {
  calling_back = handle;
  callback((void *)user, status);
  calling_back = 0;
}

static void call_received(uintptr_t handle, msgapi_receive_callback callback, uintptr_t user, int status, void *message, int size, void *topic) {
  calling_back = handle;
  callback(status, message, size, topic, (void *)user);
  calling_back = 0;
}
*/
import "C"

import (
	"unsafe"

	"reel/deepstream/adapter"
)

func inCallbackOf(handle C.uintptr_t) bool { return C.current_callback() == handle }

func sendCallback(handle C.uintptr_t, callback C.msgapi_send_callback, user C.uintptr_t) func(error) {
	if callback == nil {
		return nil
	}
	return func(err error) { C.call_sent(handle, callback, user, statusOf(err)) }
}

// receiveCallback lends the message, or an error's text, for the call. A NUL follows it, as applications print it.
func receiveCallback(handle C.uintptr_t, callback C.msgapi_receive_callback, user C.uintptr_t) adapter.Receiver {
	return func(topic string, message []byte, err error) {
		if err != nil {
			message = []byte(err.Error())
		}
		size := C.int(len(message))
		C.call_received(handle, callback, user, statusOf(err), terminated(message), size, terminated([]byte(topic)))
	}
}

func terminated(text []byte) unsafe.Pointer { return unsafe.Pointer(&append(text, 0)[0]) }

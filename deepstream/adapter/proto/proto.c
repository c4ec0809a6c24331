// libnvds_pravega_proto.so: DeepStream's nvds_msgapi, passed on to libgstpravega.so.
//
// It has no Go of its own, because two Go runtimes cannot share a process: the later one takes
// the signal that the earlier one stops its goroutines with, whose garbage collector then hangs.
// The loader knows the plugin by its SONAME, so there is one copy whichever of the two comes first.
#include "../exports/msgapi.h"

// The callback is never used. The adapter reconnects by itself, and nvmsgbroker would
// answer a report of trouble by closing the connection that holds the unsent messages.
void *nvds_msgapi_connect(char *address, void (*callback)(void *, int), char *config_file) {
  (void)callback;
  return (void *)reel_msgapi_connect(address, config_file);
}

int nvds_msgapi_send(void *handle, char *topic, const uint8_t *payload, size_t size) {
  return reel_msgapi_send((uintptr_t)handle, topic, (void *)payload, size);
}

int nvds_msgapi_send_async(void *handle, char *topic, const uint8_t *payload, size_t size, msgapi_send_callback callback, void *user) {
  return reel_msgapi_send_async((uintptr_t)handle, topic, (void *)payload, size, callback, (uintptr_t)user);
}

int nvds_msgapi_subscribe(void *handle, char **topics, int count, msgapi_receive_callback callback, void *user) {
  return reel_msgapi_subscribe((uintptr_t)handle, topics, count, callback, (uintptr_t)user);
}

// The adapter has threads of its own.
void nvds_msgapi_do_work(void *handle) { (void)handle; }

int nvds_msgapi_disconnect(void *handle) { return reel_msgapi_disconnect((uintptr_t)handle); }

char *nvds_msgapi_getversion(void) { return "2.0"; }

char *nvds_msgapi_get_protocol_name(void) { return "PRAVEGA"; }

// An empty signature says that connections are not shared.
int nvds_msgapi_connection_signature(char *address, char *config_file, char *signature, int size) {
  (void)address, (void)config_file;
  if (signature == NULL || size < 1) return MSGAPI_ERR;
  signature[0] = '\0';
  return MSGAPI_OK;
}

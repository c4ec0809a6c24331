// The types of NVIDIA's nvds_msgapi.h. Its enums are ints.
#include <stddef.h>
#include <stdint.h>

enum { MSGAPI_OK, MSGAPI_ERR, MSGAPI_UNKNOWN_TOPIC };

typedef void (*msgapi_send_callback)(void *user, int status);
typedef void (*msgapi_receive_callback)(int status, void *message, int size, char *topic, void *user);

// What libgstpravega.so exports for libnvds_pravega_proto.so. The application's handle and its
// own pointer travel as integers: they need not be addresses, and Go would check them if they seemed to be.
uintptr_t reel_msgapi_connect(char *address, char *config_file);
int reel_msgapi_send(uintptr_t handle, char *topic, void *payload, size_t size);
int reel_msgapi_send_async(uintptr_t handle, char *topic, void *payload, size_t size, msgapi_send_callback callback, uintptr_t user);
int reel_msgapi_subscribe(uintptr_t handle, char **topics, int count, msgapi_receive_callback callback, uintptr_t user);
int reel_msgapi_disconnect(uintptr_t handle);

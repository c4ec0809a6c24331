// Uses the adapter as nvmsgbroker does: through dlopen, with its own declarations of the ABI, and
// sending under a lock that its callback takes. It reads one command a line, with | between
// the words and "-" for NULL, and answers each with a line that starts with the command.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gst/gst.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { OK, ERR, UNKNOWN_TOPIC } Status;
typedef enum { EVT_SUCCESS, EVT_DISCONNECT, EVT_SERVICE_DOWN } Event;

static struct {
  void *(*connect)(char *, void (*)(void *, Event), char *);
  Status (*send)(void *, char *, const uint8_t *, size_t);
  Status (*send_async)(void *, char *, const uint8_t *, size_t, void (*)(void *, Status), void *);
  Status (*subscribe)(void *, char **, int, void (*)(Status, void *, int, char *, void *), void *);
  void (*do_work)(void *);
  Status (*disconnect)(void *);
  char *(*getversion)(void);
  char *(*get_protocol_name)(void);
  Status (*connection_signature)(char *, char *, char *, int);
} api;

static void *library, *handle;
static GstElement *pipeline;

static GMutex flow_lock;
static GCond flow_changed;
static struct {
  long accepted, refused, stored, failed, out_of_order, received;
} counts;

#define FIND(name) \
  if ((*(void **)&api.name = dlsym(library, "nvds_msgapi_" #name)) == NULL) g_error("%s", dlerror())

static void load(char **words) {
  if ((library = dlopen(words[0], RTLD_LAZY)) == NULL) g_error("%s", dlerror());
  FIND(connect);
  FIND(send);
  FIND(send_async);
  FIND(subscribe);
  FIND(do_work);
  FIND(disconnect);
  FIND(getversion);
  FIND(get_protocol_name);
  FIND(connection_signature);
  char signature[8] = "unset";
  Status status = api.connection_signature(NULL, NULL, signature, sizeof signature);
  printf("load %s %s signature=%d'%s'\n", api.get_protocol_name(), api.getversion(), status, signature);
}

static void unload(char **) { printf("unload %d\n", dlclose(library)); }

static void on_event(void *, Event event) { g_error("event %d", event); }

static void open_connection(char **words) {
  handle = api.connect(words[0], on_event, words[1]);
  printf("connect %s\n", handle != NULL ? "ok" : "NULL");
}

static void send_text(char **words) {
  printf("send %d\n", api.send(handle, words[0], (uint8_t *)words[1], words[1] != NULL ? strlen(words[1]) : 1));
}

static void on_sent(void *user, Status status) {
  g_mutex_lock(&flow_lock);
  counts.out_of_order += (intptr_t)user != counts.stored + counts.failed;
  ++*(status == OK ? &counts.stored : &counts.failed);
  g_mutex_unlock(&flow_lock);
}

static Status send_later(char *topic, char *payload, size_t size) {
  g_mutex_lock(&flow_lock);
  Status status = api.send_async(handle, topic, (uint8_t *)payload, size, on_sent, (void *)(intptr_t)counts.accepted);
  ++*(status == OK ? &counts.accepted : &counts.refused);
  g_mutex_unlock(&flow_lock);
  return status;
}

// burst TOPIC COUNT SIZE sends messages that start with their number, all from one piece of memory.
static void burst(char **words) {
  size_t size = atol(words[2]);
  char *payload = g_malloc0(size + 32);
  Status status = OK;
  for (long i = 0, count = atol(words[1]); i < count && status == OK; i++) {
    sprintf(payload, "%ld", counts.accepted);
    status = send_later(words[0], payload, size);
  }
  g_free(payload);
  api.do_work(handle);
  printf("burst %d\n", status);
}

static void on_received(Status status, void *message, int size, char *topic, void *user) {
  if (strcmp(message, "disconnect") == 0) printf("disconnect from a callback %d\n", api.disconnect(handle));
  printf("received %d %s %d '%s' %s\n", status, topic, size, (char *)message, (char *)user);
  g_mutex_lock(&flow_lock);
  counts.received++;
  g_cond_signal(&flow_changed);
  g_mutex_unlock(&flow_lock);
}

// subscribe CONTEXT TOPIC...
static void subscribe(char **words) {
  printf("subscribe %d\n", api.subscribe(handle, words + 1, g_strv_length(words + 1), on_received, (void *)g_intern_string(words[0])));
}

// await COUNT returns once so many messages have been received in all.
static void await(char **words) {
  g_mutex_lock(&flow_lock);
  while (counts.received < atol(words[0])) g_cond_wait(&flow_changed, &flow_lock);
  g_mutex_unlock(&flow_lock);
  puts("await");
}

static void close_connection(char **) {
  Status status = api.disconnect(handle);
  printf("disconnect %d stored=%ld failed=%ld refused=%ld out-of-order=%ld\n", status, counts.stored, counts.failed, counts.refused,
         counts.out_of_order);
}

// parse PIPELINE loads the plugins that it names.
static void parse(char **words) {
  GError *error = NULL;
  gst_init(NULL, NULL);
  pipeline = gst_parse_launch(words[0], &error);
  if (error != NULL) g_error("%s", error->message);
  puts("parse");
}

static void on_buffer(GstElement *, GstBuffer *buffer, GstPad *, gpointer topic) {
  char text[32];
  send_later(topic, text, sprintf(text, "%" G_GUINT64_FORMAT, GST_BUFFER_PTS(buffer)));
}

// play TOPIC runs the pipeline to its end. The fakesink named broker sends each buffer's PTS from the streaming thread.
static void play(char **words) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "broker");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_object_set(sink, "signal-handoffs", TRUE, "sync", FALSE, NULL);
  g_signal_connect(sink, "handoff", G_CALLBACK(on_buffer), words[0]);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_clear_object(&pipeline);
  printf("play %s\n", GST_MESSAGE_TYPE_NAME(end));
}

// Every Go library exports _cgo_topofstack, each at an address of its own.
static int note_runtime(struct dl_phdr_info *object, size_t, void *runtimes) {
  void *opened = dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
  if (opened == NULL) return 0;
  void *mark = dlsym(opened, "_cgo_topofstack");
  if (mark != NULL) g_hash_table_add(runtimes, mark);
  return dlclose(opened);
}

static void count_runtimes(char **) {
  g_autoptr(GHashTable) runtimes = g_hash_table_new(NULL, NULL);
  dl_iterate_phdr(note_runtime, runtimes);
  printf("runtimes %u\n", g_hash_table_size(runtimes));
}

static void tell_time(char **) { printf("microseconds %" G_GINT64_FORMAT "\n", g_get_monotonic_time()); }

static const struct {
  const char *name;
  void (*run)(char **words);
} commands[] = {
    {"load", load},
    {"unload", unload},
    {"connect", open_connection},
    {"disconnect", close_connection},
    {"send", send_text},
    {"burst", burst},
    {"subscribe", subscribe},
    {"await", await},
    {"parse", parse},
    {"play", play},
    {"runtimes", count_runtimes},
    {"microseconds", tell_time},
};

int main(void) {
  setlinebuf(stdout);
  for (char line[4096]; fgets(line, sizeof line, stdin) != NULL;) {
    char **words = g_strsplit(g_strchomp(line), "|", 0);
    guint count = g_strv_length(words), known = 0;
    for (guint i = 0; i < count; i++)
      if (strcmp(words[i], "-") == 0) g_clear_pointer(&words[i], g_free);
    while (strcmp(words[0], commands[known].name) != 0)
      if (++known == G_N_ELEMENTS(commands)) g_error("no command %s", words[0]);
    commands[known].run(words + 1);
    for (guint i = 0; i < count; i++) g_free(words[i]);
    g_free(words);
  }
  return 0;
}

//go:build gstreamer

#include "_cgo_export.h"

#define PACKAGE "reel"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, pravega, "Record to and play from Reel's streams, in a folder or on Pravega",
                  reelPluginInit, "0.7.0", GST_LICENSE_UNKNOWN, "Reel", "Reel")

GstDebugCategory *reel_category(const char *name, const char *description) {
  GstDebugCategory *category = NULL;
  GST_DEBUG_CATEGORY_INIT(category, name, 0, description);
  return category;
}

void reel_log(GstDebugCategory *category, GstDebugLevel level, GstElement *element, const char *text) {
  GST_CAT_LEVEL_LOG(category, level, element, "%s", text);
}

void reel_post(GstElement *element, GstMessageType type, GQuark domain, gint code, const char *text, const char *debug) {
  gst_element_message_full(element, type, domain, code, g_strdup(text), g_strdup(debug), PACKAGE, G_OBJECT_TYPE_NAME(element), 0);
}

GstBuffer *reel_buffer_new(const void *head, gsize head_size, const void *body, gsize body_size) {
  if (head_size + body_size == 0) return gst_buffer_new();
  GstBuffer *buffer = gst_buffer_new_allocate(NULL, head_size + body_size, NULL);
  if (head_size > 0) gst_buffer_fill(buffer, 0, head, head_size);
  gst_buffer_fill(buffer, head_size, body, body_size);
  return buffer;
}

GstBuffer *reel_buffer_retime(GstBuffer *buffer, GstClockTime pts, GstClockTime dts) {
  buffer = gst_buffer_make_writable(buffer);
  GST_BUFFER_PTS(buffer) = pts;
  GST_BUFFER_DTS(buffer) = dts;
  return buffer;
}

static void collect(const GValue *item, gpointer found) { g_ptr_array_add(found, g_value_dup_object(item)); }

GPtrArray *reel_siblings(GstElement *element, const char *factory) {
  GPtrArray *found = g_ptr_array_new_with_free_func(gst_object_unref);
  GstObject *top = gst_object_ref(element);
  for (GstObject *parent; (parent = gst_object_get_parent(top)) != NULL; top = parent) gst_object_unref(top);
  if (GST_IS_BIN(top)) {
    GstIterator *elements = gst_bin_iterate_all_by_element_factory_name(GST_BIN(top), factory);
    while (gst_iterator_foreach(elements, collect, found) == GST_ITERATOR_RESYNC) {
      g_ptr_array_set_size(found, 0);
      gst_iterator_resync(elements);
    }
    gst_iterator_free(elements);
  }
  gst_object_unref(top);
  return found;
}

typedef struct {
  const gchar *const *factories;
  int depth;
  GstElement *found;
} Search;

// search_from follows the links from a pad, through elements and bins, to the first element of some factories.
static gboolean search_from(GstPad *pad, gpointer data) {
  Search *search = data;
  GstPad *peer = gst_pad_get_peer(pad);
  if (peer == NULL) return FALSE;
  GstElement *element = gst_pad_get_parent_element(peer);
  GstElementFactory *factory = element ? gst_element_get_factory(element) : NULL;
  if (factory != NULL && g_strv_contains(search->factories, GST_OBJECT_NAME(factory))) {
    search->found = gst_object_ref(element);
  } else if (search->depth > 0) {
    search->depth--;
    gst_pad_forward(peer, search_from, search);
    search->depth++;
  }
  gst_clear_object(&element);
  gst_object_unref(peer);
  return search->found != NULL;
}

static GstElement *find_linked(GstPad *pad, const gchar *const *factories) {
  Search search = {factories, 32, NULL};
  search_from(pad, &search);
  return search.found;
}

// with_bytes lends a buffer and its bytes to Go.
static GstFlowReturn with_bytes(GstElement *element, GstBuffer *buffer) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    GST_ELEMENT_ERROR(element, RESOURCE, READ, ("a buffer's memory cannot be read"), (NULL));
    return GST_FLOW_ERROR;
  }
  GstFlowReturn flow = reelConsume(element, buffer, map.data, map.size);
  gst_buffer_unmap(buffer, &map);
  return flow;
}

// pravegasink

static GstFlowReturn sink_render(GstBaseSink *sink, GstBuffer *buffer) { return with_bytes(GST_ELEMENT_CAST(sink), buffer); }
static gboolean sink_stop(GstBaseSink *sink) { return reelStop(GST_ELEMENT_CAST(sink)); }
static gboolean sink_unlock(GstBaseSink *sink) { return reelInterrupt(GST_ELEMENT_CAST(sink), TRUE); }
static gboolean sink_unlock_stop(GstBaseSink *sink) { return reelInterrupt(GST_ELEMENT_CAST(sink), FALSE); }
static GstBaseSinkClass *base_sink(void) { return g_type_class_peek(GST_TYPE_BASE_SINK); }

// By default mpegtsmux restarts its output's timestamps from zero, which would file the video under 1970.
static gboolean sink_start(GstBaseSink *sink) {
  GstElement *muxer = find_linked(sink->sinkpad, (const gchar *const[]){"mpegtsmux", NULL});
  gint selection = 0;
  if (muxer != NULL && g_object_class_find_property(G_OBJECT_GET_CLASS(muxer), "start-time-selection")) {
    g_object_get(muxer, "start-time-selection", &selection, NULL);
    if (selection == 0) gst_util_set_object_arg(G_OBJECT(muxer), "start-time-selection", "first");
  }
  gst_clear_object(&muxer);
  return reelStart(GST_ELEMENT_CAST(sink));
}

static gboolean sink_event(GstBaseSink *sink, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !reelSinkEnd(GST_ELEMENT_CAST(sink))) {
    gst_event_unref(event);
    return FALSE;
  }
  return base_sink()->event(sink, event);
}

// The base class drops what precedes the segment, but later pictures are decoded from it.
static void sink_get_times(GstBaseSink *sink, GstBuffer *buffer, GstClockTime *start, GstClockTime *end) {
  base_sink()->get_times(sink, buffer, start, end);
  if (sink->segment.format == GST_FORMAT_TIME && *start < sink->segment.start) {
    *start = sink->segment.start;
    *end = GST_CLOCK_TIME_NONE;
  }
}

static GstClock *realtime_clock;

static GstClock *sink_provide_clock(GstElement *element) { return gst_object_ref(realtime_clock); }

void reel_sink_class_init(gpointer class) {
  GstBaseSinkClass *sink = class;
  sink->start = sink_start;
  sink->stop = sink_stop;
  sink->unlock = sink_unlock;
  sink->unlock_stop = sink_unlock_stop;
  sink->render = sink_render;
  sink->event = sink_event;
  sink->get_times = sink_get_times;
  GST_ELEMENT_CLASS(class)->provide_clock = sink_provide_clock;
  realtime_clock = gst_object_ref_sink(g_object_new(GST_TYPE_SYSTEM_CLOCK, "name", "realtime", "clock-type", GST_CLOCK_TYPE_REALTIME, NULL));
  GST_OBJECT_FLAG_SET(realtime_clock, GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

void reel_sink_init(GstElement *element) { GST_OBJECT_FLAG_SET(element, GST_ELEMENT_FLAG_PROVIDE_CLOCK); }

// pravegasrc

static gboolean source_start(GstBaseSrc *source) { return reelStart(GST_ELEMENT_CAST(source)); }
static gboolean source_stop(GstBaseSrc *source) { return reelStop(GST_ELEMENT_CAST(source)); }
static gboolean source_unlock(GstBaseSrc *source) { return reelInterrupt(GST_ELEMENT_CAST(source), TRUE); }
static gboolean source_unlock_stop(GstBaseSrc *source) { return reelInterrupt(GST_ELEMENT_CAST(source), FALSE); }
static gboolean source_is_seekable(GstBaseSrc *source) { return TRUE; }
static gboolean source_do_seek(GstBaseSrc *source, GstSegment *segment) { return reelSourceSeek(GST_ELEMENT_CAST(source), segment); }

static GstFlowReturn source_create(GstBaseSrc *source, guint64 offset, guint size, GstBuffer **buffer) {
  return reelSourceCreate(GST_ELEMENT_CAST(source), buffer);
}

static gboolean source_query(GstBaseSrc *source, GstQuery *query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gint64 first, last;
  if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) gst_query_parse_duration(query, &format, NULL);
  if (format != GST_FORMAT_TIME) return GST_BASE_SRC_CLASS(g_type_class_peek_parent(G_OBJECT_GET_CLASS(source)))->query(source, query);
  if (!reelSourceExtent(GST_ELEMENT_CAST(source), &first, &last)) return FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING)
    gst_query_set_seeking(query, format, TRUE, first, last);
  else
    gst_query_set_duration(query, format, last);
  return TRUE;
}

void reel_source_class_init(gpointer class) {
  GstBaseSrcClass *source = class;
  source->start = source_start;
  source->stop = source_stop;
  source->unlock = source_unlock;
  source->unlock_stop = source_unlock_stop;
  source->is_seekable = source_is_seekable;
  source->do_seek = source_do_seek;
  source->create = source_create;
  source->query = source_query;
}

void reel_source_init(GstElement *element) {
  gst_base_src_set_format(GST_BASE_SRC_CAST(element), GST_FORMAT_TIME);
  gst_base_src_set_automatic_eos(GST_BASE_SRC_CAST(element), FALSE);
}

// decodebin and its kin begin with a typefind.
gboolean reel_source_feeds_demuxer(GstElement *element) {
  GstElement *demuxer = find_linked(GST_BASE_SRC_PAD(element), (const gchar *const[]){"qtdemux", "tsdemux", "typefind", NULL});
  if (demuxer != NULL) gst_object_unref(demuxer);
  return demuxer != NULL;
}

// The segment is still unsent, and is changed in place so that it keeps its seek's sequence number.
void reel_source_set_origin(GstElement *element, guint64 start, guint64 stream_time) {
  GstSegment *segment = &GST_BASE_SRC_CAST(element)->segment;
  GST_OBJECT_LOCK(element);
  segment->start = segment->position = start;
  segment->time = stream_time;
  segment->offset = 0;
  GST_OBJECT_UNLOCK(element);
}

static GstURIType uri_get_type(GType type) { return GST_URI_SRC; }

static const gchar *const *uri_get_protocols(GType type) {
  static const gchar *const protocols[] = {"pravega", NULL};
  return protocols;
}

static gchar *uri_get(GstURIHandler *handler) { return reelSourceURI(GST_ELEMENT_CAST(handler)); }

static gboolean uri_set(GstURIHandler *handler, const gchar *uri, GError **error) {
  gchar *problem = GST_STATE(handler) > GST_STATE_READY ? g_strdup("the URI cannot change while the source runs")
                                                        : reelSourceSetURI(GST_ELEMENT_CAST(handler), (gchar *)uri);
  if (problem == NULL) return TRUE;
  g_set_error_literal(error, GST_URI_ERROR, GST_URI_ERROR_BAD_URI, problem);
  g_free(problem);
  return FALSE;
}

void reel_uri_handler_init(gpointer interface) {
  GstURIHandlerInterface *handler = interface;
  handler->get_type = uri_get_type;
  handler->get_protocols = uri_get_protocols;
  handler->get_uri = uri_get;
  handler->set_uri = uri_set;
}

gboolean reel_set_from_text(GstElement *element, const char *property, const char *text) {
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), property);
  if (spec == NULL) return FALSE;
  GValue value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  gboolean valid = TRUE;
  if (spec->value_type == G_TYPE_STRING)
    g_value_set_string(&value, text);
  else
    valid = gst_value_deserialize(&value, text) && !g_param_value_validate(spec, &value);
  if (valid) g_object_set_property(G_OBJECT(element), property, &value);
  g_value_unset(&value);
  return valid;
}

// pravegatc, timestampcvt and fragmp4pay

static GstFlowReturn filter_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) { return reelForward(GST_ELEMENT_CAST(parent), buffer); }

static GstFlowReturn filter_chain_bytes(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstFlowReturn flow = with_bytes(GST_ELEMENT_CAST(parent), buffer);
  gst_buffer_unref(buffer);
  return flow;
}

static gboolean filter_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  event = reelFilterEvent(GST_ELEMENT_CAST(parent), event);
  return event != NULL && gst_pad_event_default(pad, parent, event);
}

static GstStateChangeReturn filter_change_state(GstElement *element, GstStateChange change) {
  if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !reelStart(element)) return GST_STATE_CHANGE_FAILURE;
  GstStateChangeReturn result = GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT))->change_state(element, change);
  // A source may have started a pravegatc that then never left READY.
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY || change == GST_STATE_CHANGE_READY_TO_NULL) reelStop(element);
  return result;
}

void reel_filter_class_init(gpointer class) { GST_ELEMENT_CLASS(class)->change_state = filter_change_state; }

GstPad *reel_filter_init(GstElement *element, gboolean reads_bytes) {
  GstPad *sink = gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
  GstPad *source = gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src");
  gst_pad_set_chain_function_full(sink, reads_bytes ? filter_chain_bytes : filter_chain, NULL, NULL);
  gst_pad_set_event_function(sink, filter_event);
  GST_PAD_SET_PROXY_CAPS(sink);
  GST_PAD_SET_PROXY_CAPS(source);
  if (!reads_bytes) GST_PAD_SET_PROXY_ALLOCATION(sink);
  gst_element_add_pad(element, sink);
  gst_element_add_pad(element, source);
  return source;
}

GstEvent *reel_open_segment(GstEvent *replaced) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  GstEvent *event = gst_event_new_segment(&segment);
  gst_event_set_seqnum(event, gst_event_get_seqnum(replaced));
  gst_event_unref(replaced);
  return event;
}

gboolean reel_upstream_is_live(GstElement *element) {
  GstPad *sink = gst_element_get_static_pad(element, "sink");
  GstQuery *query = gst_query_new_latency();
  gboolean live = FALSE;
  if (gst_pad_peer_query(sink, query)) gst_query_parse_latency(query, &live, NULL, NULL);
  gst_query_unref(query);
  gst_object_unref(sink);
  return live;
}

// What Go cannot say: macros, variadic calls, and work that would otherwise take
// several crossings for each buffer.
#include <stdlib.h>
#include <gst/gst.h>
#include <gst/base/gstbasesink.h>
#include <gst/base/gstbasesrc.h>

GstDebugCategory *reel_category(const char *name, const char *description);
void reel_log(GstDebugCategory *category, GstDebugLevel level, GstElement *element, const char *text);
void reel_post(GstElement *element, GstMessageType type, GQuark domain, gint code, const char *text, const char *debug);

// reel_buffer_new copies two pieces into one buffer.
GstBuffer *reel_buffer_new(const void *head, gsize head_size, const void *body, gsize body_size);
GstBuffer *reel_buffer_retime(GstBuffer *buffer, GstClockTime pts, GstClockTime dts);

// reel_siblings returns, each with a reference, the elements of one factory in element's pipeline.
GPtrArray *reel_siblings(GstElement *element, const char *factory);

void reel_sink_class_init(gpointer class);
void reel_sink_init(GstElement *element);

void reel_source_class_init(gpointer class);
void reel_source_init(GstElement *element);
gboolean reel_source_feeds_demuxer(GstElement *element);
void reel_source_set_origin(GstElement *element, guint64 start, guint64 stream_time);
void reel_uri_handler_init(gpointer interface);
gboolean reel_set_from_text(GstElement *element, const char *property, const char *text);

// A filter has a sink pad and a source pad. reel_filter_init returns the latter.
void reel_filter_class_init(gpointer class);
GstPad *reel_filter_init(GstElement *element, gboolean reads_bytes);
GstEvent *reel_open_segment(GstEvent *replaced);
gboolean reel_upstream_is_live(GstElement *element);

//go:build gstreamer

#include "decoder.h"

static GstFlowReturn queue_picture(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  ReelDecoder *decoder = gst_pad_get_element_private(pad);
  GstCaps *caps = gst_pad_get_current_caps(pad);
  g_queue_push_tail(&decoder->pictures, gst_sample_new(buffer, caps, NULL, NULL));
  gst_clear_caps(&caps);
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

static gboolean accept_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  gst_event_unref(event);
  return TRUE;
}

// Taking any strides saves the element a copy of each picture.
static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return gst_pad_query_default(pad, parent, query);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

static void begin_segment(ReelDecoder *decoder) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(decoder->source, gst_event_new_segment(&segment));
}

ReelDecoder *reel_decoder_new(const char *name, const char *caps_text, int threads) {
  GstElement *element = gst_element_factory_make(name, NULL);
  if (!element) return NULL;
  g_object_set(element, "max-threads", threads, "max-errors", -1, NULL);

  ReelDecoder *decoder = g_new0(ReelDecoder, 1);
  decoder->element = gst_object_ref_sink(element);
  decoder->source = gst_object_ref_sink(gst_pad_new("source", GST_PAD_SRC));
  decoder->sink = gst_object_ref_sink(gst_pad_new("sink", GST_PAD_SINK));
  gst_pad_set_element_private(decoder->sink, decoder);
  gst_pad_set_chain_function(decoder->sink, queue_picture);
  gst_pad_set_event_function(decoder->sink, accept_event);
  gst_pad_set_query_function(decoder->sink, answer_query);
  gst_pad_link_full(decoder->source, GST_VIDEO_DECODER_SINK_PAD(element), GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_link_full(GST_VIDEO_DECODER_SRC_PAD(element), decoder->sink, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_set_active(decoder->source, TRUE);
  gst_pad_set_active(decoder->sink, TRUE);
  gst_element_set_state(element, GST_STATE_PLAYING);

  GstCaps *caps = gst_caps_from_string(caps_text);
  gst_pad_push_event(decoder->source, gst_event_new_stream_start("reel"));
  gst_pad_push_event(decoder->source, gst_event_new_caps(caps));
  gst_caps_unref(caps);
  begin_segment(decoder);
  return decoder;
}

static void unmap(ReelDecoder *decoder) {
  if (decoder->mapped) gst_video_frame_unmap(&decoder->frame);
  decoder->mapped = FALSE;
}

void reel_decoder_free(ReelDecoder *decoder) {
  unmap(decoder);
  g_queue_clear_full(&decoder->pictures, (GDestroyNotify)gst_sample_unref);
  g_clear_pointer(&decoder->converter, gst_video_converter_free);
  gst_element_set_state(decoder->element, GST_STATE_NULL);
  gst_object_unref(decoder->element);
  gst_object_unref(decoder->source);
  gst_object_unref(decoder->sink);
  g_free(decoder);
}

GstFlowReturn reel_decoder_push(ReelDecoder *decoder, const void *data, gsize size, guint64 time, gboolean key) {
  GstBuffer *buffer = gst_buffer_new_memdup(data, size);
  GST_BUFFER_PTS(buffer) = time;
  if (!key) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  return gst_pad_push(decoder->source, buffer);
}

void reel_decoder_drain(ReelDecoder *decoder) {
  gst_pad_push_event(decoder->source, gst_event_new_eos());
  gst_pad_push_event(decoder->source, gst_event_new_flush_start());
  gst_pad_push_event(decoder->source, gst_event_new_flush_stop(TRUE));
  begin_segment(decoder);
}

// Many cameras state a full range and no matrix, for which GStreamer would assume the usual range too.
static gboolean read_format(GstVideoInfo *info, GstCaps *caps) {
  if (!gst_video_info_from_caps(info, caps)) return FALSE;
  const char *text = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry");
  GstVideoColorimetry stated;
  if (text && gst_video_colorimetry_from_string(&stated, text) && stated.range) info->colorimetry.range = stated.range;
  return TRUE;
}

gboolean reel_decoder_take(ReelDecoder *decoder) {
  unmap(decoder);
  for (GstSample *sample; !decoder->mapped && (sample = g_queue_pop_head(&decoder->pictures)); gst_sample_unref(sample)) {
    GstVideoInfo info;
    decoder->mapped = read_format(&info, gst_sample_get_caps(sample)) &&
                      gst_video_frame_map(&decoder->frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ);
  }
  return decoder->mapped;
}

void reel_decoder_convert(ReelDecoder *decoder, void *pixels) {
  GstVideoInfo *from = &decoder->frame.info, to;
  gst_video_info_set_interlaced_format(&to, GST_VIDEO_FORMAT_RGBA, from->interlace_mode, from->width, from->height);
  to.fps_n = from->fps_n;
  to.fps_d = from->fps_d;
  if (!decoder->converter || !gst_video_info_is_equal(from, &decoder->converted)) {
    g_clear_pointer(&decoder->converter, gst_video_converter_free);
    decoder->converter = gst_video_converter_new(from, &to, NULL);
    decoder->converted = *from;
  }
  GstBuffer *buffer = gst_buffer_new_wrapped_full(0, pixels, to.size, 0, to.size, NULL, NULL);
  GstVideoFrame target;
  if (gst_video_frame_map(&target, &to, buffer, GST_MAP_WRITE)) {
    gst_video_converter_frame(decoder->converter, &decoder->frame, &target);
    gst_video_frame_unmap(&target);
  }
  gst_buffer_unref(buffer);
}

#include <gst/video/video.h>

// A decoding element between two pads of our own. It has no thread and no
// pipeline: pictures are queued by the time the push that completes them returns.
typedef struct {
  GstElement *element;
  GstPad *source, *sink;
  GQueue pictures;
  // The picture that was taken last, while mapped is set.
  GstVideoFrame frame;
  gboolean mapped;
  GstVideoConverter *converter;
  GstVideoInfo converted;
} ReelDecoder;

// Returns NULL if GStreamer has no such element.
ReelDecoder *reel_decoder_new(const char *element, const char *caps, int threads);
void reel_decoder_free(ReelDecoder *decoder);
GstFlowReturn reel_decoder_push(ReelDecoder *decoder, const void *data, gsize size, guint64 time, gboolean key);
// Queues the pictures that the element holds back, and readies it for a key sample.
void reel_decoder_drain(ReelDecoder *decoder);
// Maps the next queued picture into frame, in place of the last.
gboolean reel_decoder_take(ReelDecoder *decoder);
// Writes frame with four bytes a pixel.
void reel_decoder_convert(ReelDecoder *decoder, void *pixels);

//go:build gstreamer

package decode

// #cgo pkg-config: gstreamer-video-1.0
// #include <stdlib.h>
// #include "decoder.h"
import "C"

import (
	"fmt"
	"image"
	"slices"
	"sync"
	"time"
	"unsafe"

	"reel/deepstream/motion"
	"reel/index"
	"reel/video/fmp4"
)

var startGStreamer = sync.OnceFunc(func() { C.gst_init(nil, nil) })

// Decoder decodes one camera, from one goroutine.
type Decoder struct {
	// Threads is how many cores may work on it. Each beyond the first delays pictures by one.
	Threads int
	// Decoded counts samples, and Busy is the time spent on them and on their colours.
	Decoded int64
	Busy    time.Duration

	codec fmp4.Codec
	c     *C.ReelDecoder
}

// Picture is valid until the function that it was given to returns.
type Picture struct {
	Time    index.Time
	decoder *Decoder
}

// Decode passes on the pictures that a sample completes, in the order in which they are shown.
func (d *Decoder) Decode(sample Sample, use func(Picture) error) error {
	if sample.Break {
		if err := d.Drain(use); err != nil {
			return err
		}
		d.Close()
	}
	if d.c == nil {
		if err := d.open(sample.Codec); err != nil {
			return err
		}
	}
	started, key := time.Now(), C.gboolean(0)
	if sample.Key {
		key = 1
	}
	flow := C.reel_decoder_push(d.c, unsafe.Pointer(unsafe.SliceData(sample.Data)), C.gsize(len(sample.Data)), C.guint64(sample.Time), key)
	d.Decoded, d.Busy = d.Decoded+1, d.Busy+time.Since(started)
	// Other failures concern one damaged sample, and the decoder finds its way back.
	if flow == C.GST_FLOW_NOT_NEGOTIATED && sample.Key {
		return fmt.Errorf("GStreamer cannot decode the %s picture at %s", d.codec, sample.Time)
	}
	return d.deliver(use)
}

func (d *Decoder) open(codec fmp4.Codec) error {
	startGStreamer()
	format := map[fmp4.Codec]string{fmp4.H264: "h264", fmp4.H265: "h265"}[codec]
	element, caps := C.CString("avdec_"+format), C.CString("video/x-"+format+",stream-format=byte-stream,alignment=au")
	defer C.free(unsafe.Pointer(element))
	defer C.free(unsafe.Pointer(caps))
	if d.codec, d.c = codec, C.reel_decoder_new(element, caps, C.int(max(1, d.Threads))); d.c == nil {
		return fmt.Errorf("GStreamer has no avdec_%s to decode %s with: install gstreamer1.0-libav", format, codec)
	}
	return nil
}

// Drain passes on the pictures that are held back for reordering. The next sample must be a key.
func (d *Decoder) Drain(use func(Picture) error) error {
	if d.c == nil {
		return nil
	}
	started := time.Now()
	C.reel_decoder_drain(d.c)
	d.Busy += time.Since(started)
	return d.deliver(use)
}

func (d *Decoder) deliver(use func(Picture) error) error {
	for C.reel_decoder_take(d.c) != 0 {
		if at := index.Time(d.c.frame.buffer.pts); at != index.MaxTime {
			if err := use(Picture{Time: at, decoder: d}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close frees the decoder's memory. It may be used again from a key sample on.
func (d *Decoder) Close() {
	if d.c != nil {
		C.reel_decoder_free(d.c)
		d.c = nil
	}
}

// Luma is the picture's brightness, where the decoder left it.
func (p Picture) Luma() motion.Plane {
	frame := &p.decoder.c.frame
	info := &frame.info
	return motion.Plane{
		Width: int(info.width), Height: int(info.height), Stride: int(info.stride[0]), Depth: int(info.finfo.depth[0]),
		Data: unsafe.Slice((*byte)(frame.data[0]), int(info.stride[0])*int(info.height)),
	}
}

// Draw gives canvas the picture's size and colours, and reuses its memory.
func (p Picture) Draw(canvas *image.RGBA) {
	started, info := time.Now(), &p.decoder.c.frame.info
	canvas.Rect, canvas.Stride = image.Rect(0, 0, int(info.width), int(info.height)), 4*int(info.width)
	size := canvas.Stride * int(info.height)
	canvas.Pix = slices.Grow(canvas.Pix[:0], size)[:size]
	C.reel_decoder_convert(p.decoder.c, unsafe.Pointer(&canvas.Pix[0]))
	p.decoder.Busy += time.Since(started)
}

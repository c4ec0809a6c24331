package playback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"reel/hls"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
)

const (
	mp4Type = "video/mp4"
	tsType  = "video/mp2t"
)

type rangeWriter func(ctx context.Context, to io.Writer, view *video.View, begin, end int64) error

func (r request) payloads() error {
	begin, end, err := parseOffsets(r.Query("begin"), r.Query("end"))
	if err != nil {
		return err
	}
	return r.serveRange(begin, end, mp4Type, hls.WritePayloads)
}

func (r request) segment() error {
	beginText, endText, _ := strings.Cut(r.fileStem(), "-")
	begin, end, err := parseOffsets(beginText, endText)
	if err != nil {
		return err
	}
	contentType, write := mp4Type, hls.WriteSegment
	if path.Ext(r.Param("file")) == ".ts" {
		contentType, write = tsType, hls.WriteTransportSegment
	} else if r.ignoresLaterMaps() {
		write = hls.WriteSegmentAfterInit
	} else if edge := r.watchedEdge(); edge != nil && edge.Lists(begin, end) {
		return r.sendShared(edge, begin, end)
	}
	return reading(func(r request) error { return r.serveRange(begin, end, contentType, write) })(r)
}

// ignoresLaterMaps is true of VLC 3, which reads only a playlist's first EXT-X-MAP and
// stops at a discontinuity unless the segment brings its own. RFC 8216 gives others none.
func (r request) ignoresLaterMaps() bool { return strings.Contains(r.Request.UserAgent(), "LibVLC/3.") }

func (r request) fileStem() string {
	return strings.TrimSuffix(r.Param("file"), path.Ext(r.Param("file")))
}

func parseNumber(what, text string, bits int) (int64, error) {
	number, err := strconv.ParseUint(text, 10, bits)
	if err != nil {
		return 0, fmt.Errorf("%w %s %.30q: it must be a whole number", store.ErrInvalid, what, text)
	}
	return int64(number), nil
}

func parseOffsets(beginText, endText string) (begin, end int64, err error) {
	begin, beginErr := parseNumber("begin offset", beginText, 63)
	end, endErr := parseNumber("end offset", endText, 63)
	return begin, end, errors.Join(beginErr, endErr)
}

func (r request) serveRange(begin, end int64, contentType string, write rangeWriter) error {
	ctx := r.Request.Context()
	view, err := r.reader.View(ctx)
	if err != nil {
		return err
	}
	if err := r.checkPass(view, begin, end); err != nil {
		return err
	}
	if err := hls.CheckRange(ctx, view, begin, end); err != nil {
		return err
	}
	r.Header("Content-Type", contentType)
	return write(ctx, newBulkWriter(r.Writer), view, begin, end)
}

// checkPass admits the offsets that a playlist for the pass's own range lists.
func (r request) checkPass(view *video.View, begin, end int64) error {
	ctx, within := r.Request.Context(), r.pass.Within
	lowest, highest := begin, end
	if within.Begin != 0 {
		first, err := view.SeekStored(ctx, within.Begin)
		if err != nil {
			return err
		}
		lowest = first.Offset
	}
	if within.End != 0 {
		if within.End > view.Last.Time {
			if err := view.IncludeTail(ctx); err != nil {
				return err
			}
		}
		last, err := view.AtOrAfter(ctx, within.End)
		if err != nil {
			return err
		}
		highest = last.Offset
	}
	if begin < lowest || end > highest {
		return fmt.Errorf("%w: those offsets lie outside the link's range", respond.ErrForbidden)
	}
	return nil
}

// serveNumbered serves what generate makes of the number in the file's name.
func (r request) serveNumbered(generate func(context.Context, *video.View, uint32) ([]byte, error)) error {
	number, err := parseNumber("number", r.fileStem(), 32)
	if err != nil {
		return err
	}
	view, err := r.reader.View(r.Request.Context())
	if err != nil {
		return err
	}
	content, err := generate(r.Request.Context(), view, uint32(number))
	if err != nil {
		return err
	}
	return r.send(mp4Type, content)
}

func (r request) init() error { return r.serveNumbered(hls.Init) }

func (r request) blueInit() error {
	return r.serveNumbered(func(ctx context.Context, view *video.View, outage uint32) ([]byte, error) {
		blue, err := hls.BlueFor(ctx, view, outage)
		return blue.Init, err
	})
}

func (r request) blueMedia() error {
	return r.serveNumbered(func(ctx context.Context, view *video.View, outage uint32) ([]byte, error) {
		blue, err := hls.BlueFor(ctx, view, outage)
		if r.ignoresLaterMaps() {
			return append(blue.Init, blue.Media...), err
		}
		return blue.Media, err
	})
}

var staticBlue = sync.OnceValues(hls.StaticBlue)

func serveStaticBlue(c *gin.Context) error {
	blue, err := staticBlue()
	if err == nil {
		c.Data(http.StatusOK, mp4Type, blue)
	}
	return err
}

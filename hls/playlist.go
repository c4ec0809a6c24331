// Package hls presents a recording as HTTP Live Streaming (RFC 8216). A segment
// is the frames between two adjacent index records, so a playlist is a read of the
// index, and its cost follows its length and not the archive's.
//
// Playlists refer to these paths beside their own:
//
//	media/BEGIN-END.mp4 (or .ts)   a segment, by data offsets
//	part/SEQUENCE-N.mp4            the Nth part of a segment at the live edge
//	init/N.mp4                     the init segment after the Nth break
//	gap/N.mp4, gap-init/N.mp4      the blue for the Nth outage
package hls

import (
	"context"
	"fmt"
	"math"
	"time"

	"reel/store"
	"reel/video"
)

// ContentType is a playlist's media type.
const ContentType = "application/x-mpegURL"

// listing is all that a playlist says.
type listing struct {
	segments []segment
	// next is the segment in progress, which has at most parts.
	next   segment
	target time.Duration

	closed, transportStream, lowLatency, fromStart bool
}

// Playlist writes a media playlist of history.
func Playlist(ctx context.Context, reader *video.Reader, request Request) ([]byte, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	l, _, err := list(ctx, reader, request)
	if err != nil {
		return nil, err
	}
	return l.encode(request.Query)
}

// list starts again whenever retention overtakes it.
func list(ctx context.Context, reader *video.Reader, request Request) (l listing, view *video.View, err error) {
	for ctx.Err() == nil {
		var w *window
		if w, err = findWindow(ctx, reader, request); err == nil {
			l, err = w.list(ctx, request)
			view = w.view
		}
		if !store.IsTruncated(err) {
			return l, view, err
		}
	}
	return l, nil, ctx.Err()
}

func (w *window) list(ctx context.Context, request Request) (listing, error) {
	if w.first == w.view.Last {
		return listing{}, w.view.NoVideo()
	}
	reader := w.view.Reader()
	format, err := reader.FormatAt(ctx, w.first)
	if err != nil {
		return listing{}, err
	}
	if format.Init == nil && !format.TransportStream {
		return listing{}, store.StreamError(reader.Name(), fmt.Errorf("%w: HLS needs fragmented MP4 or MPEG-TS", video.ErrUnsupported))
	}
	// Blue in a live playlist would hold viewers five seconds behind the camera's return.
	segments, err := w.segments(ctx, !request.live && canBeBlue(format.Init))
	if err != nil {
		return listing{}, err
	}
	last := len(segments) - 1
	if last == 0 {
		return listing{}, w.view.NoVideo()
	}
	return listing{
		segments: segments[:last], next: segments[last], target: w.targetDuration(segments[:last], !request.live),
		closed: w.closed, transportStream: format.TransportStream,
		lowLatency: request.live && !format.TransportStream, fromStart: request.Begin != 0 && !w.closed,
	}, nil
}

// targetDuration is the writers' promise, which is known before the segments are.
// A segment that breaks it raises the target only if the playlist is not for
// reloading; otherwise the segment is listed as shorter than it is.
func (w *window) targetDuration(segments []segment, withBlue bool) time.Duration {
	target := w.target()
	if withBlue {
		target = max(target, BlueDuration)
	}
	for i := range segments {
		s := &segments[i]
		if target = max(target, s.run.Span); s.run.Span == 0 && !s.blue {
			target = max(target, foreignSpan)
		}
		if w.closed && withBlue {
			target = max(target, s.duration.Round(time.Second))
		}
	}
	return time.Duration(math.Ceil(target.Seconds())) * time.Second
}

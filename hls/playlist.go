// Package hls presents a recording as HTTP Live Streaming (RFC 8216). A segment
// is the frames between two adjacent index records, so a playlist is a read of the
// index, and its cost follows its length and not the archive's.
//
// Playlists refer to these paths beside their own:
//
//	media/BEGIN-END.mp4 (or .ts)   a segment, by data offsets
//	init/N.mp4                     the init segment after the Nth break
//	gap/N.mp4, gap-init/N.mp4      the blue for the Nth outage
package hls

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/grafov/m3u8"

	"reel/store"
	"reel/video"
)

// ContentType is a playlist's media type.
const ContentType = "application/x-mpegURL"

// EXT-X-MAP needs version 6 in a playlist of ordinary segments.
const version = 6

// Playlist writes a media playlist.
func Playlist(ctx context.Context, reader *video.Reader, request Request) ([]byte, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	for {
		playlist, err := build(ctx, reader, request)
		if truncated := (*store.TruncatedError)(nil); !errors.As(err, &truncated) {
			return playlist, err
		}
	}
}

func build(ctx context.Context, reader *video.Reader, request Request) ([]byte, error) {
	w, err := findWindow(ctx, reader, request)
	if err != nil {
		return nil, err
	}
	if w.first == w.view.Last {
		return nil, w.view.NoVideo()
	}
	format, err := reader.FormatAt(ctx, w.first)
	if err != nil {
		return nil, err
	}
	if format.Init == nil && !format.TransportStream {
		return nil, store.StreamError(reader.Name(), fmt.Errorf("%w: HLS needs fragmented MP4 or MPEG-TS", video.ErrUnsupported))
	}
	// Blue in a live playlist would hold viewers five seconds behind the camera's return.
	segments, err := w.segments(ctx, !request.Live && canBeBlue(format.Init))
	if err != nil {
		return nil, err
	}
	if len(segments) == 0 {
		return nil, w.view.NoVideo()
	}
	return w.encode(segments, request, format.TransportStream)
}

// targetDuration is the writers' promise, which is known before the segments are.
// A segment that breaks it raises the target only if the playlist cannot be reloaded
// with another, or if nothing was promised.
func (w *window) targetDuration(segments []segment, withBlue bool) time.Duration {
	target := w.target()
	if withBlue {
		target = max(target, BlueDuration)
	}
	for _, s := range segments {
		if s.run.Span == 0 && !s.blue {
			target = max(target, foreignSpan)
		}
		if target = max(target, s.run.Span); w.closed || s.run.Span == 0 {
			target = max(target, s.duration.Round(time.Second))
		}
	}
	return time.Duration(math.Ceil(target.Seconds())) * time.Second
}

func (w *window) encode(segments []segment, request Request, transportStream bool) ([]byte, error) {
	playlist, err := m3u8.NewMediaPlaylist(0, uint(len(segments)))
	if err != nil {
		return nil, err
	}
	query, extension := "", ".mp4"
	if request.Query != "" {
		query = "?" + request.Query
	}
	if transportStream {
		extension = ".ts"
	}
	target := w.targetDuration(segments, !request.Live)
	for i, s := range segments {
		entry := &m3u8.MediaSegment{
			// The times are exact, so a player recovers from a duration that had to be shortened.
			Duration:      min(max(s.duration, time.Millisecond), target+400*time.Millisecond).Seconds(),
			Discontinuity: s.discontinuous && i > 0,
			Custom:        map[string]m3u8.CustomTag{"": tag("#EXT-X-PROGRAM-DATE-TIME:" + s.start.String())},
		}
		media, init := s.paths()
		if entry.URI = media + extension + query; (s.discontinuous || i == 0) && !transportStream {
			entry.Map = &m3u8.Map{URI: init + extension + query}
		}
		if err := playlist.AppendSegment(entry); err != nil {
			return nil, err
		}
	}
	playlist.SetVersion(version)
	playlist.SeqNo, playlist.DiscontinuitySeq = uint64(segments[0].sequence), uint64(segments[0].discontinuities)
	playlist.TargetDuration, playlist.Closed = target.Seconds(), w.closed
	if request.Begin != 0 && !request.Live && !w.closed {
		playlist.SetCustomTag(tag("#EXT-X-START:TIME-OFFSET=0"))
	}
	return playlist.Encode().Bytes(), nil
}

// paths have no extension yet.
func (s *segment) paths() (media, init string) {
	if s.blue {
		outage := strconv.Itoa(int(s.run.Outages))
		return "gap/" + outage, "gap-init/" + outage
	}
	return "media/" + strconv.FormatInt(s.begin, 10) + "-" + strconv.FormatInt(s.end, 10), "init/" + strconv.Itoa(int(s.run.Breaks))
}

// tag is a line that the playlist library does not write as needed.
type tag string

func (t tag) TagName() string       { return string(t) }
func (t tag) String() string        { return string(t) }
func (t tag) Encode() *bytes.Buffer { return bytes.NewBufferString(string(t)) }

//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/go-gst/go-glib/glib"
	"github.com/go-gst/go-gst/gst"

	"reel/gstplugin/fragment"
	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/playhead"
)

var startModes = &enum{typeName: "GstPravegaStartMode", values: []enumValue{
	{int(playhead.StartNoSeek), "no-seek", "At the first frame, without using the index"},
	{int(playhead.StartEarliest), "earliest", "At the first key frame"},
	{int(playhead.StartLatest), "latest", "At the last key frame, or the next if nothing is being recorded"},
	{int(playhead.StartTimestamp), "timestamp", "At the key frame at or before start-timestamp"},
	{int(playhead.StartTimestampExact), "timestamp-exact", "Likewise, with decoders dropping what precedes start-timestamp"},
}}

var endModes = &enum{typeName: "GstPravegaEndMode", values: []enumValue{
	{int(playhead.EndUnbounded), "unbounded", "Follow the recording until it is sealed"},
	{int(playhead.EndLatest), "latest", "Where the data ended when the source started"},
	{int(playhead.EndLatestIndexed), "latest-indexed", "At the last index record when the source started"},
	{int(playhead.EndTimestamp), "timestamp", "At the index record at or after end-timestamp"},
}}

// queryLimit bounds a query, which an application may make from its main loop.
const queryLimit = 2 * time.Second

type sourceSettings struct {
	streamSettings
	startMode, endMode int
	start, end         utcTime
	// uri is set if the source was opened by one.
	uri string
	// resumed is set by a pravegatc, and overrides the start.
	resumed *playhead.Start
}

// source is pravegasrc.
type source struct {
	element
	interrupter
	settings sourceSettings
	playback atomic.Pointer[playback]
}

// playback is a source from its start to its stop.
type playback struct {
	settings sourceSettings
	store    store.Store
	reader   *video.Reader
	// zero is the time at which stream time is zero: TAI's own, or where a URI began to play.
	zero atomic.Uint64

	// Used under the stream lock.
	head       *playhead.Playhead
	needOrigin bool
	stop       index.Time
	// aligner is nil unless the frames go to a demuxer. Anything else gets the stored bytes.
	aligner *fragment.Aligner
}

func (*source) New() glib.GoObjectSubclass {
	s := &source{settings: sourceSettings{
		streamSettings: defaultStreamSettings(), startMode: int(playhead.StartEarliest), end: utcTime{time: index.MaxTime},
	}}
	set := &s.settings
	s.properties = append(set.properties(), []property{
		{"start-mode", "Where reading starts", enumField{startModes, &set.startMode}},
		{"end-mode", "Where reading ends", enumField{endModes, &set.endMode}},
		{"start-timestamp", "The time for start-mode=timestamp, in nanoseconds since 1970 TAI", &set.start},
		{"end-timestamp", "The time for end-mode=timestamp, in nanoseconds since 1970 TAI", &set.end},
		{"start-utc", "start-timestamp in RFC 3339, such as 2024-01-01T08:00:00Z", utcField{&set.start, 0}},
		{"end-utc", "end-timestamp in RFC 3339", utcField{&set.end, index.MaxTime}},
	}...)
	return s
}

func (s *source) ClassInit(class *glib.ObjectClass) {
	s.New().(*source).describe(class, description{
		sourceName, "Pravega source", "Source/Pravega", "Reads a recording, from any time or live", []gst.PadDirection{gst.PadDirectionSource},
	})
	C.reel_source_class_init(C.gpointer(class.Unsafe()))
}

func (s *source) InstanceInit(object *glib.Object) {
	s.attach(object, sourceName)
	C.reel_source_init(s.self)
}

func (s *source) currentSettings() sourceSettings {
	s.element.mutex.Lock()
	defer s.element.mutex.Unlock()
	return s.settings
}

// resumeAt takes a pravegatc's word for where to start, or nil if it has no checkpoint.
func (s *source) resumeAt(start *playhead.Start) {
	s.element.mutex.Lock()
	defer s.element.mutex.Unlock()
	if s.settings.resumed = start; start != nil {
		s.settings.startMode, s.settings.start = int(start.Mode), utcTime{time: start.Time}
	}
}

func (set *sourceSettings) initial() playhead.Start {
	if set.resumed != nil {
		return *set.resumed
	}
	return playhead.Start{Mode: playhead.StartMode(set.startMode), Time: set.start.time}
}

func (set *sourceSettings) validate() error {
	byTime := playhead.StartMode(set.startMode) >= playhead.StartTimestamp && playhead.EndMode(set.endMode) == playhead.EndTimestamp
	if err := errors.Join(set.start.problem, set.end.problem); err != nil {
		return err
	}
	if byTime && set.resumed == nil && set.end.time < set.start.time {
		return fmt.Errorf("%w range: the end (%s) is before the start (%s)", store.ErrInvalid, set.end.time, set.start.time)
	}
	return nil
}

func (s *source) start() (err error) {
	// Where pads are linked late, the pipeline may start its sources first.
	eachSibling(&s.element, coordinatorName, func(c *coordinator) { err = errors.Join(err, c.start()) })
	p := &playback{settings: s.currentSettings()}
	set := &p.settings
	if err = errors.Join(err, set.validate()); err != nil {
		return err
	}
	s.warnOfUnusedTimes(set)
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	var name store.Name
	if p.store, name, err = set.open(ctx, &s.element, "stream"); err != nil {
		return err
	}
	if p.reader, err = video.OpenReader(ctx, p.store, name); err != nil {
		return errors.Join(set.explain(err), p.store.Close())
	}
	if p.head, err = playhead.New(ctx, p.reader, playhead.EndMode(set.endMode), set.end.time, s.warn); err != nil {
		return errors.Join(err, p.close())
	}
	s.interrupt(false)
	s.playback.Store(p)
	return nil
}

func (s *source) warnOfUnusedTimes(set *sourceSettings) {
	if set.start.time != 0 && playhead.StartMode(set.startMode) < playhead.StartTimestamp {
		s.warn(errors.New("the start time has no effect without start-mode=timestamp"))
	}
	if set.end.time != index.MaxTime && playhead.EndMode(set.endMode) != playhead.EndTimestamp {
		s.warn(errors.New("the end time has no effect without end-mode=timestamp"))
	}
}

func (s *source) stop() error {
	if p := s.playback.Swap(nil); p != nil {
		return p.close()
	}
	return nil
}

func (p *playback) close() error {
	p.head.Close()
	return errors.Join(p.reader.Close(), p.store.Close())
}

// absolute converts a seek's position, which is stream time. TAI is understood in any case.
func (p *playback) absolute(position C.guint64) index.Time {
	if zero := p.zero.Load(); uint64(position) < zero {
		return index.Time(zero + uint64(position))
	}
	return index.Time(position)
}

// seek must not wait, so create finds the place and completes the segment.
func (s *source) seek(segment *C.GstSegment) bool {
	if segment.rate < 0 {
		return false
	}
	p := s.playback.Load()
	start := p.settings.initial()
	if segment.position != 0 {
		exact := start.Mode == playhead.StartTimestampExact || p.settings.uri != ""
		if start = (playhead.Start{Mode: playhead.StartTimestamp, Time: p.absolute(segment.position)}); exact {
			start.Mode = playhead.StartTimestampExact
		}
	}
	p.head.MoveTo(start)
	p.needOrigin, p.stop = true, p.absolute(segment.stop)
	segment.stop = C.guint64(p.stop)
	return true
}

func (s *source) create(out **C.GstBuffer) C.GstFlowReturn {
	p, ctx := s.playback.Load(), s.context()
	frame, err := p.head.Next(ctx)
	switch {
	case err == nil:
	case errors.Is(err, io.EOF):
		return C.GST_FLOW_EOS
	case ctx.Err() != nil:
		return C.GST_FLOW_FLUSHING
	default:
		return s.fail(err)
	}
	// Pictures before a seek's stop may depend on any frame up to the next key frame.
	if p.stop != index.MaxTime && (frame.Key() && frame.Time >= p.stop || p.head.Origin() > p.stop) {
		return C.GST_FLOW_EOS
	}
	var head []byte
	if p.needOrigin {
		if s.beginSegment(p, frame); p.aligner != nil {
			head = p.head.ProgramTables(ctx, frame)
		}
	}
	if s.logs(C.GST_LEVEL_LOG) {
		s.log(C.GST_LEVEL_LOG, "%d bytes at %s, %s, offset %d", len(frame.Payload), frame.Time, frame.Flags, frame.Offset)
	}
	if p.aligner != nil && head == nil {
		head, frame.Payload = p.aligner.Align(frame.Payload, frame.Time)
	}
	buffer := newBuffer(head, frame.Payload, !frame.Key(), frame.Flags.Has(index.Discontinuity))
	buffer.offset, buffer.offset_end = C.guint64(frame.Offset), C.guint64(frame.End)
	if frame.Time != 0 {
		buffer.pts = C.GstClockTime(frame.Time)
	}
	*out = buffer
	return C.GST_FLOW_OK
}

func (s *source) beginSegment(p *playback, first video.Frame) {
	origin := uint64(p.head.Origin())
	if p.settings.uri != "" {
		p.zero.CompareAndSwap(0, origin)
	}
	s.log(C.GST_LEVEL_INFO, "reading %s from offset %d, for %s", p.reader.Name(), first.Offset, p.head.Origin())
	C.reel_source_set_origin(s.self, C.guint64(origin), C.guint64(origin-min(origin, p.zero.Load())))
	if p.needOrigin = false; p.aligner == nil && C.reel_source_feeds_demuxer(s.self) != C.FALSE {
		p.aligner = &fragment.Aligner{}
	}
}

// extent gives the first and last records' stream times. Any thread may ask.
func (s *source) extent(first, last *C.gint64) bool {
	p := s.playback.Load()
	if p == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), queryLimit)
	defer cancel()
	view, err := p.reader.View(ctx)
	zero := index.Time(p.zero.Load())
	if err != nil || view.Empty() || p.settings.uri != "" && zero == 0 {
		return false
	}
	end := view.Last.Time
	if zero != 0 && playhead.EndMode(p.settings.endMode) == playhead.EndTimestamp {
		end = min(end, p.settings.end.time)
	}
	streamTime := func(t index.Time) C.gint64 { return C.gint64(min(t-min(t, zero), math.MaxInt64)) }
	*first, *last = streamTime(view.First.Time), streamTime(end)
	return true
}

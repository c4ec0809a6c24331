//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/go-gst/go-glib/glib"
	"github.com/go-gst/go-gst/gst"

	"reel/gstplugin/checkpoint"
	"reel/gstplugin/retime"
	"reel/index"
	"reel/retention"
	"reel/store"
	"reel/video"
)

const (
	timestampRealtime = iota
	timestampNTP
	timestampTAI
)

var timestampModes = &enum{typeName: "GstPravegaTimestampMode", values: []enumValue{
	{timestampRealtime, "realtime-clock", "Base time plus PTS is Unix time (deprecated)"},
	{timestampNTP, "ntp", "The PTS counts from 1900 UTC (deprecated: use timestampcvt)"},
	{timestampTAI, "tai", "The PTS counts from 1970 TAI"},
}}

var retentionTypes = &enum{typeName: "GstPravegaRetentionType", values: []enumValue{
	{0, retention.TypeNone, "Keep everything"},
	{1, retention.TypeDays, "Keep retention-days"},
	{2, retention.TypeBytes, "Keep at most retention-bytes"},
	{3, retention.TypeDaysAndBytes, "Apply both limits"},
}}

// writeGrace is how long a pause or a stop waits for a store that does not take a buffer.
const writeGrace = 5 * time.Second

// earliestLikely is 1971. A smaller timestamp is a pipeline's running time.
const earliestLikely = index.Time(365 * 24 * time.Hour)

type sinkSettings struct {
	streamSettings
	timestampMode, retentionType      int
	indexMin, indexMax, retentionDays float64
	retentionBytes, retentionInterval uint64
	seal                              bool
}

// sink is pravegasink.
type sink struct {
	element
	interrupter
	settings  sinkSettings
	recording atomic.Pointer[recording]
}

// recording is a sink from its start to its stop.
type recording struct {
	settings sinkSettings
	store    store.Store
	name     store.Name
	writer   *video.Writer
	output   *checkpoint.Output
	keeper   *retention.Keeper

	// Used by the streaming thread.
	buffer checkpoint.Buffer
	warned bool
}

func (*sink) New() glib.GoObjectSubclass {
	s := &sink{interrupter: interrupter{grace: writeGrace}, settings: sinkSettings{
		streamSettings: defaultStreamSettings(), timestampMode: timestampTAI,
		indexMin: video.DefaultIndexing.Min.Seconds(), indexMax: video.DefaultIndexing.Max.Seconds(),
		retentionInterval: uint64(retention.DefaultInterval.Seconds()),
	}}
	set := &s.settings
	s.properties = append(set.properties(), []property{
		{"timestamp-mode", "What the buffers' timestamps count from", enumField{timestampModes, &set.timestampMode}},
		{"index-min-sec", "The least time between index records, in seconds", &set.indexMin},
		{"index-max-sec", "The time after which even a delta frame gets an index record, in seconds", &set.indexMax},
		{"seal", "End the recording for good when the sink stops", &set.seal},
		{"retention-type", "Which limits remove old video while the sink runs", enumField{retentionTypes, &set.retentionType}},
		{"retention-days", "How long video is kept", &set.retentionDays},
		{"retention-bytes", "How large the recording may be", &set.retentionBytes},
		{"retention-maintenance-interval-seconds", "The time between cuts by age", &set.retentionInterval},
	}...)
	return s
}

func (s *sink) ClassInit(class *glib.ObjectClass) {
	s.New().(*sink).describe(class, description{
		sinkName, "Pravega sink", "Sink/Pravega", "Appends buffers to a recording", []gst.PadDirection{gst.PadDirectionSink},
	})
	C.reel_sink_class_init(C.gpointer(class.Unsafe()))
}

func (s *sink) InstanceInit(object *glib.Object) {
	s.attach(object, sinkName)
	C.reel_sink_init(s.self)
}

func seconds(count float64) time.Duration {
	const longest = 9e9 // within what a Duration holds
	return time.Duration(max(-longest, min(count, longest)) * float64(time.Second))
}

func (s *sink) start() error {
	s.element.mutex.Lock()
	r := &recording{settings: s.settings}
	s.element.mutex.Unlock()
	set := &r.settings
	policy, err := retention.NewPolicy(retentionTypes.values[set.retentionType].nick, set.retentionDays, int64(min(set.retentionBytes, math.MaxInt64)))
	if err != nil {
		return fmt.Errorf("%w: set retention-days or retention-bytes", err)
	}
	if set.indexMin < 0 || set.indexMin > set.indexMax {
		return fmt.Errorf("%w settings: index-min-sec (%g) must lie between 0 and index-max-sec (%g)", store.ErrInvalid, set.indexMin, set.indexMax)
	}

	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	if r.store, r.name, err = set.open(ctx, &s.element, "stream"); err != nil {
		return err
	}
	r.writer, err = video.OpenWriter(ctx, r.store, r.name, video.WriterOptions{
		Indexing: &video.Indexing{Min: seconds(set.indexMin), Max: seconds(set.indexMax)}, RequireScope: !set.allowCreateScope,
	})
	if err != nil {
		return errors.Join(set.explain(err), r.store.Close())
	}
	s.log(C.GST_LEVEL_INFO, "appending to %s at offset %d; retention: %s", r.name, r.writer.Offset(), policy)
	r.output = checkpoint.NewOutput(r.store, r.name, r.writer)
	r.keeper = retention.StartKeeper(r.store, r.name, policy, retention.KeeperOptions{
		Interval: seconds(float64(set.retentionInterval)),
		OnError:  func(err error) { s.warn(fmt.Errorf("retention failed, and will be tried again: %w", err)) },
		OnCut: func(cut retention.Result) {
			s.log(C.GST_LEVEL_INFO, "retention removed %d bytes; the recording now starts at %s", cut.Freed, cut.Oldest)
		},
	})
	s.interrupt(false)
	s.recording.Store(r)
	return nil
}

func (s *sink) consume(buffer *C.GstBuffer, data []byte) C.GstFlowReturn {
	r := s.recording.Load()
	r.buffer = describeBuffer(buffer, len(data))
	if pts := uint64(buffer.pts); pts != none && r.settings.timestampMode == timestampNTP {
		r.buffer.Time = retime.FromNTP(pts)
	} else if pts != none && r.settings.timestampMode == timestampRealtime {
		r.buffer.Time = retime.FromUnix(uint64(C.gst_element_get_base_time(s.self)) + pts)
	}
	if s.logs(C.GST_LEVEL_LOG) {
		s.log(C.GST_LEVEL_LOG, "%d bytes at %s, key %t, offset %d", len(data), r.buffer.Time, r.buffer.Key, r.writer.Offset())
	}
	if t := r.buffer.Time; t != 0 && t < earliestLikely && !r.warned {
		r.warned = true
		s.warn(fmt.Errorf("recording under the date %s; for real times, put timestampcvt before the muxer or the sink", t))
	}
	r.buffer.Payload = data
	err := r.output.Write(s.context(), &r.buffer)
	if r.buffer.Payload = nil; err != nil {
		return s.fail(explainWrite(err))
	}
	r.keeper.Wrote(r.writer.Offset())
	return C.GST_FLOW_OK
}

// end makes the end-of-stream message mean that everything is durable.
func (s *sink) end() error { return explainWrite(s.recording.Load().output.End(s.context())) }

func explainWrite(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("%w: it took no data for %s after the pipeline was told to pause or stop", store.ErrUnavailable, writeGrace)
	case errors.Is(err, video.ErrTimeOrder):
		return fmt.Errorf("%w; write to another stream, or give the buffers later times with timestampcvt", err)
	}
	return err
}

func (s *sink) stop() error {
	r := s.recording.Swap(nil)
	if r == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	r.output.Close()
	err := r.writer.Close(ctx)
	if cutErr := r.keeper.Close(ctx); cutErr != nil {
		s.warn(fmt.Errorf("retention failed: %w", cutErr))
	}
	if err == nil && r.settings.seal {
		err = video.Seal(ctx, r.store, r.name)
	}
	return errors.Join(err, r.store.Close())
}

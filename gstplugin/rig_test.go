//go:build gstreamer

package gstplugin

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/gstplugin/gsttest"
	"reel/index"
	"reel/internal/reeltest"
	"reel/video"
)

const (
	python = "/usr/bin/python3" // the one that Debian's PyGObject is for
	t0UTC  = "2001-02-03T04:00:00Z"
	// t0 is t0UTC, when TAI was 32 s ahead.
	t0 = index.Time(981172832 * time.Second)

	fromT0 = "timestampcvt input-timestamp-mode=start-at-fixed-time start-utc=" + t0UTC
	toMP4  = "mp4mux streamable=true fragment-duration=1 ! fragmp4pay"
	// frameTime is a frame's duration, rounded up.
	frameTime = 34 * time.Millisecond
)

func at(seconds float64) index.Time { return t0.Add(time.Duration(seconds*1000) * time.Millisecond) }

// pictures is small raw video at 30 frames a second.
func pictures(count int) string {
	return fmt.Sprintf("videotestsrc pattern=ball num-buffers=%d ! video/x-raw,format=I420,width=64,height=48,framerate=30/1", count)
}

// encoder makes a key frame every second.
func encoder(bFrames int) string {
	return fmt.Sprintf("x264enc threads=1 speed-preset=superfast key-int-max=30 bframes=%d b-adapt=false option-string=scenecut=0 ! h264parse", bFrames)
}

func h264(count, bFrames int) string {
	return pictures(count) + " ! " + encoder(bFrames) + " ! " + fromT0
}

// rig runs pipelines on one store, in a folder of its own. In them, yard/ stands for the test's scope.
type rig struct {
	*testing.T
	store  reeltest.Store
	folder string
}

func onBothStores(t *testing.T, test func(rig)) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) { test(rig{t, st, t.TempDir()}) })
}

func onFolder(t *testing.T) rig {
	t.Parallel()
	return rig{t, reeltest.Folder(t), t.TempDir()}
}

func (r rig) with(env ...string) rig {
	r.store.Env = slices.Concat(r.store.Env, env)
	return r
}

func (r rig) command(program string, args ...string) *exec.Cmd {
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "yard/", r.store.Scope+"/")
	}
	command, err := gsttest.Command(r.store.Env, program, args...)
	require.NoError(r, err)
	command.Dir = r.folder
	return command
}

func (r rig) launch(pipeline string) *exec.Cmd {
	return r.command("gst-launch-1.0", strings.Fields(pipeline)...)
}

func (r rig) start(pipeline string) *reeltest.Process { return reeltest.Start(r, r.launch(pipeline)) }

func (r rig) run(pipeline string) string { return reeltest.Output(r, r.launch(pipeline)) }

// record runs a pipeline into a sink, which the settings configure.
func (r rig) record(pipeline, settings string) {
	r.run(pipeline + " ! pravegasink sync=false " + settings)
}

// fails expects an orderly failure, and returns what was printed.
func (r rig) fails(pipeline, cause string) string {
	r.Helper()
	process := reeltest.Run(r, r.launch(pipeline))
	assert.Contains(r, []int{1, 255}, process.ProcessState.ExitCode(), pipeline)
	assert.Contains(r, process.Stderr(), cause, pipeline)
	return process.Stdout()
}

// buffer is what a fakesink saw.
type buffer struct {
	pts            index.Time
	size           int
	delta, discont bool
}

const watched = " ! fakesink silent=false"

var chainLine = regexp.MustCompile(`chain .* \((\d+) bytes, dts: [^,]*, pts: (?:none|(\d+):(\d+):(\d+)\.(\d+)), .*flags: (.*), meta`)

func parseBuffers(output string) (buffers []buffer) {
	for _, match := range chainLine.FindAllStringSubmatch(output, -1) {
		number := func(group int) index.Time {
			n, _ := strconv.ParseUint(match[group], 10, 64) // an absent group is zero
			return index.Time(n)
		}
		buffers = append(buffers, buffer{
			pts: ((number(2)*60+number(3))*60+number(4))*1e9 + number(5), size: int(number(1)),
			delta: strings.Contains(match[6], "delta-unit"), discont: strings.Contains(match[6], "discont"),
		})
	}
	return buffers
}

// buffers returns what comes out of a pipeline.
func (r rig) buffers(pipeline string) []buffer {
	return parseBuffers(r.run("-v " + pipeline + watched))
}

func times(buffers []buffer) (times []index.Time) {
	for _, b := range buffers {
		times = append(times, b.pts)
	}
	return times
}

func last[T any](items []T) T { return items[len(items)-1] }

func (r rig) near(want, got index.Time, within time.Duration) {
	r.Helper()
	assert.LessOrEqual(r, got.Sub(want).Abs(), within, "%s is not near %s", got, want)
}

func (r rig) reader(stream string) *video.Reader {
	reader, err := video.OpenReader(r.Context(), r.store, r.store.Name(stream))
	require.NoError(r, err)
	r.Cleanup(func() { assert.NoError(r, reader.Close()) })
	return reader
}

func (r rig) view(stream string) *video.View {
	view, err := r.reader(stream).View(r.Context())
	require.NoError(r, err)
	return view
}

// tail is zero for a recording that does not exist yet.
func (r rig) tail(stream string) int64 {
	reader, err := video.OpenReader(r.Context(), r.store, r.store.Name(stream))
	if err != nil {
		return 0
	}
	defer reader.Close()
	info, err := reader.Info(r.Context())
	require.NoError(r, err)
	return info.Tail
}

func (r rig) awaitTail(stream string, offset int64) {
	r.Helper()
	reeltest.Eventually(r, fmt.Sprintf("%s to reach offset %d", stream, offset), func() bool { return r.tail(stream) >= offset })
}

func (r rig) frames(stream string) (frames []video.Frame) {
	view := r.view(stream)
	cursor := view.Reader().Frames(view.Data.Head, view.Data.Tail)
	defer cursor.Close()
	for {
		frame, err := cursor.Next(r.Context())
		if errors.Is(err, io.EOF) {
			return frames
		}
		require.NoError(r, err)
		frame.Payload = slices.Clone(frame.Payload)
		frames = append(frames, frame)
	}
}

func (r rig) records(stream string) (records []index.Record) {
	for entry, err := range r.view(stream).From(r.Context(), 0) {
		require.NoError(r, err)
		records = append(records, entry.Record)
	}
	return records
}

func (r rig) gateWriter() *video.Writer {
	writer, err := video.OpenWriter(r.Context(), r.store, r.store.Name("gate"), video.WriterOptions{})
	require.NoError(r, err)
	return writer
}

// footage records the test card from t0 as the recorder would, with a key frame every second.
func (r rig) footage(stream string, bFrames bool, runs ...[2]int) {
	footage := reeltest.Footage{Epoch: t0, GOP: 30, BFrames: bFrames}
	require.NoError(r, footage.Record(r.Context(), r.store, r.store.Name(stream), runs...))
}

func (r rig) seal(stream string) {
	require.NoError(r, video.Seal(r.Context(), r.store, r.store.Name(stream)))
}

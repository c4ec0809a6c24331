package audit_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/index"
	"reel/store"
	"reel/store/local"
	"reel/store/local/disktest"
	"reel/video"
	"reel/video/audit"
)

var gate = store.Name{Scope: "yard", Stream: "gate"}

const (
	start     = index.Time(1704067237_000000000)
	frameTime = 400 * time.Millisecond
)

func numberedBuffer(number int) video.Buffer {
	payload := bytes.Repeat(binary.BigEndian.AppendUint32(nil, uint32(number)+1<<24), 1+number*7919%700)
	return video.Buffer{Time: start.Add(time.Duration(number) * frameTime), Duration: frameTime, Key: number%3 == 0, Payload: payload}
}

// history is one recording's life through several crashes.
type history struct {
	t      *testing.T
	random *rand.Rand
	root   string
	boot   int
	next   int
	// safe is the offset below which no frame may be lost; cut is the furthest that truncation was asked to go.
	safe, cut atomic.Int64
	visible   atomic.Int64
}

func TestCrashHistories(t *testing.T) {
	const histories, batches = 1000, 4
	for batch := range batches {
		t.Run(fmt.Sprint(batch), func(t *testing.T) {
			t.Parallel()
			for seed := batch; seed < histories && !t.Failed(); seed += batches {
				t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { liveThrough(t, uint64(seed)) })
			}
		})
	}
}

func liveThrough(t *testing.T, seed uint64) {
	h := &history{t: t, random: rand.New(rand.NewPCG(seed, 0)), root: t.TempDir()}
	for range 3 {
		h.live()
		h.expectFrames()
	}
	st := h.open(noSync)
	defer st.Close()
	writer, err := video.OpenWriter(t.Context(), st, gate, video.WriterOptions{})
	require.NoError(t, err)
	require.NoError(t, writer.Close(t.Context()))
	report, err := audit.Check(t.Context(), st, gate, nil)
	require.NoError(t, err)
	require.Empty(t, report.Problems)
	require.Empty(t, report.Notes)
	h.expectFrames()
}

func noSync(op local.Op, _ string, do func() error) error {
	if op == local.OpSync || op == local.OpSyncAll {
		return nil
	}
	return do()
}

func (h *history) open(intercept local.Interceptor) *local.Store {
	st, err := local.Open(h.root, local.Options{ChunkSize: 8192, Intercept: intercept, BootID: fmt.Sprint("boot", h.boot)})
	require.NoError(h.t, err)
	return st
}

// live writes, through failing calls, until a crash at some call; the next life starts from what that left.
func (h *history) live() {
	random := rand.New(rand.NewPCG(h.random.Uint64(), 1))
	disk := disktest.New(h.root, random)
	defer disk.Close()
	image, powerCut := filepath.Join(h.t.TempDir(), "image"), random.IntN(3) > 0
	crashAt, failAt := random.IntN(120), random.IntN(160)
	var crashed atomic.Bool
	disk.Before = func(call int, _ local.Op) error {
		if call == crashAt {
			disk.Image(image, powerCut)
			crashed.Store(true)
		}
		if call == failAt || call == failAt+failAt%5 {
			return []error{syscall.ENOSPC, syscall.EIO}[failAt%2]
		}
		return nil
	}
	st := h.open(disk.Intercept)
	for !crashed.Load() {
		h.record(st, &crashed)
	}
	require.NoError(h.t, st.Close())
	require.NoError(h.t, os.RemoveAll(h.root))
	if h.root = image; powerCut {
		h.boot++
		h.visible.Store(h.safe.Load())
	}
}

// record writes until a call fails. What it learns after the crash is of a world that does not go on.
func (h *history) record(st store.Store, crashed *atomic.Bool) {
	ctx := h.t.Context()
	writer, err := video.OpenWriter(ctx, st, gate, video.WriterOptions{})
	if err != nil {
		require.True(h.t, errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EIO), "%v", err)
		return
	}
	defer writer.Close(ctx) // it fails too, after an injected fault
	h.next += 30
	for err == nil && !crashed.Load() {
		switch h.random.IntN(14) {
		case 0, 1:
			err = writer.Sync(ctx)
		case 2:
			err = writer.EndRun(ctx)
			h.next += h.random.IntN(30)
		case 3:
			err = h.truncate(st)
		default:
			err = writer.Write(ctx, numberedBuffer(h.next))
			h.next++
		}
		if durable, visible := writer.Durable(), writer.Offset(); !crashed.Load() {
			h.safe.Store(max(h.safe.Load(), durable))
			h.visible.Store(visible)
		}
	}
}

func (h *history) truncate(st store.Store) error {
	ctx := h.t.Context()
	reader, err := video.OpenReader(ctx, st, gate)
	require.NoError(h.t, err)
	defer reader.Close()
	view, err := reader.View(ctx)
	require.NoError(h.t, err)
	key, err := view.KeyFrom(ctx, view.First.Number+h.random.Int64N(3))
	if err != nil {
		return nil // there is nothing to cut yet
	}
	h.cut.Store(max(h.cut.Load(), key.Offset))
	return view.Truncate(ctx, key)
}

// expectFrames reads as a viewer would, before any writer has recovered.
func (h *history) expectFrames() {
	t, ctx := h.t, h.t.Context()
	st := h.open(noSync)
	defer st.Close()
	reader, err := video.OpenReader(ctx, st, gate)
	if errors.Is(err, store.ErrNotFound) && h.visible.Load() == 0 {
		return
	}
	require.NoError(t, err)
	defer reader.Close()
	view, err := reader.View(ctx)
	require.NoError(t, err)
	require.LessOrEqual(t, view.Data.Head, h.cut.Load(), "more is gone than was cut")
	require.GreaterOrEqual(t, view.Data.Tail, max(h.safe.Load(), h.visible.Load()), "promised frames are lost")
	require.NoError(t, view.IncludeTail(ctx))

	frames := reader.Frames(view.Data.Head, view.Data.Tail)
	defer frames.Close()
	for last := index.Time(0); ; {
		frame, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		want := numberedBuffer(int(frame.Time.Sub(start) / frameTime))
		require.True(t, bytes.Equal(want.Payload, frame.Payload), "frame at %d", frame.Offset)
		require.Greater(t, frame.Time, last)
		if last = frame.Time; frame.Flags.Has(index.Indexed) && frame.Offset >= view.First.Offset {
			key, err := view.Seek(ctx, frame.Time)
			require.NoError(t, err)
			require.Equal(t, frame.Offset, key.Offset, "a key frame cannot be found")
		}
	}
}

// A commit's length is its number of flushes, so that number bounds what a power cut can take.
func TestTwoHundredCamerasShareTheirFlushes(t *testing.T) {
	const cameras = 200
	ctx, root := t.Context(), t.TempDir()
	disk := disktest.New(root, rand.New(rand.NewPCG(1, 1)))
	defer disk.Close()
	var flushes, slow atomic.Int64
	st, err := local.Open(root, local.Options{Intercept: func(op local.Op, path string, do func() error) error {
		if slow.Load() == 0 {
			return noSync(op, path, do)
		}
		return disk.Intercept(op, path, do)
	}})
	require.NoError(t, err)
	defer st.Close()
	disk.Before = func(_ int, op local.Op) error {
		if op == local.OpSync || op == local.OpSyncAll {
			flushes.Add(1)
			time.Sleep(10 * time.Millisecond)
		}
		return nil
	}
	name := func(camera int) store.Name { return store.Name{Scope: "yard", Stream: fmt.Sprint("camera", camera)} }
	writers := make([]*video.Writer, cameras)
	var opening errgroup.Group
	for i := range writers {
		opening.Go(func() (err error) {
			writers[i], err = video.OpenWriter(ctx, st, name(i), video.WriterOptions{})
			return err
		})
	}
	require.NoError(t, opening.Wait())
	defer func() {
		slow.Store(0)
		var closing sync.WaitGroup
		for _, writer := range writers {
			closing.Go(func() { _ = writer.Close(context.Background()) })
		}
		closing.Wait()
	}()

	slow.Store(1)
	began := time.Now()
	for _, writer := range writers {
		require.NoError(t, writer.Write(ctx, numberedBuffer(0)))
	}
	for _, writer := range writers {
		require.Eventually(t, func() bool { return writer.Durable() == writer.Offset() }, time.Minute, time.Millisecond)
	}
	// Two a commit, but one that catches the first or last few writers flushes their files singly.
	commits := int64(time.Since(began)/time.Second) + 2
	require.LessOrEqual(t, flushes.Load(), 2*commits+4*8)

	image := filepath.Join(t.TempDir(), "image")
	require.NoError(t, disk.Intercept(local.OpCreate, root, func() error { disk.Image(image, true); return nil }))
	after, err := local.Open(image, local.Options{BootID: "after the power cut"})
	require.NoError(t, err)
	defer after.Close()
	for i := range cameras {
		report, err := audit.Check(ctx, after, name(i), nil)
		require.NoError(t, err)
		require.EqualValues(t, 1, report.Frames)
	}
}

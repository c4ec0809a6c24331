package recorder_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/recorder"
	"reel/retention"
	"reel/simulator"
	"reel/store/local"
)

const shortGOP = "key_frame_interval_max=10"

// faultyDisk puts a rig's store on a disk that can hang or fail.
type faultyDisk struct {
	root    string
	hang    sync.RWMutex
	failure atomic.Pointer[syscall.Errno]
}

func newFaultyDisk(r *rig) *faultyDisk {
	d := &faultyDisk{root: filepath.Join(r.t.TempDir(), "volume")}
	st, err := local.Open(d.root, local.Options{Intercept: func(op local.Op, path string, do func() error) error {
		d.hang.RLock()
		defer d.hang.RUnlock()
		if failure := d.failure.Load(); failure != nil && (*failure != syscall.ENOSPC || op == local.OpWrite && !strings.Contains(path, "-index")) {
			return *failure
		}
		return do()
	}})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, st.Close()) })
	r.config.Store = st
	return d
}

func TestSlowDiskLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP)
	disk := newFaultyDisk(r)
	r.start()
	r.awaitFrames(10)
	disk.hang.Lock()
	r.awaitState(recorder.StoreError, "not answering")
	disk.hang.Unlock()
	r.awaitFrames(90)
	r.judge(allowance{})
}

func TestOverflowDropsWholeGOPs(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP+"&target_rate_kilobytes_per_sec=300")
	r.config.BufferSize = 500_000
	disk := newFaultyDisk(r)
	r.start()
	r.awaitFrames(10)
	disk.hang.Lock()
	r.await("overflow", func(s recorder.Status) bool {
		require.LessOrEqual(t, s.BufferedBytes, r.config.BufferSize)
		return s.Lost[recorder.BufferOverflow] >= 30
	})
	disk.hang.Unlock()
	r.awaitFrames(60)
	dropped := r.Status().Lost[recorder.BufferOverflow]
	require.Zero(t, dropped%10)
	r.judge(allowance{missing: int(dropped)})
}

func TestFailingDiskCostsAtMostAGOP(t *testing.T) {
	for _, failure := range []syscall.Errno{syscall.ENOSPC, syscall.EIO, syscall.EROFS} {
		t.Run(failure.Error(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, simulator.Config{}, shortGOP)
			disk := newFaultyDisk(r)
			r.start()
			r.awaitFrames(15)
			disk.failure.Store(&failure)
			r.awaitState(recorder.StoreError, failure.Error())
			for range 100 {
				require.Equal(t, recorder.StoreError, r.Status().State)
				time.Sleep(20 * time.Millisecond)
			}
			disk.failure.Store(nil)
			r.awaitFrames(90)
			r.judge(allowance{missing: 10})
		})
	}
}

func TestVolumeThatIsNotMountedYet(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP)
	disk := newFaultyDisk(r)
	_, err := r.config.Store.(*local.Store).ID()
	require.NoError(t, err)
	require.NoError(t, errors.Join(os.Rename(disk.root, disk.root+"-away"), os.Mkdir(disk.root, 0o700)))
	r.start()
	r.awaitState(recorder.StoreError, "mounted")
	r.await("buffered video", func(s recorder.Status) bool { return s.BufferedBytes > 30_000 })
	require.NoError(t, os.Remove(disk.root), "the empty mount point must stay empty")
	require.NoError(t, os.Rename(disk.root+"-away", disk.root))
	r.awaitFrames(60)
	r.judge(allowance{})
}

func TestVolumeThatGoesAwayIsNoticed(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP)
	disk := newFaultyDisk(r)
	r.start()
	r.awaitFrames(10)
	require.NoError(t, os.Rename(disk.root, disk.root+"-away"))
	r.awaitState(recorder.StoreError, "mounted")
	require.NoError(t, os.Rename(disk.root+"-away", disk.root))
	r.awaitFrames(45)
	r.judge(allowance{missing: 10})
}

func TestPauseAtTheFloorKeepsWhatFitsTheBuffer(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP)
	var full atomic.Bool
	r.config.Room = func() error {
		if full.Load() {
			return errors.New("the disk is full")
		}
		return nil
	}
	r.start()
	r.awaitFrames(5)
	full.Store(true)
	r.awaitState(recorder.StoreError, "full")
	paused := r.Status().Frames
	r.await("buffered video", func(s recorder.Status) bool { return s.BufferedBytes > 30_000 })
	require.Equal(t, paused, r.Status().Frames)
	full.Store(false)
	r.awaitFrames(45)
	r.judge(allowance{})
}

func TestRetentionChangesWhileRecording(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP+"&target_rate_kilobytes_per_sec=1000")
	r.start()
	r.awaitFrames(60)
	const limit = 1_500_000
	r.SetRetention(retention.Policy{MaxBytes: limit})
	r.awaitFrames(60)
	r.stop()
	data := withView(t, r.config.Store, r.config.Stream).Data
	require.Positive(t, data.Head)
	require.LessOrEqual(t, data.Tail-data.Head, int64(limit))
	require.EqualValues(t, 1, r.Status().Connections)
	r.judgePlayback(r.config.Stream, len(readBack(t, r.config.Store, r.config.Stream)))
}

// settableClock is the host's clock, with an error that a test can change.
func settableClock(r *rig) *atomic.Int64 {
	var wrongBy atomic.Int64
	r.config.Clock = func() index.Time { return index.Now().Add(time.Duration(wrongBy.Load())) }
	return &wrongBy
}

const year = 365 * 24 * time.Hour

func TestHostClockSteps(t *testing.T) {
	for name, c := range map[string]struct{ before, after, wantAtEnd time.Duration }{
		"Forward":         {0, 3 * time.Hour, 3 * time.Hour},
		"Back":            {0, -3 * time.Hour, 0},
		"BootedInThePast": {-50 * year, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, simulator.Config{}, shortGOP)
			wrongBy := settableClock(r)
			wrongBy.Store(int64(c.before))
			r.start()
			r.awaitFrames(20)
			wrongBy.Store(int64(c.after))
			r.awaitFrames(60)
			require.Equal(t, name == "Back", strings.Contains(strings.Join(r.Status().Warnings, ""), "ahead"))
			r.stop()
			stored := readBack(t, r.config.Store, r.config.Stream)
			r.judgeFrames(stored, allowance{anyTime: true})
			last := stored[len(stored)-1]
			require.WithinDuration(t, last.Captured.Add(c.wantAtEnd), last.time.UTC(), 1500*time.Millisecond)
			require.Len(t, reeltest.Pictures(t, exportAll(t, r.config.Store, r.config.Stream)), len(stored))
		})
	}
}

// After a power cut, a host with no clock battery starts in the past until NTP sets it.
func TestRestartWithAnOldDate(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP)
	wrongBy := settableClock(r)
	r.start()
	r.awaitFrames(20)
	r.stop()
	wrongBy.Store(int64(-50 * year))
	r.start()
	r.awaitFrames(20)
	wrongBy.Store(0)
	r.awaitFrames(40)
	r.stop()
	for _, frame := range readBack(t, r.config.Store, r.config.Stream) {
		require.WithinDuration(t, frame.Captured, frame.time.UTC(), time.Minute)
	}
}

func TestRecordingReturnsOnceTheClockHasPassedTheMisdatedRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP)
	wrongBy := settableClock(r)
	r.start()
	for _, step := range []struct {
		offset time.Duration
		stream string
	}{{0, "gate"}, {8 * time.Hour, "gate"}, {0, "gate.2"}, {9 * time.Hour, "gate"}} {
		wrongBy.Store(int64(step.offset))
		r.awaitFrames(45)
		require.Equal(t, "yard/"+step.stream, r.Status().Stream)
	}
	require.Empty(t, r.Status().Warnings)
}

func TestRunDatedYearsAheadMisfilesNothingLater(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, shortGOP)
	wrongBy := settableClock(r)
	r.start()
	for _, offset := range []time.Duration{5 * year, 0} {
		r.awaitFrames(30)
		wrongBy.Store(int64(offset))
	}
	r.awaitFrames(60)
	require.Contains(t, strings.Join(r.Status().Warnings, ""), "goes to yard/gate.2")
	r.stop()
	earlier, later := readBack(t, r.config.Store, r.config.Stream), readBack(t, r.config.Store, r.sibling(".2"))
	require.Greater(t, earlier[len(earlier)-1].time, index.Now().Add(4*year))
	r.judgeFrames(later, allowance{missing: len(earlier)})
	r.judgeFrames(append(earlier, later...), allowance{anyTime: true})
}

package recorder_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/recorder"
	"reel/recorder/rtsp"
	"reel/simulator"
	"reel/store"
)

// rig is a simulated camera, a store, and a recorder between them.
type rig struct {
	t      *testing.T
	camera *simulator.Server
	url    string
	config recorder.Config

	*recorder.Recorder
	stop    func()
	stopped time.Time

	mutex sync.Mutex
	log   strings.Builder
	// states has every state and reason that the recorder showed.
	states map[recorder.State]string
}

func newRig(t *testing.T, camera simulator.Config, query string) *rig {
	camera.Listen, camera.LedgerFrames = "127.0.0.1:0", 100_000
	server, err := simulator.Start(camera)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	r := &rig{t: t, camera: server, url: server.URL() + "?" + query, states: map[recorder.State]string{}}
	target, err := rtsp.ParseTarget(r.url)
	require.NoError(t, err)
	st := reeltest.Folder(t)
	r.config = recorder.Config{Camera: target, Store: st.Store, Stream: st.Name("gate"), Logger: slog.New(slog.NewTextHandler(r, nil))}
	return r
}

func (r *rig) Write(p []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.log.Write(p)
}

func (r *rig) start() {
	r.Recorder = recorder.New(r.config)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var err error
	running.Go(func() { err = r.Run(ctx) })
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			status := r.Status()
			r.mutex.Lock()
			r.states[status.State] = status.Reason
			r.mutex.Unlock()
		}
	})
	r.stop = sync.OnceFunc(func() {
		r.stopped = time.Now()
		cancel()
		running.Wait()
		require.NoError(r.t, err)
	})
	r.t.Cleanup(func() {
		if r.stop(); r.t.Failed() {
			r.t.Logf("%+v\n%s", r.Status(), r.log.String())
		}
	})
}

func (r *rig) await(what string, condition func(recorder.Status) bool) {
	r.t.Helper()
	reeltest.Eventually(r.t, what, func() bool { return condition(r.Status()) })
}

// awaitFrames waits until that many more are stored, and all is well.
func (r *rig) awaitFrames(count int64) {
	r.t.Helper()
	goal := r.Status().Frames + count
	r.await("frames", func(s recorder.Status) bool { return s.Frames >= goal && s.State == recorder.Recording })
}

func (r *rig) awaitState(state recorder.State, reason string) {
	r.t.Helper()
	r.await(string(state), func(s recorder.Status) bool { return s.State == state && strings.Contains(s.Reason, reason) })
}

func (r *rig) ledger() simulator.Ledger {
	ledger, err := r.camera.Ledger(r.url)
	require.NoError(r.t, err)
	return ledger
}

func (r *rig) sibling(suffix string) store.Name {
	return store.Name{Scope: r.config.Stream.Scope, Stream: r.config.Stream.Stream + suffix}
}

// Package recorder records one RTSP camera into one recording, for ever.
//
// Two goroutines share the work. The first reads the camera on the shared tick,
// assembles pictures and dates them. The second takes them from a bounded queue,
// wraps each as fragmented MP4 and stores it. So a slow or absent store never
// makes the camera wait, and a failing camera never disturbs what is stored.
package recorder

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"reel/index"
	"reel/recorder/rtsp"
	"reel/recorder/timeline"
	"reel/retention"
	"reel/store"
)

// The defaults of Config.
const (
	DefaultBufferSize   = 100 << 20
	DefaultStallTimeout = 8 * time.Second
)

// drainTimeout bounds how long a stopping recorder waits for a store that is away.
const drainTimeout = 20 * time.Second

// Config needs Camera, Store and Stream.
type Config struct {
	Camera rtsp.Target
	Store  store.Store
	Stream store.Name
	// Audio asks for sound, which is otherwise not even requested from the camera.
	Audio           bool
	TimestampSource timeline.Source
	// RequireScope leaves a missing scope uncreated.
	RequireScope bool

	Retention         retention.Policy
	RetentionInterval time.Duration

	// BufferSize bounds the video that waits for the store, in bytes.
	BufferSize int64
	// Budget bounds that for several recorders together.
	Budget *Budget
	// Room is asked before each write. While it gives an error, video waits in the buffer.
	Room func() error
	// StallTimeout is how long a camera may go without a picture before it is reconnected.
	StallTimeout time.Duration
	// GiveUp makes Run return, rather than retry, if the stream cannot be taken at
	// the start for a reason that waiting does not cure, such as another writer.
	GiveUp bool
	// Turn is for a camera that another recorder may have had. Until it is closed, video is only buffered.
	Turn <-chan struct{}

	Logger *slog.Logger
	// Clock stands in for the host's wall clock, so that tests can step it.
	Clock func() index.Time
}

// Recorder is safe for concurrent use.
type Recorder struct {
	config Config
	health *health
	queue  *queue

	// The store's goroutine alone changes kept and keeper.
	keeperMutex sync.Mutex
	policy      retention.Policy
	kept        store.Name
	keeper      *retention.Keeper
}

// New prepares a recorder. It does nothing until Run.
func New(config Config) *Recorder {
	config.BufferSize = cmp.Or(config.BufferSize, DefaultBufferSize)
	config.StallTimeout = cmp.Or(config.StallTimeout, DefaultStallTimeout)
	config.Logger = cmp.Or(config.Logger, slog.Default()).With("stream", config.Stream.String())
	if config.Clock == nil {
		config.Clock = index.Now
	}
	if config.Room == nil {
		config.Room = func() error { return nil }
	}
	health := newHealth(config.Logger, config.Stream)
	return &Recorder{config: config, health: health, policy: config.Retention, queue: newQueue(config.BufferSize, config.Budget, health)}
}

// Run records until ctx ends, and then stores what is still buffered. It may be called once.
func (r *Recorder) Run(ctx context.Context) error {
	defer r.health.stop()
	cameraCtx, stopCamera := context.WithCancel(ctx)
	defer stopCamera()
	storeCtx, stopStore := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStore()

	stored := make(chan struct{})
	var camera sync.WaitGroup
	camera.Go(func() {
		r.watchCamera(cameraCtx)
		r.queue.close()
		select {
		case <-stored:
		case <-time.After(drainTimeout):
			stopStore()
		}
	})
	var err error
	given, waited := r.awaitTurn(ctx)
	if given {
		err = r.store(storeCtx, waited)
	}
	close(stored)
	stopCamera()
	camera.Wait()
	if !given { // the other recorder has it all
		r.queue.skipThrough(func(waiting []item) int { return len(waiting) - 1 })
	}
	r.queue.discard()
	return err
}

// SetRetention changes the policy without interrupting the recording.
func (r *Recorder) SetRetention(policy retention.Policy) {
	r.keeperMutex.Lock()
	defer r.keeperMutex.Unlock()
	if r.policy = policy; r.keeper != nil {
		r.keeper.SetPolicy(policy)
	}
}

// Status says how the recording is going.
func (r *Recorder) Status() Status {
	status := r.health.status()
	status.BufferedBytes = r.queue.size()
	return status
}

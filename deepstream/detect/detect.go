//go:build gstreamer

package detect

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"reel/deepstream/event"
	"reel/index"
	"reel/store"
)

const firstPause, longestPause = time.Second, time.Minute

// Model is what model.Model does.
type Model interface {
	Detect(picture *image.RGBA, threshold float64) ([]event.Detection, error)
}

// Camera is a recording, and where its events go.
type Camera struct {
	Recording store.Name
	// Events is the recording's own event stream if zero. No other follows its retention.
	Events store.Name
}

// Config describes a detector. Begin, End, Classes and EveryPicture may be left zero.
type Config struct {
	Store   store.Store
	Cameras []Camera
	Model   Model
	// ModelName goes into the events.
	ModelName string
	Logger    *slog.Logger

	// Without Begin, a camera goes on where it stopped. One that is new starts as Start says.
	Begin index.Time
	Start Start
	// Without End, the detector follows its recordings until they are sealed.
	End index.Time

	// Interval is the time between the pictures that are considered.
	Interval time.Duration
	// Threshold is the confidence that a new object needs.
	Threshold float64
	// Classes are those to report, or none for all.
	Classes []string
	// EveryPicture shows the model still scenes too.
	EveryPicture bool
}

// Start is where a camera that has no checkpoint starts: at that time, or as one of the constants says.
type Start index.Time

const (
	// Fitting is Latest for following a recording that is being written, and otherwise Earliest.
	Fitting  Start = 0
	Earliest Start = 1
	Latest         = Start(index.MaxTime)
)

// Work is what has been done for a camera.
type Work struct {
	// Read and Decoded count pictures, and Analysed those that the model saw.
	Read, Decoded, Analysed, Events int64
	Decoding                        time.Duration
}

// Detector runs one model for several cameras.
type Detector struct {
	config  Config
	cameras []*camera
	// canvases are lent to the cameras in turn, which bounds the memory for pictures however many wait.
	canvases chan *image.RGBA

	mutex sync.Mutex
	// failures has an entry for each camera that is not finished, which is nil while that works.
	failures map[*camera]error
}

// New prepares a detector. It does nothing until Run.
func New(config Config) *Detector {
	// One picture is in the network while the others are being prepared.
	d := &Detector{config: config, canvases: make(chan *image.RGBA, 1+(runtime.GOMAXPROCS(0)+1)/2), failures: map[*camera]error{}}
	for range cap(d.canvases) {
		d.canvases <- new(image.RGBA)
	}
	for i, each := range config.Cameras {
		if slices.Contains(config.Cameras[:i], each) {
			continue
		}
		c := newCamera(d, each)
		d.cameras, d.failures[c] = append(d.cameras, c), nil
	}
	return d
}

// Run returns when every camera is done, or when ctx ends, which is no error. A camera that
// fails is tried again for as long as another works, or the store is only out of reach.
func (d *Detector) Run(ctx context.Context) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var cameras sync.WaitGroup
	var once sync.Once
	var failure error
	for _, c := range d.cameras {
		cameras.Go(func() {
			if err := d.supervise(ctx, c); err != nil {
				once.Do(func() { failure = err })
				giveUp()
			}
		})
	}
	cameras.Wait()
	return failure
}

// supervise returns an error only if no camera has any hope.
func (d *Detector) supervise(ctx context.Context, c *camera) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		started := time.Now()
		err := c.run(ctx, func() { _ = d.setFailure(c, nil) })
		if ctx.Err() != nil {
			if err != nil && !errors.Is(err, context.Canceled) {
				c.logger.Warn("the next run will repeat the last moments", "error", err)
			}
			return nil
		}
		if err == nil {
			return d.finish(c)
		}
		if err := d.setFailure(c, fmt.Errorf("%s: %w", c.Recording, err)); err != nil {
			return err
		}
		if time.Since(started) > longestPause {
			pause = firstPause
		}
		c.logger.Error(err.Error(), "retryIn", pause)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

func (d *Detector) setFailure(c *camera, err error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.failures[c] = err
	return d.hopeless()
}

func (d *Detector) finish(c *camera) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.failures, c)
	return d.hopeless()
}

// hopeless joins the failures if every unfinished camera has one that waiting will not mend.
func (d *Detector) hopeless() error {
	var all []error
	for _, c := range d.cameras {
		err, unfinished := d.failures[c]
		passing := err == nil || errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrFenced)
		if unfinished && passing {
			return nil
		}
		all = append(all, err)
	}
	return errors.Join(all...)
}

// Health is nil while any camera works.
func (d *Detector) Health() (failure error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, failure = range d.failures {
		if failure == nil {
			break
		}
	}
	return failure
}

// Work sums up all cameras. Call it after Run.
func (d *Detector) Work() (total Work) {
	for _, c := range d.cameras {
		total.Read, total.Analysed, total.Events = total.Read+c.work.Read, total.Analysed+c.work.Analysed, total.Events+c.work.Events
		total.Decoded, total.Decoding = total.Decoded+c.decoder.Decoded, total.Decoding+c.decoder.Busy
	}
	return total
}

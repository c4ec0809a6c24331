package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"reel/internal/manifest"
	"reel/recorder"
	"reel/retention"
)

// A hand-over waits this long for a key frame, at each of the two nodes.
const keyFramePatience = 10 * time.Second

type camera struct {
	recorders []*recorder.Recorder
	policy    retention.Policy
	source    string
	logger    *slog.Logger
	made      time.Time
	giveTurn  func()
}

func (f *Fleet) newCamera(m *member, logger *slog.Logger) (work, error) {
	configs, err := m.resource.Recorders(f.all)
	if err != nil {
		return nil, err
	}
	turn := make(chan struct{})
	c := &camera{
		policy: f.policyOf(m.resource), source: configs[0].Camera.String(), logger: logger,
		made: time.Now(), giveTurn: sync.OnceFunc(func() { close(turn) }),
	}
	for _, config := range configs {
		config.Store, config.Budget, config.Room, config.Logger = f.config.Store, f.config.Budget, f.config.Room, logger
		config.Retention, config.Turn = c.policy, turn
		c.recorders = append(c.recorders, recorder.New(config))
	}
	logger.Debug("settings", "udp", configs[0].Camera.UDP, "audio", configs[0].Audio, "retention", c.policy.String())
	return c, nil
}

func (c *camera) run(ctx context.Context) error {
	c.logger.Info("connecting", "url", c.source)
	var group errgroup.Group
	for _, r := range c.recorders {
		group.Go(func() error { return record(ctx, r) })
	}
	if err := group.Wait(); err != nil {
		c.logger.Error(err.Error())
		return fmt.Errorf("%s: %w", c.recorders[0].Status().Stream, err)
	}
	return nil
}

// record lets a recorder that is handed over finish its GOP, as the heir can only start at a key frame.
func record(ctx context.Context, r *recorder.Recorder) error {
	recording, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() {
		state := r.Status().State
		if errors.Is(context.Cause(ctx), errHandOver) && state != recorder.CameraError && state != recorder.Stalled {
			r.Yield()
			time.AfterFunc(keyFramePatience, stop)
		} else {
			stop()
		}
	})
	return r.Run(recording)
}

func (c *camera) proceed() { c.giveTurn() }

// ready does not wait for a camera that fails, as it may admit only one client.
func (c *camera) ready() bool {
	for _, r := range c.recorders {
		if !r.HoldsKeyFrame() && r.Status().State != recorder.CameraError {
			return time.Since(c.made) > keyFramePatience
		}
	}
	return true
}

// policyOf holds back a policy that may since have been lengthened, as a cut cannot be undone.
func (f *Fleet) policyOf(resource *manifest.Resource) (policy retention.Policy) {
	if f.confirmed && resource.Kind == manifest.KindCamera {
		policy, _ = resource.Retention() // it was checked when applied
	}
	return policy
}

func (c *camera) adopt(policy retention.Policy) {
	if policy != c.policy {
		c.policy = policy
		c.logger.Info("retention changed", "retention", policy.String())
		for _, r := range c.recorders {
			r.SetRetention(policy)
		}
	}
}

// status is the main stream's, unless only the small one is in trouble.
func (c *camera) status() Status {
	var status Status
	for i, r := range c.recorders {
		own := r.Status()
		if i == 0 {
			status.State, status.Reason, status.Since = string(own.State), own.Reason, own.Since
		} else if status.Healthy() && own.State != recorder.Recording {
			status.State, status.Reason, status.Since = string(own.State), "the main stream records, but not the small one: "+own.Reason, own.Since
		}
		status.Recordings = append(status.Recordings, own)
	}
	return status
}

package fleet

import (
	"context"
	"fmt"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"reel/internal/manifest"
	"reel/recorder"
	"reel/retention"
)

type camera struct {
	recorders []*recorder.Recorder
	policy    retention.Policy
	source    string
	logger    *slog.Logger
}

func (f *Fleet) newCamera(m *member, logger *slog.Logger) (work, error) {
	configs, err := m.resource.Recorders(f.all)
	if err != nil {
		return nil, err
	}
	c := &camera{policy: f.policyOf(m.resource), source: configs[0].Camera.String(), logger: logger}
	for _, config := range configs {
		config.Store, config.Budget, config.Room, config.Logger = f.config.Store, f.config.Budget, f.config.Room, logger
		config.Retention = c.policy
		c.recorders = append(c.recorders, recorder.New(config))
	}
	logger.Debug("settings", "udp", configs[0].Camera.UDP, "audio", configs[0].Audio, "retention", c.policy.String())
	return c, nil
}

func (c *camera) run(ctx context.Context) error {
	c.logger.Info("connecting", "url", c.source)
	var group errgroup.Group
	for _, r := range c.recorders {
		group.Go(func() error { return r.Run(ctx) })
	}
	if err := group.Wait(); err != nil {
		c.logger.Error(err.Error())
		return fmt.Errorf("%s: %w", c.recorders[0].Status().Stream, err)
	}
	return nil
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

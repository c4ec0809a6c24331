package cli

import (
	"errors"
	"fmt"
	"time"

	"reel/internal/diskguard"
	"reel/recorder"
	"reel/recorder/timeline"
	"reel/retention"
	"reel/store"
	"reel/video"
)

type recordCommand struct {
	URL  string     `arg:"" optional:"" name:"url" help:"rtsp://[user:password@]host[:port]/path"`
	Name streamName `arg:"" optional:"" name:"scope/stream"`
	cameraFlags

	PravegaScope     string `help:"The scope, instead of the argument." env:"PRAVEGA_SCOPE"`
	PravegaStream    string `help:"The stream, instead of the argument." env:"PRAVEGA_STREAM"`
	AllowCreateScope bool   `help:"Create a missing scope." env:"ALLOW_CREATE_SCOPE" default:"true" negatable:""`
	Audio            bool   `help:"Record sound too." env:"CAMERA_AUDIO"`
	TimestampSource  string `help:"local-clock or rtcp-sender-report." env:"TIMESTAMP_SOURCE" default:"local-clock"`
	BufferSizeMB     int64  `name:"buffer-size-mb" help:"MiB of video to hold while the store is away." env:"BUFFER_SIZE_MB" default:"100"`

	RetentionType     string  `name:"pravega-retention-policy-type" aliases:"retention-type" help:"none, days, bytes or daysAndBytes." env:"PRAVEGA_RETENTION_POLICY_TYPE" default:"none"`
	RetentionDays     float64 `name:"pravega-retention-days" aliases:"retention-days" help:"Days to keep." env:"PRAVEGA_RETENTION_DAYS,PRAVEGA_RETENTION_POLICY_DAYS"`
	RetentionBytes    int64   `name:"pravega-retention-bytes" aliases:"retention-bytes" help:"The most bytes to keep." env:"PRAVEGA_RETENTION_BYTES,PRAVEGA_RETENTION_POLICY_BYTES"`
	RetentionInterval int64   `name:"pravega-retention-maintenance-interval-seconds" help:"Seconds between checks of age (900)." env:"PRAVEGA_RETENTION_MAINTENANCE_INTERVAL_SECONDS,PRAVEGA_RETENTION_POLICY_MAINTENANCE_INTERVAL_SECONDS"`
	diskFlags

	HealthCheckEnabled     bool    `help:"Serve /ishealthy." env:"HEALTH_CHECK_ENABLED"`
	HealthCheckListen      string  `help:"Where to serve it." env:"HEALTH_CHECK_LISTEN" default:":8080"`
	HealthCheckIdleSeconds float64 `help:"Unhealthy after this long with nothing stored." env:"HEALTH_CHECK_IDLE_SECONDS" default:"120"`
	SleepSec               float64 `help:"Wait this long before starting." env:"SLEEP_SEC"`

	// These only tuned a GStreamer pipeline. Those that would change what is stored are refused.
	ContainerFormat    string `hidden:"" env:"CONTAINER_FORMAT" default:"mp4"`
	FragmentDurationMs int    `hidden:"" env:"FRAGMENT_DURATION_MS"`
	PravegaBufferSize  int    `hidden:"" env:"PRAVEGA_BUFFER_SIZE"`
	Fakesource         bool   `hidden:"" env:"FAKESOURCE"`
	Fakesink           bool   `hidden:"" env:"FAKESINK"`
	Debugspy           bool   `hidden:"" env:"DEBUGSPY"`
}

// diskFlags say what happens when the embedded store's disk fills.
type diskFlags struct {
	WhenFull string   `help:"At the free-space floor, pause recording or overwrite the oldest video." enum:"pause,overwrite" default:"pause" env:"REEL_WHEN_FULL"`
	MinFree  byteSize `help:"The free-space floor. By default 2% of the disk, and at most 2 GiB." env:"REEL_MIN_FREE" placeholder:"SIZE"`
}

func (f diskFlags) guardOptions(in *invocation) diskguard.Options {
	return diskguard.Options{Floor: int64(f.MinFree), Overwrite: f.WhenFull == "overwrite", Logger: in.logger}
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

func (c *recordCommand) config() (config recorder.Config, err error) {
	switch {
	case c.ContainerFormat != "mp4":
		return config, fmt.Errorf("container format %q: the recorder writes only mp4; for MPEG-TS, record with pravegasink", c.ContainerFormat)
	case c.Fakesource || c.Fakesink:
		return config, errors.New("FAKESOURCE and FAKESINK are not supported: try reel simulate and reel probe")
	case c.BufferSizeMB < 1 || c.BufferSizeMB > 1<<20:
		return config, fmt.Errorf("a buffer size of %d MiB is out of range", c.BufferSizeMB)
	}
	config = recorder.Config{
		Stream: store.Name(c.Name), Audio: c.Audio, RequireScope: !c.AllowCreateScope, GiveUp: true,
		BufferSize: c.BufferSizeMB << 20, RetentionInterval: seconds(float64(c.RetentionInterval)),
	}
	if config.Camera, err = c.target(c.URL); err != nil {
		return config, err
	}
	if config.Stream.Stream == "" {
		if config.Stream = (store.Name{Scope: c.PravegaScope, Stream: c.PravegaStream}); c.PravegaScope == "" || c.PravegaStream == "" {
			return config, errors.New("give the recording as scope/stream, or set PRAVEGA_SCOPE and PRAVEGA_STREAM")
		}
	}
	var sourceErr, policyErr error
	config.TimestampSource, sourceErr = timeline.ParseSource(c.TimestampSource)
	config.Retention, policyErr = retention.NewPolicy(c.RetentionType, c.RetentionDays, c.RetentionBytes)
	return config, errors.Join(video.ValidateName(config.Stream), sourceErr, policyErr)
}

func (c *recordCommand) Run(in *invocation) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	select {
	case <-in.ctx.Done():
		return nil
	case <-time.After(seconds(c.SleepSec)):
	}
	return in.withStore(func(st store.Store) error {
		options := c.guardOptions(in)
		options.Spare = func(name store.Name) bool { return !recorder.Writes(config.Stream, name) }
		guard := diskguard.Start(st, options)
		defer guard.Close()
		config.Store, config.Logger, config.Room = st, in.logger, guard.Room
		camera := recorder.New(config)
		if c.HealthCheckEnabled {
			server, err := ServeHealth(c.HealthCheckListen, healthCheck(camera, seconds(c.HealthCheckIdleSeconds)))
			if err != nil {
				return err
			}
			defer server.Close()
		}
		in.logger.Info("recording starts", "camera", config.Camera.String(), "stream", config.Stream.String())
		return camera.Run(in.ctx)
	})
}

func healthCheck(camera *recorder.Recorder, idleLimit time.Duration) func() error {
	started := time.Now()
	return func() error {
		status := camera.Status()
		idle := min(time.Since(started), time.Since(status.LastStored))
		if status.Frames == 0 || idle > idleLimit || status.State == recorder.StoreError {
			return fmt.Errorf("nothing stored for %.0f seconds: %s", idle.Seconds(), status.Reason)
		}
		return nil
	}
}

//go:build gstreamer

// Package detector puts the detector together as a command line asks: the
// runtime, the model, the cameras and the health check.
package detector

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reel/deepstream/detect"
	"reel/deepstream/hub"
	"reel/deepstream/model"
	"reel/deepstream/model/onnx"
	"reel/internal/cli"
	"reel/store"
)

// Run is a cli.Detector.
func Run(ctx context.Context, st store.Store, logger *slog.Logger, job cli.DetectJob) error {
	config := detect.Config{
		Store: st, Logger: logger, ModelName: modelName(job.Model), Begin: job.Begin, Start: detect.Start(job.First), End: job.End,
		Interval: time.Duration(float64(time.Second) / job.FPS), EveryPicture: job.EveryPicture,
	}
	for _, recording := range job.Recordings {
		// A mistyped name should not cost a download.
		if err := detect.Check(ctx, st, recording); err != nil {
			return err
		}
		config.Cameras = append(config.Cameras, detect.Camera{Recording: recording, Events: job.Events})
	}
	loaded, err := loadModel(ctx, logger, job.DetectFlags)
	if err != nil {
		return err
	}
	defer loaded.Close()
	config.Model, config.Threshold = loaded, cmp.Or(job.Threshold, loaded.Threshold)
	for _, class := range job.Classes {
		if class = strings.ToLower(strings.TrimSpace(class)); !slices.Contains(loaded.Labels, class) {
			return fmt.Errorf("the model has no class %.80q: it has %s", class, strings.Join(slices.Compact(slices.Sorted(slices.Values(loaded.Labels))), ", "))
		}
		config.Classes = append(config.Classes, class)
	}
	detector := detect.New(config)
	if job.HealthCheckEnabled {
		server, err := cli.ServeHealth(job.HealthCheckListen, detector.Health)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	if err := detector.Run(ctx); err != nil {
		return err
	}
	work := detector.Work()
	logger.Info("done", "pictures", work.Read, "decoded", work.Decoded, "analysed", work.Analysed, "events", work.Events)
	return nil
}

// modelName keeps this machine's folders out of the events.
func modelName(given string) string {
	if filepath.IsAbs(given) {
		return filepath.Base(given)
	}
	return given
}

func loadModel(ctx context.Context, logger *slog.Logger, flags cli.DetectFlags) (*model.Model, error) {
	if err := onnx.Start(cmp.Or(flags.Runtime, installedRuntime())); err != nil {
		return nil, err
	}
	source := hub.Hub{Endpoint: os.Getenv("HF_ENDPOINT"), Token: strings.TrimSpace(os.Getenv("HF_TOKEN")), Cache: flags.ModelCache, Logger: logger}
	if cache, err := os.UserCacheDir(); err == nil {
		source.Cache = cmp.Or(source.Cache, filepath.Join(cache, "reel", "models"))
	}
	folder, err := source.Folder(ctx, flags.Model, model.Files)
	if err != nil {
		return nil, err
	}
	return model.Load(folder, func(path string) (model.Network, error) {
		network, err := onnx.Open(path, flags.Device, int(flags.Threads))
		if err != nil {
			return nil, err
		}
		logger.Info("loaded the model", "model", flags.Model, "device", network.Device)
		if network.NoCUDA != nil {
			logger.Debug("CUDA is not used", "reason", network.NoCUDA)
		}
		return network, nil
	})
}

// installedRuntime is the library in lib/ beside the program's folder, or else the system's.
func installedRuntime() string {
	self, _ := os.Executable()
	// The library finds its own dependencies beside its real place.
	path, _ := filepath.EvalSymlinks(filepath.Join(filepath.Dir(self), "..", "lib", onnx.Library))
	return cmp.Or(path, onnx.Library)
}

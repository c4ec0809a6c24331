//go:build gstreamer

// Command detect measures where the detector's time goes, and what a still camera costs beside a busy one.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"reel/deepstream/detect"
	"reel/deepstream/detecttest"
	"reel/deepstream/model"
	"reel/deepstream/model/onnx"
	"reel/index"
	"reel/store"
	"reel/store/local"
)

func main() {
	folder, err := os.MkdirTemp("", "reel-bench")
	if err != nil {
		log.Fatal(err)
	}
	err = run(context.Background(), folder)
	if os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string) error {
	models, err := detecttest.Folder()
	if err != nil {
		return err
	}
	library, err := detecttest.Runtime()
	if err != nil {
		return err
	}
	if err := onnx.Start(library); err != nil {
		return err
	}
	st, err := local.Open(filepath.Join(folder, "store"), local.Options{})
	if err != nil {
		return err
	}
	defer st.Close()
	for _, s := range scenes {
		if err := s.record(ctx, st, models, folder); err != nil {
			return err
		}
	}
	if err := detecttest.Variant(folder, filepath.Join(models, "detr"), detecttest.SmallPictures); err != nil {
		return err
	}
	fmt.Println("H.264 at 1920x1080 and 30 pictures a second, of which 5 are considered. The models run on the CPU.")
	if err := measureModel(ctx, st, "DETR ResNet-50 at 640x360", folder); err != nil {
		return err
	}
	return measureModel(ctx, st, "RT-DETR R18 at 640x640, with random weights", filepath.Join(models, "rtdetr"))
}

func measureModel(ctx context.Context, st store.Store, title, folder string) error {
	var network *onnx.Network
	loaded, err := model.Load(folder, func(path string) (opened model.Network, err error) {
		network, err = onnx.Open(path, onnx.CPU, 0)
		return network, err
	})
	if err != nil {
		return err
	}
	defer loaded.Close()
	fmt.Printf("\n%s\n\n| Camera | Decoded | Analysed | Events | Cores | Result | Target |\n|---|---|---|---|---|---|---|\n", title)
	var busyCores float64
	for _, s := range scenes {
		events := store.Name{Scope: "bench", Stream: s.stream + "-" + filepath.Base(folder)}
		detector := detect.New(detect.Config{
			Store: st, Cameras: []detect.Camera{{Recording: s.name(), Events: events}}, Model: loaded, End: index.Now(),
			Logger: slog.New(slog.DiscardHandler), Interval: time.Second / 5, Threshold: loaded.Threshold,
		})
		started, cpuBefore, networkBefore := time.Now(), cpuTime(), network.Busy()
		if err := detector.Run(ctx); err != nil {
			return err
		}
		elapsed, inNetwork, work := time.Since(started), network.Busy()-networkBefore, detector.Work()
		cores := (cpuTime() - cpuBefore).Seconds() / s.length().Seconds()
		fmt.Printf("| %s | %d of %d | %d | %d | %.3f | ", s.title, work.Decoded, work.Read, work.Analysed, work.Events, cores)
		if busyCores > 0 {
			fmt.Printf("1/%.0f of the busy camera | 1/10 or less |\n", busyCores/cores)
			continue
		}
		busyCores = cores
		percent := func(part time.Duration) float64 { return 100 * part.Seconds() / elapsed.Seconds() }
		fmt.Printf("%.0f%% of the time: %.0f%% decoding, %.0f%% in the network (%d ms a picture) | 80%% or more |\n",
			percent(work.Decoding+inNetwork), percent(work.Decoding), percent(inNetwork), inNetwork.Milliseconds()/work.Analysed)
	}
	return nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"reel/index"
	"reel/internal/catalog"
	"reel/simulator"
	"reel/store"
	"reel/store/local"
	"reel/video"
)

// measureKill compares the moment of SIGKILL with the end of each camera's recording.
func measureKill() {
	camera := must(simulator.Start(simulator.Config{Listen: "127.0.0.1:0", TargetRateKilobytesPerSec: 500, KeyFrameIntervalMax: 15}))
	defer camera.Close()
	var urls []string
	for i := range 16 {
		urls = append(urls, fmt.Sprint(camera.URL(), "?camera=", i))
	}
	var losses []float64
	for range 10 {
		folder, remove := scratch()
		recorder := startReel(folder, urls)
		time.Sleep(1500*time.Millisecond + rand.N(time.Second))
		killed := index.Now()
		recorder.Kill()
		st := must(local.Open(filepath.Join(folder, "video"), local.Options{}))
		for _, summary := range must(catalog.List(context.Background(), st, "bench")) {
			losses = append(losses, killed.Sub(summary.End).Seconds())
		}
		check(st.Close())
		remove()
	}
	log.Printf("Video missing after kill -9, %d recordings: median %.3f s, worst %.3f s %s",
		len(losses), median(losses), slices.Max(losses), verdict(slices.Max(losses) <= 0.2, "0.2 s"))
}

// measureResume times, from a camera's return, each recorder's new session. The
// wait for a key frame, which is the camera's, comes on top.
func measureResume() {
	log.Printf("Seconds from a camera's return until it plays again, worst of 4 cameras")
	for _, outage := range []time.Duration{200 * time.Millisecond, 2 * time.Second, 6 * time.Second} {
		delays := make([]float64, len(contenders))
		var running sync.WaitGroup
		for i, c := range contenders {
			running.Go(func() { delays[i] = resumeOnce(c, outage) })
		}
		running.Wait()
		log.Printf("  after %-5s Reel %.2f, MediaMTX %.2f %s", outage, delays[0], delays[1], verdict(delays[0] <= 1, "1 s"))
	}
}

func resumeOnce(c contender, outage time.Duration) float64 {
	folder, remove := scratch()
	defer remove()
	camera := must(simulator.Start(simulator.Config{Listen: "127.0.0.1:0"}))
	var urls []string
	for i := range 4 {
		urls = append(urls, fmt.Sprint(camera.URL(), "?camera=", i))
	}
	awaitPlaying := func() {
		for deadline := time.Now().Add(time.Minute); slices.ContainsFunc(urls, func(address string) bool {
			ledger, _ := camera.Ledger(address) // a camera that nobody has asked for has none
			return ledger.FramesSent == 0
		}); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				log.Panicf("%s does not record", c.name)
			}
		}
	}
	recorder := c.start(folder, urls)
	defer recorder.Kill()
	awaitPlaying()
	time.Sleep(2 * time.Second)
	check(camera.Close())
	time.Sleep(outage)
	camera = must(simulator.Start(simulator.Config{Listen: must(url.Parse(urls[0])).Host}))
	defer camera.Close()
	back := time.Now()
	awaitPlaying()
	return time.Since(back).Seconds()
}

// measureFlushLag finds how long a frame can be stored yet not durable, which is what a power cut takes.
func measureFlushLag() {
	const writers, flushTime, frameTime = 200, 10 * time.Millisecond, time.Second / 30
	folder, remove := scratch()
	defer remove()
	var disk sync.Mutex
	st := must(local.Open(folder, local.Options{Intercept: func(op local.Op, _ string, do func() error) error {
		if op == local.OpSync || op == local.OpSyncAll {
			disk.Lock()
			defer disk.Unlock()
			time.Sleep(flushTime)
		}
		return do()
	}}))
	defer st.Close()
	ctx, lags, payload := context.Background(), make([]float64, writers), make([]byte, 16_000)
	var running sync.WaitGroup
	for i := range writers {
		running.Go(func() {
			w := must(video.OpenWriter(ctx, st, store.Name{Scope: "bench", Stream: fmt.Sprint("camera", i)}, video.WriterOptions{}))
			type written struct {
				end int64
				at  time.Time
			}
			var atRisk []written
			for frame, ticks := 0, time.Tick(frameTime); frame < 300; frame++ {
				<-ticks
				check(w.Write(ctx, video.Buffer{Time: index.Now(), Key: frame%60 == 0, Payload: payload}))
				atRisk = append(atRisk, written{w.Offset(), time.Now()})
				lags[i] = max(lags[i], time.Since(atRisk[0].at).Seconds())
				atRisk = slices.DeleteFunc(atRisk, func(f written) bool { return f.end <= w.Durable() })
			}
			check(w.Close(ctx))
		})
	}
	running.Wait()
	log.Printf("Video at risk from a power cut, %d cameras, %s more per flush, one at a time: worst %.2f s %s",
		writers, flushTime, slices.Max(lags), verdict(slices.Max(lags) <= 2, "2 s"))
}

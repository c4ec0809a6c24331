package main

import (
	"slices"
	"time"
)

// frameSize is the size of every append and read: a frame of a 4 Mbit/s camera.
const frameSize = 16 << 10

// workload is the same for both clients, each on streams of its own.
type workload struct {
	title           string
	streams, frames int // frames is for each stream
	// read takes back what the workload before it appended.
	read bool
	// flush waits for each append to be acknowledged.
	flush bool
	// An interval paces the appends, and has a reader follow each stream.
	interval time.Duration
}

var workloads = []workload{
	{title: "1 stream, append", streams: 1, frames: 16384},
	{title: "1 stream, read", streams: 1, frames: 16384, read: true},
	{title: "1 stream, append and flush each", streams: 1, frames: 2000, flush: true},
	{title: "1 stream, live at 200 frames/s", streams: 1, frames: 400, flush: true, interval: 5 * time.Millisecond},
	{title: "64 streams, append", streams: 64, frames: 256},
	{title: "64 streams, read", streams: 64, frames: 256, read: true},
	{title: "64 cameras, live at 30 frames/s", streams: 64, frames: 90, flush: true, interval: time.Second / 30},
}

const maxStreams = 64

func (w workload) bytes() float64 { return float64(w.streams) * float64(w.frames) * frameSize }

// result is one run of a workload.
type result struct {
	Elapsed, CPU time.Duration
	// Delays has, for each frame of a live workload, the time from its append to its read.
	Delays []time.Duration
}

type client interface {
	run(workload) (result, error)
}

// figure is one line of the report.
type figure struct {
	unit  string
	value func(workload, result) float64
}

func (w workload) figures() []figure {
	cpu := figure{"client CPU, s/GB", func(w workload, r result) float64 { return r.CPU.Seconds() / w.bytes() * 1e9 }}
	if w.interval == 0 {
		return []figure{{"MB/s", func(w workload, r result) float64 { return w.bytes() / r.Elapsed.Seconds() / 1e6 }}, cpu}
	}
	delay := func(share float64) func(workload, result) float64 {
		return func(_ workload, r result) float64 { return quantile(r.Delays, share).Seconds() * 1e3 }
	}
	return []figure{{"median delay, ms", delay(0.5)}, {"99th percentile, ms", delay(0.99)}, cpu}
}

func quantile[T time.Duration | float64](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

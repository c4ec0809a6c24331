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

// result is one run of a workload, or the sum of several.
type result struct {
	Elapsed, CPU time.Duration
	// Delays has, for each frame of a live workload, the time from its append to its read.
	Delays []time.Duration
	bytes  float64
}

func (r *result) add(w workload, run result) {
	r.Elapsed += run.Elapsed
	r.CPU += run.CPU
	r.Delays = append(r.Delays, run.Delays...)
	r.bytes += float64(w.streams * w.frames * frameSize)
}

type client interface {
	run(workload) (result, error)
}

// figure is one line of the report.
type figure struct {
	unit  string
	value func(result) float64
}

func (w workload) figures() []figure {
	cpu := figure{"client CPU, s/GB", func(r result) float64 { return r.CPU.Seconds() / r.bytes * 1e9 }}
	if w.interval == 0 {
		return []figure{{"MB/s", func(r result) float64 { return r.bytes / r.Elapsed.Seconds() / 1e6 }}, cpu}
	}
	return []figure{{"median delay, ms", delayAt(0.5)}, {"99th percentile, ms", delayAt(0.99)}, cpu}
}

func delayAt(share float64) func(result) float64 {
	return func(r result) float64 {
		slices.Sort(r.Delays)
		return r.Delays[int(share*float64(len(r.Delays)))].Seconds() * 1e3
	}
}

// Command player measures the web player in Chromium: camera to screen, seek to
// picture, and a month's timeline. It prints Markdown tables.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"reel/internal/reeltest"
	"reel/store/pravega/pravegatest"
)

var (
	watchTime = flag.Duration("watch", 15*time.Second, "how long each live camera is watched")
	seeks     = flag.Int("seeks", 15, "seeks in each measurement, at most 30")
)

// The helpers that start servers and browsers need a testing.T, so the measurements run as
// tests. Select some with -test.run, as in -test.run=History/Folder.
func main() {
	testing.Init()
	flag.Parse()
	if *seeks < 1 || *seeks > 30 {
		fmt.Fprintln(os.Stderr, "-seeks must be from 1 to 30")
		os.Exit(2)
	}
	reeltest.Benchmark([]testing.InternalTest{
		{Name: "Live", F: onEachStore("Camera to screen", measureLive)},
		{Name: "History", F: onEachStore("30 days, 5,000 gaps", measureHistory)},
	}...)
}

func onEachStore(title string, measure func(t *testing.T, st reeltest.Store, row func(string, []time.Duration))) func(*testing.T) {
	return func(t *testing.T) {
		fmt.Printf("\n| %s | Store | Median ms | 95%% | Worst | Samples |\n|---|---|---|---|---|---|\n", title)
		run := func(name string, open func(*testing.T) reeltest.Store) {
			t.Run(name, func(t *testing.T) {
				measure(t, open(t), func(what string, times []time.Duration) {
					slices.Sort(times)
					at := func(share float64) float64 { return times[int(share*float64(len(times)-1)+0.5)].Seconds() * 1000 }
					fmt.Printf("| %s | %s | %.1f | %.1f | %.1f | %d |\n", what, name, at(0.5), at(0.95), at(1), len(times))
				})
			})
		}
		run("Folder", func(t *testing.T) reeltest.Store { return reeltest.Folder(t) })
		run("Pravega", func(t *testing.T) reeltest.Store { return reeltest.Pravega(t, pravegatest.Plain(t)) })
	}
}

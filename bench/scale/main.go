// Command scale measures how Reel's costs follow the length of a recording, through the
// command line and HTTP and on both stores. Select parts with -test.run 'History|Export|Flush'.
package main

import (
	"fmt"
	"testing"
	"time"

	"reel/internal/reeltest"
)

type part = testing.InternalTest

func main() {
	reeltest.Benchmark(part{Name: "History", F: history}, part{Name: "Export", F: export}, part{Name: "Flush", F: flushLag})
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()*1000) }

// A frame of this size makes 4 Mbit/s, and a segment of 1 MB.
const frameBytes = 16_667

// Command events measures queries over a million detection events, through the
// API and the command line. It prints Markdown tables.
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/deepstream/search"
	"reel/internal/reeltest"
	"reel/store/pravega/pravegatest"
)

const target = 100 * time.Millisecond

var count = flag.Int("events", 1_000_000, "events in each stream")

// The helpers that start servers need a testing.T, so the measurements run as tests. Select some with -test.run.
func main() {
	testing.Init()
	flag.Parse()
	reeltest.Benchmark([]testing.InternalTest{
		{Name: "Tracked", F: func(t *testing.T) { measure(t, "Folder, 50 events to an object", reeltest.Folder(t), 50) }},
		{Name: "Distinct", F: func(t *testing.T) { measure(t, "Folder, each event another object", reeltest.Folder(t), 1) }},
		{Name: "Pravega", F: func(t *testing.T) {
			measure(t, "Pravega, 50 events to an object", reeltest.Pravega(t, pravegatest.Plain(t)), 50)
		}},
	}...)
}

var queries = []struct{ title, query string }{
	{"Search: the latest 100 people", "?class=person"},
	{"Search: a class that occurs once", "?class=zebra"},
	{"Search: class, confidence and region", "?class=car&confidence=0.8&region=0.4,0.4,0.6,0.6"},
	{"Search: confidence and region, with no match", "?confidence=0.98&region=0.49,0,0.51,0.05"},
	{"Search: a rare match that most minutes come close to", "?confidence=0.98&region=0.49,0.09,0.495,0.095"},
	{"Search: one hour, a day in", "?begin=2024-01-02T00:00:00Z&end=2024-01-02T01:00:00Z"},
	{"Count: all, by the hour", "/counts?window=1h"},
	{"Count: all in a region, by the hour", "/counts?window=1h&region=0.4,0.4,0.6,0.6"},
	{"Boxes: 14 s", "/detections?begin=2024-01-02T00:00:00Z&end=2024-01-02T00:00:14Z"},
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func measure(t *testing.T, title string, st reeltest.Store, perObject int) {
	streamBytes := write(t, st, *count, perObject)
	state := t.TempDir()
	events := func(args ...string) string {
		return reeltest.Output(t, reeltest.Reel(t, st.Env, append([]string{"events", "--state-dir", state}, args...)...))
	}
	building := timed(func() { require.Contains(t, events(st.Scope, "--class", "zebra"), "zebra") })

	fmt.Printf("\n| %s; target %d ms | Cold, ms | Warm, ms | Results |\n|---|---|---|---|\n", title, target.Milliseconds())
	shown := func(d time.Duration) string {
		return fmt.Sprintf("%.1f%s", d.Seconds()*1000, map[bool]string{true: " (over)"}[d > target])
	}
	var peak int64
	for _, q := range queries {
		// Cold is the first request to a server that has just started, with the index not in the page cache.
		server := reeltest.Serve(t, st, "--state-dir", state)
		reeltest.Evict(t, filepath.Join(state, "event-index"))
		var reply reeltest.Reply
		times := make([]time.Duration, 6)
		for i := range times {
			times[i] = timed(func() { reply = server.Do(t, http.MethodGet, "/api/v1/scopes/"+st.Scope+"/events"+q.query, "") })
			require.Contains(t, reply.Body, `"indexing":false`)
		}
		slices.Sort(times[1:])
		fmt.Printf("| %s | %s | %s | %d |\n", q.title, shown(times[0]), shown(times[3]), strings.Count(reply.Body, `"box"`)+strings.Count(reply.Body, `"objects"`))
		usage, err := server.Usage()
		require.NoError(t, err)
		peak = max(peak, int64(usage.ResidentBytes))
		server.Stop(t)
	}
	fmt.Printf("| `reel events --class person`, from start to exit | | %s | %d |\n", shown(timed(func() { events(st.Scope, "--class", "person") })), search.DefaultLimit)
	fmt.Printf("\nThe stream has %d events in %d MB. Its index takes %.1f s to build from nothing, and %d MB. The server holds at most %d MB.\n",
		*count, streamBytes/1e6, building.Seconds(), sizeOf(t, state)/1e6, peak/1e6)
}

func sizeOf(t *testing.T, folder string) (size int64) {
	require.NoError(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	return size
}

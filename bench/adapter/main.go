// Command adapter measures libnvds_pravega_proto.so from a C program that sends as
// nvmsgbroker does, on both stores, and prints a Markdown table.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"reel/deepstream/adapter/adaptertest"
	"reel/store/connect"
	"reel/store/pravega/pravegatest"
)

const (
	// About what nvmsgconv makes of one object in the full schema, and of a frame in the minimal one.
	fullSize, minimalSize = 1500, 200
	target                = 50000
)

var (
	parent   = flag.String("dir", "", "where to make the store; by default the temporary folder")
	rounds   = flag.Int("rounds", 3, "rounds whose median is shown")
	messages = flag.Int("messages", 200000, "asynchronous messages in a round")
)

func main() {
	if flag.Parse(); min(*rounds, *messages) < 1 {
		log.Fatal("-rounds and -messages must be at least 1")
	}
	fmt.Println("| Store | Sending | Durable messages a second | Target | CPU, µs a message | Peak memory |\n|---|---|--:|--:|--:|--:|")
	for _, measure := range []func() error{onFolder, onPravega} {
		if err := measure(); err != nil {
			log.Fatal(err)
		}
	}
}

func onFolder() error {
	folder, err := os.MkdirTemp(*parent, "reel-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	return table("Embedded", strconv.Itoa(target), []string{"PRAVEGA_CONTROLLER_URI=" + connect.FolderURI(folder)}, *messages)
}

func onPravega() error {
	server, err := pravegatest.Start("standalone.sh", nil)
	if err != nil {
		return err
	}
	defer server.Stop()
	// The standalone server keeps everything in memory.
	return table("Pravega", "", server.Env, max(*messages/2, 1))
}

func table(store, target string, env []string, count int) error {
	const oneByOne = 500
	burst := func(size int) []string { return []string{fmt.Sprintf("burst|bench/seen|%d|%d", count, size)} }
	for _, row := range []struct {
		name, target string
		count        int
		steps        []string
	}{
		{fmt.Sprintf("`send_async`, %d bytes", fullSize), target, count, burst(fullSize)},
		{fmt.Sprintf("`send_async`, %d bytes", minimalSize), target, count, burst(minimalSize)},
		{fmt.Sprintf("`send`, %d bytes", fullSize), "", oneByOne, slices.Repeat([]string{"send|bench/seen|" + strings.Repeat("x", fullSize)}, oneByOne)},
	} {
		results := make([]result, *rounds)
		for i := range results {
			var err error
			if results[i], err = run(env, row.steps); err != nil {
				return err
			}
		}
		slices.SortFunc(results, func(a, b result) int { return int(a.microseconds - b.microseconds) })
		median, count := results[len(results)/2], int64(row.count)
		fmt.Printf("| %s | %s | %d | %s | %.1f | %d MiB |\n", store, row.name, count*1e6/median.microseconds, row.target,
			float64(median.cpuMicroseconds)/float64(count), median.peakKiB>>10)
	}
	return nil
}

type result struct{ microseconds, cpuMicroseconds, peakKiB int64 }

// Any failed step, or callback, breaks the pattern.
var success = regexp.MustCompile(`microseconds (\d+)\n(?:\w+ 0\n)+disconnect 0 stored=\d+ failed=0 refused=0 out-of-order=0\nmicroseconds (\d+)\n`)

// run times the steps and the disconnection, which waits for the last callback. The topic is open before.
func run(env, steps []string) (result, error) {
	command, err := adaptertest.Broker(env, slices.Concat(
		[]string{"load|" + adaptertest.Library(), "connect|-|-", "send|bench/seen|first", "microseconds"}, steps, []string{"disconnect", "microseconds"})...)
	if err != nil {
		return result{}, err
	}
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return result{}, err
	}
	times := success.FindStringSubmatch(string(output))
	if times == nil {
		return result{}, fmt.Errorf("not all was stored:\n%s", output)
	}
	start, _ := strconv.ParseInt(times[1], 10, 64) // the pattern has only digits
	end, _ := strconv.ParseInt(times[2], 10, 64)
	state := command.ProcessState
	return result{end - start, (state.UserTime() + state.SystemTime()).Microseconds(), state.SysUsage().(*syscall.Rusage).Maxrss}, nil
}

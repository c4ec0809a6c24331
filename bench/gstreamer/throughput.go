package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The source of both sinks gives 30 buffers to a second, so that the index is written as for video.
const source = "fakesrc num-buffers=%d sizetype=fixed sizemax=%d filltype=nothing datarate=%d format=time"

type round struct{ fileWrite, fileDurable, write, fileRead, read time.Duration }

func (w workspace) throughput() error {
	var all []round
	for range *rounds + 1 {
		r, err := w.round()
		if err != nil {
			return err
		}
		all = append(all, r)
	}
	rate := func(of func(round) time.Duration) float64 {
		var times []time.Duration
		for _, r := range all[1:] { // the first warms up
			times = append(times, of(r))
		}
		slices.Sort(times)
		return float64(*buffers) * bufferSize / 1e6 / times[len(times)/2].Seconds()
	}
	row := func(title string, reel, plain float64) {
		fmt.Printf("| %s | %.0f MB/s | %.0f MB/s | %.0f%% |\n", title, reel, plain, 100*reel/plain)
	}
	write := rate(func(r round) time.Duration { return r.write })
	fmt.Printf("| %d buffers of 16 KiB | Reel | GStreamer | Ratio |\n|---|--:|--:|--:|\n", *buffers)
	row("`pravegasink`, and `filesink` then fsync", write, rate(func(r round) time.Duration { return r.fileDurable }))
	row("`pravegasink`, and `filesink` into the page cache", write, rate(func(r round) time.Duration { return r.fileWrite }))
	row("`pravegasrc`, and `filesrc`", rate(func(r round) time.Duration { return r.read }), rate(func(r round) time.Duration { return r.fileRead }))
	return nil
}

func (w workspace) round() (r round, err error) {
	timed := func(format string, args ...any) time.Duration {
		took, failure := w.timePipeline(format, args...)
		err = errors.Join(err, failure)
		return took
	}
	feed := fmt.Sprintf(source, *buffers, bufferSize, 30*bufferSize)
	plain := filepath.Join(string(w), "plain")
	r.fileWrite = timed("%s ! filesink location=plain sync=false", feed)
	began := time.Now()
	synced := syncFile(plain)
	r.fileDurable = r.fileWrite + time.Since(began)
	r.fileRead = timed("filesrc location=plain blocksize=%d ! fakesink", bufferSize)
	// Each sink gets the memory that the other has just given up.
	removed := errors.Join(os.Remove(plain), syncFile(string(w)))
	r.write = timed("%s ! pravegasink stream=bench/bulk sync=false", feed)
	r.read = timed("pravegasrc stream=bench/bulk start-mode=no-seek end-mode=latest ! fakesink")
	return r, errors.Join(err, synced, removed, os.RemoveAll(filepath.Join(string(w), "store")), syncFile(string(w)))
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// timePipeline returns gst-launch's own measure, from PLAYING to the end of the stream.
func (w workspace) timePipeline(format string, args ...any) (time.Duration, error) {
	command, err := w.launch(format, args...)
	if err != nil {
		return 0, err
	}
	output, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", command.Args, err)
	}
	var hours, minutes, seconds float64
	_, report, _ := strings.Cut(string(output), "Execution ended after ")
	_, err = fmt.Sscanf(report, "%f:%f:%f", &hours, &minutes, &seconds)
	return time.Duration(((hours*60+minutes)*60 + seconds) * float64(time.Second)), err
}

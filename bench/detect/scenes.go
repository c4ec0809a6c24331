//go:build gstreamer

package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"reel/deepstream/detecttest"
	"reel/store"
)

const (
	clipSeconds = 10
	// frozen holds the first picture, people and all. Nearly every camera draws a clock.
	frozen = "trim=end_frame=1,scale=1920:1080,loop=-1:1,setpts=N/30/TB"
	clock  = `drawtext=text='%{pts\:gmtime\:0\:%T}':font=DejaVu Sans Mono:fontsize=40:fontcolor=white:box=1:boxcolor=black:x=40:y=40`
)

// scene is a camera's footage: a clip, repeated.
type scene struct {
	stream, title, filter string
	rate                  []string
	repeats               int
}

var (
	variableRate = []string{"-crf", "23"}
	constantRate = []string{"-b:v", "4M", "-maxrate", "4M", "-bufsize", "4M"}
)

// The busy one comes first.
var scenes = []scene{
	{"busy", "Busy", "scale=1920:1080,fps=30," + clock, constantRate, 1},
	{"clean", "Still, with a clock", frozen + "," + clock, variableRate, 6},
	{"noisy", "Still, with a clock and sensor noise at 4 Mbit/s", frozen + ",noise=c0s=8:c0f=t," + clock, constantRate, 6},
}

func (s scene) name() store.Name      { return store.Name{Scope: "bench", Stream: s.stream} }
func (s scene) length() time.Duration { return time.Duration(s.repeats) * clipSeconds * time.Second }

func (s scene) record(ctx context.Context, st store.Store, models, folder string) error {
	clip := filepath.Join(folder, s.stream+".mp4")
	encode := append([]string{
		"-i", filepath.Join(models, "people.mp4"), "-vf", s.filter, "-r", "30", "-t", fmt.Sprint(2 + clipSeconds),
		"-c:v", "libx264", "-preset", "superfast", "-bf", "0", "-g", "60", "-sc_threshold", "0",
	}, s.rate...)
	// The encoder's first two seconds are unlike the rest, and a camera has them only once.
	settled, repeated := filepath.Join(folder, s.stream+"-settled.mp4"), filepath.Join(folder, s.stream+"-repeated.mp4")
	for _, args := range [][]string{
		append(encode, clip), {"-ss", "2", "-i", clip, "-c", "copy", settled},
		{"-stream_loop", fmt.Sprint(s.repeats - 1), "-i", settled, "-c", "copy", repeated},
	} {
		if output, err := exec.CommandContext(ctx, "ffmpeg", append([]string{"-nostdin", "-v", "error"}, args...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("ffmpeg: %w\n%s", err, output)
		}
	}
	return detecttest.Import(ctx, st, s.name(), repeated, detecttest.Epoch)
}

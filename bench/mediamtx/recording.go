package main

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/simulator"
)

const (
	recordingRounds = 3
	// The window holds whole loops of every clip.
	warmUp, window = 6 * time.Second, 8 * time.Second
	// MediaMTX keeps seven segments for HLS, and its garbage collector as much again.
	liveWarmUp = 24 * time.Second
)

// scene is a clip that simulated cameras loop.
type scene struct {
	*simulator.Server
	bytesPerSecond float64
}

// film encodes two seconds of a noisy picture as one GOP without B-frames, as cameras send it.
func film(t *testing.T, size string, fps int, rate, encoder string) scene {
	clip := reeltest.Clip(t, fmt.Sprintf("-f lavfi -i testsrc2=s=%s:r=%d:d=2,noise=alls=6:allf=t -c:v %s -bf 0 -g %d -b:v %s -maxrate %[5]s -bufsize %[5]s",
		size, fps, encoder, 2*fps, rate))
	info, err := os.Stat(clip)
	require.NoError(t, err)
	return scene{simulate(t, simulator.Config{File: clip}), float64(info.Size()) / 2}
}

const h264 = "libx264 -preset veryfast -profile:v high -sc_threshold 0"

func fullHD(t *testing.T) scene { return film(t, "1920x1080", 30, "4M", h264) }

func (s scene) job(cameras int) job { return job{cameras: cameraURLs(s.URL(), "", cameras)} }

// cost is what one run of a recorder took.
type cost struct {
	// cpu and machine are in milliseconds per camera-second.
	cpu, machine, residentMegabytes float64
	// stored is the share of what the cameras sent.
	stored float64
}

var programStart = time.Now()

// machineCPU grows by all busy time, the cameras' too. It goes by idle time, which the kernel
// measures. Busy time is only sampled, in step with Reel's tick.
func machineCPU(t *testing.T) time.Duration {
	proc, err := procfs.NewDefaultFS()
	require.NoError(t, err)
	stat, err := proc.Stat()
	require.NoError(t, err)
	all := stat.CPUTotal
	elapsed := time.Duration(len(stat.CPU)) * time.Since(programStart)
	return elapsed - time.Duration((all.Idle+all.Iowait)*1e9)
}

func (s scene) measure(t *testing.T, p peer, cameras int) cost {
	began, bytes, cpu, machine := time.Now(), p.storedBytes(), p.usage(t).CPU, machineCPU(t)
	time.Sleep(time.Until(began.Add(window)))
	cameraSeconds := time.Since(began).Seconds() * float64(cameras)
	bytes, after, machine := p.storedBytes()-bytes, p.usage(t), machineCPU(t)-machine
	return cost{
		cpu: (after.CPU - cpu).Seconds() * 1000 / cameraSeconds, machine: machine.Seconds() * 1000 / cameraSeconds,
		residentMegabytes: float64(after.ResidentBytes) / 1e6, stored: float64(bytes) / cameraSeconds / s.bytesPerSecond,
	}
}

func (s scene) record(t *testing.T, peer int, j job, warmUp time.Duration) (c cost) {
	t.Run("", func(t *testing.T) {
		syscall.Sync() // so that neither flushes what the other left
		p := starters[peer](t, j)
		time.Sleep(warmUp)
		c = s.measure(t, p, len(j.cameras))
		// With HLS on, MediaMTX can fall behind. Only its memory is wanted then.
		require.True(t, c.stored > 0.95 || j.live, "%s stored only %.0f%% of the video", p.name, 100*c.stored)
	})
	return c
}

func (s scene) compare(t *testing.T, j job, rounds int) (cpu, machine, memory pair) {
	var cpus, machines, memories samples
	for range rounds {
		for peer := range starters {
			c := s.record(t, peer, j, warmUp)
			cpus.add(peer, c.cpu)
			machines.add(peer, c.machine)
			memories.add(peer, c.residentMegabytes)
		}
	}
	fmt.Printf("Rounds with %d cameras: Reel %.2f, MediaMTX %.2f\n", len(j.cameras), cpus[0], cpus[1])
	return cpus.medians(), machines.medians(), memories.medians()
}

func recording(t *testing.T) {
	s := fullHD(t)
	for _, size := range []struct {
		cameras              int
		cpuTarget, ramTarget float64
	}{{16, 3.5, 0}, {64, 3.5, 2}, {200, 2.5, 2}} {
		t.Run(fmt.Sprint(size.cameras), func(t *testing.T) {
			j := s.job(size.cameras)
			cpu, machine, memory := s.compare(t, j, recordingRounds)
			less(fmt.Sprintf("Recording %d cameras: CPU ms per camera-second", size.cameras), cpu, size.cpuTarget)
			less("The same, machine-wide with the cameras", machine, 0)
			less("The same: resident MB", memory, size.ramTarget)
			if size.ramTarget != 0 {
				j.live = true
				less("The same, with MediaMTX's HLS on", pair{memory[0], s.record(t, 1, j, liveWarmUp).residentMegabytes}, 20)
			}
		})
	}
}

// shapes are the ends of what cameras send.
func shapes(t *testing.T) {
	show := func(name string, s scene, j job) {
		t.Run(name, func(t *testing.T) {
			cpu, _, memory := s.compare(t, j, 1)
			less(name+": CPU ms per camera-second", cpu, 0)
			less("The same: resident MB", memory, 0)
		})
	}
	usual, small := fullHD(t), film(t, "640x360", 5, "200k", h264)
	large := film(t, "3840x2160", 15, "16M", "libx265 -preset ultrafast -x265-params log-level=none:scenecut=0")
	show("1 camera", usual, usual.job(1))
	show("500 cameras of 360p5", small, small.job(500))
	show("16 cameras of 4K H.265", large, large.job(16))
	show("32 cameras whose packets trickle", usual, job{cameras: cameraURLs(trickle(t, usual.URL()), "", 32)})
}

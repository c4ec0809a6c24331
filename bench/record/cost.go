package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reel/internal/reeltest"
	"reel/simulator"
)

const (
	warmUp = 6 * time.Second
	window = 12 * time.Second
	// 1080p30 High at 4 Mbit/s with a key frame every 2 s, and no B-frames, as cameras send it.
	clipArguments = "-v error -f lavfi -i testsrc2=s=1920x1080:r=30:d=4,noise=alls=6:allf=t " +
		"-c:v libx264 -preset veryfast -profile:v high -bf 0 -g 60 -sc_threshold 0 -b:v 4M -maxrate 4M -bufsize 2M"
)

func measureCost() {
	folder, remove := scratch()
	defer remove()
	clip := filepath.Join(folder, "clip.mp4")
	check(exec.Command(must(reeltest.FindTool("ffmpeg")), append(strings.Fields(clipArguments), clip)...).Run())
	camera := must(simulator.Start(simulator.Config{Listen: "127.0.0.1:0", File: clip}))
	defer camera.Close()
	var urls []string
	for i := range *cameras {
		urls = append(urls, fmt.Sprint(camera.URL(), "?camera=", i))
	}

	log.Printf("Recording %d cameras of 1080p30", *cameras)
	cpu, memory := make([][]float64, len(contenders)), make([][]float64, len(contenders))
	for range *rounds {
		for i, c := range contenders {
			milliseconds, megabytes := runOnce(c, urls)
			cpu[i], memory[i] = append(cpu[i], milliseconds), append(memory[i], megabytes)
		}
	}
	cpuRatio, memoryRatio := median(cpu[1])/median(cpu[0]), median(memory[1])/median(memory[0])
	log.Printf("  CPU, ms per camera-second: Reel %.2f, MediaMTX %.2f: %.1fx less %s", median(cpu[0]), median(cpu[1]), cpuRatio, verdict(cpuRatio >= 2.5, "2.5x"))
	log.Printf("  Resident memory, MB:       Reel %.0f, MediaMTX %.0f: %.1fx less %s", median(memory[0]), median(memory[1]), memoryRatio, verdict(memoryRatio >= 2, "2x"))
}

func runOnce(c contender, urls []string) (cpuPerCameraSecond, residentMegabytes float64) {
	folder, remove := scratch()
	defer remove()
	syscall.Sync() // so that neither flushes what the other left
	recorder := c.start(folder, urls)
	defer recorder.Kill()
	time.Sleep(warmUp)
	began, bytesBefore, before := time.Now(), storedBytes(folder), must(recorder.Usage())
	time.Sleep(window)
	cameraSeconds := time.Since(began).Seconds() * float64(len(urls))
	after, megabits := must(recorder.Usage()), float64(storedBytes(folder)-bytesBefore)*8/1e6/cameraSeconds
	if megabits < 3.7 {
		log.Panicf("%s stored only %.2f Mbit/s per camera:\n%s%s", c.name, megabits, recorder.Stdout(), recorder.Stderr())
	}
	cpuPerCameraSecond, residentMegabytes = (after.CPU-before.CPU).Seconds()*1000/cameraSeconds, float64(after.ResidentBytes)/1e6
	log.Printf("    %-8s %.2f ms, %3.0f MB, %.2f Mbit/s stored per camera", c.name, cpuPerCameraSecond, residentMegabytes, megabits)
	return cpuPerCameraSecond, residentMegabytes
}

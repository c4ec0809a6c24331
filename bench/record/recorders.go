package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"reel/internal/reeltest"
)

// contender starts a recorder of some cameras, which keeps its video under folder/video.
type contender struct {
	name  string
	start func(folder string, urls []string) *reeltest.Process
}

var contenders = []contender{{"Reel", startReel}, {"MediaMTX", startMediaMTX}}

func startReel(folder string, urls []string) *reeltest.Process {
	var manifests strings.Builder
	for i, url := range urls {
		manifests.WriteString(reeltest.CameraManifest("bench", fmt.Sprint("camera", i), url))
	}
	path := filepath.Join(folder, "cameras.yaml")
	check(os.WriteFile(path, []byte(manifests.String()), 0o600))
	return must(reeltest.Launch(exec.Command(must(reeltest.Build()), "serve", "--listen", "127.0.0.1:0", "-f", path,
		"--store", filepath.Join(folder, "video"), "--state-dir", filepath.Join(folder, "state"))))
}

// startMediaMTX leaves recording at its defaults: fMP4, in parts of a second.
func startMediaMTX(folder string, urls []string) *reeltest.Process {
	paths := map[string]any{}
	for i, url := range urls {
		paths[fmt.Sprint("camera", i)] = map[string]any{"source": url}
	}
	return must(reeltest.Launch(must(reeltest.MediaMTX(folder, map[string]any{
		"logLevel": "warn", "paths": paths,
		"pathDefaults": map[string]any{"rtspTransport": "tcp", "record": true, "recordPath": "video/%path/%Y-%m-%d_%H-%M-%S-%f", "recordDeleteAfter": "0s"},
	}))))
}

func storedBytes(folder string) (total int64) {
	// Files come and go meanwhile.
	_ = filepath.Walk(filepath.Join(folder, "video"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}

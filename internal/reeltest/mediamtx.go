package reeltest

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

// MediaMTX prepares the peer to run in a folder. All its servers are off unless
// settings turn them on, which must also give them a loopback address.
func MediaMTX(folder string, settings map[string]any) (*exec.Cmd, error) {
	binary, err := FindTool("mediamtx")
	if err != nil {
		return nil, err
	}
	config := map[string]any{"rtspTransports": []string{"tcp"}}
	for _, server := range []string{"api", "metrics", "pprof", "playback", "rtsp", "rtmp", "hls", "webrtc", "srt"} {
		config[server] = false
	}
	maps.Copy(config, settings)
	text, err := yaml.Marshal(config)
	if err != nil {
		return nil, err
	}
	command := exec.Command(binary, "mediamtx.yml")
	command.Dir = folder
	return command, os.WriteFile(filepath.Join(folder, "mediamtx.yml"), text, 0o600)
}

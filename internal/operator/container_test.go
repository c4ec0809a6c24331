package operator

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

func TestComposeFilePublishesOnLoopbackOnly(t *testing.T) {
	t.Parallel()
	config := exec.Command(reeltest.Tool(t, "docker-compose"), "--profile", "demo", "config", "--format", "json")
	config.Dir, config.Env = filepath.Join(reeltest.Root(), "deploy", "container"), []string{"HOME=" + t.TempDir()}
	var project struct {
		Services map[string]struct {
			Build struct{ Context, Dockerfile string }
			Ports []struct {
				Host string `json:"host_ip"`
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(reeltest.Output(t, config)), &project))
	require.NotEmpty(t, project.Services["reel"].Ports)
	for _, service := range project.Services {
		assert.FileExists(t, filepath.Join(service.Build.Context, service.Build.Dockerfile))
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.Host)
		}
	}
}

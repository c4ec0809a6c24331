// Package packaging tests what make dist and make install give, and the manual's steps for a machine that has it.
package packaging

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/simulator"
)

func startCamera(t *testing.T, config simulator.Config) string {
	config.Listen = "127.0.0.1:0"
	camera, err := simulator.Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, camera.Close()) })
	return camera.URL()
}

// machine is a folder that stands for the root of one with the service.
type machine struct {
	*testing.T
	root    string
	service *reeltest.Appliance
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) start() {
	env := []string{"REEL_STATE_DIR=" + m.path("var/lib/reel"), "PRAVEGA_CONTROLLER_URI=" + m.path("var/lib/reel/store"), "REEL_RTSP_LISTEN=off"}
	m.service = (&reeltest.Appliance{Env: env}).Again(m)
	token, err := os.ReadFile(m.path("var/lib/reel/admin-token"))
	require.NoError(m, err)
	m.service.Token = strings.TrimSpace(string(token))
}

// installAfresh loses everything but the backup disk.
func (m *machine) installAfresh() {
	if m.service != nil {
		m.service.Kill()
	}
	require.NoError(m, os.RemoveAll(m.path("var")))
	require.NoError(m, os.MkdirAll(m.path("etc/reel"), 0o700))
	require.NoError(m, os.MkdirAll(m.path("mnt/backup"), 0o700))
	m.start()
}

// follow carries out a section of docs/backup.md, in systemd's place.
func (m *machine) follow(section string) {
	for line := range strings.Lines(reeltest.ManualExample(m, "backup.md", section)) {
		switch strings.TrimSpace(line) {
		case "systemctl stop reel":
			m.service.Stop(m)
		case "systemctl start reel":
			m.start()
		default:
			here := strings.NewReplacer(" /", " "+m.root+"/", "reel:reel", strconv.Itoa(os.Getuid()))
			reeltest.Output(m, exec.Command("sh", "-c", here.Replace(line)))
		}
	}
}

func (m *machine) reel(args ...string) string {
	return reeltest.Output(m, m.service.Command(m, args...))
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	m := &machine{T: t, root: t.TempDir()}
	m.installAfresh()
	camera := startCamera(t, simulator.Config{User: "viewer", Password: "kept secret"})
	m.service.Apply(t, "{kind: Secret, metadata: {name: login, namespace: yard}, stringData: {username: viewer, password: kept secret}}")
	m.service.Record(t, "yard", "gate", camera, "secret: login")
	viewer := m.service.NewToken(t, "yard", "viewer")
	works := func() {
		m.service.AwaitState(t, "yard", "cameras", "gate", "recording")
		assert.Equal(t, http.StatusOK, reeltest.Send(t, http.MethodGet, m.service.URL+"/api/v1/scopes/yard/streams", "", "Authorization", "Bearer "+viewer).Status)
	}
	var video string
	reeltest.Eventually(t, "video", func() bool {
		video = m.reel("dump", "--raw", "yard/gate")
		return video != ""
	})
	require.NoError(t, os.MkdirAll(m.path("var/lib/reel/event-index"), 0o700))
	m.follow("Back up the settings")
	assert.NotRegexp(t, "event-index|/store/", reeltest.Output(t, exec.Command("tar", "-tf", m.path("mnt/backup/reel-settings.tar.gz"))))
	m.follow("Back up the video")

	m.installAfresh()
	m.follow("Restore the settings")
	m.follow("Restore the video")
	works()
	assert.True(t, strings.HasPrefix(m.reel("dump", "--raw", "yard/gate"), video), "the video has changed")
	m.service.Stop(t)
	m.reel("check")

	m.installAfresh()
	m.follow("Restore the settings")
	m.follow("Go on without the video")
	works()
}

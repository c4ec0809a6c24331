package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/internal/catalog"
	"reel/internal/reeltest"
	"reel/simulator"
)

func TestStreamCommands(t *testing.T) {
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		name, camera := st.Name("gate").String(), startCamera(t, simulator.Config{})
		reel := func(args ...string) string { return reeltest.Output(t, reeltest.Reel(t, st.Env, args...)) }
		fails := func(want string, args ...string) {
			p := reeltest.Run(t, reeltest.Reel(t, st.Env, args...))
			require.NotZero(t, p.ProcessState.ExitCode(), args)
			require.Contains(t, p.Stderr(), want)
		}
		for _, command := range []string{"dump", "check", "ls", "rm"} {
			fails("not found", command, name)
		}
		reel("create", name)
		fails("no video", "export", name, "-o", t.TempDir()+"/empty.mp4")

		recorder := reeltest.Start(t, reeltest.Reel(t, st.Env, "record", camera.URL()+"?key_frame_interval_max=20", name))
		awaitFrames(t, st, "gate", 40)
		fails("another writer", "record", camera.URL(), name)
		fails("another writer", "rm", name)
		recorder.Stop(t)
		stored := stamps(t, st, "gate")
		expectConsecutive(t, stored)

		var listed []catalog.Summary
		require.NoError(t, json.Unmarshal([]byte(reel("ls", st.Scope, "--json")), &listed))
		require.Len(t, listed, 1)
		require.Len(t, reel("dump", "--raw", name), int(listed[0].Bytes))
		require.Equal(t, len(stored), strings.Count(reel("dump", name, "--begin", "-10m"), "\n"))
		records := reel("dump", name+"-index")
		require.Regexp(t, `(?s)^record=0 offset=0 time=`+listed[0].Begin.String()+` .*RAN\+DIS\n.*flags=-\n$`, records)
		require.Len(t, reel("dump", "--raw", name+"-index"), 20*strings.Count(records, "\n"))
		require.Contains(t, reel("check", st.Scope, "--repair"), name+": ok")
		fails("is not before", "export", name, "--begin", "-1m", "--end", "-2m", "-o", t.TempDir()+"/reversed.mp4")

		reel("truncate", name, "--before", "now")
		require.LessOrEqual(t, len(stamps(t, st, "gate")), 20)
		fails("not empty", "rm", st.Scope)
		reel("rm", name, st.Scope)
		fails("not found", "ls", st.Scope)
	})
}

func TestRecorderTakesItsSettingsFromVariables(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	camera, err := url.Parse(startCamera(t, simulator.Config{Password: simulator.FaultPassword}).URL())
	require.NoError(t, err)
	health, err := reeltest.FreeAddress()
	require.NoError(t, err)
	record := func(env ...string) *reeltest.Process {
		p := reeltest.Start(t, reeltest.Reel(t, append(append(env, st.Env...),
			"CAMERA_ADDRESS="+camera.Hostname(), "CAMERA_PORT="+camera.Port(), "CAMERA_PATH="+camera.Path, "CAMERA_USER=user",
			"CAMERA_PROTOCOLS=tcp+udp", "PRAVEGA_SCOPE=yard", "PRAVEGA_STREAM=gate", "FRAGMENT_DURATION_MS=1", "LOG_LEVEL=10",
			"PRAVEGA_RETENTION_POLICY_TYPE=days", "PRAVEGA_RETENTION_DAYS=7.5", "PRAVEGA_RETENTION_BYTES=-1",
			"HEALTH_CHECK_ENABLED=true", "HEALTH_CHECK_LISTEN="+health), "record"))
		return p
	}
	expectHealth := func(status int) {
		require.Equal(t, status, reeltest.Send(t, http.MethodGet, "http://"+health+"/ishealthy", "").Status)
	}

	wrong := record("CAMERA_PASSWORD=wrong-secret")
	wrong.Await(t, "wrong user name or password")
	expectHealth(http.StatusInternalServerError)
	wrong.Stop(t)
	require.NotContains(t, wrong.Stderr(), "wrong-secret")

	full := record("CAMERA_PASSWORD="+simulator.FaultPassword, "REEL_MIN_FREE=900PB")
	full.Await(t, "the disk is full .*state=store-error")
	expectHealth(http.StatusInternalServerError)
	full.Kill()

	right := record("CAMERA_PASSWORD=" + simulator.FaultPassword)
	right.Await(t, "state=recording")
	expectHealth(http.StatusOK)
	right.Stop(t)
	require.NotEmpty(t, stamps(t, st, "gate"))
}

func TestProbeAndBadCommandLines(t *testing.T) {
	t.Parallel()
	simulate := reeltest.Start(t, reeltest.Reel(t, []string{"CAMERA_FPS=25"}, "simulate", "--listen", "127.0.0.1:0"))
	camera := simulate.Await(t, `(rtsp://\S+)\n`)[1]
	report := reeltest.Output(t, reeltest.Reel(t, nil, "probe", "--wait", "60s", camera+"?audio=g726&fault=b-frames&key_frame_interval_max=25"))
	require.Regexp(t, `(?s)cannot play G726.*H\.264 320x180, 2[45]`, report)
	require.Contains(t, report, "B-frames: yes")

	closed, err := reeltest.FreeAddress()
	require.NoError(t, err)
	_, port, err := net.SplitHostPort(closed)
	require.NoError(t, err)
	secretURL := "rtsp://user:s3cret@" + closed + "/"
	for want, args := range map[string][]string{
		port + ": connection refused": {"probe", secretURL},
		"must start with rtsp://":     {"record", "http://user:s3cret@" + closed, "yard/gate"},
		"invalid scope name":          {"record", "yard/gate", secretURL},
		"belong to indexes":           {"record", secretURL, "yard/gate-index"},
		"scope/stream":                {"record", secretURL},
		"three slashes":               {"ls", "--store", "file://relative"},
		closed:                        {"ls", "--store", "tcp://" + closed},
		"RFC 3339":                    {"dump", "yard/gate", "--begin", "yesterday"},
	} {
		p := reeltest.Run(t, reeltest.Reel(t, nil, args...))
		require.NotZero(t, p.ProcessState.ExitCode(), args)
		require.NotContains(t, p.Stdout()+p.Stderr(), "s3cret")
		require.Regexp(t, strings.ReplaceAll(want, "scope name", "(scope|stream) name"), p.Stderr())
	}
}

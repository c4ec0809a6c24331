package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/simulator"
	"reel/video"
)

// awaitGone takes a process that nobody has reaped for gone too.
func awaitGone(t *testing.T, pid int) {
	reeltest.Eventually(t, "the process to end", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func awaitLog(t *testing.T, a *reeltest.Appliance, pipeline, pattern string) (match []string) {
	reeltest.Eventually(t, pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(a.Do(t, http.MethodGet, "/api/v1/scopes/yard/pipelines/"+pipeline+"/logs", "").Body)
		return match != nil
	})
	return match
}

func TestAPipelineCopiesARecordingWithThePlugin(t *testing.T) {
	t.Parallel()
	require.FileExists(t, filepath.Join(reeltest.Root(), "lib", "libgstpravega.so"), "run make test")
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		a := reeltest.Serve(t, st)
		a.Record(t, st.Scope, "gate", simulate(t, simulator.Config{}).URL())
		a.Apply(t, fmt.Sprintf(`
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: GStreamerPipeline
metadata: {name: mirror, namespace: %s}
spec:
  image: "{runtime: gstreamer-1.18.4}"
  livenessProbe: {enabled: false}
  env:
  - name: ENTRYPOINT
    value: >
      gst-launch-1.0 -v pravegasrc stream=%[1]s/gate start-mode=latest
      ! pravegasink stream=%[1]s/spare sync=false retention-type=days retention-days=1.0
  - {name: GST_DEBUG, value: "WARN,pravegasrc:LOG"}
  resources: {requests: {cpu: "0.1", memory: 200Mi}, limits: {cpu: "1.0", memory: 1Gi}}
  state: Running
`, st.Scope))
		reeltest.Eventually(t, "copied video", func() bool {
			return strings.Count(a.Do(t, http.MethodGet, "/scopes/"+st.Scope+"/streams/spare/m3u8", "").Body, "#EXTINF") > 1
		})
		a.Stop(t)
		assert.Subset(t, storedNumbers(t, st, st.Name("gate")), storedNumbers(t, st, st.Name("spare")))
		reader, err := video.OpenReader(t.Context(), st, st.Name("spare"))
		require.NoError(t, err)
		defer reader.Close()
		view, err := reader.View(t.Context())
		require.NoError(t, err)
		assert.Equal(t, view.Data.Tail, view.Last.Offset, "the pipeline was stopped in good order, so it closed its index")
	})
}

func TestWhatAPipelineIsGiven(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	st.Env = append(st.Env, "CAMERA_PASSWORD=withheld", "SOME_API_KEY=withheld", "pravega_client_auth_password=withheld")
	a := reeltest.Serve(t, st)
	a.Apply(t, secretManifest("yard", "login", cameraPassword)+
		pipelineManifest("yard", "env", "env", "- {name: LOGIN, valueFrom: {secretKeyRef: {name: login, key: password}}}", "- {name: GST_PLUGIN_PATH, value: /own}", "restartPolicy: OnFailure")+
		pipelineManifest("yard", "words", `printf <%s>\n ${WHO} $HOME;true`, "restartPolicy: OnFailure", "state: Stopped"))
	a.AwaitState(t, "yard", "pipelines", "env", "completed")
	var names []string
	log := reel(t, a, "", "logs", "pipeline/env", "-n", "yard")
	for _, match := range regexp.MustCompile(`(?m)^\S+ ([A-Za-z_]+)=\S*$`).FindAllStringSubmatch(log, -1) {
		names = append(names, match[1])
	}
	assert.Subset(t, []string{"PATH", "HOME", "PRAVEGA_CONTROLLER_URI", "PRAVEGA_SCOPE", "GST_PLUGIN_PATH", "GST_DEBUG_NO_COLOR", "LOGIN"}, names)
	assert.Contains(t, log, st.Env[0])
	assert.Contains(t, log, "LOGIN=xxxxx")
	assert.Regexp(t, `GST_PLUGIN_PATH=/own:\S*/lib\n`, log)

	assert.Contains(t, refused(t, a, "", "start", "pipeline/words", "-n", "yard"), "${WHO} has no value")
	reel(t, a, "", "start", "pipeline/words", "WHO=two words", "-n", "yard")
	a.AwaitState(t, "yard", "pipelines", "words", "completed")
	assert.Regexp(t, `<two words>\n\S+ <\$HOME;true>`, reel(t, a, "", "logs", "pipeline/words", "-n", "yard"))

	operator := []string{"Authorization", "Bearer " + a.NewToken(t, "yard", "admin")}
	assert.Equal(t, http.StatusForbidden, reeltest.Send(t, http.MethodPost, a.URL+"/api/v1/apply", secretManifest("yard", "login", "other"), operator...).Status)
	assert.Equal(t, http.StatusForbidden, reeltest.Send(t, http.MethodPost, a.URL+"/api/v1/apply", pipelineManifest("yard", "own", "true"), operator...).Status)
	camera := reeltest.CameraManifest("yard", "own", "rtsp://"+closedPort(t)+"/", "secret: login")
	for path, method := range map[string]string{"apply": http.MethodPost, "scopes/yard/probe": http.MethodPost, "scopes/yard/cameras/own": http.MethodPut} {
		assert.Contains(t, reeltest.Send(t, method, a.URL+"/api/v1/"+path, camera, operator...).Body, "pipeline yard/env uses secret yard/login", path)
	}
	a.Apply(t, camera)
}

func TestPipelinesAreRestartedProbedAndStoppedWithTheirChildren(t *testing.T) {
	t.Parallel()
	script := filepath.Join(t.TempDir(), "parent.sh")
	require.NoError(t, os.WriteFile(script, []byte("(trap '' TERM; exec sleep 600) &\necho child $!\nwait\n"), 0o600))
	const probe = "livenessProbe: {enabled: true, initialDelaySeconds: %d, periodSeconds: 0.2, timeoutSeconds: 60, failureThreshold: 2}"
	a := reeltest.Serve(t, reeltest.Folder(t))
	a.Apply(t, pipelineManifest("yard", "typo", "gst-launch-1.0 nosuchelement")+pipelineManifest("yard", "absent", "no-such-program")+
		pipelineManifest("yard", "parent", "sh "+script)+pipelineManifest("yard", "deaf", "sleep 600", fmt.Sprintf(probe, 0))+
		pipelineManifest("yard", "well", "reel record "+simulate(t, simulator.Config{}).URL()+" yard/gate", fmt.Sprintf(probe, 90)))

	assert.Contains(t, a.AwaitState(t, "yard", "pipelines", "typo", "failed"), `no element "nosuchelement"`)
	assert.Contains(t, a.AwaitState(t, "yard", "pipelines", "absent", "failed"), "executable file not found")
	awaitLog(t, a, "absent", `restartIn=500ms.*restartIn=1s.*restartIn=2s`)
	assert.Contains(t, a.AwaitState(t, "yard", "pipelines", "deaf", "failed"), "the liveness probe failed 2 times")
	awaitLog(t, a, "deaf", `msg=started.*msg=started`)
	a.AwaitState(t, "yard", "pipelines", "well", "running")
	assert.Zero(t, statusOf(t, a, "yard", "pipelines", "well").Process.Restarts)

	sick := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "refused "+cameraPassword, http.StatusInternalServerError)
	}))
	defer sick.Close()
	a.Apply(t, pipelineManifest("yard", "sick", "sleep 600", "- {name: PASSWORD, value: "+cameraPassword+"}",
		strings.Replace(fmt.Sprintf(probe, 0), "{", "{port: "+strings.TrimPrefix(sick.URL, "http://127.0.0.1:")+", ", 1)))
	assert.Contains(t, a.AwaitState(t, "yard", "pipelines", "sick", "failed"), "refused xxxxx")

	child, err := strconv.Atoi(awaitLog(t, a, "parent", `child (\d+)`)[1])
	require.NoError(t, err)
	reel(t, a, "", "stop", "pipeline/parent", "-n", "yard")
	awaitGone(t, child)
	a.Stop(t)
}

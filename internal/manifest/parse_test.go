package manifest_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/internal/manifest"
	"reel/retention"
	"reel/store"
)

func parse(text string) ([]*manifest.Resource, error) {
	return manifest.Parse([]manifest.File{{Name: "in.yaml", Text: []byte(text)}}, "")
}

func mustParse(t require.TestingT, text string) ([]*manifest.Resource, manifest.Set) {
	resources, err := parse(text)
	require.NoError(t, err)
	all := manifest.Set{}
	for _, resource := range resources {
		all[resource.ID()] = resource
	}
	return resources, all
}

func load(t *testing.T, path string) []*manifest.Resource {
	files, err := manifest.Read([]string{path}, nil)
	require.NoError(t, err)
	resources, err := manifest.Parse(files, "")
	require.NoError(t, err)
	return resources
}

func camera(spec string) string {
	return "kind: CameraRecorderPipeline\nmetadata: {name: gate}\nspec:\n  " + strings.ReplaceAll(spec, "\n", "\n  ") + "\n"
}

func pipeline(command, more string) string {
	return fmt.Sprintf("kind: GStreamerPipeline\nmetadata: {name: job}\nspec:\n  env:\n  - {name: ENTRYPOINT, value: %q}\n  %s\n", command, more)
}

const anyCamera = "camera: {url: \"rtsp://127.0.0.1/a\"}\n"

func TestACameraBecomesItsRecorder(t *testing.T) {
	text, err := os.ReadFile("testdata/yard.yaml")
	require.NoError(t, err)
	resources, all := mustParse(t, string(text))
	configs, err := resources[1].Recorders(all)
	require.NoError(t, err)
	require.Len(t, configs, 1)
	config := configs[0]
	assert.Equal(t, "rtsp://127.0.0.1:8554/live/main", config.Camera.URL.String())
	assert.Equal(t, []string{"watcher", "0123"}, []string{config.Camera.User, config.Camera.Password})
	assert.Equal(t, store.Name{Scope: "default", Stream: "north"}, config.Stream)
	assert.Equal(t, retention.Policy{MaxAge: 180 * time.Hour, MaxBytes: 2e9}, config.Retention)
	assert.True(t, config.Audio)
	assert.Empty(t, resources[1].Warnings(all))
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	want, err := json.Marshal(load(t, "testdata/yard.yaml"))
	require.NoError(t, err)
	paths, err := filepath.Glob("testdata/variants/[a-z]*")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		got, err := json.Marshal(load(t, path))
		require.NoError(t, err)
		assert.JSONEq(t, string(want), string(got), path)
	}
}

func TestEnvAndTheSmallStream(t *testing.T) {
	resources, all := mustParse(t, "kind: Secret\nmetadata: {name: s}\ndata: {username: YQo=, password: Ygo=}\n---\n"+camera(`camera: {address: "::1", path: "a?x=1", subPath: "/u@127.0.0.2/b", secret: s, audio: true}
env: [{name: CAMERA_PROTOCOLS, value: udp}, {name: BUFFER_SIZE_MB, value: 7}, {name: GST_DEBUG, value: "WARN,pravegasink:LOG"}, {name: COLOUR, value: red}]`))
	configs, err := resources[1].Recorders(all)
	require.NoError(t, err)
	require.Len(t, configs, 2)
	assert.Equal(t, "rtsp://[::1]:554/a?x=1", configs[0].Camera.URL.String())
	assert.Equal(t, "rtsp://[::1]:554/u@127.0.0.2/b", configs[1].Camera.URL.String(), "a path must not change the host")
	assert.Equal(t, "gate-sub", configs[1].Stream.Stream)
	assert.False(t, configs[1].Audio)
	for _, config := range configs {
		assert.Equal(t, "a b", config.Camera.User+" "+config.Camera.Password, "echo's line break is no part of a login")
		assert.True(t, config.Camera.UDP)
		assert.EqualValues(t, 7<<20, config.BufferSize)
	}
	level, err := resources[1].LogLevel()
	require.NoError(t, err)
	assert.Equal(t, slog.LevelDebug, level)
	require.Len(t, resources[1].Warnings(all), 1)
	assert.ErrorContains(t, resources[1].Warnings(all)[0], "COLOUR has no effect")
}

func TestAnchorsAndMerges(t *testing.T) {
	resources, _ := mustParse(t, `
- {kind: CameraRecorderPipeline, metadata: {name: a}, spec: {camera: &usual {address: 127.0.0.1, path: /a}}}
- {kind: CameraRecorderPipeline, metadata: {name: b}, spec: {camera: {<<: *usual, path: /b}}}`)
	assert.Equal(t, &manifest.Camera{Address: "127.0.0.1", Path: "/b"}, resources[1].Spec.Camera)
}

func TestAMistakeNamesFileFieldAndFix(t *testing.T) {
	const secret = "kind: Secret\nmetadata: {name: s}\n"
	policy := func(fields string) string { return camera(anyCamera + "pravega: {retentionPolicy: {" + fields + "}}") }
	for text, want := range map[string]string{
		camera("camera:\n  hostname: a"):                        "in.yaml:5: camera gate: spec.camera.hostname: is not a known field: check its spelling and indentation (here belong url, address,",
		camera("camera:\n  address: a\n  port: 55x"):            `in.yaml:6: camera gate: spec.camera.port: "55x" is not a port`,
		camera("camera:\n  path: /a"):                           "in.yaml:4: camera gate: spec.camera.address: is missing",
		camera("camera: {address: \"u:hunter2@a\"}"):            "spec.camera.address: must be a host name",
		camera("camera: {url: \"http://u:hunter2@a\"}"):         "spec.camera.url: a camera's URL must start with rtsp://",
		camera("camera: {url: \"rtsp://a\", port: 1}"):          "remove either it or them",
		camera("camera: {url: \"rtsp://a\", audio: maybe}"):     `"maybe" is not true or false`,
		camera(anyCamera + anyCamera):                           "spec.camera: is given twice",
		camera(anyCamera + "state: Paused"):                     "use Running or Stopped",
		camera(anyCamera + "image: example/own:1"):              "can run only on Kubernetes",
		camera(anyCamera + "replicas: 2"):                       "spec.replicas: must be 1",
		camera(anyCamera + "pravega: {stream: a-index}"):        "belong to indexes",
		camera(anyCamera + "pravega: {stream: yard/a}"):         "its scope is metadata.namespace",
		camera(anyCamera + "env: {LOG_LEVEL: debug}"):           "spec.env: must be a list",
		camera(anyCamera + "env: [{name: PRAVEGA_STREAM}]"):     "use spec.pravega.stream",
		camera(anyCamera) + "---\n" + camera(anyCamera):         "in.yaml:8: camera gate: metadata.name: is already used at in.yaml:1",
		policy("retentionDays: 7"):                              "retentionPolicyType: is missing",
		policy("retentionPolicyType: days"):                     "needs a number of days",
		policy(`retentionDays: "7,5"`):                          `"7,5" is not a number such as 7 or 7.5`,
		policy("retentionDays: .inf"):                           "is not a number",
		policy(`retentionBytes: "1,500"`):                       "is not a size",
		policy("retentionPolicyType: bytes, retentionBytes: 5"): "as in 5MiB",
		camera(anyCamera + "env: [{name: CAMERA_PROTOCOLS, valueFrom: {secretKeyRef: {name: s, key: password}}}]"): "takes only CAMERA_USER",
		secret + "data: {password: hunter2}":         "data.password: is not text in base64",
		secret + "stringData: {password:hunter2}":    "with a space after the colon",
		secret + "stringData:\n  password: #hunter2": "stringData.password: has no value",
		secret + "stringData:\n  password: !hunter2": "put the value in quotes",
		secret + "stringData:\n  password: *hunter2": "takes for an alias",
		secret + "stringData:\n\tpassword: hunter2":  "in.yaml: line 4",
		secret:                                   "stringData: is missing",
		"kind: Deployment\nspec: {template: {}}": `in.yaml:1: kind: "Deployment" is not supported`,
		" \n":                                    "in.yaml: the manifest is empty",
		"kind:\u00a0Secret\nmetadata: {}":        "no-break spaces",
		"hunter2":                                "must hold fields",
		pipeline(" ", ""):                        "has no command",
		pipeline("echo ${WHO}", ""):              "${WHO} has no value",
		pipeline("echo", "arguments: {WHO: me}"): "has no ${WHO} to fill in",
		camera(anyCamera + "env: [{name: TIMESTAMP_SOURCE, value: sun}]"): "spec.env[0]: TIMESTAMP_SOURCE:",
	} {
		_, err := parse(text)
		if assert.ErrorContains(t, err, want, text) {
			assert.ErrorIs(t, err, store.ErrInvalid)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	manual, err := os.ReadFile("../../docs/manifests.md")
	require.NoError(t, err)
	examples := strings.Split(string(manual), "```yaml")[1:]
	require.NotEmpty(t, examples)
	for _, example := range examples {
		text, _, _ := strings.Cut(example, "```")
		resources, _ := mustParse(t, text)
		assert.NotEmpty(t, resources)
	}
}

func TestLimits(t *testing.T) {
	bomb := "kind: Secret\nstatus:\n  l0: &l0 {a: b}\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("  l%d: &l%[1]d {<<: [*l%d, *l%[2]d, *l%[2]d]}\n", i, i-1)
	}
	_, err := parse(bomb + "stringData: *l29")
	assert.ErrorContains(t, err, "with its aliases expanded")
	_, err = parse("kind: Secret\nstringData: &self {<<: *self}")
	assert.ErrorContains(t, err, "with its aliases expanded")
	_, err = parse(strings.Repeat("---\nkind: Secret\n", manifest.MaxResources+1))
	assert.ErrorContains(t, err, "apply them in parts")
	_, err = manifest.Read([]string{"-"}, strings.NewReader(strings.Repeat("#", manifest.MaxSize+1)))
	assert.ErrorIs(t, err, store.ErrTooLarge)
}

func TestAFolderIsReadWithoutItsHiddenCopies(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"a.yaml", "more/b.YML", "notes.txt", ".a.yaml", "..data/a.yaml"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(strings.Replace(camera(anyCamera), "gate", name[:1], 1)), 0o600))
	}
	assert.Len(t, load(t, folder), 2)
}

func TestAnArgumentStaysOneWord(t *testing.T) {
	resources, _ := mustParse(t, pipeline("gst-launch-1.0 src a=${A} ! pravegasink sync=false stream=${PRAVEGA_SCOPE}/${B} ! pravegasink stream=far/away controller=tcp://127.0.0.1:1",
		`arguments: {A: "x ! y ${B}", B: copy}`))
	assert.Equal(t, "a=x ! y ${B}", resources[0].Command(nil)[2])
	assert.Equal(t, []store.Name{{Scope: "default", Stream: "copy"}}, resources[0].Streams())
}

func TestMaskingHidesEveryPasswordAndComesUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := "Zq" + rapid.StringMatching(`[!-~]{0,8}`).Draw(t, "password") + "Zq"
		text := rapid.SampledFrom([]string{
			fmt.Sprintf("kind: Secret\nmetadata: {name: s}\nstringData: {any: %q}", password),
			camera(fmt.Sprintf("camera: {url: %q}", "rtsp://user:"+password+"@127.0.0.1/a")),
			camera(fmt.Sprintf("%senv: [{name: CAMERA_PASSWORD, value: %q}]", anyCamera, password)),
			camera("camera: {address: a, path: \"/a?user=u&password=ZqZq\"}"),
			pipeline("gst-launch-1.0 rtspsrc location=rtsp://u:ZqZq@a/b user-pw=ZqZq", ""),
			pipeline("gst-launch-1.0 rtspsrc location=rtsp://ada@example.com:ZqZq@a/b", ""),
			pipeline("gst-launch-1.0 rtspsrc location=rtsp://u:${A}@a/b user-pw=${B}", fmt.Sprintf("arguments: {A: %q, B: %[1]q}", password)),
		}).Draw(t, "manifest")
		resources, _ := mustParse(t, text)
		shown, err := json.Marshal(resources[0].Masked())
		require.NoError(t, err)
		require.NotContains(t, string(shown), "Zq")

		sentBack, _ := mustParse(t, string(shown))
		restored, err := sentBack[0].Unmasked(resources[0])
		require.NoError(t, err)
		require.True(t, restored.Equal(resources[0]))
		_, err = sentBack[0].Unmasked(nil)
		require.ErrorContains(t, err, "in place of a password")
	})
}

func TestAMaskIsNeverTakenForAPassword(t *testing.T) {
	former, _ := mustParse(t, pipeline("src location=rtsp://u:old@a/b user-pw=x${B}", "arguments: {B: old}"))
	for command, want := range map[string]string{
		"src location=rtsp://u:xxxxx@a/b user-pw=new":   "in place of a password",
		"src location=rtsp://u:xxxxx@a/b user-pw=xxxxx": "${B} has no value",
	} {
		edited, _ := mustParse(t, pipeline(command, ""))
		_, err := edited[0].Unmasked(former[0])
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range []string{"testdata/yard.yaml", "testdata/variants/list.json"} {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(text))
	}
	f.Add(pipeline("a ${B} ! pravegasink stream=a/b", "arguments: &x {B: c}\n  livenessProbe: {enabled: on, periodSeconds: 1}"))
	f.Fuzz(func(t *testing.T, text string) {
		resources, err := parse(text)
		if err != nil {
			require.ErrorIs(t, err, store.ErrInvalid)
		}
		for _, resource := range resources {
			require.True(t, resource.Clone().Equal(resource))
			require.Equal(t, resource.ID(), resource.Masked().ID())
			for _, stream := range resource.Streams() {
				require.NoError(t, stream.Validate())
			}
		}
	})
}

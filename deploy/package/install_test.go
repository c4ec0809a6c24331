package packaging

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/adapter/adaptertest"
	"reel/internal/reeltest"
	"reel/internal/version"
	"reel/simulator"
)

// isolatedVariable tells the test that it is in its namespaces.
const isolatedVariable = "REEL_TEST_ISOLATED"

// TestInstalling really installs Reel, as root, in namespaces where the system's folders are overlays.
func TestInstalling(t *testing.T) {
	t.Parallel()
	if os.Getenv(isolatedVariable) == "" {
		runInNamespaces(t)
		return
	}
	require.Equal(t, 1, os.Getpid(), "%s must not be set by hand", isolatedVariable)
	restoring := restoreFromAnotherMachine(t)
	isolate(t)
	// A clone at the checkout's own path is built from the same cache entries.
	sh(t, `cd "$SCRATCH"; git init -q --bare origin; git --git-dir origin --work-tree "$CHECKOUT" add --all
		git --git-dir origin --work-tree "$CHECKOUT" -c user.name=test -c user.email=test@localhost commit -q -m test
		git clone -q "file://$SCRATCH/origin" clone; cp -r "$CHECKOUT/player/node_modules" clone/player; cp "$CHECKOUT/bin/test-broker" .
		mount --bind clone "$CHECKOUT"`)
	sh(t, `make -C "$CHECKOUT" install dist; cp -r "$CHECKOUT/dist" "$SCRATCH"; mount -t tmpfs away "$CHECKOUT"`)

	t.Run("MakeInstall", func(t *testing.T) {
		checkInstallation(t, "/usr/local")
		sh(t, `umount "$CHECKOUT"; make -C "$CHECKOUT" uninstall; mount -t tmpfs away "$CHECKOUT"; rm -r /etc/reel`)
		assert.Empty(t, sh(t, `find /usr/local/{bin,lib,share} /usr/lib/*/gstreamer-1.0 -maxdepth 3 -name 'reel*' -o -name '_reel' -o -name '*pravega*'`))
	})
	t.Run("Tarball", func(t *testing.T) {
		assert.Contains(t, sh(t, `tar -xzf dist/*.tar.gz; PREFIX=$HOME/.local reel-*/install.sh; gst-inspect-1.0 pravega`), "/.local/share/gstreamer-1.0/plugins/")
		assert.NoDirExists(t, os.Getenv("HOME")+"/.local/share/reel", "that folder is for the user's video")
		assert.Empty(t, sh(t, `PREFIX=$HOME/.local reel-*/install.sh uninstall; find "$HOME/.local" ! -type d; rm -r reel-*`))
	})
	t.Run("Deb", func(t *testing.T) {
		sh(t, `dpkg -i dist/*.deb >&2; dpkg --verify reel; test -L /etc/systemd/system/multi-user.target.wants/reel.service`)
		checkInstallation(t, "/usr")
		checkService(t, restoring)
	})
}

func runInNamespaces(t *testing.T) {
	_, err := adaptertest.Program()
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	words := []string{"unshare", "--mount", "--pid", "--kill-child", "--mount-proc", "env", "-i",
		isolatedVariable + "=1", "PATH=" + os.Getenv("PATH") + ":/usr/local/bin:/usr/sbin:/sbin", "GOPROXY=off"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		words = append(words, name+"="+strings.TrimSpace(reeltest.Output(t, exec.Command("go", "env", name))))
	}
	if os.Geteuid() != 0 {
		words = slices.Insert(words, 0, "sudo")
	}
	output, err := exec.Command(words[0], append(words[1:], self, "-test.run=^TestInstalling$", "-test.v", "-test.timeout=14m")...).CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
}

// isolate also hides any systemd, and any Reel that the machine has.
func isolate(t *testing.T) {
	const scratch = "/run/reel-test"
	require.NoError(t, syscall.Mount("run", "/run", "tmpfs", 0, "mode=755"))
	for name, value := range map[string]string{"SCRATCH": scratch, "HOME": scratch + "/home", "CHECKOUT": reeltest.Root()} {
		require.NoError(t, os.Setenv(name, value))
	}
	require.NoError(t, os.MkdirAll(scratch+"/home", 0o755))
	require.NoError(t, os.Chdir(scratch))
	for _, folder := range []string{os.Getenv("GOCACHE"), "/usr", "/etc", "/var"} {
		upper, work := filepath.Join(scratch, "upper", folder), filepath.Join(scratch, "work", folder)
		require.NoError(t, os.MkdirAll(upper, 0o755))
		require.NoError(t, os.MkdirAll(work, 0o755))
		require.NoError(t, syscall.Mount("overlay", folder, "overlay", 0, "lowerdir="+folder+",upperdir="+upper+",workdir="+work))
	}
	sh(t, "dpkg --purge reel; rm -rf /var/lib/reel /etc/reel")
}

// sh runs a script that must succeed. Unlike reeltest's, it has no time limit, as it may compile.
func sh(t *testing.T, script string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.Command("bash", "-euo", "pipefail", "-c", script)
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s%s", script, output, &complaints)
	return string(output)
}

func checkInstallation(t *testing.T, prefix string) {
	assert.Contains(t, sh(t, prefix+"/bin/reel --version"), "reel "+version.Number)
	sh(t, prefix+"/bin/reel-detect --help; "+prefix+"/bin/reel-operator --help")
	assert.Contains(t, sh(t, "gst-inspect-1.0 pravega"), "pravegasink")
	assert.Empty(t, sh(t, "systemd-analyze verify --man=no "+prefix+"/lib/systemd/system/reel.service 2>&1"))
	sh(t, "systemd-analyze security --offline=true --threshold=20 "+prefix+"/lib/systemd/system/reel.service")
	assert.Equal(t, "complete -o default -C 'reel' reel\n--rtsp-listen\n",
		sh(t, ". "+prefix+"/share/bash-completion/completions/reel; complete -p reel; COMP_LINE='reel serve --rt' reel"))
	// A copy of the adapter, as in DeepStream's folder, finds the plugin by itself.
	assert.Contains(t, sh(t, "cp "+prefix+`/lib/reel/libnvds_pravega_proto.so .
		printf '%s\n' 'load|./libnvds_pravega_proto.so' 'connect|./topics|-' 'send|yard/seen|text' 'parse|pravegasrc' runtimes | ./test-broker`), "send 0\nparse\nruntimes 1")

	demo := reeltest.Start(t, exec.Command(prefix+"/bin/reel", "demo", "--listen", "127.0.0.1:0"))
	ready := demo.Await(t, `(?s)cameras at (\S+)\. .*(export REEL_STATE_DIR.*?)\n`)
	assert.Equal(t, http.StatusOK, reeltest.Send(t, http.MethodGet, ready[1]+"/assets/app/main.js", "").Status)
	reeltest.Eventually(t, "the demo to record", func() bool { return strings.Contains(sh(t, ready[2]+"; reel get -A"), " recording") })
	demo.Stop(t)
}

// startService does what the unit asks of systemd, less the sandbox.
func startService(t *testing.T) *reeltest.Process {
	unit := sh(t, "cat /usr/lib/systemd/system/reel.service")
	setting := func(name string) string {
		return regexp.MustCompile(`(?m)^` + name + `=(.*)`).FindStringSubmatch(unit)[1]
	}
	service := reeltest.Start(t, exec.Command("setpriv", "--reuid", setting("User"), "--regid", setting("Group"), "--init-groups", "--reset-env", "--pdeathsig", "keep",
		"sh", "-ac", ". "+setting("EnvironmentFile")+"; umask "+setting("UMask")+"; exec "+setting("ExecStart")))
	service.Await(t, "serving at")
	return service
}

// restoreFromAnotherMachine is the manual's script for a backup in which the user reel has another number.
func restoreFromAnotherMachine(t *testing.T) string {
	script := "systemctl() { :; }; mkdir /mnt/backup\n" + reeltest.ManualExample(t, "backup.md", "Back up the video") +
		"chown -R 4321:4321 /mnt/backup\n" + reeltest.ManualExample(t, "backup.md", "Restore the video")
	return strings.ReplaceAll(script, "/mnt/", "$SCRATCH/")
}

func checkService(t *testing.T, restoring string) {
	sh(t, `printf '%s\n' REEL_LISTEN=127.0.0.1:0 'REEL_RTSP_LISTEN="off"' >>/etc/reel/reel.env; useradd --groups reel --create-home --home-dir $SCRATCH/member member; useradd stranger`)
	service := startService(t)
	require.NoError(t, os.WriteFile("gate.yaml", []byte(reeltest.CameraManifest("yard", "gate", startCamera(t, simulator.Config{}))), 0o600))
	awaitRecording := func() {
		reeltest.Eventually(t, "the camera to be recorded", func() bool { return strings.Contains(sh(t, "reel get -n yard"), " recording") })
	}
	assert.Equal(t, 1, strings.Count(sh(t, "reel apply -f gate.yaml"), "gate"))
	awaitRecording()
	link := regexp.MustCompile(`http\S+`).FindString(sh(t, "reel sign-in"))
	assert.NotEmpty(t, reeltest.Send(t, http.MethodGet, link, "").Header.Get("Set-Cookie"))

	// What root and the group's members create, the service must be able to change.
	as := func(user string) string {
		return "setpriv --reuid " + user + " --regid " + user + " --init-groups --reset-env "
	}
	sh(t, "reel create dock/ramp")
	sh(t, as("member")+`bash -ec 'eval "$(reel env)"; export GST_REGISTRY=/dev/null GST_REGISTRY_FORK=no GST_PLUGIN_SYSTEM_PATH=
		gst-launch-1.0 -q pravegasrc stream=yard/gate end-mode=latest ! pravegasink stream=dock/copy sync=false'`)
	sh(t, as("reel")+"sh -ec 'reel check dock/copy; reel rm dock/ramp dock/copy'")
	const message = `{"@timestamp": "2001-02-03T04:00:00Z", "sensor": {"id": "gate"}, "object": {"id": "7", "person": {},` +
		`"bbox": {"topleftx": 1, "toplefty": 2, "bottomrightx": 30, "bottomrighty": 40}}}`
	sh(t, `umask 077; printf '%s\n' 'load|./libnvds_pravega_proto.so' 'connect|file:///var/lib/reel/store|-' 'send|yard/gate-events|`+message+`' | ./test-broker`)
	for _, user := range []string{"root", "member", "reel"} {
		assert.Contains(t, sh(t, as(user)+"env XDG_DATA_HOME=$SCRATCH/none XDG_CACHE_HOME=$SCRATCH/member/"+user+" reel events yard/gate"), "person", user)
	}
	assert.Empty(t, sh(t, "find /var/lib/reel ! -user reel ! -group reel -o ! -user reel ! -perm -g=rw"))

	for _, user := range []string{"member", "stranger"} {
		assert.Contains(t, sh(t, "! "+as(user)+"reel sign-in 2>&1"), "use sudo")
	}
	assert.NotContains(t, sh(t, as("stranger")+"reel ls; ! "+as("stranger")+"ls /var/lib/reel"), "gate")
	assert.NotContains(t, sh(t, `mkdir -p own/reel; XDG_DATA_HOME=$PWD/own reel ls`), "gate", "data of one's own comes first")

	video, key := sh(t, "reel dump --raw yard/gate"), sh(t, "cat /var/lib/reel/secret.key")
	require.NotEmpty(t, video)
	sh(t, "dpkg -i dist/*.deb; grep REEL_LISTEN=127 /etc/reel/reel.env")
	service.Stop(t)
	sh(t, restoring)
	service = startService(t)
	awaitRecording()
	service.Stop(t)

	sh(t, "cp /usr/bin/reel .; dpkg --purge reel")
	assert.Empty(t, sh(t, `find /etc /usr/bin /usr/lib/systemd /usr/lib/*/gstreamer-1.0 -name 'reel*' -o -name '*pravega*'`))
	assert.Equal(t, key, sh(t, "cat /var/lib/reel/secret.key"))
	assert.True(t, strings.HasPrefix(sh(t, "./reel dump --raw --store /var/lib/reel/store yard/gate"), video), "the video has changed")
}

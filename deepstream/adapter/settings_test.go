package adapter

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

var quiet = slog.New(slog.DiscardHandler)

func TestAddresses(t *testing.T) {
	t.Setenv("PRAVEGA_CONTROLLER_URI", "")
	for address, want := range map[string]string{
		"":                    "tcp://127.0.0.1:9090",
		"tls://pravega ; 443": "tls://pravega:443",
		"pravega://pravega:9090?fixed_routing_key=k": "pravega://pravega:9090",
		"pravega;9090":                 "pravega:9090",
		"pravega;9090;yard/seen":       "pravega:9090",
		"::1;9090":                     "[::1]:9090",
		"tls://pravega;443":            "tls://pravega:443",
		"tcp://pravega:9090;yard/seen": "tcp://pravega:9090",
		"file:///srv/reel;yard/seen":   "file:///srv/reel",
		"/srv/what?":                   "/srv/what?",
	} {
		settings, err := ReadSettings(address, "", quiet)
		require.NoError(t, err)
		assert.Equal(t, want, settings.StoreURI, address)
	}
	t.Setenv("PRAVEGA_CONTROLLER_URI", "file:///srv/reel")
	settings, err := ReadSettings(";yard/seen", "", quiet)
	require.NoError(t, err)
	assert.Equal(t, "file:///srv/reel", settings.StoreURI)
}

func readConfig(t *testing.T, text string, logger *slog.Logger) (Settings, error) {
	path := filepath.Join(t.TempDir(), "broker.ini")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadSettings("/srv/reel", path, logger)
}

func TestConfigAsUsersSaveIt(t *testing.T) {
	const clean = "[message-broker]\nfixed-routing-key=gate#1;a\nkeycloak-file=/etc/key cloak.json\nallow-create-scope=false\n" +
		"start-mode=earliest\nmax-buffer=1MiB\ntimeout-seconds=2.5\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := Settings{StoreURI: "/srv/reel", KeycloakFile: "/etc/key cloak.json", RoutingKey: "gate#1;a", FromEarliest: true, MaxBuffer: 1 << 20, Timeout: 2500 * time.Millisecond}
	for name, text := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       utf16,
		"among others": "# sink\n[sink1]\nstart-mode=other\n" + clean + "[tracker]\nenable=1",
		"quoted": "[Message-Broker]\n; why\n  fixed-routing-key = \"gate#1;a\"\nKeycloak-File = '/etc/key cloak.json' # ours\nallow-create-scope = 0\n" +
			"start-mode = \"earliest\"  # all\nmax-buffer = 1048576\ntimeout-seconds = \"2.5\"",
	} {
		got, err := readConfig(t, text, quiet)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestConfigOfAnotherAdapterLeavesTheDefaults(t *testing.T) {
	var log bytes.Buffer
	got, err := readConfig(t, "[message-broker]\nproto-cfg = \"sasl.password=hunter2\"\nkeycloak-file=\n", slog.New(slog.NewTextHandler(&log, nil)))
	require.NoError(t, err)
	want, err := readConfig(t, "", quiet)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Contains(t, log.String(), "proto-cfg")
	assert.NotContains(t, log.String(), "hunter2")
}

func TestBadConfigs(t *testing.T) {
	for text, want := range map[string]string{
		`{"secret": "hunter2"}`:                    "neither [section], key=value nor a comment",
		"keycloak-file=/a":                         "put [message-broker] above them",
		"[message-broker]\nstart-mode=first":       "start-mode=first: use latest or earliest",
		"[message-broker]\nmax-buffer=64":          "at least 1KiB",
		"[message-broker]\ntimeout-seconds=NaN":    "use a number",
		"[message-broker]\nallow-create-scope=yes": "use true or false",
		strings.Repeat("#\n", 1<<20):               "larger than 1.0 MiB",
	} {
		_, err := readConfig(t, text, quiet)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "broker.ini")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("[message-broker]\nmax-buffer = \"1MiB\" # a\ntimeout-seconds=1\n")
	f.Fuzz(func(t *testing.T, text string) {
		settings := Settings{MaxBuffer: 1, Timeout: 1}
		if settings.read(strings.NewReader(text), quiet) == nil {
			assert.Positive(t, settings.MaxBuffer)
			assert.Positive(t, settings.Timeout)
		}
	})
}

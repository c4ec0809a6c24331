package playhead

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/store"
)

func TestParseURI(t *testing.T) {
	for uri, want := range map[string]map[string]string{
		"pravega:///yard/gate":               {"stream": "yard/gate"},
		"pravega://yard/gate":                {"stream": "yard/gate"},
		"pravega://127.0.0.1:9999/yard/gate": {"stream": "yard/gate", "controller": "tcp://127.0.0.1:9999"},
		"pravega:///yard/gate?controller=file:///srv/a%20b&end-mode=latest": {
			"stream": "yard/gate", "controller": "file:///srv/a b", "end-mode": "latest",
		},
		"pravega:///yard/gate?start-utc=2024-01-01T09:00:00+01:00": {
			"stream": "yard/gate", "start-utc": "2024-01-01T09:00:00+01:00", "start-mode": "timestamp",
		},
	} {
		got, err := ParseURI(uri)
		require.NoError(t, err, uri)
		assert.Equal(t, want, got)
	}
	for _, uri := range []string{"pravega://gate", "pravega:///a/b/c", "file:///a/b", "pravega://me:secret@host/a/b", "pravega:///a/b?keycloak-file=x"} {
		_, err := ParseURI(uri)
		require.Error(t, err, uri)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func FuzzParseURI(f *testing.F) {
	f.Add("pravega://host:1/yard/gate?start-mode=latest")
	f.Fuzz(func(t *testing.T, uri string) {
		if properties, err := ParseURI(uri); err == nil {
			_, err = store.ParseName(properties["stream"])
			require.NoError(t, err)
		}
	})
}

func FuzzProgramTables(f *testing.F) {
	padded := func(start string) []byte {
		return append([]byte(start), bytes.Repeat([]byte{0xff}, packetSize-len(start))...)
	}
	pat, pmt := padded("\x47\x40\x00\x10\x00\x00\xb0\x0d\x00\x01\xc1\x00\x00\x00\x01\xe0\x20"), padded("\x47\x40\x20\x10")
	f.Add(pat, pmt)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var tables programTables
		require.False(t, tables.add(first))
		if tables.add(second) {
			require.Equal(t, append(bytes.Clone(first), second...), tables.packets)
		}
	})
}

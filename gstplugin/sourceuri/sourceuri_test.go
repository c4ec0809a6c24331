package sourceuri

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/store"
)

func TestParse(t *testing.T) {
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
		got, err := Parse(uri)
		require.NoError(t, err, uri)
		assert.Equal(t, want, got)
	}
	for _, uri := range []string{"pravega://gate", "pravega:///a/b/c", "file:///a/b", "pravega://me:secret@host/a/b", "pravega:///a/b?keycloak-file=x"} {
		_, err := Parse(uri)
		require.Error(t, err, uri)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("pravega://host:1/yard/gate?start-mode=latest")
	f.Fuzz(func(t *testing.T, uri string) {
		if properties, err := Parse(uri); err == nil {
			_, err = store.ParseName(properties["stream"])
			require.NoError(t, err)
		}
	})
}

package watch

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/store/local"
	"reel/video"
)

// spoil damages the header of a frame in the only recording of a folder.
func spoil(t *testing.T, folder string, number int) {
	stamp, spoilt := binary.BigEndian.AppendUint64(nil, uint64(footage.Time(number))), 0
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, name))
		if at := bytes.Index(content, stamp); at >= 0 && bytes.Contains(content, []byte("moof")) {
			content[at-12], spoilt = 0xff, spoilt+1
			return os.WriteFile(filepath.Join(folder, name), content, 0o600)
		}
		return err
	}))
	require.Equal(t, 1, spoilt)
}

func TestAFeedSkipsDamage(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	st, err := local.Open(folder, local.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, st.Close()) })
	r := newRig(t, reeltest.Store{Store: st, Scope: "yard"}, video.Interval{})
	r.record("gate", [2]int{0, 120})
	for _, number := range []int{25, 60, 110} {
		spoil(t, folder, number)
	}
	for _, test := range []struct {
		order  command
		wanted []index.Time
	}{
		{command{At: footage.Time(0)}, timesOf([2]int{0, 25}, [2]int{40, 60}, [2]int{80, 110})},
		{command{At: footage.Time(65)}, timesOf([2]int{80, 110})},
		{command{At: footage.Time(40), KeysOnly: true}, []index.Time{footage.Time(40), footage.Time(80), footage.Time(100)}},
	} {
		c, order := r.connect(), test.order
		order.Type, order.Scope, order.Stream = "open", r.Scope, "gate"
		c.send(order)
		c.allowAll(0)
		_, times := c.until("idle")
		assert.Equal(t, test.wanted, times)
	}
}

package controller

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"reel/store"
)

func FuzzMessage(f *testing.F) {
	f.Add([]byte(withTags(segmentID(store.Name{Scope: "a", Stream: "b"}, 1<<32), []string{"video"})), "text", int64(-1))
	f.Add([]byte("\x0a\x7fshort"), "", int64(0))
	f.Fuzz(func(t *testing.T, input []byte, text string, number int64) {
		var m message
		if (codec{}).Unmarshal(input, &m) != nil {
			return
		}
		require.Equal(t, string(input), string(m))
		for field := protowire.Number(1); field < 5; field++ {
			for _, child := range m.list(field) {
				child.child(1).double(3) // Children are not checked, and must do no harm.
			}
			changed := m.without(field).withText(field, text).withInt(9, number)
			require.Len(t, changed.list(field), 1)
			require.Equal(t, text, changed.text(field))
			require.Equal(t, number, changed.integer(9))
			require.Equal(t, m.text(field+1), changed.text(field+1))
		}
	})
}

package mpegts

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzProgramTables(f *testing.F) {
	padded := func(start string) []byte {
		return append([]byte(start), bytes.Repeat([]byte{0xff}, PacketSize-len(start))...)
	}
	pat, pmt := padded("\x47\x40\x00\x10\x00\x00\xb0\x0d\x00\x01\xc1\x00\x00\x00\x01\xe0\x20"), padded("\x47\x40\x20\x10")
	f.Add(pat, pmt)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var tables Tables
		require.False(t, tables.Add(first))
		if tables.Add(second) {
			require.Equal(t, append(bytes.Clone(first), second...), tables.Packets)
		}
	})
}

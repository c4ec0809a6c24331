package hls

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzTableIn(f *testing.F) {
	f.Add([]byte{0x47, 0x40, 0, 0x31, 0xa6})
	f.Add([]byte{0x47, 0x40, 0x41, 0x11, 0, 0, 1})
	f.Fuzz(func(t *testing.T, start []byte) {
		packet := make([]byte, packetSize)
		copy(packet, start)
		if table, starts := tableIn(packet); starts && table == patTable {
			require.Equal(t, []byte{syncByte, 0x40, 0}, []byte{packet[0], packet[1] & 0x5f, packet[2]})
		}
	})
}

package rtpread

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/pion/rtp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// collector takes lines that start with R for messages.
type collector struct{ got []string }

func (c *collector) Packet(_ int, data []byte) { c.got = append(c.got, string(data)) }

func (c *collector) Message(data []byte) int {
	if data[0] != 'R' {
		return -1
	}
	size := bytes.IndexByte(data, '\n') + 1
	if size > 0 {
		c.got = append(c.got, string(data[:size]))
	}
	return size
}

func readAll(source io.Reader) ([]string, error) {
	var c collector
	reader := Interleaved{Source: source, Handler: &c}
	for {
		if _, err := reader.ReadOnce(); err != nil {
			return c.got, err
		}
	}
}

func TestSplittingDoesNotDependOnReadSizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var wire []byte
		var want []string
		for _, size := range rapid.SliceOfN(rapid.OneOf(rapid.IntRange(0, 50), rapid.Just(65535)), 1, 12).Draw(t, "sizes") {
			if packet := bytes.Repeat([]byte("$"), size); size > 0 {
				wire, want = append(binary.BigEndian.AppendUint16(append(wire, '$', 0), uint16(size)), packet...), append(want, string(packet))
			} else {
				wire, want = append(wire, "stray\x00Reply\n"...), append(want, "Reply\n")
			}
		}
		var pieces []io.Reader
		for len(wire) > 0 {
			n := rapid.IntRange(1, len(wire)).Draw(t, "piece")
			pieces, wire = append(pieces, bytes.NewReader(wire[:n])), wire[n:]
		}
		got, err := readAll(io.MultiReader(pieces...))
		require.ErrorIs(t, err, io.EOF)
		require.True(t, slices.Equal(want, got))
	})
}

func TestPolledSocketNeitherWaitsNorAllocates(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	camera, err := listener.Accept()
	require.NoError(t, err)
	socket, err := NewSocket(conn)
	require.NoError(t, err)
	require.NoError(t, socket.Poll())

	buffer := make([]byte, 100)
	require.Zero(t, testing.AllocsPerRun(10, func() { _, err = socket.Read(buffer) }))
	require.ErrorIs(t, err, ErrDrained)

	// Far less than the low-water mark must still come through.
	_, err = camera.Write([]byte("$\x00\x00\x02hi"))
	require.NoError(t, err)
	var c collector
	for reader := (Interleaved{Source: socket, Handler: &c}); len(c.got) == 0; <-NextTick() {
		require.NoError(t, reader.Drain())
	}
	require.Equal(t, []string{"hi"}, c.got)
	require.NoError(t, camera.Close())
}

func TestReorderer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.Uint16().Draw(t, "first")
		var got []int
		r := Reorderer{Deliver: func(p *Packet) {
			require.Equal(t, byte(p.Sequence), p.Payload[0])
			got = append(got, int(p.Sequence-first))
		}}
		want, payload := []int{0}, make([]byte, 1)
		add := func(n int) {
			payload[0] = byte(first + uint16(n))
			r.Add(&Packet{Sequence: first + uint16(n), Payload: payload})
		}
		add(0)
		for block := range 20 {
			arriving := rapid.SliceOfN(rapid.IntRange(1+10*block, 10+10*block), 1, 15).Draw(t, "arriving")
			for _, n := range arriving {
				add(n)
			}
			want = append(want, arriving...)
		}
		for range reorderTicks + 1 {
			r.Tick()
		}
		slices.Sort(want)
		require.Equal(t, slices.Compact(want), got)
	})
}

func FuzzPacket(f *testing.F) {
	f.Add([]byte("\xb1\xe0\x00\x01\x00\x00\x00\x02\x00\x00\x00\x03CSRC\x12\x34\x00\x01extnpayload\x00\x02"))
	f.Add([]byte("\x80\xc9\x00\x01ssrc\x80\xc8\x00\x06ssrcNTPtime!RTPt"))
	f.Fuzz(func(t *testing.T, data []byte) {
		FindSenderReport(data)
		var ours Packet
		var theirs rtp.Packet
		if ours.Parse(data) && theirs.Unmarshal(data) == nil && !theirs.Extension {
			require.Equal(t, Packet{theirs.Marker, theirs.PayloadType, theirs.SequenceNumber, theirs.Timestamp, theirs.SSRC, theirs.Payload}, ours)
		}
	})
}

func FuzzInterleaved(f *testing.F) {
	f.Add([]byte("$\x00\x00\x02hiReply\nstray$\x01\x00\x01x"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		wire = wire[:min(len(wire), 2000)]
		whole, _ := readAll(bytes.NewReader(wire))
		trickled, _ := readAll(iotest.OneByteReader(bytes.NewReader(wire)))
		require.Equal(t, whole, trickled)
	})
}

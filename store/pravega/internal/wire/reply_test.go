package wire

import (
	"bytes"
	"net"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
)

func frame(code Code, fields func(*encoder)) []byte {
	e := new(encoder).begin(int32(code))
	fields(e)
	e.end()
	return e.fields
}

var sampleFrames = [][]byte{
	frame(codeAppendSetup, func(e *encoder) { e.i64(1).str("s").raw(make([]byte, 16)).i64(7) }),
	frame(codeDataAppended, func(e *encoder) { e.raw(make([]byte, 16)).i64(2).i64(1).i64(1) }),
	frame(codeSegmentRead, func(e *encoder) { e.str("s").i64(0).raw([]byte{1, 0}).blob([]byte("data")).i64(1) }),
	frame(codeSegmentInfo, func(e *encoder) { e.i64(1).str("s").raw([]byte{1, 0, 0}).i64(0).i64(9).i64(3) }),
	frame(codeErrorMessage, func(e *encoder) { e.i64(1).str("s").str("why") }),
	frame(codeEntriesUpdated, func(e *encoder) { e.i64(1).length(2).i64(0).i64(40) }),
	frame(codeEntriesRead, func(e *encoder) {
		e.i64(1).str("s").length(1).key([]byte("k"), 5).length(5).blob([]byte("v")).blob([]byte("next"))
	}),
}

func TestShortRepliesAreRefusedAndLongerOnesRead(t *testing.T) {
	for _, whole := range sampleFrames {
		code, payload := Code(whole[3]), whole[headerSize:]
		reply, err := parseReply(code, payload)
		require.NoError(t, err)
		require.EqualValues(t, 1, reply.id)
		extended, err := parseReply(code, append(slices.Clone(payload), "a newer field"...))
		require.NoError(t, err)
		require.Equal(t, reply, extended)
		for size := range payload {
			_, err := parseReply(code, payload[:size])
			require.ErrorIs(t, err, errMalformed, "type %d cut to %d bytes", code, size)
		}
	}
}

func FuzzReadReply(f *testing.F) {
	for _, whole := range sampleFrames {
		f.Add(whole)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		reply, err := readReply(bytes.NewReader(input), new([headerSize]byte))
		if err != nil {
			return
		}
		defer reply.Release()
		size := len(reply.Data) + len(reply.Continuation) + 8*len(reply.Versions)
		for _, entry := range reply.Entries {
			size += 16 + len(entry.Key) + len(entry.Value)
		}
		require.Less(t, size, len(input), "a reply holds no more than was sent")
	})
}

// answer connects to a store that sends one reply to each request.
func answer(t *testing.T, replies ...[]byte) (*Conn, error) {
	near, far := net.Pipe()
	t.Cleanup(func() { far.Close() })
	go func() {
		for _, reply := range replies {
			if _, err := far.Read(make([]byte, 1000)); err == nil {
				_, _ = far.Write(reply) // The test sees any failure.
			}
		}
	}()
	return Handshake(t.Context(), near, "the-address")
}

func TestAnotherKindOfServerIsRecognised(t *testing.T) {
	_, err := answer(t, []byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorContains(t, err, "the-address: malformed reply")
}

func TestTokenRefusalThatNamesAnOffsetFailsTheRead(t *testing.T) {
	conn, err := answer(t,
		frame(codeHello, func(e *encoder) { e.i32(16).i32(5) }),
		frame(codeTokenRefused, func(e *encoder) { e.i64(4096).str("").i32(1) }))
	require.NoError(t, err)
	_, err = conn.Call(t.Context(), Read(Target{Segment: "s"}, 4096, 10, true))
	require.ErrorIs(t, err, ErrToken)
	require.ErrorIs(t, err, store.ErrUnavailable)
}

package quicktcp_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/nettest"

	"reel/internal/quicktcp"
)

func TestItBehavesAsAConnection(t *testing.T) {
	nettest.TestConn(t, func() (accepted, dialled net.Conn, stop func(), err error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, nil, err
		}
		defer listener.Close()
		if dialled, err = net.Dial("tcp", listener.Addr().String()); err == nil {
			accepted, err = quicktcp.Wrap(listener).Accept()
		}
		return accepted, dialled, func() { accepted.Close(); dialled.Close() }, err
	})
}

func TestRepliesOfEverySizeArriveWhole(t *testing.T) {
	content := make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Length", r.URL.RawQuery)
		quicktcp.Expect(r.Context(), size)
		_, _ = w.Write(content[:size])
	}))
	server.Listener, server.Config.ConnContext = quicktcp.Wrap(server.Listener), quicktcp.ConnContext
	server.Start()
	defer server.Close()
	for _, size := range []int{0, 1, 4096, 8192, 8193, 200_000, len(content), 7} {
		reply, err := server.Client().Get(server.URL + "?" + strconv.Itoa(size))
		require.NoError(t, err)
		body, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		require.True(t, bytes.Equal(content[:size], body), size)
	}
}

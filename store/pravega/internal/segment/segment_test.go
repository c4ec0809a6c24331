package segment

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"reel/store"
	"reel/store/pravega/internal/controller"
)

func TestSlowControllerStillRedirectsToTheNewHost(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, call grpc.ServerStream) error {
		time.Sleep(hostPatience * 3 / 2)
		return call.SendMsg(wrapperspb.String("new")) // As in a reply to getURI, the host is field 1.
	}))
	go func() { _ = server.Serve(listener) }() // until Stop
	defer server.Stop()
	dial := func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	config := controller.Config{Address: listener.Addr().String(), Dial: dial, ConnectTimeout: time.Minute}
	cluster, err := NewCluster(config, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer cluster.Close()

	s := cluster.Segment(store.Name{Scope: "a", Stream: "b"}, 0)
	s.host = "old:0"
	require.Eventually(t, func() bool {
		s.doubtHost()
		host, err := s.findHost(t.Context())
		return err == nil && host == "new:0"
	}, time.Minute, time.Millisecond)
}

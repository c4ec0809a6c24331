package main

import (
	"io"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// trickle stands in front of a camera as a 20 Mbit/s link does: it passes on two packets a millisecond.
func trickle(t *testing.T, cameraURL string) string {
	address, err := url.Parse(cameraURL)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func(camera string) {
		for recorder, err := listener.Accept(); err == nil; recorder, err = listener.Accept() {
			go relay(recorder, camera)
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	return address.String()
}

// relay ends when either side does; the benchmark notices missing video.
func relay(recorder net.Conn, address string) {
	defer recorder.Close()
	camera, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer camera.Close()
	go io.Copy(camera, recorder) //nolint:errcheck // the other direction ends too
	for packets := make([]byte, 2800); err == nil; time.Sleep(time.Millisecond) {
		var n int
		if n, err = camera.Read(packets); err == nil {
			_, err = recorder.Write(packets[:n])
		}
	}
}

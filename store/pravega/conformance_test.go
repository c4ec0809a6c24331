package pravega_test

import (
	"testing"

	"reel/store"
	"reel/store/pravega/pravegatest"
	"reel/store/storetest"
)

func TestConformance(t *testing.T) {
	server := pravegatest.Plain(t)
	storetest.Run(t, func(t *testing.T) store.Store { return server.Open(t) })
}

func TestConformanceWithTLSAndBasic(t *testing.T) {
	server := pravegatest.Secure(t)
	storetest.Run(t, func(t *testing.T) store.Store { return server.Open(t) })
}

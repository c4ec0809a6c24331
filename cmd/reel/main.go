// Command reel records cameras and plays them back.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"reel/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly end, and a later one kills. Supervisors
	// such as timeout send two at once, which must count as one.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Main carries out a command line as the whole process, and exits.
func Main(args []string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly end, and a later one kills. Supervisors
	// such as timeout send two at once, which must count as one.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(Run(ctx, args, os.Stdout, os.Stderr))
}

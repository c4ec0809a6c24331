// Command reel records cameras and plays them back.
package main

import (
	"os"

	"reel/internal/cli"
)

func main() { cli.Main(os.Args[1:]) }

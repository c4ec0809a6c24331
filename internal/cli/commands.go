package cli

// commands is the whole command line. Each command has a file of its own.
type commands struct {
	globals

	Serve serveCommand `cmd:"" group:"Appliance" help:"Run the appliance: cameras, pipelines, retention, the API and the web UI."`
	Demo  demoCommand  `cmd:"" group:"Appliance" help:"Run it with simulated cameras, and print a link that signs you in."`

	Record   recordCommand   `cmd:"" group:"Cameras" help:"Record one camera, with no server."`
	Probe    probeCommand    `cmd:"" group:"Cameras" help:"Say what a camera offers, or why it fails."`
	Simulate simulateCommand `cmd:"" group:"Cameras" help:"Run a simulated RTSP camera."`

	Create   createCommand   `cmd:"" group:"Streams" help:"Create a scope or an empty recording."`
	Ls       lsCommand       `cmd:"" group:"Streams" help:"List recordings."`
	Rm       rmCommand       `cmd:"" group:"Streams" help:"Delete a recording, or an empty scope."`
	Truncate truncateCommand `cmd:"" group:"Streams" help:"Delete a recording's oldest video."`
	Check    checkCommand    `cmd:"" group:"Streams" help:"Audit recordings, and mend them on request."`
	Dump     dumpCommand     `cmd:"" group:"Streams" help:"Print a recording's frames or records, or any stream's bytes."`
	Export   exportCommand   `cmd:"" group:"Streams" help:"Write a range of a recording as an ordinary MP4 file."`
	Env      envCommand      `cmd:"" group:"Streams" help:"Print the variables that point gst-launch-1.0 at Reel's plugin and store."`
}

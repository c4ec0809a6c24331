package cli

// commands is the whole command line. Each command has a file of its own.
type commands struct {
	globals

	Serve serveCommand `cmd:"" group:"Appliance" help:"Run the appliance: cameras, pipelines, retention, the API and the web UI."`
	Demo  demoCommand  `cmd:"" group:"Appliance" help:"Run it with simulated cameras, and print a link that signs you in."`

	Apply  applyCommand  `cmd:"" group:"Resources" help:"Create or change cameras, secrets and pipelines from manifests."`
	Get    getCommand    `cmd:"" group:"Resources" help:"List them, with their state."`
	Start  startCommand  `cmd:"" group:"Resources" help:"Start cameras or pipelines."`
	Stop   stopCommand   `cmd:"" group:"Resources" help:"Stop cameras or pipelines."`
	Delete deleteCommand `cmd:"" group:"Resources" help:"Delete cameras, secrets or pipelines. The video stays."`
	Logs   logsCommand   `cmd:"" group:"Resources" help:"Print the log of a camera or a pipeline."`

	SignIn signInCommand `cmd:"" group:"Access" help:"Print a link that signs a browser in."`
	Users  usersCommand  `cmd:"" group:"Access" help:"List, set or delete users."`
	Tokens tokensCommand `cmd:"" group:"Access" help:"List, create or delete tokens."`
	Link   linkCommand   `cmd:"" group:"Access" help:"Print a link that lets anyone watch one recording for a time."`
	Audit  auditCommand  `cmd:"" group:"Access" help:"Print who changed or exported what."`

	Record   recordCommand   `cmd:"" group:"Cameras" help:"Record one camera, with no server."`
	Probe    probeCommand    `cmd:"" group:"Cameras" help:"Say what a camera offers, or why it fails."`
	Simulate simulateCommand `cmd:"" group:"Cameras" help:"Run a simulated RTSP camera."`

	Detect detectCommand `cmd:"" group:"Detection" help:"Find and track objects in recordings, live or past."`
	Events eventsCommand `cmd:"" group:"Detection" help:"Search, count or follow what was detected, or send it to webhooks."`

	Create   createCommand   `cmd:"" group:"Streams" help:"Create a scope or an empty recording."`
	Ls       lsCommand       `cmd:"" group:"Streams" help:"List recordings."`
	Rm       rmCommand       `cmd:"" group:"Streams" help:"Delete a recording, or an empty scope."`
	Truncate truncateCommand `cmd:"" group:"Streams" help:"Delete a recording's oldest video."`
	Check    checkCommand    `cmd:"" group:"Streams" help:"Audit recordings, and mend them on request."`
	Dump     dumpCommand     `cmd:"" group:"Streams" help:"Print a recording's frames or records, or any stream's bytes."`
	Export   exportCommand   `cmd:"" group:"Streams" help:"Write a range of a recording as an ordinary MP4 file."`
	Import   importCommand   `cmd:"" group:"Streams" help:"Append MP4 files to a recording."`
	Env      envCommand      `cmd:"" group:"Streams" help:"Print the variables that point gst-launch-1.0 at Reel's plugin and store."`
}

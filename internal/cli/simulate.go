package cli

import "reel/simulator"

type simulateCommand struct {
	simulator.Config
}

func (c *simulateCommand) Run(in *invocation) error {
	server, err := simulator.Start(c.Config)
	if err != nil {
		return err
	}
	in.printf("%s\n", server.URL())
	<-in.ctx.Done()
	return server.Close()
}

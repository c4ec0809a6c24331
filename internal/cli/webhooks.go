package cli

import (
	"net/http"
	"time"

	"reel/internal/client"
	"reel/internal/standing"
)

type webhooksCommand struct {
	List   listWebhooksCommand  `cmd:"" default:"withargs" help:"List a scope's webhooks."`
	Set    setWebhookCommand    `cmd:"" help:"Post each new object that matches to a URL."`
	Delete deleteWebhookCommand `cmd:"" help:"Delete a webhook."`
}

type listWebhooksCommand struct {
	Scope string `arg:""`
	listFlags
	remoteFlags
}

func (c *listWebhooksCommand) Run(in *invocation) error {
	var webhooks []standing.Webhook
	if err := c.call(in, http.MethodGet, client.Path("scopes", c.Scope, "webhooks"), nil, &webhooks); err != nil {
		return err
	}
	return printRows(in, c.listFlags, webhooks, "NAME\tHOST\tQUERY\tCREATED", func(w standing.Webhook) []any {
		return []any{w.Name, w.Host, printable(w.Query), w.Created.Format(time.RFC3339)}
	})
}

type namedWebhook struct {
	Name streamName `arg:"" name:"scope/name"`
	remoteFlags
}

func (w namedWebhook) path() string {
	return client.Path("scopes", w.Name.Scope, "webhooks", w.Name.Stream)
}

type setWebhookCommand struct {
	namedWebhook
	URL string `name:"url" required:"" help:"Where to post. The variable keeps a secret in it out of the process list." env:"REEL_EVENTS_URL"`
	filterFlags
	Stream []string `help:"Only these event streams." placeholder:"NAME"`
}

func (c *setWebhookCommand) Run(in *invocation) error {
	values := c.values()
	values["stream"] = c.Stream
	return c.call(in, http.MethodPut, c.path(), standing.Request{URL: c.URL, Query: values.Encode()}, nil)
}

type deleteWebhookCommand struct{ namedWebhook }

func (c *deleteWebhookCommand) Run(in *invocation) error {
	return c.call(in, http.MethodDelete, c.path(), nil, nil)
}

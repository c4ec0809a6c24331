package api

import (
	"fmt"

	"reel/internal/standing"
	"reel/store"
)

func (r request) webhookName() store.Name {
	return store.Name{Scope: r.Param("scope"), Stream: r.Param("name")}
}

func (r request) listWebhooks() error {
	found, err := r.Webhooks.List(r.Request.Context(), r.Param("scope"))
	if err != nil {
		return err
	}
	return r.reply(found)
}

func (r request) putWebhook() error {
	var body standing.Request
	if err := readJSON(r.Context, &body); err != nil {
		return err
	}
	made, err := r.Webhooks.Put(r.Request.Context(), r.webhookName(), body)
	if err != nil {
		return err
	}
	r.caller.Audit(r.Request.Context(), "set", r.Param("scope"), "webhook "+made.Name, fmt.Sprintf("to %s, for %q", made.Host, made.Query))
	return r.reply(made)
}

func (r request) deleteWebhook() error {
	if err := r.Webhooks.Delete(r.Request.Context(), r.webhookName()); err != nil {
		return err
	}
	return r.done("deleted", r.Param("scope"), "webhook "+r.Param("name"))
}

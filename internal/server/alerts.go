package server

import (
	"context"

	"reel/internal/fleet"
	"reel/internal/pipeline"
	"reel/internal/webhook"
	"reel/recorder"
)

func (s *Server) webhookSenders() (senders []*webhook.Sender, err error) {
	for _, url := range s.config.Webhooks {
		sender, err := webhook.NewSender(url, s.config.Logger)
		if err != nil {
			return nil, err
		}
		senders = append(senders, sender)
	}
	return senders, nil
}

func (s *Server) startWebhooks(senders []*webhook.Sender) {
	if len(senders) == 0 {
		return
	}
	for _, sender := range senders {
		s.background(sender.Run)
	}
	s.background(func(ctx context.Context) {
		(&webhook.Monitor{Delay: s.config.WebhookDelay}).Watch(ctx, s.conditions, func(event webhook.Event) {
			for _, sender := range senders {
				sender.Send(event)
			}
		})
	})
}

func (s *Server) conditions() map[webhook.Subject]webhook.Condition {
	conditions := map[webhook.Subject]webhook.Condition{}
	for kind, err := range map[string]error{"disk": s.disk.Room(), "store": s.storeError()} {
		if conditions[webhook.Subject{Kind: kind}] = (webhook.Condition{Healthy: true}); err != nil {
			conditions[webhook.Subject{Kind: kind}] = webhook.Condition{Reason: err.Error()}
		}
	}
	if s.leads() {
		for _, member := range s.node.Members() {
			conditions[webhook.Subject{Kind: "node", Name: member.Name}] = webhook.Condition{Healthy: member.Problem == "", Reason: member.Problem}
		}
	}
	for id, status := range s.fleet.Statuses() {
		if status.Expected() {
			conditions[webhook.Subject{Kind: id.Kind.Noun(), Scope: id.Scope, Name: id.Name}] = webhook.Condition{
				Healthy: status.Healthy(), Reason: status.Reason,
				Starting: status.State == string(recorder.Connecting) || status.State == string(pipeline.Starting) || status.State == fleet.Waiting,
			}
		}
	}
	return conditions
}

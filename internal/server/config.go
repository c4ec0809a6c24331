package server

import (
	"log/slog"
	"time"

	"reel/internal/diskguard"
	"reel/internal/manifest"
)

// DefaultSystemScope holds the appliance's tables, its audit trail and the leading node's lock.
const DefaultSystemScope = "reel-system"

// The files in Config.StateDir.
const (
	TokenFile = "admin-token"
	KeyFile   = "secret.key"
	// URLFile tells the command line where the server listens.
	URLFile = "server-url"
)

// Config needs Listen, StoreURI, StateDir and Logger.
type Config struct {
	Listen          string
	TLSCert, TLSKey string
	PublicRead      bool
	// RTSPListen is empty, or "off", for no RTSP.
	RTSPListen string
	// TrustedProxies are the addresses whose X-Forwarded-For is believed.
	TrustedProxies []string

	StoreURI, KeycloakFile string
	SystemScope            string
	Disk                   diskguard.Options
	// BufferBytes bounds the video that all cameras together hold for a store that is away.
	BufferBytes int64

	// NodeName is by default the host's name.
	NodeName string
	// MaxCameras is the most that this node takes, or zero for any number.
	MaxCameras uint32

	// StateDir holds what must lie outside the store.
	StateDir string
	// KeyFile and AdminToken stand in for the files there.
	KeyFile, AdminToken string

	// Manifests are applied at the start.
	Manifests []*manifest.Resource
	// PluginFolder has the GStreamer plugin, for pipelines.
	PluginFolder string

	Webhooks     []string
	WebhookDelay time.Duration

	Logger *slog.Logger
}

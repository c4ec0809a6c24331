package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"reel/internal/vault"
	"reel/store"
	"reel/store/connect"
)

// openPlace opens the store, and what is kept beside it. It makes config's paths absolute.
func openPlace(ctx context.Context, config *Config) (place vault.Place, err error) {
	keyFile := cmp.Or(config.KeyFile, filepath.Join(config.StateDir, KeyFile))
	folder, isFolder, err := connect.Folder(config.StoreURI)
	if err = cmp.Or(err, store.ValidateScope(config.SystemScope)); err != nil {
		return place, err
	}
	if isFolder {
		if folder, err = filepath.Abs(folder); err != nil {
			return place, err
		}
		config.StoreURI = connect.FolderURI(folder)
		for _, path := range []string{config.StateDir, keyFile} {
			if path, _ = filepath.Abs(path); strings.HasPrefix(path+"/", folder+"/") {
				return place, fmt.Errorf("%s lies inside the store, where whoever copies the store would get the key: choose another --state-dir, --key-file or --store", path)
			}
		}
	}
	name := sha256.Sum256([]byte(config.StoreURI + " " + config.SystemScope))
	place = vault.Place{Scope: config.SystemScope, Folder: filepath.Join(config.StateDir, "stores", fmt.Sprintf("%x", name[:8])), Logger: config.Logger}
	if place.Key, err = vault.LoadKey(keyFile); err != nil {
		return place, err
	}
	place.Store, err = openSameStore(ctx, config, identityFile(place))
	return place, err
}

func identityFile(place vault.Place) string { return filepath.Join(place.Folder, "store-id") }

// withWayOut says how to stop waiting for a store that is held to an identity, and may be gone for good.
func withWayOut(err error, place vault.Place) error {
	if !errors.Is(err, store.ErrUnavailable) {
		return err
	}
	if _, statErr := os.Stat(identityFile(place)); statErr != nil {
		return err
	}
	return fmt.Errorf("%w (to start afresh with an empty store instead, stop Reel and delete %s)", err, place.Folder)
}

var nodeNames = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

func nodeName(config *Config) (string, error) {
	if config.NodeName == "" {
		return os.Hostname()
	}
	if !nodeNames.MatchString(config.NodeName) {
		return "", fmt.Errorf("%w --node-name %.40q: use up to 100 letters, digits, dots, hyphens and underscores", store.ErrInvalid, config.NodeName)
	}
	return config.NodeName, nil
}

// openSameStore holds an embedded store to the identity that it had at the first start.
func openSameStore(ctx context.Context, config *Config, idFile string) (store.Store, error) {
	known, err := os.ReadFile(idFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	st, err := connect.Open(ctx, config.StoreURI, connect.Options{KeycloakFile: config.KeycloakFile, FolderID: strings.TrimSpace(string(known)), Logger: config.Logger})
	embedded, isEmbedded := st.(interface{ ID() (string, error) })
	if err != nil || !isEmbedded || known != nil {
		return st, err
	}
	id, err := embedded.ID()
	if err == nil {
		_, err = vault.ReadOrCreate(idFile, id)
	}
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return st, nil
}

func adminToken(config *Config) (string, error) {
	if token := strings.TrimSpace(config.AdminToken); token != "" {
		return token, nil
	}
	path := filepath.Join(config.StateDir, TokenFile)
	token, err := vault.ReadOrCreate(path, "reel_"+rand.Text())
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty: delete it, and the next start makes a new admin token", path)
	}
	return token, err
}

// The server's variables that a pipeline is given. A list of those to withhold could never be complete.
var inheritedVariables = []string{
	"PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"GST_PLUGIN_PATH", "GST_PLUGIN_SYSTEM_PATH", "GST_PLUGIN_SCANNER", "GST_REGISTRY", "CUDA_VISIBLE_DEVICES", "pravega_client_tls_cert_path",
	"ONNXRUNTIME_LIBRARY", "HF_ENDPOINT", "REEL_MODEL_CACHE",
}

func pipelineEnv(config *Config) map[string]string {
	env := map[string]string{"PRAVEGA_CONTROLLER_URI": config.StoreURI, "GST_DEBUG_NO_COLOR": "1"}
	for _, name := range inheritedVariables {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	if config.KeycloakFile != "" {
		env["KEYCLOAK_SERVICE_ACCOUNT_FILE"] = config.KeycloakFile
	}
	if config.PluginFolder != "" {
		env["GST_PLUGIN_PATH"] = strings.TrimSuffix(config.PluginFolder+":"+env["GST_PLUGIN_PATH"], ":")
	}
	return env
}

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gopkg.in/ini.v1"

	"reel/internal/server"
)

// serviceSettings is the EnvironmentFile of the systemd unit. Root and the group reel may read it.
const serviceSettings = "/etc/reel/reel.env"

// joinService makes the installed service's store and state folder the defaults, by
// setting their variables, if this is the installed program in the hands of its admin.
func joinService(command, storeURI string) (joined bool, err error) {
	// A second server would share the service's cameras, and leave files that it cannot read.
	if command == "serve" || command == "demo" || !slices.Contains([]string{"/usr", "/usr/local"}, prefix()) || hasOwnData() {
		return false, nil
	}
	file, err := ini.LoadSources(ini.LoadOptions{IgnoreInlineComment: true, SkipUnrecognizableLines: true, KeyValueDelimiters: "="}, serviceSettings)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", serviceSettings, err)
	}
	settings := file.Section("").KeysHash()
	if !exists(filepath.Join(settings["REEL_STATE_DIR"], server.URLFile)) {
		return false, nil // it has never run
	}
	// The service's credentials go to no store but its own, and its REEL_TOKEN nowhere.
	sameStore := storeURI == "" || storeURI == settings["PRAVEGA_CONTROLLER_URI"]
	for name, value := range settings {
		forStore := name == "PRAVEGA_CONTROLLER_URI" || name == "KEYCLOAK_SERVICE_ACCOUNT_FILE" || strings.HasPrefix(name, "pravega_client_")
		if (name == "REEL_STATE_DIR" || forStore && sameStore) && os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err == nil, err
}

// ownFolder is for files that can be made again. It is the state folder unless that is another
// user's, such as the service's, who could not open what root left there.
func (f stateFlags) ownFolder() (string, error) {
	folder, err := f.folder()
	var state syscall.Stat_t
	if err != nil || syscall.Stat(folder, &state) != nil || int(state.Uid) == os.Geteuid() {
		return folder, err
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "reel"), err
}

func hasOwnData() bool {
	folder, err := dataDirectory()
	return err == nil && exists(folder)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

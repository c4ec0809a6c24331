package cli

import (
	"errors"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"reel/store/connect"
)

type envCommand struct{}

// pluginFolder is lib/ beside the binary's folder as it is built, and lib/reel/ as it is installed.
// It is empty if the plugin is in neither.
func pluginFolder() string {
	for _, folder := range []string{filepath.Join(prefix(), "lib", "reel"), filepath.Join(prefix(), "lib")} {
		if _, err := os.Stat(filepath.Join(folder, "libgstpravega.so")); err == nil {
			return folder
		}
	}
	return ""
}

// prefix is the folder above the binary's.
func prefix() string {
	binary, _ := os.Executable() // it fails only without /proc, and then nothing is found in the root folder
	return filepath.Join("/", binary, "..", "..")
}

func (*envCommand) Run(in *invocation) error {
	uri, err := in.storeURI()
	if err != nil {
		return err
	}
	if folder, isFolder, err := connect.Folder(uri); err != nil {
		return err
	} else if isFolder {
		if folder, err = filepath.Abs(folder); err != nil {
			return err
		}
		uri = connect.FolderURI(folder)
	}
	in.printf("export PRAVEGA_CONTROLLER_URI=%s\n", shellescape.Quote(uri))
	if in.KeycloakFile != "" {
		in.printf("export KEYCLOAK_SERVICE_ACCOUNT_FILE=%s\n", shellescape.Quote(in.KeycloakFile))
	}
	folder := pluginFolder()
	if folder == "" {
		return errors.New("the GStreamer plugin is not in ../lib or ../lib/reel beside this program: run make plugins")
	}
	in.printf("export GST_PLUGIN_PATH=%s${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}\n", shellescape.Quote(folder))
	return nil
}

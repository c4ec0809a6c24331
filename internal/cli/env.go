package cli

import (
	"errors"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"reel/store/connect"
)

type envCommand struct{}

// pluginFolder is lib/ beside the binary's folder, as make lays them out. It is empty if the plugin is not there.
func pluginFolder() string {
	binary, err := os.Executable()
	folder := filepath.Join(filepath.Dir(filepath.Dir(binary)), "lib")
	if _, statErr := os.Stat(filepath.Join(folder, "libgstpravega.so")); err != nil || statErr != nil {
		return ""
	}
	return folder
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
		return errors.New("the GStreamer plugin is not in ../lib beside this program: run make plugins")
	}
	in.printf("export GST_PLUGIN_PATH=%s${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}\n", shellescape.Quote(folder))
	return nil
}

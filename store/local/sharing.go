package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// sharedFolder marks a folder whose content belongs to its group, as that of the installed service does.
const sharedFolder = fs.ModeSetgid | 0o020

// share gives the group what the umask withheld from something just made in a shared folder.
// Otherwise the service could neither append to nor cut what root or another member wrote.
func share(made *os.File) error {
	folder, err := os.Stat(filepath.Dir(made.Name()))
	if err != nil || folder.Mode()&sharedFolder != sharedFolder {
		return err
	}
	info, err := made.Stat()
	if err != nil {
		return err
	}
	// The service's sandbox forbids a chmod that keeps setgid, and its umask needs none.
	if wanted := info.Mode() | info.Mode()&0o700>>3; wanted != info.Mode() {
		return made.Chmod(wanted)
	}
	return nil
}

func makeFolders(path string) error {
	err := os.Mkdir(path, folderMode)
	if errors.Is(err, fs.ErrNotExist) {
		if err := makeFolders(filepath.Dir(path)); err != nil {
			return err
		}
		err = os.Mkdir(path, folderMode)
	}
	if err != nil {
		return os.MkdirAll(path, folderMode) // it accepts a folder that is there, and else names the cause
	}
	made, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer made.Close()
	return share(made)
}

func openOrCreate(path string, flag int) (*os.File, error) {
	made, err := os.OpenFile(path, flag|os.O_CREATE|os.O_EXCL, fileMode)
	if errors.Is(err, fs.ErrExist) {
		return os.OpenFile(path, flag|os.O_CREATE, fileMode)
	}
	if err != nil {
		return nil, err
	}
	if err := share(made); err != nil {
		return nil, errors.Join(err, made.Close())
	}
	return made, nil
}

// Package vault keeps the appliance's settings in the store's tables, encrypted
// with a key that lies outside the store. So whoever can read the store learns no
// password, and whoever can write to it cannot add a user or a command.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const shortestKey = 32

// Key encrypts and authenticates.
type Key struct {
	text string
	aead cipher.AEAD
}

// LoadKey reads a key file, which it makes if there is none.
func LoadKey(path string) (*Key, error) {
	text, err := ReadOrCreate(path, rand.Text()+rand.Text())
	if err != nil {
		return nil, err
	}
	if len(text) < shortestKey {
		return nil, fmt.Errorf("the key file %s has under %d characters: restore it from its backup", path, shortestKey)
	}
	derived, err := hkdf.Key(sha256.New, []byte(text), nil, "reel vault", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{text, aead}, err
}

// Seal encrypts plain so that it opens only for the same purpose.
func (k *Key) Seal(purpose string, plain []byte) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(purpose))
}

// Open undoes Seal.
func (k *Key) Open(purpose string, sealed []byte) ([]byte, error) {
	return k.aead.Open(nil, nil, sealed, []byte(purpose))
}

// Fingerprint is 64 hex digits that depend on both the key and a text, and reveal neither.
func (k *Key) Fingerprint(text string) string {
	mac := hmac.New(sha256.New, []byte(k.text))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// ReadOrCreate returns the line in a file. If there is no file, it first durably
// writes fresh there, for its owner's eyes only. Of two that try at once, one wins.
func ReadOrCreate(path, fresh string) (string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(path, fresh+"\n"); err == nil || errors.Is(err, fs.ErrExist) {
			text, err = os.ReadFile(path)
		}
	}
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), err
}

func create(path, content string) error {
	folder, staged := filepath.Dir(path), path+"."+rand.Text()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(staged, []byte(content), 0o600); err != nil {
		return err
	}
	defer os.Remove(staged)
	if err := os.Link(staged, path); err != nil {
		return err
	}
	directory, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}

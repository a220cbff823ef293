package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"gorm.io/gorm/schema"

	"rouse/internal/core"
)

const minKeyLength = 32

// keyring encrypts secrets. It reaches the serializer through each query's context.
type keyring struct {
	master []byte
	aead   cipher.AEAD
}

type keyringKey struct{}

func (k *keyring) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, k.master)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Derive gives a secret that is the same at every start, and differs for each purpose.
func (s *Store) Derive(purpose string) string {
	return hex.EncodeToString(s.keys.derive("derived " + purpose)[:20])
}

// unlock loads the key and proves that it is the one the database was made with.
func (s *Store) unlock(ctx context.Context, opts Options) error {
	db := s.writes.WithContext(ctx)
	var stored string
	readCheck := func() error { return db.Raw("SELECT key_check FROM meta").Scan(&stored).Error }
	if err := readCheck(); err != nil {
		return err
	}
	key, origin := string(opts.SecretKey), "ROUSE_SECRET_KEY"
	if key == "" {
		origin = filepath.Join(opts.Dir, "secret.key")
		var err error
		if key, err = keyFile(origin, stored == ""); err != nil {
			return err
		}
	}
	if key = strings.TrimSpace(key); len(key) < minKeyLength {
		return fmt.Errorf("the encryption key in %s needs at least %d characters", origin, minKeyLength)
	}
	s.keys.master = []byte(key)
	check := hex.EncodeToString(s.keys.derive("key check"))
	if err := db.Exec("UPDATE meta SET key_check = ? WHERE key_check = ''", check).Error; err != nil {
		return err
	}
	if err := readCheck(); err != nil {
		return err
	}
	if stored != check {
		return fmt.Errorf("wrong encryption key: the one in %s is not the one this database was made with", origin)
	}
	block, err := aes.NewCipher(s.keys.derive("secrets at rest"))
	if err != nil {
		return err
	}
	s.keys.aead, err = cipher.NewGCMWithRandomNonce(block)
	return err
}

func keyFile(path string, mayCreate bool) (string, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(text), err
	}
	if !mayCreate {
		return "", fmt.Errorf("this database's encryption key is missing: restore %s, or set ROUSE_SECRET_KEY as it was", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// The key must be on disk, whole, before the database depends on it.
	file, err := os.CreateTemp(filepath.Dir(path), "secret.key.*")
	if err != nil {
		return "", err
	}
	key := rand.Text() + rand.Text()
	_, err = file.WriteString(key + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return "", err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	return key, errors.Join(dir.Sync(), dir.Close())
}

// sealed is the GORM serializer of core.Secret fields.
type sealed struct{}

func init() { schema.RegisterSerializer("sealed", sealed{}) }

func (sealed) Value(ctx context.Context, _ *schema.Field, _ reflect.Value, value any) (any, error) {
	secret := value.(core.Secret)
	if secret == "" {
		return "", nil
	}
	box := ctx.Value(keyringKey{}).(*keyring).aead.Seal(nil, nil, []byte(secret), nil)
	return base64.StdEncoding.EncodeToString(box), nil
}

func (sealed) Scan(ctx context.Context, field *schema.Field, row reflect.Value, stored any) error {
	var text sql.NullString
	if err := text.Scan(stored); err != nil || text.String == "" {
		return err
	}
	box, err := base64.StdEncoding.DecodeString(text.String)
	if err != nil {
		return err
	}
	secret, err := ctx.Value(keyringKey{}).(*keyring).aead.Open(nil, nil, box, nil)
	if err != nil {
		return fmt.Errorf("decrypt %s: %w", field.DBName, err)
	}
	field.ReflectValueOf(ctx, row).SetString(string(secret))
	return nil
}

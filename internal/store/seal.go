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
	// check is the proof of the key that meta holds.
	check string
	aead  cipher.AEAD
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

func (s *Store) keyCheck(ctx context.Context) (check string, err error) {
	err = s.writes.WithContext(ctx).Raw("SELECT key_check FROM meta").Scan(&check).Error
	return check, err
}

// unlock loads the key and proves that it is the one the database was made with.
func (s *Store) unlock(ctx context.Context, opts Options) error {
	stored, err := s.keyCheck(ctx)
	if err != nil {
		return err
	}
	check, origin, err := s.loadKey(opts, stored == "")
	if err != nil {
		return err
	}
	if stored == "" {
		// Of replicas that start together, the first decides.
		if err := s.writes.WithContext(ctx).Exec("UPDATE meta SET key_check = ? WHERE key_check = ''", check).Error; err != nil {
			return err
		}
		stored, err = s.keyCheck(ctx)
	}
	if err == nil && stored != check {
		return fmt.Errorf("wrong encryption key: the one in %s is not the one this database was made with%s", origin, lostKeyAdvice)
	}
	return err
}

const lostKeyAdvice = "; if that is lost, `rouse reset-key` recovers all but the secrets"

// loadKey fills the keyring, and gives the proof of its key and where that came from.
func (s *Store) loadKey(opts Options, mayCreate bool) (check, origin string, err error) {
	key, origin := string(opts.SecretKey), "ROUSE_SECRET_KEY"
	if key == "" {
		origin = filepath.Join(opts.Dir, "secret.key")
		if key, err = keyFile(origin, mayCreate); err != nil {
			return "", "", err
		}
	}
	if key = strings.TrimSpace(key); len(key) < minKeyLength {
		return "", "", fmt.Errorf("the encryption key in %s needs at least %d characters", origin, minKeyLength)
	}
	s.keys.master = []byte(key)
	block, err := aes.NewCipher(s.keys.derive("secrets at rest"))
	if err != nil {
		return "", "", err
	}
	s.keys.aead, err = cipher.NewGCMWithRandomNonce(block)
	s.keys.check = hex.EncodeToString(s.keys.derive("key check"))
	return s.keys.check, origin, err
}

func keyFile(path string, mayCreate bool) (string, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(text), err
	}
	if !mayCreate {
		return "", fmt.Errorf("this database's encryption key is missing: restore %s, or set ROUSE_SECRET_KEY as it was%s", path, lostKeyAdvice)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// The key must be on disk, whole, before the database depends on it.
	file, err := os.CreateTemp(filepath.Dir(path), "secret.key.*")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	key := rand.Text() + rand.Text()
	_, err = file.WriteString(key + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	// Of replicas that start together on one folder, none may replace the key that another has taken.
	if err := os.Link(file.Name(), path); errors.Is(err, fs.ErrExist) {
		return keyFile(path, false)
	} else if err != nil {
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
	if err := text.Scan(stored); err != nil || text.String == "" || ctx.Value(keyringKey{}).(*keyring).aead == nil {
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

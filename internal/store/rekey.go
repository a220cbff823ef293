package store

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"gorm.io/gorm"

	"rouse/internal/core"
)

// Key gives the encryption key, as ROUSE_SECRET_KEY takes it.
func (s *Store) Key() core.Secret { return core.Secret(s.keys.master) }

// sealedTables lists the nouns that have secrets.
func sealedTables() []*table {
	return []*table{
		tableOf[core.Provider](), tableOf[core.Connector](), tableOf[core.ToolServer](),
		tableOf[core.Agent](), tableOf[core.Trigger](), tableOf[core.AlertChannel](),
	}
}

// Rekey gives a store whose key is lost the one that opts name, or a new one, and lists the secrets
// that went with the old. A credential for another service is cleared. Any other secret becomes a
// random one, so that nothing is left open or unsigned. The store must have been opened with Keyless.
func (s *Store) Rekey(ctx context.Context, opts Options) (lost []string, err error) {
	var alive int64
	if err := s.Read(ctx).db().Table("replicas").Where("alive_until > ?", s.Now()).Count(&alive).Error; err != nil {
		return nil, err
	} else if alive > 0 && s.postgres {
		return nil, errors.New("a server is using this database; stop every one first, or take the key from one with `rouse export-key`")
	}
	stored, err := s.keyCheck(ctx)
	if err != nil {
		return nil, err
	}
	check, origin, err := s.loadKey(opts, true)
	if err != nil {
		return nil, err
	}
	if check == stored {
		return nil, fmt.Errorf("the key in %s is the right one for this database, so nothing is lost", origin)
	}
	err = s.writes.WithContext(s.keyed(ctx)).Transaction(func(db *gorm.DB) error {
		for _, t := range sealedTables() {
			for _, field := range t.fields {
				if field.FieldType != reflect.TypeFor[core.Secret]() {
					continue
				}
				var ids []core.ID
				if err := db.Table(t.name).Where(field.DBName+" <> ''").Order("id").Pluck("id", &ids).Error; err != nil {
					return err
				}
				for _, id := range ids {
					secret := core.Secret("whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())))
					if field.DBName == "api_key" || strings.HasSuffix(field.DBName, "token") {
						secret = ""
					}
					box, _ := sealed{}.Value(db.Statement.Context, nil, reflect.Value{}, secret)
					if err := db.Table(t.name).Where("id = ?", id).Update(field.DBName, box).Error; err != nil {
						return err
					}
					lost = append(lost, fmt.Sprintf("%s %s: %s", t.name[:len(t.name)-1], id, field.DBName))
				}
			}
		}
		return db.Exec("UPDATE meta SET key_check = ?, config_version = config_version + 1", check).Error
	})
	return lost, err
}

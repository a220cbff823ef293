package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"rouse/internal/core"
	"rouse/internal/feed"
)

// txTimeout ends a transaction on a database that has stopped answering.
const txTimeout = 30 * time.Second

// Tx is a write transaction. It is for one goroutine, and must make no network call.
type Tx struct {
	Reader
	// Now is when the transaction took the writers' lock.
	Now core.Time

	conn    *gorm.DB
	raw     *sql.Tx
	lastIDs map[string]core.ID
	// savedIDs is lastIDs as it was stored.
	savedIDs string
	rows     map[*table][]any
	// err is the first failure of a buffered insert; every later query gives it.
	err error
	// memo stands in for caches once this transaction has changed the configuration.
	memo        map[any]any
	woken       map[core.ID]int
	news        map[feed.Topic]bool
	afterCommit []func()
	// changed names the configuration that was changed, for the audit log.
	changed []string

	// advanced lists the sessions in which a run has ended.
	advanced []core.ID
	// paged counts the rows that paged changes have touched.
	paged int
	// pagers says of each paged change here whether it has more to do.
	pagers map[any]bool
	spans  knownSpans

	activity Activity
	tallies  map[tallyKey]float64
	// charged is set while tallies holds spending.
	charged bool
	// These spare a batch from asking or saying the same thing twice.
	spent     map[core.ID]core.Spending
	reserved  map[core.ID]core.Spend
	succeeded map[core.ID]bool
	rates     map[rateMark]int64
}

func (s *Store) transact(fn func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(s.keyed(context.Background()), txTimeout)
	defer cancel()
	lock := "SELECT config_version, last_ids, key_check FROM meta"
	if s.postgres {
		lock += " FOR UPDATE"
	} else {
		// The SQLite driver starts a goroutine for each statement whose context can end.
		ctx = context.WithoutCancel(ctx)
		s.prepared.catchUp(s.pools[0])
	}
	tx := &Tx{
		rows: map[*table][]any{}, woken: map[core.ID]int{}, news: map[feed.Topic]bool{}, tallies: map[tallyKey]float64{},
		spent: map[core.ID]core.Spending{}, reserved: map[core.ID]core.Spend{}, succeeded: map[core.ID]bool{}, rates: map[rateMark]int64{},
		activity: Activity{Outcomes: map[core.Outcome]int{}},
	}
	tx.Reader = Reader{store: s, ctx: ctx, tx: tx}
	var lastIDs []byte
	err := s.writes.WithContext(ctx).Transaction(func(conn *gorm.DB) error {
		tx.conn, tx.raw = conn, conn.Statement.ConnPool.(*sql.Tx)
		if !s.postgres {
			conn.Statement.ConnPool = &preparedTx{tx.raw, &s.prepared}
		}
		var check string
		if err := conn.Statement.ConnPool.QueryRowContext(ctx, lock).Scan(&tx.version, &lastIDs, &check); err != nil {
			return err
		}
		if s.keys.check != "" && check != s.keys.check {
			return errors.New("the database's encryption key was reset; start this server again with the new one")
		}
		if err := json.Unmarshal(lastIDs, &tx.lastIDs); err != nil {
			return err
		}
		tx.Now = core.At(s.clock.Now())
		s.sawVersion(tx.version)
		return fn(tx)
	})
	if err != nil {
		return err
	}
	s.sawVersion(tx.version)
	if s.onCommit != nil {
		s.onCommit(&tx.activity)
	}
	for _, fn := range tx.afterCommit {
		fn()
	}
	s.Feed.Announce(maps.Keys(tx.news))
	// Unless another process has written meanwhile, Refresh has nothing to add.
	s.lastIDs.CompareAndSwap(string(lastIDs), tx.savedIDs)
	return nil
}

// finish does what is left before the commit.
func (tx *Tx) finish() error {
	if err := tx.advanceSessions(); err != nil {
		return err
	}
	if len(tx.woken) > 0 && tx.store.onWake != nil {
		if err := tx.store.onWake(tx, maps.Clone(tx.woken)); err != nil {
			return err
		}
	}
	if err := errors.Join(tx.flushTallies(), tx.flushSpans()); err != nil {
		return err
	}
	lastIDs, err := json.Marshal(tx.lastIDs)
	if err != nil {
		return err
	}
	tx.savedIDs = string(lastIDs)
	return tx.db().Exec("UPDATE meta SET config_version = ?, last_ids = ?", tx.version, tx.savedIDs).Error
}

// AfterCommit runs fn once the transaction is stored, and before its writers return.
// All writers wait for fn, so it must not block or write.
func (tx *Tx) AfterCommit(fn func()) { tx.afterCommit = append(tx.afterCommit, fn) }

// Wake asks for a look at an agent's queue before the transaction commits.
func (tx *Tx) Wake(agent core.ID) { tx.woken[agent] += 0 }

// WakeSlot is Wake from a slot of this process that is free for the agent's next run.
func (tx *Tx) WakeSlot(agent core.ID) { tx.woken[agent]++ }

// OnWake sets who looks at the queues of woken agents, each given with its count of WakeSlot. Call it before any concurrent use.
func (s *Store) OnWake(fn func(tx *Tx, slots map[core.ID]int) error) { s.onWake = fn }

// NewID gives the next id of a noun. Ids are never reused.
func NewID[T any](tx *Tx) core.ID {
	name := tableOf[T]().name
	tx.lastIDs[name]++
	return tx.lastIDs[name]
}

// Create stores a piece of configuration.
func (tx *Tx) Create(row any) error { return tx.noted(tx.reconfigure().Create(row), "created") }

// Save replaces a piece of configuration.
func (tx *Tx) Save(row any) error {
	return tx.noted(tx.reconfigure().Select("*").Updates(row), "changed")
}

// Delete removes a piece of configuration.
func (tx *Tx) Delete(row any) error { return tx.noted(tx.reconfigure().Delete(row), "deleted") }

func (tx *Tx) noted(done *gorm.DB, how string) error {
	if done.Error != nil || done.Statement.ReflectValue.Kind() != reflect.Struct {
		return done.Error
	}
	noun := done.Statement.Schema
	id, _ := noun.PrioritizedPrimaryField.ValueOf(tx.ctx, done.Statement.ReflectValue)
	tx.changed = append(tx.changed, fmt.Sprintf("%s %s %v", how, strings.ReplaceAll(schema.NamingStrategy{}.ColumnName("", noun.Name), "_", " "), id))
	return nil
}

// reconfigure outdates every cache, on every replica.
func (tx *Tx) reconfigure() *gorm.DB {
	if tx.store.keys.aead == nil {
		panic("a store that is open without its key would save its secrets as empty")
	}
	tx.outdate()
	return tx.db()
}

func (tx *Tx) outdate() {
	tx.version++
	tx.memo = map[any]any{}
}

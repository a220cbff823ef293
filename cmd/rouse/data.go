package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"rouse/internal/store"
	"rouse/internal/upkeep"
	"rouse/server"
)

// dataCommands work on the database itself, not through a server.
type dataCommands struct {
	Backup    backup    `cmd:"" help:"Write the database to a file. The server may be running."`
	Restore   restore   `cmd:"" help:"Fill an empty database from a backup, and hold its unfinished runs."`
	MigrateDB migrateDB `cmd:"" name:"migrate-db" help:"Copy the SQLite database in --data into the empty PostgreSQL one at --database-url."`
	ExportKey exportKey `cmd:"" help:"Print the encryption key, for ROUSE_SECRET_KEY on another machine or on replicas."`
	ResetKey  resetKey  `cmd:"" help:"After losing the encryption key: give up the stored secrets, and keep all else."`
}

// Place is the flags that say where the database is.
type Place struct{ server.Database }

func (d Place) options() store.Options {
	d.SecretKey = secretKey()
	return d.Options()
}

func showProgress(table string, rows int) {
	if rows > 0 {
		fmt.Fprintf(os.Stderr, "%-18s %d rows\n", table, rows)
	}
}

type backup struct {
	File string `arg:"" help:"The new file."`
	Place
}

func (c *backup) Run(ctx context.Context) error {
	if err := upkeep.Backup(ctx, c.options(), c.File, showProgress); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. It does not hold the encryption key: keep that too (rouse export-key).\n", c.File)
	return nil
}

type restore struct {
	File string `arg:"" help:"A file from rouse backup."`
	Place
}

func (c *restore) Run(ctx context.Context) error {
	held, err := upkeep.Restore(ctx, c.options(), c.File, showProgress)
	if err != nil {
		return err
	}
	fmt.Printf("Restored %s. Unfinished runs that are now held, for release_runs or drop_runs: %d.\n", c.File, held)
	if _, err := upkeep.Key(ctx, c.options()); err != nil {
		fmt.Printf("Before the server can start: %v\n", err)
	}
	return nil
}

type migrateDB struct{ Place }

func (c *migrateDB) Run(ctx context.Context) error {
	source := c.options()
	url := source.URL
	if url == "" {
		return errors.New("name the PostgreSQL database to fill with --database-url")
	}
	source.URL = ""
	if err := upkeep.Move(ctx, source, url, showProgress); err != nil {
		return err
	}
	fmt.Println("Copied and verified. Start the server with this --database-url and the same encryption key.")
	return nil
}

type exportKey struct{ Place }

func (c *exportKey) Run(ctx context.Context) error {
	key, err := upkeep.Key(ctx, c.options())
	if err == nil {
		fmt.Println(string(key))
	}
	return err
}

type resetKey struct {
	LoseSecrets bool `required:"" env:"-" help:"Confirm that every stored secret may be lost. Stop all servers first."`
	Place
}

func (c *resetKey) Run(ctx context.Context) error {
	lost, err := upkeep.ResetKey(ctx, c.options())
	if err != nil {
		return err
	}
	fmt.Printf("The database has a new key. API tokens still work. Secrets to set again: %d\n", len(lost))
	for _, secret := range lost {
		fmt.Println("  " + secret)
	}
	return nil
}

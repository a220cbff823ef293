package cron

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts without a zone database

	"rouse/internal/core"
)

// ErrZone marks an error as being about the time zone, not the expression or instant.
var ErrZone = errors.New("unknown time zone")

// zoneList names the zones of time/tzdata, which does not list them itself.
//
//go:generate sh -c "unzip -Z1 $GOROOT/lib/time/zoneinfo.zip | grep -vx Factory | LC_ALL=C sort > zones.txt"
//go:embed zones.txt
var zoneList string

var zoneNames = strings.Fields(zoneList)

// zones loads each zone once, by its name in lower case.
var zones = sync.OnceValue(func() map[string]func() (*time.Location, error) {
	loaders := make(map[string]func() (*time.Location, error), len(zoneNames))
	for _, name := range zoneNames {
		loaders[strings.ToLower(name)] = sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(name) })
	}
	return loaders
})

// LoadZone finds a zone by its IANA name, in any letter case and with spaces for underscores.
// The empty name is UTC. The result's String is the name as IANA spells it.
func LoadZone(name string) (*time.Location, error) {
	if len(name) > maxText {
		return nil, zoneError(name, "")
	}
	key := strings.Join(strings.Fields(tidy(name)), "_")
	key = strings.ReplaceAll(strings.ReplaceAll(key, "_/", "/"), "/_", "/")
	if key == "" {
		return time.UTC, nil
	}
	// IANA has these two as fixed offsets, and people mean zones with summer time.
	if load, ok := zones()[key]; ok && key != "est" && key != "mst" {
		return load()
	}
	return nil, zoneError(name, zoneHint(key))
}

func zoneError(name, hint string) error {
	return fmt.Errorf("%w %s: use an IANA name such as Europe/Warsaw, America/New_York or UTC%s", ErrZone, quote(name), hint)
}

func zoneHint(key string) string {
	switch {
	case key == "local":
		return "; the server's own zone can differ between replicas"
	case strings.ContainsAny(key, "0123456789"):
		return "; an offset does not follow clock changes"
	case len(key) <= len("cest") && strings.HasSuffix(key, "t"):
		return "; an abbreviation can mean several zones"
	}
	// Whole names would seem close for sharing a region.
	cities := make([]string, len(zoneNames))
	for i, name := range zoneNames {
		cities[i] = path.Base(name)
	}
	if city := core.Closest(path.Base(key), cities); city != "" {
		return "; did you mean " + zoneNames[slices.Index(cities, city)] + "?"
	}
	return ""
}

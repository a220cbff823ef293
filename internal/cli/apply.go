package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"rouse/internal/manifest"
)

// Export prints the server's configuration.
func (c *Client) Export(ctx context.Context) error {
	file, err := c.do(ctx, `{ export_configuration }`, nil)
	if err != nil {
		return err
	}
	// YAML has its own escapes, in which controls are written already.
	return c.print(file.String())
}

// Application says how to apply a file.
type Application struct {
	// Name is what messages call File.
	Name          string
	File          io.Reader
	DryRun, Prune bool
	// Getenv gives the secrets.
	Getenv func(string) string
}

// Apply makes the server's configuration what a file says, and prints the difference.
func (c *Client) Apply(ctx context.Context, a Application) error {
	data, err := io.ReadAll(a.File)
	if err != nil {
		return err
	}
	source, err := manifest.Read(a.Name, data)
	if err != nil {
		return err
	}
	var (
		secrets []vars
		unset   []string
	)
	for _, variable := range source.Variables() {
		if value := a.Getenv(variable); strings.TrimSpace(value) == "" {
			unset = append(unset, variable)
		} else {
			secrets = append(secrets, vars{"variable": variable, "secret": value})
		}
	}
	applied, err := c.do(ctx, `mutation($file: String!, $name: String!, $secrets: [SecretValue!], $dry: Boolean!, $prune: Boolean!) {
		apply_configuration(file: $file, file_name: $name, secrets: $secrets, dry_run: $dry, prune: $prune) { changes { action kind name diff } kept } }`,
		vars{"file": source.Text, "name": a.Name, "secrets": secrets, "dry": a.DryRun, "prune": a.Prune})
	if err != nil {
		return err
	}
	if unset != nil {
		c.remark("Not set, so the stored secrets stay: %s.", strings.Join(unset, ", "))
	}
	if c.JSON {
		return c.printJSON(applied.Raw)
	}
	return c.print(report(applied, a.DryRun))
}

func report(applied gjson.Result, dryRun bool) string {
	var text strings.Builder
	counts := map[string]int{}
	for _, change := range applied.Get("changes").Array() {
		action := strings.ToLower(change.Get("action").String())
		counts[action]++
		fmt.Fprintf(&text, "%s %s %q\n%s\n", action, change.Get("kind"), change.Get("name").String(), change.Get("diff"))
	}
	for _, kept := range applied.Get("kept").Array() {
		fmt.Fprintf(&text, "Not in the file, and kept without --prune: %s\n", kept)
	}
	summary := "Created %d, changed %d and deleted %d.\n"
	if len(counts) == 0 {
		return text.String() + "Nothing to change.\n"
	} else if dryRun {
		summary = "Dry run: this would create %d, change %d and delete %d.\n"
	}
	return text.String() + fmt.Sprintf(summary, counts["create"], counts["change"], counts["delete"])
}

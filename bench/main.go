// Command bench compares the built server with what a team would write in its place. See docs/performance.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"
)

// Machine is the flags that say where a run happens.
type Machine struct {
	Binary string `default:"bin/rouse" type:"existingfile" help:"The server to measure."`
	Dir    string `default:"bin" type:"existingdir" help:"Where trials keep their databases. A folder in memory would make syncs free."`
}

// settings are the flags of a comparison.
type settings struct {
	Machine
	Only        []string      `placeholder:"NAME" enum:"${measures}" help:"Take only these measures: ${measures}."`
	Rounds      int           `default:"3" help:"Trials of each side; the median counts."`
	Duration    time.Duration `default:"3s" help:"How long each trial sends."`
	Connections int           `default:"64" help:"Connections that send at once."`
	SetUp       time.Duration `default:"16s" help:"How long the burst measure allows for adding its schedules."`
	Postgres    string        `env:"ROUSE_TEST_POSTGRES" placeholder:"URL" help:"A PostgreSQL server for the measures that need one, which are left out without one."`
}

func (s *settings) Validate() error {
	if s.Rounds < 1 || s.Connections < 1 || s.Duration <= 0 {
		return errors.New("--rounds, --connections and --duration must be above 0")
	}
	return nil
}

func (s *settings) Run() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nMeasure\tUnit\tRouse\tBaseline\tRatio\tTarget")
	for _, m := range measures {
		if len(s.Only) > 0 && !slices.Contains(s.Only, m.name) || m.postgres && s.Postgres == "" {
			continue
		}
		ours, theirs, err := s.compare(m)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", m.name, m.unit, m.row(ours, theirs))
	}
	return table.Flush()
}

// compare gives each side's median. The sides take turns, so that a slow spell of the machine falls on both.
func (s *settings) compare(m measure) (ours, theirs float64, err error) {
	var figures [2][]float64
	for round := range s.Rounds {
		if m.once && round > 0 {
			break
		}
		for i, side := range []side{m.rouse, m.baseline} {
			var figure float64
			if side != nil {
				if m.postgres {
					side = onPostgres(side)
				}
				if figure, err = try(s, side); err != nil {
					return 0, 0, err
				}
				fmt.Fprintf(os.Stderr, "%s, round %d: %s %.2f\n", m.name, round+1, []string{"Rouse", "baseline"}[i], figure)
			}
			figures[i] = append(figures[i], figure)
		}
	}
	return median(figures[0]), median(figures[1]), nil
}

func median(figures []float64) float64 {
	slices.Sort(figures)
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}

func main() {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	var cli struct {
		Compare  settings `cmd:"" default:"withargs" help:"Measure Rouse and the baseline in turns."`
		Width    width    `cmd:"" help:"Time each feature on a small server and on a large one."`
		Baseline baseline `cmd:"" hidden:"" help:"Serve the baseline."`
	}
	command := kong.Parse(&cli, kong.Name("bench"), kong.Vars{"measures": strings.Join(names, ", ")})
	command.FatalIfErrorf(command.Run())
}

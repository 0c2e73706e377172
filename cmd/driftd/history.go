package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/command/daemonclient"
	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

type historyFlags struct {
	remoteFlags
	since, until, user, cause, output string
	verbose                           bool
}

func newHistory(g *globals) *cobra.Command {
	f := &historyFlags{}
	cmd := &cobra.Command{
		Use:   "history [URL] [KIND/NAME]",
		Short: "Print what changed, who did it, and what it was before",
		Long: `Print a running daemon's history, oldest first: edits and how they ended,
acceptances, releases, and the gaps in which driftd could not see.

It finds the daemon as status does. The CSV has a row for each edit of a field,
with when it began and ended.`,
		Example: `  driftd history -n shop --since 1h
  driftd history deploy/web --user ada@example.com
  driftd history --since 2026-01-01 --until 2026-04-01 --output csv`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return f.history(cmd, g, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.since, "since", "",
		"only from this `time`: an age such as 1h or 30d, a date, or a time in UTC (default: all that is kept)")
	flags.StringVar(&f.until, "until", "", "only before this `time`, written as for --since")
	flags.StringVar(&f.user, "user", "", "only what the user with this `name` wrote or accepted")
	flags.StringVar(&f.cause, "cause", "", "only events with this `cause`: edit, release or unclear")
	flags.StringVarP(&f.output, "output", "o", "text", "`format` of the history: text, json or csv")
	flags.BoolVarP(&f.verbose, "verbose", "v", false,
		"shorten no diff, and also show the drift of a release that is under way")
	f.register(flags, 0, "give up after this long (default: never)")
	return cmd
}

func (f *historyFlags) history(cmd *cobra.Command, g *globals, args []string) error {
	address, q, err := f.parse(args)
	if err != nil {
		return err
	}
	q.Namespace = cmp.Or(q.Namespace, g.narrowedTo())
	ctx, cancel := f.context(cmd, "history")
	defer cancel()
	if address == "" {
		_, pod, err := f.forward(ctx, g, &q.Namespace)
		if err != nil {
			return err
		}
		cmd.PrintErrln("from the pod", pod.Name)
		address = pod.Address
	}
	var problems []report.Error
	err = f.print(cmd.OutOrStdout(), q, func(q history.Query, visit func(*history.Event) error) (err error) {
		problems, err = daemonclient.ReadHistory(ctx, address, q, visit)
		return err
	})
	for _, problem := range problems {
		cmd.PrintErrln("warning: events may be missing:", text.Safe(problem.Message))
	}
	return err
}

func (f *historyFlags) parse(args []string) (address string, q history.Query, err error) {
	filters := url.Values{"since": {f.since}, "until": {f.until}, "user": {f.user}, "cause": {f.cause}}
	q, err = history.ParseQuery(filters, time.Now())
	if err != nil {
		return "", q, fmt.Errorf("--%w", err)
	}
	for _, arg := range args {
		parts := strings.Split(arg, "/")
		switch isObject := selection.NamesObjects(arg); {
		case isObject && strings.ContainsAny(arg, "*?["):
			return "", q, fmt.Errorf("%s: history takes one object, and no glob", arg)
		case isObject && q.Name == "":
			q.Kind, q.Name = parts[len(parts)-2], parts[len(parts)-1]
			q.Namespace = strings.Join(parts[:len(parts)-2], "")
		case !isObject && address == "":
			address = arg
		default:
			return "", q, errors.New("want at most one URL, and one KIND/NAME")
		}
	}
	return address, q, cmp.Or(oneOf("output", f.output, "text", "json", "csv"), validateOwnNamespace(f.ownNamespace))
}

type historyReader func(history.Query, func(*history.Event) error) error

func (f *historyFlags) print(w io.Writer, q history.Query, read historyReader) error {
	switch f.output {
	case "json":
		return printHistoryJSON(w, q, read)
	case "csv":
		table, wider := history.NewCSVWriter(w, q)
		if err := read(wider, table.Add); err != nil {
			return err
		}
		return table.Close()
	}
	printer := text.NewHistory(w, text.Options{Colour: text.Colour(w), Verbose: f.verbose})
	if err := read(q, func(e *history.Event) error { printer.Add(e); return nil }); err != nil {
		return err
	}
	return printer.Close()
}

// printHistoryJSON streams one document, with an event on each line.
func printHistoryJSON(w io.Writer, q history.Query, read historyReader) error {
	out, separator := bufio.NewWriter(report.EscapeJSON(w)), " "
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	fmt.Fprintf(out, "{\"version\": %d, \"events\": [\n", history.Version)
	err := read(q, func(e *history.Event) error {
		fmt.Fprint(out, separator)
		separator = ","
		return encoder.Encode(e)
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}

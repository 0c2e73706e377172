// Command demo shows driftd at work in a throwaway cluster. Run it with `make demo`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

func main() {
	driftd := flag.String("driftd", "bin/driftd", "the program to show")
	keep := flag.Bool("keep", false, "stay up until interrupted")
	flag.Parse()
	if err := run(*driftd, *keep); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(driftd string, keep bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	s := &stage{}
	s.driftd, err = filepath.Abs(driftd)
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil {
			err = nil // whatever failed was interrupted
		}
		err = errors.Join(err, s.close())
		if err == nil {
			fmt.Println("\nThe cluster is gone, and its files with it.")
		}
	}()
	if err := s.open(ctx); err != nil {
		return err
	}
	if err := play(ctx, s); err != nil {
		return err
	}
	if !keep {
		fmt.Println("\nTo make your own edits and see the status page: make demo KEEP=1")
		return nil
	}
	fmt.Printf(`
Your turn. The cluster stays up until you press Ctrl-C.

  Status page  http://%[1]s/
  Metrics      http://%[2]s/metrics
  Manifests    %[3]s  (edit these too)

In another terminal:

  export KUBECONFIG=%[4]s PATH=%[5]s:$PATH
  kubectl set env deploy/cache DEBUG=on
  %[6]s check
  %[6]s undo deploy/cache
`, s.status.Address(), s.metrics.Address(), s.manifests(), s.kubeconfig("admin"),
		filepath.Dir(s.cluster.Binaries.Kubectl), s.driftd)
	select {
	case <-ctx.Done():
		return nil
	case <-s.daemon.Done():
		return s.daemonEnded()
	}
}

package main

import (
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/output/history"
)

type recordingFlags struct {
	daemon.History
	maxAge, maxSize string
}

func (f *recordingFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.Store.Dir, "data-dir", "", "keep history in a database in this `folder` (default: in memory)")
	flags.StringVar(&f.maxAge, "history-max-age", "400d", "drop events that are older than this `age`")
	flags.StringVar(&f.maxSize, "history-max-size", "256Mi", "keep the database within this `size`, by dropping releases first")
}

func (f *recordingFlags) validate() error {
	const leastSize = 1 << 20
	age, err := history.ParseAge(f.maxAge)
	if err != nil || age == 0 {
		return fmt.Errorf("--history-max-age %q: want an age such as 90d or 12h", f.maxAge)
	}
	size, err := resource.ParseQuantity(f.maxSize)
	if err != nil || size.Value() < leastSize {
		return fmt.Errorf("--history-max-size %q: want a size of 1Mi or more, such as 256Mi", f.maxSize)
	}
	f.Store.MaxAge, f.Store.MaxSize = age, size.Value()
	return nil
}

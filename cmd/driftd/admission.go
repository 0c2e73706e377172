package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/daemon"
)

type admissionFlags struct {
	daemon.Admission
}

func (f *admissionFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.Listen, "admission-listen", "",
		"`address` for the admission webhook, which learns the user behind each write (default: off)")
	flags.StringVar(&f.CertDir, "admission-cert-dir", "",
		"`folder` with the webhook's tls.crt, tls.key and token, which are reloaded")
	flags.StringArrayVar(&f.Peers, "admission-peers", nil,
		"pass reviews on to the other replicas at this `host:port`, such as a headless Service's; may be repeated")
}

func (f *admissionFlags) validate() error {
	switch {
	case f.Listen != "" && f.CertDir == "":
		return errors.New("--admission-listen needs --admission-cert-dir")
	case f.Listen == "" && (f.CertDir != "" || f.Peers != nil):
		return errors.New("--admission-cert-dir and --admission-peers need --admission-listen")
	}
	return nil
}
